// Runs a block's threads on its core's own stack, each until it ends or must wait for others.
// Only a thread that waits becomes a fibre: its part of the stack is copied away, and later copied back.
#pragma once

#include <alloca.h>

#include <map>

#include "pools.h"
#include "simt_counts.h"
#include "simt_races.h"

namespace ascend_sim::simt {
namespace {

using State = Lane::State;

constexpr uint64_t POISON = ~uint64_t{0};
constexpr uint32_t MOST_IDLE_PASSES = 4096;  // over threads that spin and count, before other cores get a turn

auto& spareLanes = *new std::vector<std::unique_ptr<Lane[]>>;

__attribute__((noinline)) void SaveStack(Lane& lane) { lane.stack.assign(static_cast<char*>(__builtin_frame_address(0)), block->stackBase); }

// Returns once the scheduler has made the thread ready again.
__attribute__((noinline)) void Yield(State reason)
{
    Lane& lane = block->Running();
    lane.state = reason, lane.hasYielded = true;
    if (_setjmp(lane.registers) != 0) return;
    SaveStack(lane);
    _longjmp(block->scheduler, 1);
}

void WaitAt(const Statement& statement, State reason)
{
    block->Running().waitsAt = &statement, block->Running().order = statement.site->order;
    Yield(reason);
}

[[noreturn]] __attribute__((noinline)) void RestoreStack(Lane& lane)
{
    char* lowest = block->stackBase - lane.stack.size();
    memcpy(lowest, lane.stack.data(), lane.stack.size());
    if (!unsetSources.empty()) MarkSet(lowest, lane.stack.size());
    _longjmp(lane.registers, 1);
}

// It starts threads and resumes them, so that its frame is the same for both.
__attribute__((noinline)) void Enter()
{
    if (block->Running().state == State::NEW) {
        block->stackBase = static_cast<char*>(__builtin_frame_address(0));
        block->entry(block->arguments);
        block->Running().state = State::ENDED;
        if (block->Running().hasYielded) _longjmp(block->scheduler, 1);
        return;
    }
    void* belowItsFrames = alloca(block->Running().stack.size());
    asm volatile("" : : "r"(belowItsFrames) : "memory");
    RestoreStack(block->Running());
}

__attribute__((noinline)) void Step(uint32_t thread)
{
    const Triple size = ascend_sim_simt_block_size;
    block->thread = thread;
    ascend_sim_simt_thread_index = thread < size.x ? Triple{thread, 0, 0} : Triple{thread % size.x, thread / size.x % size.y, thread / size.x / size.y};
    if (_setjmp(block->scheduler) == 0) Enter();
    counts.EndLane();
    if (Lane& lane = block->Running(); lane.state == State::SPINNING) {
        const uint64_t hash = BytesHash{}(BytesOf(lane.stack)) + BytesHash{}({reinterpret_cast<const char*>(lane.registers), sizeof lane.registers});
        lane.isStuck = std::exchange(lane.stateAtSpin, hash) == hash;
    }
}

// The chip reduces in a tree of neighbours.
uint64_t Reduced(const Lane* lanes, uint32_t members)
{
    uint64_t values[WARP];
    const Combine combine = lanes[__builtin_ctz(members)].combine;
    for (uint32_t lane = 0; lane < WARP; ++lane) values[lane] = lanes[lane].value;
    for (uint32_t apart = 1; apart < WARP; apart *= 2) {
        for (uint32_t lane = 0; lane < WARP; lane += 2 * apart) {
            if (!(members >> (lane + apart) & 1)) continue;
            values[lane] = members >> lane & 1 ? combine(values[lane], values[lane + apart], 0) : values[lane + apart];
            members |= 1u << lane;
        }
    }
    return values[0];
}

// Gives its result to each of the lanes that have met at a collective.
void Share(Lane* lanes, uint32_t members)
{
    const Collective kind = lanes[__builtin_ctz(members)].collective;
    uint64_t brought[WARP], common = kind == Collective::REDUCE ? Reduced(lanes, members) : 0;
    for (uint32_t lane = 0; lane < WARP; ++lane) {
        const bool isMember = members >> lane & 1;
        brought[lane] = isMember ? lanes[lane].value : POISON;
        if (kind == Collective::BALLOT && isMember && lanes[lane].value != 0) common |= 1u << lane;
    }
    for (uint32_t lane = 0; lane < WARP; ++lane) {
        if (members >> lane & 1) lanes[lane].value = kind == Collective::SHUFFLE ? brought[lanes[lane].source % WARP] : common;
    }
}

// Lets the lanes go on that wait at the earliest place in the code, and says whether there were any.
// A collective waits for a lane that spins, which may be on its way there.
bool ReleaseEarliest(Lane* lanes, uint32_t count, Warp& warp)
{
    const bool someSpin = std::any_of(lanes, lanes + count, [](const Lane& lane) { return lane.state == State::SPINNING; });
    uint32_t earliest = UINT32_MAX, members = 0;
    for (uint32_t lane = 0; lane < count; ++lane) {
        const bool mayGo = lanes[lane].state == State::IN_STEP || (lanes[lane].state == State::AT_COLLECTIVE && !someSpin);
        if (!mayGo || lanes[lane].order > earliest) continue;
        if (lanes[lane].order < earliest) earliest = lanes[lane].order, members = 0;
        members |= 1u << lane;
    }
    if (members == 0) return false;
    if (const Lane& first = lanes[__builtin_ctz(members)]; first.state == State::AT_COLLECTIVE && first.waitsAt != nullptr) {
        Share(lanes, members);
        races.Met(warp);
    }
    for (uint32_t lane = 0; lane < count; ++lane) {
        if (members >> lane & 1) lanes[lane].state = State::READY;
    }
    return true;
}

// Until each of its lanes has ended, spins, or waits for more than the warp.
void RunWarp(uint32_t first)
{
    Lane* lanes = &block->lanes[first];
    const uint32_t count = std::min(WARP, block->size - first);
    for (uint32_t lane = 0; lane < count; ++lane) {
        if (lanes[lane].state == State::SPINNING) lanes[lane].state = State::READY;
    }
    do {
        for (uint32_t lane = 0; lane < count; ++lane) {
            if (lanes[lane].state == State::NEW || lanes[lane].state == State::READY) Step(first + lane);
        }
        counts.EndRound(block->warps[first / WARP]);
    } while (ReleaseEarliest(lanes, count, block->warps[first / WARP]));
}

void PassBarrier(uint32_t first)
{
    const Statement* barrier = block->lanes[first].waitsAt;
    for (uint32_t thread = 0; thread < block->size; ++thread) {
        Lane& lane = block->lanes[thread];
        const Statement* own = lane.state == State::ENDED ? nullptr : lane.waitsAt;
        if (own != barrier && block->IsNews(uint64_t{barrier->site->number} << 32 | (own ? own->site->number : 0))) {
            Tell("simt_missed_barrier", first, barrier->code, thread, own ? own->code : 0);
        }
        if (own != nullptr) lane.state = State::READY;
    }
    counts.EndPhase(), ++counts.work.barriers;
    races.PassedBarrier();
}

struct AllOfUb {
    friend void PutForSimulator(const AllOfUb&) { PutObject("Local", Type<uint8_t>{}, VECCALC, 0u, 0u, -1, 0u, 0u); }
    static constexpr uint8_t VECCALC = 11;
};

// Waits until the vector pipe has come to the block, and so until its inputs have arrived.
void TakeOver(Triple size)
{
    const LaunchShape& shape = state.launchShape;
    const uint32_t threads[] = {size.x, size.y, size.z};
    const Value* given = Ask("simt_start", threads, block->isKernel, shape.dynamicUb, Pipe::current ? Pipe::current->DealtOut() : 0, AllOfUb{});
    Terms& terms = block->terms;
    for (int64_t* field : {&terms.startsLaunch, &terms.isChecked, &terms.core, &terms.count, &terms.cacheBytes, &terms.ubBytes, &terms.gapStart,
                           &terms.gapEnd, &terms.saturatesIfAsked, &terms.saturatesAnyway}) *field = given++->integer;
    for (double* field : {&terms.now, &terms.atomicCycles, &terms.postedCycles}) *field = given++->real;
    const auto* known = reinterpret_cast<const uint32_t*>(state.repliedText.data());
    block->known.assign(known, known + state.repliedText.size() / sizeof *known);

    if (terms.startsLaunch) areas.Start(terms.ubBytes), races.StartLaunch(), counts.StartLaunch();
    areas.Close(false, false);  // a block that a fault has stopped may have left some
    areas.Ub().Outdate();
    for (; given != state.replied.data() + state.replied.size(); ++given) areas.Numbered(given->integer).Outdate();
    races.Enter(), counts.Enter();

    const Triple grid = block->isKernel ? shape.grid : Triple{uint32_t(block_num) * where.subBlockNum, 1, 1};
    ascend_sim_simt_block_size = size, ascend_sim_simt_grid_size = grid;
    ascend_sim_simt_block_index = {where.blockIdx % grid.x, where.blockIdx / grid.x % grid.y, where.blockIdx / grid.x / grid.y};
}

// A whole kernel's UB is of no use to anything after it.
void HandBack(bool hasEnded)
{
    ascend_sim_scalar_code = 0;
    counts.EndPhase();
    areas.Close(true, !(hasEnded && block->isKernel));
    Tell("simt_stop", Payload{{reinterpret_cast<const char*>(&counts.work), sizeof counts.work}});
}

void RunBlock(Triple size)
{
    uint64_t changesAtPause = UINT64_MAX;
    for (uint32_t idlePasses = 0;;) {
        const uint64_t changes = block->changes;
        for (uint32_t first = 0; first < block->size; first += WARP) RunWarp(first);
        const Lane *lanes = block->lanes.get(), *end = lanes + block->size;
        const auto firstThat = [&](State state) { return std::find_if(lanes, end, [=](const Lane& lane) { return lane.state == state; }); };
        const Lane* spinning = firstThat(State::SPINNING);
        if (spinning == end) {
            const Lane* waiting = firstThat(State::AT_BARRIER);
            if (waiting == end) return;
            PassBarrier(waiting - lanes);
            continue;
        }
        idlePasses = block->changes == changes ? idlePasses + 1 : 0;
        const bool areStuck = std::all_of(lanes, end, [](const Lane& lane) { return lane.state != State::SPINNING || lane.isStuck; });
        if (idlePasses < (areStuck ? 2 : MOST_IDLE_PASSES)) continue;
        HandBack(false);
        Tell("simt_spinning", spinning - lanes, spinning->waitsAt->code, std::exchange(changesAtPause, block->changes) != block->changes);
        block->hasPaused = true, idlePasses = 0;
        TakeOver(size);
    }
}

}  // namespace
}  // namespace ascend_sim::simt

