// Finds races between SIMT threads, of one block or of several. The simulator finds those with the other pipes.
//
// Each access has the epoch in which it was made, and a new epoch begins at each block, barrier, collective and
// fence. What comes before a fence counts as published, to any thread that has since made a synchronising read.
#pragma once

#include "simt_memory.h"

namespace ascend_sim::simt {
namespace {

class Races {
public:
    void StartLaunch() { blocks.clear(), blockOfEpoch.assign(1, 0); }

    // As a block starts, or goes on after other blocks have run.
    void Enter()
    {
        if (!block->hasPaused) {
            block->number = blocks.size();
            blocks.push_back({uint32_t(block->terms.core), uint32_t(block->terms.count), 0});
        }
        block->firstEpoch = NewEpoch();
    }

    void Met(Warp& warp) { warp.metAt = NewEpoch(); }

    void PassedBarrier()
    {
        block->barrierEpoch = NewEpoch();
        const bool hasAcquired = std::any_of(std::begin(block->warps), std::end(block->warps), [](const Warp& warp) { return warp.hasAcquired; });
        for (Warp& warp : block->warps) warp.hasAcquired = hasAcquired;
    }

    void Fence(bool isChipWide)
    {
        block->RunningWarp().fencedAt = NewEpoch();
        if (isChipWide) blocks[block->number].fencedAt = Epoch();
    }

    // A write `isSilent` if it leaves the bytes as they were. Then nothing can tell when it came.
    ASCEND_SIM_INLINE void Check(Area& area, Page& page, uint64_t offset, uint32_t size, const Statement& by, bool isWrite, bool isSilent)
    {
        const Cell now{Epoch(), block->thread, isSilent, by.site->number};
        const bool isAtomic = by.site->form & Site::ATOMIC;
        ForEachPair(page, offset, size, [&](Cell& read, Cell& written) {
            if (area.number == 0) ForgetOtherBlocks(read), ForgetOtherBlocks(written);
            const bool followsWrite = Follows(written);
            if (!followsWrite && (isWrite ? !isSilent : !written.isSilent) && !(isAtomic && IsAtomic(written))) Report(written, area, offset, size, by);
            if (isWrite && !isSilent && !Follows(read)) Report(read, area, offset, size, by);
            // Of several that may go in any order, the first stands for all: it is not by the thread that comes next.
            if (!isWrite && Follows(read)) read = now;
            if (isWrite && (followsWrite || !isAtomic)) written = now;
        });
    }

    // Threads synchronise through these bytes, so what was done to them before is no longer at stake.
    void Overwrite(Page& page, uint64_t offset, uint32_t size)
    {
        if (!page.cells.empty()) ForEachPair(page, offset, size, [](Cell& read, Cell& written) { read = written = {}; });
    }

private:
    struct PastBlock {
        uint32_t core;
        uint32_t count;  // of its vector pipe's instructions before it
        uint32_t fencedAt;
    };

    uint32_t Epoch() const { return blockOfEpoch.size() - 1; }
    uint32_t NewEpoch() { return blockOfEpoch.push_back(block->number), Epoch(); }
    static bool IsAtomic(const Cell& cell) { return statements[cell.statement]->site->form & Site::ATOMIC; }
    static void ForgetOtherBlocks(Cell& inUb) { if (inUb.epoch < block->firstEpoch) inUb = {}; }

    template <typename Visit>
    ASCEND_SIM_INLINE static void ForEachPair(Page& page, uint64_t offset, uint32_t size, Visit visit)
    {
        if (page.cells.empty() || size < 1u << page.cellShift) Refine(page, __builtin_ctz(size));
        Cell* pair = &page.cells[2 * (offset % PAGE_BYTES >> page.cellShift)];
        for (uint32_t left = size >> page.cellShift; left > 0; --left, pair += 2) visit(pair[0], pair[1]);
    }

    // A page's cells are as wide as its narrowest access.
    __attribute__((noinline)) static void Refine(Page& page, uint32_t shift)
    {
        std::vector<Cell> finer(2 * (PAGE_BYTES >> shift));
        for (size_t place = 0; place < finer.size() && !page.cells.empty(); ++place) {
            finer[place] = page.cells[2 * (place / 2 >> (page.cellShift - shift)) + place % 2];
        }
        page.cells = std::move(finer), page.cellShift = shift;
    }

    // Whether something orders the running thread after that access.
    ASCEND_SIM_INLINE bool Follows(const Cell& cell) const
    {
        if (cell.epoch == 0) return true;
        const Warp& warp = block->RunningWarp();
        if (cell.epoch >= block->firstEpoch || blockOfEpoch[cell.epoch] == block->number) {
            const Warp& theirs = block->warps[cell.thread / WARP];
            if (cell.thread == block->thread || cell.epoch < block->barrierEpoch) return true;
            return (&theirs == &warp && cell.epoch < warp.metAt) || (warp.hasAcquired && cell.epoch < theirs.fencedAt);
        }
        const PastBlock& past = blocks[blockOfEpoch[cell.epoch]];
        if (past.core == block->terms.core || (past.core < block->known.size() && past.count < block->known[past.core])) return true;
        return warp.hasAcquired && cell.epoch < past.fencedAt;
    }

    __attribute__((noinline)) void Report(const Cell& earlier, const Area& area, uint64_t offset, uint32_t size, const Statement& by) const
    {
        if (!block->IsNews(uint64_t{earlier.statement} << 32 | by.site->number)) return;
        const Statement& other = *statements[earlier.statement];
        const uint32_t core = blocks[blockOfEpoch[earlier.epoch]].core;
        const uint64_t first[] = {core, earlier.thread, other.site->form, other.code};
        const uint64_t second[] = {uint64_t(block->terms.core), block->thread, by.site->form, by.code};
        Tell("simt_race", area.number, offset, size, first, second);
    }

    std::vector<PastBlock> blocks;
    std::vector<uint32_t> blockOfEpoch;
}& races = *new Races;

}  // namespace
}  // namespace ascend_sim::simt
