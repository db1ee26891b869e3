// Counts what a block's warps do, as if their lanes had run in step. The simulator puts a price on each count.
#pragma once

#include <numeric>
#include <unordered_map>

#include "scalar_accesses.h"
#include "simt_memory.h"

// The instructions that the running thread has had in each basic block. building/thread_code.py has the same length.
extern "C" {
alignas(64) uint32_t ascend_sim_simt_instructions[64];
}

namespace ascend_sim::simt {
namespace {

// As Work in simt/costs.py, which says what each is.
struct Work {
    uint64_t instructions, longestInstructions, longestMisses, barriers, waitingPhases;
    uint64_t requests, cachedLines, loadedLines, storedLines, coldLines;
    uint64_t ubPasses, ubAtomics, postedAtomics, atomicWait;
};

class Counts {
public:
    Work work = {};

    void StartLaunch() { lineIsFreeAt.clear(); }

    // A block that a fault has stopped may have left some.
    void Enter()
    {
        EndLane(), EndRound(block->warps[0]);
        for (Warp& warp : block->warps) warp.instructions = warp.misses = 0;
        cache.assign(block->terms.cacheBytes / LINE_BYTES, 0);
        work = {};
    }

    ASCEND_SIM_INLINE void Note(Statement& by, uint64_t address)
    {
        const uint32_t lane = block->thread % WARP, turn = by.made[lane]++;
        if (turn == by.requests) {
            if (by.requests++ == 0) active.push_back(&by);
            if (by.addresses.size() < by.requests * WARP) by.addresses.resize(2 * by.requests * WARP);
        }
        by.addresses[turn * WARP + lane] = address;
    }

    // A warp runs a basic block as often as its busiest lane does. So it pays for both sides of a branch.
    void EndLane()
    {
        for (size_t place = 0; place < std::size(busiest); ++place) busiest[place] = std::max(busiest[place], ascend_sim_simt_instructions[place]);
        memset(ascend_sim_simt_instructions, 0, sizeof busiest);
    }

    // Each lane of the warp has run as far as it can.
    void EndRound(Warp& warp)
    {
        warp.instructions += std::accumulate(std::begin(busiest), std::end(busiest), uint64_t{0});
        memset(busiest, 0, sizeof busiest);
        for (uint32_t turn = 0; !active.empty(); ++turn) {
            size_t kept = 0;
            awaited = 0;
            for (Statement* statement : active) {
                Serve(*statement, turn, warp);
                if (turn + 1 < statement->requests) active[kept++] = statement;
                else statement->requests = 0, memset(statement->made, 0, sizeof statement->made);
            }
            active.resize(kept);
        }
    }

    // At a barrier and at the end, all wait for the slowest warp.
    void EndPhase()
    {
        uint64_t instructions = 0, misses = 0;
        for (Warp& warp : block->warps) {
            work.instructions += warp.instructions;
            instructions = std::max(instructions, std::exchange(warp.instructions, 0));
            misses = std::max(misses, std::exchange(warp.misses, 0));
        }
        work.longestInstructions += instructions, work.longestMisses += misses, work.waitingPhases += misses != 0;
    }

    void Invalidate(uint64_t address, bool isWholeCache)
    {
        if (isWholeCache) std::fill(cache.begin(), cache.end(), 0);
        else if (!cache.empty()) cache[address / LINE_BYTES % cache.size()] = 0;
    }

    uint64_t InstructionsSoFar() const
    {
        const uint64_t before = work.longestInstructions + block->RunningWarp().instructions;
        return std::accumulate(std::begin(ascend_sim_simt_instructions), std::end(ascend_sim_simt_instructions), before);
    }

private:
    static constexpr uint32_t SUB_BANKS = 32, SUB_BANK_BYTES = 8;

    void Serve(const Statement& by, uint32_t turn, Warp& warp)
    {
        uint64_t addresses[WARP], *end = addresses;
        for (uint32_t lane = 0; lane < WARP; ++lane) {
            if (turn < by.made[lane]) *end++ = by.addresses[turn * WARP + lane];
        }
        if (!std::is_sorted(addresses, end)) std::sort(addresses, end);
        uint64_t* inUb = std::lower_bound(addresses, end, IN_UB);
        if (inUb != end) ServeInUb(by, inUb, end);
        if (inUb == addresses) return;
        ++work.requests;
        const uint64_t loadedBefore = work.loadedLines;
        for (uint64_t *first = addresses, *next; first != inUb; first = next) {
            next = std::find_if(first, inUb, [line = *first / LINE_BYTES](uint64_t address) { return address / LINE_BYTES != line; });
            ServeLine(by, first, next);
        }
        if (work.loadedLines != loadedBefore) warp.misses += std::exchange(awaited, by.site->flight) != by.site->flight;
    }

    // A sub-bank serves one word in a pass. Lanes share a word, unless they are atomic.
    void ServeInUb(const Statement& by, const uint64_t* first, const uint64_t* end)
    {
        const bool isAtomic = by.site->form & Site::ATOMIC;
        uint8_t passes[SUB_BANKS] = {};
        for (const uint64_t* at = first; at != end; ++at) {
            const bool isShared = at != first && (isAtomic ? at[-1] != *at : true) && at[-1] / SUB_BANK_BYTES == *at / SUB_BANK_BYTES;
            passes[*at / SUB_BANK_BYTES % SUB_BANKS] += !isShared;
        }
        (isAtomic ? work.ubAtomics : work.ubPasses) += *std::max_element(passes, passes + SUB_BANKS);
    }

    void ServeLine(const Statement& by, const uint64_t* first, const uint64_t* end)
    {
        const uint32_t form = by.site->form;
        const uint64_t line = *first / LINE_BYTES;
        if (form & Site::ATOMIC) {
            QueueAtomics(by, line, first, end);
        } else if (form & Site::STORE) {
            ++work.storedLines;
        } else if (form & (Site::VOLATILE | Site::UNCACHED) || cache.empty()) {
            ++work.loadedLines;
        } else {
            ++(std::exchange(cache[line % cache.size()], line) == line ? work.cachedLines : work.loadedLines);
        }
    }

    // A line serves the atomics of all cores in turn. Those of 32 bits whose result is not used are posted:
    // one turn then serves all of a warp's that have different addresses.
    void QueueAtomics(const Statement& by, uint64_t line, const uint64_t* first, const uint64_t* end)
    {
        const Terms& terms = block->terms;
        double cycles = (end - first) * terms.atomicCycles;
        if (by.site->form & Site::RESULT_UNUSED && by.width <= sizeof(uint32_t)) {
            ptrdiff_t turns = 0;
            for (const uint64_t* next; first != end; first = next) next = std::upper_bound(first, end, *first), turns = std::max(turns, next - first);
            cycles = turns * terms.postedCycles;
            work.postedAtomics += turns - 1;
        }
        double& isFreeAt = lineIsFreeAt[line];
        isFreeAt = std::max(isFreeAt, terms.now) + cycles;
        work.atomicWait = std::max(work.atomicWait, uint64_t(isFreeAt - terms.now));
        ++work.storedLines;
    }

    alignas(64) uint32_t busiest[std::size(ascend_sim_simt_instructions)] = {};
    std::vector<Statement*> active;
    uint32_t awaited = 0;  // the flight of this turn's last miss
    std::vector<uint64_t> cache;  // the line in each place of the data cache
    std::unordered_map<uint64_t, double> lineIsFreeAt;
}& counts = *new Counts;

}  // namespace
}  // namespace ascend_sim::simt
