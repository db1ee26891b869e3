// A core's event ids and mutex ids, and the buffers that they travel with.
#pragma once

#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "queue_steps.h"

namespace ascend_sim {
namespace {

struct Chip {
    int64_t blockBytes, eventIds;
    Event matmulEvent;
    int64_t matmulFlags;
    Space stackSpace;
    int64_t stackEnd;
    bool usesMutexes, poolsKeepPlace;
    std::vector<int64_t> isScalarEvent, capacities, rooms;
    std::set<std::string, std::less<>> usersOfThePipe;  // the names of calls

    explicit Chip(const Fact& fact)
    {
        size_t place = 0;
        const auto next = [&] { return fact.At(place++); };
        const auto list = [&](int64_t count) {
            std::vector<int64_t> items;
            while (count-- > 0) items.push_back(next());
            return items;
        };
        blockBytes = next(), eventIds = next();
        matmulEvent = Event(next()), matmulFlags = next();
        stackSpace = Space(next()), stackEnd = next();
        usesMutexes = next(), poolsKeepPlace = next();
        isScalarEvent = list(next());
        capacities = list(next()), rooms = list(capacities.size());
        for (std::string_view names = fact.text; !names.empty(); names.remove_prefix(names.find(' ') + 1)) {
            usersOfThePipe.emplace(names.substr(0, names.find(' ')));
        }
    }

    int64_t InBlocks(int64_t size) const { return (size + blockBytes - 1) / blockBytes * blockBytes; }
};

struct Flag {
    Event event;
    int64_t id;
};

// What all of one core's objects share.
struct CoreState {
    std::optional<Chip> chip;        // known from its first TPipe on
    std::vector<uint64_t> takenIds;  // for each event, a bit for each id
    uint32_t takenMutexes = 0;       // and for each mutex
    std::vector<bool> announced;     // by the number of a buffer
    Callers callers;                 // of the call that is being answered
    std::vector<Value> results;      // of that call

    int64_t LowestFreeId(Event event) const
    {
        const int64_t id = __builtin_ctzll(~takenIds[size_t(event)]);
        if (id >= chip->eventIds) Refuse("all_ids_taken", event, chip->eventIds);
        return id;
    }

    // Lowerings choose their own ids of the scalar unit's events, so the simulator must know those.
    void SetTakenIds(Event event, uint64_t ids)
    {
        if (std::exchange(takenIds[size_t(event)], ids) != ids && chip->isScalarEvent[size_t(event)]) Step("taken_ids", event, ids);
    }

    int64_t TakeMutex()
    {
        const int64_t id = ~takenMutexes != 0 ? __builtin_ctz(~takenMutexes) : 0;
        return takenMutexes |= 1u << id, id;
    }

    Dealt SetAside(Space space, int64_t start, int64_t size)
    {
        const Dealt buffer = dealtBuffers.Number(space, start, size, callers);
        if (announced.size() <= size_t(buffer.number)) announced.resize(buffer.number + 1);
        if (!announced[buffer.number]) Step("set_aside", buffer.number, space, start, size);
        announced[buffer.number] = true;
        return buffer;
    }

    template <typename... Numbers>
    void Answer(Numbers... numbers) { (results.push_back({int64_t(numbers), double(numbers)}), ...); }
    void AnswerWith(const Dealt& buffer) { Answer(buffer.number, buffer.start, buffer.size); }
};
thread_local CoreState core;

Flag Set(Flag flag) { return Step("set_flag", flag.event, flag.id), flag; }
void Wait(Flag flag) { Step("wait_flag", flag.event, flag.id); }

// The ids that one TPipe has drawn from the core's.
class Flags {
public:
    Flag Take(Event event)
    {
        const Flag flag{event, core.LowestFreeId(event)};
        core.SetTakenIds(event, core.takenIds[size_t(event)] | uint64_t{1} << flag.id);
        taken[size_t(event)] |= uint64_t{1} << flag.id;
        return flag;
    }

    void Release(Flag flag) { Release(size_t(flag.event), uint64_t{1} << flag.id); }

    void ReleaseAll()
    {
        for (size_t event = 0; event < taken.size(); ++event) Release(event, taken[event]);
    }

private:
    void Release(size_t event, uint64_t ids) { core.SetTakenIds(Event(event), core.takenIds[event] & ~ids), taken[event] &= ~ids; }

    std::vector<uint64_t> taken = std::vector<uint64_t>(core.takenIds.size());
};

// One buffer of a queue, or a TBuf's only one.
struct Slot {
    enum State { FREE, OCCUPIED, ENQUE, DEQUE };  // as TBufState

    explicit Slot(Dealt buffer) : buffer(buffer) {}

    bool Holds(const Local& tensor) const
    {
        const int64_t offset = tensor.address - buffer.start;
        return tensor.space == buffer.space && 0 <= offset && offset < std::max<int64_t>(buffer.size, 1);
    }

    // Waits for its last user, if it is free and nothing has done so yet.
    void AwaitFree(Flags& flags)
    {
        if (freed && state == FREE) Wait(*freed), flags.Release(*freed), freed.reset();
    }

    Dealt buffer;
    State state = FREE;
    Callers changedAt;  // the call that last allocated or freed it
    std::optional<Flag> filled, freed;
    std::vector<int64_t> mutexes;  // in place of those, on a core whose queues have them
};
using Slots = std::vector<std::shared_ptr<Slot>>;

void PutForSimulator(const Slots& slots)
{
    for (const auto& slot : slots) PutForSimulator(slot->changedAt);
}

}  // namespace
}  // namespace ascend_sim
