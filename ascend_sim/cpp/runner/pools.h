// TPipe and TBufPool, which hand out memory to queues and buffers, as their Python twins do.
#pragma once

#include <map>
#include <utility>
#include <vector>

#include "queues.h"

namespace ascend_sim {
namespace {

// Of the handle among a call's arguments. queue_calls.h defines it.
Object& ObjectOf(Field handle);

using Placement = std::pair<int64_t, int64_t>;  // an address and a size

int64_t BlocksWithin(Space space, int64_t size, int64_t free)
{
    size = core.chip->InBlocks(size);
    if (size > free) Refuse("no_room", space, size, free);
    return size;
}

// Gives out bytes in rising order, in whole blocks.
class BufferAllocator : public Object {
public:
    explicit BufferAllocator(const Fact& made) : Object(made), mostBuffers(made.At(0)) {}

    bool Call(std::string_view method, Field arguments) override
    {
        if (method == "init_buffer") InitBuffer(ObjectOf(arguments), arguments.Next());
        else if (method == "init_buf_pool") InitBufPool(ObjectOf(arguments), arguments.Next());
        else return false;
        return true;
    }

    // For buffers whose addresses the kernel chooses.
    void Place(Object& target, const std::vector<Placement>& placements)
    {
        RequireMemory();
        auto* queue = dynamic_cast<Queue*>(&target);
        auto* buffer = dynamic_cast<PlainBuffer*>(&target);
        if (buffer != nullptr && placements.size() == 1) return Give(*buffer, At(buffer->space, placements[0]));
        if (queue == nullptr || placements.empty()) Refuse("wrong_sizes");
        queue->RequirePromised(placements.size(), placements[0].second);
        std::vector<Dealt> buffers;
        for (const Placement& placement : placements) buffers.push_back(At(queue->space, placement));
        queue->Attach(flags, AddSlots(buffers), [this] { return NextMutex(); });
    }

    virtual std::vector<int64_t> MutexesFor(const BufferAllocator& pool)
    {
        std::vector<int64_t> taken;
        while (core.chip->usesMutexes && int64_t(taken.size()) < pool.mostBuffers) taken.push_back(NextMutex());
        return taken;
    }

protected:
    virtual Dealt Next(Space space, int64_t size) = 0;
    virtual int64_t NextMutex() { return core.TakeMutex(); }
    virtual bool IsPool() const = 0;

    static Dealt At(Space space, Placement placement)
    {
        const auto [address, size] = placement;
        if (address % core.chip->blockBytes != 0) Refuse("not_on_a_block", space, address);
        return core.SetAside(space, address, BlocksWithin(space, size, core.chip->capacities[size_t(space)] - address));
    }

    void DropSlots()
    {
        for (const auto& slot : slots) {
            slot->AwaitFree(*flags);
            if (!slot->changedAt.empty()) Step("lease", "ENDED", slot->buffer.number);
        }
        slots.clear();
    }

    Slots slots;

private:
    void InitBuffer(Object& target, Field sizes)
    {
        if (!sizes.Exists() || sizes.Is("Array")) {
            std::vector<Placement> placements;
            for (; sizes.Exists(); sizes.Take()) placements.push_back({sizes.Inside().Number(), sizes.Inside().Next().Number()});
            return Place(target, placements);
        }
        RequireMemory();
        auto* queue = dynamic_cast<Queue*>(&target);
        auto* buffer = dynamic_cast<PlainBuffer*>(&target);
        const int64_t first = sizes.Take().Number();
        if (buffer != nullptr && !sizes.Exists()) return Give(*buffer, Next(buffer->space, first));
        if (queue == nullptr || !sizes.Exists()) Refuse("wrong_sizes");
        if (first < 1 || first > mostBuffers) Refuse("require_buffer_count", first, mostBuffers);
        queue->RequirePromised(first, sizes.Number());
        std::vector<Dealt> buffers;
        while (int64_t(buffers.size()) < first) buffers.push_back(Next(queue->space, sizes.Number()));
        queue->Attach(flags, AddSlots(buffers), [this] { return NextMutex(); });
    }

    void InitBufPool(Object& pool, Field rest);

    void Give(PlainBuffer& target, Dealt buffer) { AddSlots({buffer}), target.Attach(flags, buffer, IsPool()); }

    Slots AddSlots(const std::vector<Dealt>& buffers)
    {
        for (const Dealt& buffer : buffers) slots.push_back(std::make_shared<Slot>(buffer));
        if (int64_t(slots.size()) > mostBuffers) Refuse("too_many_buffers", name, mostBuffers, slots.size());
        return {slots.end() - buffers.size(), slots.end()};
    }