extern "C" {

using namespace ascend_sim::simt;

void ascend_sim_simt_run(ascend_sim::Entry thread, const void* arguments, uint32_t x, uint32_t y, uint32_t z, bool isKernel) noexcept
{
    if (block != nullptr) ascend_sim::Ask("simt_nested");
    const auto own = std::make_unique<Block>();
    const ascend_sim::Triple size = isKernel ? ascend_sim::state.launchShape.block : ascend_sim::Triple{x, y, z};
    block = own.get();
    block->entry = thread, block->arguments = arguments, block->isKernel = isKernel, block->size = size.x * size.y * size.z;
    TakeOver(size);  // the simulator refuses too many threads
    if (spareLanes.empty()) spareLanes.push_back(std::make_unique<Lane[]>(MOST_THREADS));
    block->lanes = std::move(spareLanes.back());
    spareLanes.pop_back();
    for (Lane* lane = block->lanes.get(); lane != block->lanes.get() + block->size; ++lane) {
        lane->state = Lane::State::NEW, lane->hasYielded = false, lane->order = 0, lane->polled = 0;
    }
    RunBlock(size);
    HandBack(true);
    spareLanes.push_back(std::move(block->lanes));
    block = nullptr;
}

void ascend_sim_simt_bound(uint32_t mostThreads) noexcept
{
    if (block == nullptr || block->size > mostThreads || mostThreads > MOST_THREADS) ascend_sim::Ask("simt_bound", mostThreads, block != nullptr);
}

uintptr_t ascend_sim_simt_place(const char* function, uint32_t number, size_t bytes, size_t alignment, bool isGeneric) noexcept
{
    using namespace ascend_sim;
    thread_local std::map<std::pair<const char*, uint32_t>, uintptr_t> placed;
    const auto [known, isNew] = placed.try_emplace({function, number});
    if (!isNew || !wire::IsOnCore()) return known->second;
    const Value* given = Ask("simt_place", bytes, alignment, state.launchShape.dynamicUb);
    const auto start = given[0].As<uint32_t>(), size = given[1].As<uint32_t>();
    if (block != nullptr) block->terms.gapEnd = given[2].integer;
    return known->second = isGeneric ? reinterpret_cast<uintptr_t>(wire::PointerTo(nullptr, 0, {true, 0, -1, start, size}, start)) : start;
}

#define ASCEND_SIM_ONLY_IN_THREADS(what) if (block == nullptr) ascend_sim::Ask("simt_outside", what)

void ascend_sim_simt_barrier(Site* site) noexcept
{
    ASCEND_SIM_ONLY_IN_THREADS("a barrier of threads");
    WaitAt(StatementOf(*site, __builtin_return_address(0)), Lane::State::AT_BARRIER);
}

uint64_t ascend_sim_simt_collective(Site* site, Collective kind, const uint64_t* value, uint32_t source, Combine combine) noexcept
{
    ASCEND_SIM_ONLY_IN_THREADS("an operation of a warp");
    Lane& lane = block->Running();
    lane.collective = kind, lane.value = *value, lane.source = source, lane.combine = combine;
    WaitAt(StatementOf(*site, __builtin_return_address(0)), Lane::State::AT_COLLECTIVE);
    return lane.value;
}

// At the head of a loop with a collective in it, whose code has the orders from `first` to `last`.
// A lane that comes round again waits at the end, for those that are still in the turn before.
void ascend_sim_simt_loop(uint32_t first, uint32_t last) noexcept
{
    if (block == nullptr) return;
    Lane& lane = block->Running();
    if (first <= lane.order && lane.order <= last) {
        lane.waitsAt = nullptr, lane.order = last;
        Yield(Lane::State::AT_COLLECTIVE);
    }
    lane.order = first;
}

void ascend_sim_simt_fence(bool isChipWide) noexcept
{
    ASCEND_SIM_ONLY_IN_THREADS("a fence of threads");
    races.Fence(isChipWide);
}

void ascend_sim_simt_invalidate(const volatile void* address, bool isWholeCache) noexcept
{
    ASCEND_SIM_ONLY_IN_THREADS("a refresh of the SIMT data cache");
    counts.Invalidate(reinterpret_cast<uint64_t>(address), isWholeCache);
}

void ascend_sim_simt_idle(uint32_t cycles) noexcept { ascend_sim_simt_instructions[0] += cycles; }

bool ascend_sim_simt_saturates(bool asks) noexcept { return block != nullptr && (asks ? block->terms.saturatesIfAsked : block->terms.saturatesAnyway); }

// It counts the thread's own instructions, and none of its waits.
uint64_t ascend_sim_simt_clock() noexcept { return block == nullptr ? 0 : uint64_t(block->terms.now) + counts.InstructionsSoFar(); }
}
