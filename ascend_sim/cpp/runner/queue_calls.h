// Takes the calls on TPipes, queues, buffers and pools out of a core's stream, and answers them with no round trip.
#pragma once

#include <map>
#include <memory>
#include <unordered_map>
#include <unordered_set>

#include "pools.h"
#include "scalar_accesses.h"

namespace ascend_sim {
namespace {

// One core's.
class QueueCalls {
public:
    // Says whether it has dealt with the call that has just been written. Its results are then in `state.replied`.
    __attribute__((noinline)) bool Take()
    {
        if (!IsOfInterest(Field(state.call.Fields()).Inside().Text())) return false;
        std::swap(call, state.call);
        state.call.Clear();
        wire::Open("Call");
        Put("queue_steps");
        const size_t withoutSteps = state.call.Fields().size();
        core.callers.clear(), core.results.clear();
        ForEachCaller([](void* address) { core.callers.push_back(reinterpret_cast<uintptr_t>(address)); });

        const Field name = Field(call.Fields()).Inside();
        const bool isTaken = Answer(name.Text(), name.Next());
        // A batch ends with a record, whose line the fault of an endless loop can give.
        const bool fillsBatch = isTaken && state.header.calls + 1 >= CALLS_IN_BATCH;
        if (state.call.Fields().size() > withoutSteps || fillsBatch) AddToBatch(false);
        else if (isTaken) CountCall();
        if (fillsBatch) Exchange(Reason::FULL);
        if (isTaken) state.replied = core.results;
        else std::swap(call, state.call);
        return isTaken;
    }

    // Null for a handle to one of the simulator's own objects, or to none.
    Object* Find(Field handle)
    {
        const auto found = objects.find(handle.Inside().Number());
        if (found == objects.end()) return nullptr;
        return found->second.object.get();
    }

private:
    struct Entry {
        std::shared_ptr<Object> object;
        bool isOnStack;  // its handle was made there, or in a register
    };

    static constexpr size_t OBJECTS_BETWEEN_SWEEPS = 4096;

    static bool IsAboutMutexIds(std::string_view name) { return name == "alloc_mutex_id" || name == "release_mutex_id"; }

    // The kernel draws from the same ids as its queues. The simulator answers, and comes to the same one.
    static void FollowMutexIds(Field released)
    {
        Step("taken_mutexes", core.takenMutexes);
        if (!released.Exists()) core.TakeMutex();
        else core.takenMutexes &= ~(1u << released.Number() % 32);
    }

    static bool IsOfInterest(std::string_view name)
    {
        const bool isOwn = name == "method" || name == "construct" || name == "place_buffer" || name == "set_user_tag" || name == "get_user_tag";
        return isOwn || IsAboutMutexIds(name) || (Pipe::current && core.chip->usersOfThePipe.count(name) != 0);
    }

    bool Answer(std::string_view name, Field arguments)
    {
        if (name == "method") {
            Object* object = Find(arguments.Take());
            return object != nullptr && object->Call(arguments.Text(), arguments.Next());
        }
        if (name == "construct") return Construct(arguments, arguments.Next());
        if (IsAboutMutexIds(name)) return FollowMutexIds(arguments), false;
        if (name == "place_buffer") PlaceBuffer(arguments);
        else if (name == "set_user_tag") tags[Local(arguments).buffer] = arguments.Next().Number();
        else if (name == "get_user_tag") core.Answer(tags.try_emplace(Local(arguments).buffer, -1).first->second);
        else return Pipe::current->Show(), false;
        return true;
    }

    bool Construct(Field handle, Field kind)
    {
        const std::string_view name = kind.Text();
        if (name == "GroupBarrier") return false;
        const Fact& made = FactOf("made", Copied{kind.Rest()});
        const uint32_t number = handle.Inside().Number();
        std::shared_ptr<Object> object;
        if (name == "TPipe") object = NewPipe(made, number);
        else if (name == "TBuf") object = std::make_shared<PlainBuffer>(made);
        else if (name == "TBufPool") object = std::make_shared<Pool>(made);
        else if (name == "TQueSync") object = std::make_shared<QueueSync>(made, kind.Next().Rest());
        else object = std::make_shared<Queue>(made, kind.Rest());
        if (objects.size() >= nextSweep) Sweep();
        objects[number] = {object, !hasStoredOffStack};
        return true;
    }

    static std::shared_ptr<Pipe> NewPipe(const Fact& made, uint32_t number)
    {
        if (!core.chip) core.takenIds.resize(core.chip.emplace(FactOf("chip")).isScalarEvent.size());
        const auto pipe = std::make_shared<Pipe>(made, number);
        Step("init_soc_state");
        pipe->Init();
        return pipe;
    }

    // A pool of the user's own places one of a queue's buffers.
    void PlaceBuffer(Field arguments)
    {
        auto& pool = static_cast<BufferAllocator&>(ObjectOf(arguments.Take()));
        Object& target = ObjectOf(arguments.Take());
        const int64_t index = arguments.Take().Number(), count = arguments.Take().Number();
        if (index >= count) Refuse("require_buffer_index", index, count);
        placing[index] = {arguments.Number(), arguments.Next().Number()};
        if (int64_t(placing.size()) != count) return;
        std::vector<Placement> placements;
        for (const auto& [place, placement] : std::exchange(placing, {})) placements.push_back(placement);
        pool.Place(target, placements);
    }

    // A queue has no destructor, and a loop may make new ones for ever. So forget those whose number the stack has lost.
    __attribute__((noinline)) void Sweep()
    {
        __builtin_unwind_init();  // puts the registers there too
        ForgetLost();
        nextSweep = objects.size() + OBJECTS_BETWEEN_SWEEPS;
    }

    __attribute__((noinline)) void ForgetLost()
    {
        const std::unordered_set<uint32_t> held(static_cast<uint32_t*>(__builtin_frame_address(0)), static_cast<uint32_t*>(outermostFrame));
        for (auto each = objects.begin(); each != objects.end();) {
            each = each->second.isOnStack && held.count(each->first) == 0 ? objects.erase(each) : std::next(each);
        }
    }

    Record call;
    std::unordered_map<uint32_t, Entry> objects;
    size_t nextSweep = OBJECTS_BETWEEN_SWEEPS;
    std::map<int64_t, Placement> placing;
    std::map<decltype(Local::buffer), int64_t> tags;
};
thread_local QueueCalls queueCalls;

Object& ObjectOf(Field handle)
{
    if (Object* object = queueCalls.Find(handle)) return *object;
    Refuse("no_pipe");
}

}  // namespace

// The kernel stores it, and then makes the call that constructs its object.
uint32_t forwarded::NewHandle() noexcept
{
    thread_local uint32_t made = 0;
    hasStoredOffStack = false;
    return ++made;
}

}  // namespace ascend_sim