    const int64_t mostBuffers;
};

class Pool : public BufferAllocator {
public:
    explicit Pool(const Fact& made) : BufferAllocator(made), space(made.At<Space>(1)) {}

    static Pool& Of(Object& object)
    {
        if (auto* pool = dynamic_cast<Pool*>(&object)) return *pool;
        Refuse("not_a_pool", object.name);
    }

    void Attach(const std::shared_ptr<Flags>& pipesFlags, int64_t address, int64_t bytes, std::vector<int64_t> given)
    {
        flags = pipesFlags, start = address, size = bytes, used = 0, wasMoved = false;
        mutexes = std::move(given), mutexesUsed = 0;
    }

    // A pool inside it, or on the same bytes, gets those that it has not given out.
    std::vector<int64_t> MutexesFor(const BufferAllocator&) override
    {
        return {mutexes.begin() + (mutexesUsed < mutexes.size() ? mutexesUsed : 0), mutexes.end()};
    }

    bool Call(std::string_view method, Field arguments) override
    {
        if (method == "reset") Reset();
        else if (method == "get_cur_addr") core.Answer(start + used);
        else if (method == "set_cur_addr") SetCurAddr(arguments.Number());
        else return BufferAllocator::Call(method, arguments);
        return true;
    }

    const Space space;
    int64_t start = 0, size = 0;

private:
    bool IsPool() const override { return true; }

    int64_t NextMutex() override { return mutexes[mutexesUsed++ % mutexes.size()]; }

    // On some chips it forgets where it lies.
    void Reset()
    {
        DropSlots();
        used = mutexesUsed = 0;
        if (flags && core.chip->usesMutexes) Step("end_stage", false);
        if (flags && core.chip->poolsKeepPlace) return;
        wasMoved |= start != 0;
        start = 0;
    }

    void SetCurAddr(int64_t address)
    {
        if (address < start || address > start + size) Refuse("require_in_pool", address, start, size);
        used = address - start;
    }

    Dealt Next(Space wanted, int64_t bytes) override
    {
        if (wanted != space) Refuse("other_memory", name, wanted);
        if (wasMoved) Step("warn_of_moved_pool");
        bytes = BlocksWithin(space, bytes, size - used);
        return core.SetAside(space, start + std::exchange(used, used + bytes), bytes);
    }

    int64_t used = 0;
    bool wasMoved = false;
    std::vector<int64_t> mutexes;
    size_t mutexesUsed = 0;
};

void BufferAllocator::InitBufPool(Object& target, Field rest)
{
    const int64_t size = rest.Take().Number();
    Object* shared = rest.Exists() ? &ObjectOf(rest) : nullptr;
    RequireMemory();
    Pool& pool = Pool::Of(target);
    if (shared == nullptr) {
        const Dealt buffer = Next(pool.space, size);
        return pool.Attach(flags, buffer.start, buffer.size, MutexesFor(pool));
    }
    Pool& share = Pool::Of(*shared);
    if (share.space != pool.space || core.chip->InBlocks(size) > share.size) Refuse("cannot_share", pool.space, size, share.space, share.size);
    pool.Attach(flags, share.start, share.size, share.MutexesFor(pool));
}

class Pipe : public BufferAllocator, public std::enable_shared_from_this<Pipe> {
public:
    static inline thread_local std::shared_ptr<Pipe> current;  // the one that was last initialised

    Pipe(const Fact& made, uint32_t number) : BufferAllocator(made), number(number) { flags = std::make_shared<Flags>(); }

    bool Call(std::string_view method, Field arguments) override
    {
        if (method == "fetch_event_id") core.Answer(core.LowestFreeId(EventOf(arguments)));
        else if (method == "alloc_event_id") core.Answer(flags->Take(EventOf(arguments)).id);
        else if (method == "release_event_id") ReleaseEventId(arguments, arguments.Next().Number());
        else if (method == "pop_stack_buffer") PopStackBuffer();
        else if (method == "stack_start") core.Answer(DealtOut());
        else if (method == "pass_flag") PassFlag(EventOf(arguments));
        else if (method == "hold_flag") fences[++tickets] = Set(flags->Take(EventOf(arguments))), core.Answer(tickets);
        else if (method == "await_flag") AwaitFlag(arguments.Number());
        else if (method == "share") Share(Local(arguments).space, arguments.Next().Number());
        else if (method == "init_tscm") InitTscm(ObjectOf(arguments), arguments.Next());
        else if (method == "init") Init();
        else if (method == "reset") Reset();
        else if (method == "destroy_without_pipe_all") Destroy();
        else if (method == "destroy" || (method == "destruct" && !isDestroyed)) Destroy(), Step("drain");
        else if (method != "destruct" && !BufferAllocator::Call(method, arguments)) return Show(), false;
        return true;
    }

