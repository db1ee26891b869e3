// A core's queues and buffers. They do what their Python twins in the generation's queues/ do, and a test holds them to it.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "queue_mutexes.h"

namespace ascend_sim {
namespace {

// What a handle in the kernel stands for.
class Object {
public:
    explicit Object(const Fact& made) : name(made.text) {}
    virtual ~Object() = default;

    // Says whether it has that method. The simulator gets those that it has not.
    virtual bool Call(std::string_view method, Field arguments) = 0;

    const std::string_view name;

protected:
    void RequireMemory() const
    {
        if (!flags) Refuse("no_memory", name);
    }

    std::shared_ptr<Flags> flags;  // those of its TPipe, once it has memory
};

class Queue : public Object {
public:
    Queue(const Fact& made, std::string_view madeWith)
        : Object(made), space(made.At<Space>(0)), filled(made.At<Event>(1)), freed(made.At<Event>(2)), depth(made.At(3)),
          promisedCount(made.At(4)), promisedSize(made.At(5))
    {
        std::vector<int64_t> lastUsers;
        while (int64_t(lastUsers.size()) < made.At(6)) lastUsers.push_back(made.At(7 + lastUsers.size()));
        if (!lastUsers.empty()) byMutex.emplace(name, madeWith, depth, lastUsers);
    }

    void RequirePromised(int64_t count, int64_t size) const
    {
        if ((promisedCount != 0 && promisedCount != count) || (promisedSize != 0 && promisedSize != size)) {
            Refuse("not_as_promised", name, promisedCount, promisedSize, count, size);
        }
    }

    void Attach(const std::shared_ptr<Flags>& pipesFlags, const Slots& given, const std::function<int64_t()>& nextMutex)
    {
        flags = pipesFlags, slots = given, cursor = 0;
        enqueued.clear();
        if (byMutex) byMutex->Clear();
        for (const auto& slot : slots) {
            while (byMutex && slot->mutexes.size() < byMutex->lastUsers.size()) slot->mutexes.push_back(nextMutex());
            if (!byMutex && depth == 0) slot->filled = flags->Take(filled), slot->freed = Set(flags->Take(freed));
        }
    }

    bool Call(std::string_view method, Field arguments) override
    {
        const auto tensor = arguments.Is("Local") ? std::optional(Local(arguments)) : std::nullopt;
        RequireMemory();
        if (method == "alloc_tensor") Alloc();
        else if (method == "en_que") EnQue(SlotOf(*tensor), arguments.Next());
        else if (method == "de_que") tensor ? DeQueInPlace(*tensor, arguments.Next()) : DeQue(arguments.Next());
        else if (method == "free_tensor") Free(SlotOf(*tensor));
        else if (method == "free_all_event") FreeAllEvent();
        else if (method == "get_state") core.Answer(SlotOf(*tensor).state);
        else if (method == "get_tensor_count_in_que") core.Answer(Count());
        else if (method == "vacant_in_que") core.Answer(Count() < depth);
        else if (method == "has_tensor_in_que") core.Answer(Count() > 0);
        else if (method == "has_idle_buffer") core.Answer(HasIdleBuffer());
        else return false;
        return true;
    }

    const Space space;

private:
    void Alloc()
    {
        Slot& slot = NextIdle();
        if (byMutex) byMutex->Alloc(slot);
        else if (depth != 0) slot.AwaitFree(*flags);
        else if (slot.freed) Wait(*slot.freed);
        Change(slot, Slot::OCCUPIED, "TAKEN");
        core.AnswerWith(slot.buffer);
    }

    void EnQue(Slot& slot, Field positions)
    {
        if (byMutex) return byMutex->EnQue(slot, positions);
        if (slot.state == Slot::FREE) Refuse("enqueued_after_free", slot.changedAt);
        if (slot.state == Slot::ENQUE) Refuse("enqueued_twice", name);
        if (depth != 0) {
            if (Count() == depth) Refuse("full", name, depth);
            slot.filled = flags->Take(EventOf(positions));
            enqueued.push_back(&slot);
        } else if (positions.Exists()) {
            RequireDepth("en_que");
        }
        Set(*slot.filled);
        slot.state = Slot::ENQUE;
    }

    void DeQue(Field positions)
    {
        RequireDepth("de_que");
        if (byMutex) return core.AnswerWith(byMutex->DeQue(nullptr, positions).buffer);
        if (enqueued.empty()) Refuse("empty", name);
        Slot& slot = *enqueued.front();
        enqueued.pop_front();
        if (const Event event = EventOf(positions); event != slot.filled->event) Refuse("other_event", event, slot.filled->event);
        Wait(*slot.filled), flags->Release(*slot.filled);
        slot.state = Slot::DEQUE, slot.filled.reset();
        core.AnswerWith(slot.buffer);
    }

