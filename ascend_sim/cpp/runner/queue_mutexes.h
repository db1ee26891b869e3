// The order of a queue that gives each buffer a mutex, as in the generation's queues/by_mutex.py.
#pragma once

#include <string>
#include <vector>

#include "queue_slots.h"

namespace ascend_sim {
namespace {

class MutexOrder {
public:
    // `madeWith` are the fields that the queue was constructed with. `lastUsers` are pipes, one for each of a buffer's mutexes.
    MutexOrder(std::string_view name, std::string_view madeWith, int64_t depth, std::vector<int64_t> lastUsers)
        : lastUsers(std::move(lastUsers)), name(name), madeWith(madeWith), whole(Ask(Copied{})), ring(depth)
    {}

    int64_t Count() const { return count; }
    void Clear() { ring.assign(ring.size(), nullptr), enqueued = dequeued = count = 0; }

    void Alloc(const Slot& slot) const
    {
        for (const int64_t id : slot.mutexes) Step("hand_over", whole.source, id, true);
    }

    void EnQue(Slot& slot, Field positions)
    {
        if (slot.state == Slot::FREE) Step("warn_of", "enqueued_after_free", slot.changedAt);
        else if (slot.state == Slot::ENQUE) Step("warn_of", "enqueued_twice", name);
        else if (!ring.empty() && Count() == int64_t(ring.size())) Step("warn_of", "full", name, Count());
        if (!ring.empty()) ring[enqueued++ % ring.size()] = &slot, count = std::min<int64_t>(count + 1, ring.size());
        const Stage stage = StageOf(positions);
        Step("hand_over", stage.source, slot.mutexes[stage.mutex], false);
        if (slot.state != Slot::FREE) slot.state = Slot::ENQUE;
    }

    // `slot` is given at depth 0.
    Slot& DeQue(Slot* slot, Field positions)
    {
        if (slot == nullptr) {
            if (!(slot = ring[dequeued++ % ring.size()])) Refuse("empty", name);
            if (count == 0) Step("warn_of", "empty", name);
            else --count;
        } else if (slot->state != Slot::ENQUE) {
            Step("warn_of", "not_enqueued", name);
        }
        const Stage stage = StageOf(positions);
        Step("hand_over", stage.destination, slot->mutexes[stage.mutex], true);
        if (slot->state != Slot::FREE) slot->state = Slot::DEQUE;
        return *slot;
    }

    void Free(const Slot& slot) const
    {
        if (slot.state == Slot::FREE) Step("warn_of", "freed_twice", slot.changedAt);
        else if (slot.state == Slot::ENQUE) Step("warn_of", "freed_while_enqueued", name);
        for (size_t place = 0; place < lastUsers.size(); ++place) Step("hand_over", lastUsers[place], slot.mutexes[place], false);
    }

    const std::vector<int64_t> lastUsers;

private:
    struct Stage {
        int64_t source, destination, mutex;
    };

    Stage StageOf(Field positions) const { return positions.Exists() ? Ask(Copied{positions.Rest()}) : whole; }

    Stage Ask(Copied positions) const
    {
        const Fact& fact = FactOf("mutex_stage", Copied{madeWith}, positions);
        return {fact.At(0), fact.At(1), fact.At(2)};
    }

    const std::string_view name;
    const std::string madeWith;
    const Stage whole;
    std::vector<Slot*> ring;
    int64_t enqueued = 0, dequeued = 0, count = 0;
};

}  // namespace
}  // namespace ascend_sim