    void Init()
    {
        Forget();
        isDestroyed = false, current = shared_from_this();
        matmulFlags.ReleaseAll(), held.clear();
        while (int64_t(held.size()) < core.chip->matmulFlags) held.push_back(Set(matmulFlags.Take(core.chip->matmulEvent)));
    }

    int64_t DealtOut() { return tops[core.chip->stackSpace]; }

    // Tells the simulator what a lowering that uses the TPipe goes by.
    void Show()
    {
        Step("use_pipe", number, DealtOut());
        for (size_t event = 0; event < core.takenIds.size(); ++event) Step("taken_ids", Event(event), core.takenIds[event]);
    }

private:
    bool IsPool() const override { return false; }

    static Event EventOf(Field given) { return FactOf("event", given).At<Event>(0); }

    void ReleaseEventId(Field event, int64_t id)
    {
        if (id < 0 || id >= core.chip->eventIds) Refuse("require_event_id", id, core.chip->eventIds);
        flags->Release({EventOf(event), id});
    }

    void PopStackBuffer()
    {
        const Space space = core.chip->stackSpace;
        const int64_t left = core.chip->stackEnd - tops[space];
        BlocksWithin(space, core.chip->blockBytes, left);
        core.AnswerWith(At(space, {tops[space], left}));
    }

    // These are for the high-level Matmul, which only C++ has.
    static void PassFlag(Event event) { Wait(Set({event, core.LowestFreeId(event)})); }

    void AwaitFlag(int64_t ticket)
    {
        if (const auto fence = fences.extract(ticket)) Wait(fence.mapped()), flags->Release(fence.mapped());
    }

    void AwaitFences()
    {
        while (!fences.empty()) AwaitFlag(fences.begin()->first);
    }

    // All Matmuls use the same bytes of a memory, from where the first found its top.
    void Share(Space space, int64_t size)
    {
        const int64_t start = sharedStarts.try_emplace(space, tops[space]).first->second;
        tops[space] = std::max(tops[space], std::min(start + core.chip->InBlocks(size), core.chip->capacities[size_t(space)]));
        core.Answer(start);
    }

    // TSCM queues fill L1 from its end. Each of a block's vector cores has a part, unless they share one.
    void InitTscm(Object& target, Field rest)
    {
        const Space space = static_cast<Queue&>(target).space;
        const int64_t count = rest.Take().Number(), size = core.chip->InBlocks(rest.Take().Number());
        const int64_t parts = rest.Take().Number(), part = rest.Take().Number(), end = rest.Number();
        tscmBytes += BlocksWithin(space, parts * count * size, end - tscmBytes);
        std::vector<Placement> placements;
        for (int64_t place = 0; place < count; ++place) placements.push_back({end - tscmBytes + (part * count + place) * size, size});
        Place(target, placements);
    }

    void Reset()
    {
        DropSlots(), AwaitFences();
        if (core.chip->usesMutexes) Step("end_stage", true);
        Step("init_soc_state"), Forget();
    }

    void Destroy()
    {
        DropSlots(), AwaitFences();
        for (const Flag& flag : held) Wait(flag);
        matmulFlags.ReleaseAll(), held.clear();
        isDestroyed = true;
        Forget();
    }

    void Forget() { flags->ReleaseAll(), tops.clear(), slots.clear(), fences.clear(), sharedStarts.clear(), tscmBytes = 0, core.takenMutexes = 0; }

    Dealt Next(Space space, int64_t size) override
    {
        int64_t& top = tops[space];
        size = BlocksWithin(space, size, core.chip->rooms[size_t(space)] - top);
        return core.SetAside(space, std::exchange(top, top + size), size);
    }

    const uint32_t number;
    Flags matmulFlags;
    std::vector<Flag> held;
    std::map<Space, int64_t> tops, sharedStarts;
    std::map<int64_t, Flag> fences;  // sets that a Matmul has not waited for, by ticket
    static inline thread_local int64_t tickets = 0;
    int64_t tscmBytes = 0;
    bool isDestroyed = false;
};

}  // namespace
}  // namespace ascend_sim