    void DeQueInPlace(const Local& tensor, Field positions)
    {
        if (depth != 0) Refuse("needs_no_depth", name, depth);
        Slot& slot = SlotOf(tensor);
        if (byMutex) return void(byMutex->DeQue(&slot, positions));
        if (slot.state != Slot::ENQUE) Refuse("not_enqueued", name);
        Wait(*slot.filled);
        slot.state = Slot::DEQUE;
    }

    void Free(Slot& slot)
    {
        if (byMutex) byMutex->Free(slot);
        else if (slot.state == Slot::FREE) Refuse("freed_twice", slot.changedAt);
        else if (slot.state == Slot::ENQUE) Refuse("freed_while_enqueued", name);
        else slot.freed = Set(slot.freed ? *slot.freed : flags->Take(freed));
        Change(slot, Slot::FREE, "FREED");
    }

    void FreeAllEvent()
    {
        RequireDepth("free_all_event");
        if (!enqueued.empty()) Refuse("not_empty", name);
        for (const auto& slot : slots) slot->AwaitFree(*flags);
    }

    int64_t Count() const { return RequireDepth("get_tensor_count_in_que"), byMutex ? byMutex->Count() : enqueued.size(); }

    bool HasIdleBuffer() const
    {
        RequireDepth("has_idle_buffer");
        return std::any_of(slots.begin(), slots.end(), [](const auto& slot) { return slot->state == Slot::FREE; });
    }

    Slot& NextIdle()
    {
        for (size_t tried = 0; tried < slots.size(); ++tried) {
            Slot& slot = *slots[std::exchange(cursor, (cursor + 1) % slots.size())];
            if (slot.state == Slot::FREE) return slot;
        }
        Refuse("never_freed", name, slots);
    }

    // Empty buffers share an address. Of those it is one that the kernel has in hand, if any.
    Slot& SlotOf(const Local& tensor) const
    {
        Slot* found = nullptr;
        for (const auto& slot : slots) {
            if (!slot->Holds(tensor)) continue;
            if (slot->state != Slot::FREE && slot->state != Slot::ENQUE) return *slot;
            if (!found || found->state == Slot::FREE) found = slot.get();
        }
        if (!found) Refuse("foreign_tensor", name, tensor.field);
        return *found;
    }

    void Change(Slot& slot, Slot::State next, const char* lease) const
    {
        slot.state = next, slot.changedAt = core.callers;
        Step("lease", lease, slot.buffer.number, name, filled);
    }

    Event EventOf(Field positions) const { return positions.Exists() ? FactOf("stage", positions, positions.Next()).At<Event>(0) : filled; }

    void RequireDepth(const char* method) const
    {
        if (depth == 0) Refuse("needs_depth", name, method);
    }

    const Event filled, freed;
    const int64_t depth, promisedCount, promisedSize;
    Slots slots;
    std::deque<Slot*> enqueued;
    std::optional<MutexOrder> byMutex;
    size_t cursor = 0;
};

class PlainBuffer : public Object {
public:
    explicit PlainBuffer(const Fact& made) : Object(made), space(made.At<Space>(0)) {}

    void Attach(const std::shared_ptr<Flags>& pipesFlags, Dealt given, bool isFromPool) { flags = pipesFlags, buffer = given, isInPool = isFromPool; }

    // Both of its methods take a type, perhaps a count, and perhaps an offset.
    bool Call(std::string_view, Field arguments) override
    {
        RequireMemory();
        const int64_t bits = BitsOf(arguments.Take());
        const int64_t size = arguments.Exists() ? (arguments.Take().Number() * bits + 7) / 8 : buffer.size;
        const int64_t offset = arguments.Exists() ? arguments.Number() : 0;
        if (offset % core.chip->blockBytes != 0) Refuse("not_on_a_block", space, buffer.start + offset);
        if (offset + size > buffer.size) Refuse("past_buffer", name, space, offset, offset + size, buffer.size);
        if (isInPool) Step("lease", "ENDED", buffer.number);  // a queue of another pool may have freed these bytes
        core.Answer(buffer.number, buffer.start + offset, size);
        return true;
    }

    const Space space;

private:
    Dealt buffer{};
    bool isInPool = false;
};

class QueueSync : public Object {
public:
    QueueSync(const Fact& made, std::string_view pipes) : Object(made), pipes(pipes) {}

    bool Call(std::string_view method, Field id) override { return Step("synchronise", method, Copied{pipes}, id), true; }

private:
    const std::string pipes;
};

}  // namespace
}  // namespace ascend_sim
