// The state of a block of SIMT threads, which all the other simt_*.h work on.
#pragma once

#include <setjmp.h>

#include <memory>
#include <unordered_set>
#include <vector>

#include "ascend_sim/threads.h"
#include "exchange.h"

extern __thread int64_t block_num;

// What threadIdx, blockDim, blockIdx and gridDim are.
extern "C" {
ascend_sim::Triple ascend_sim_simt_thread_index, ascend_sim_simt_block_size, ascend_sim_simt_block_index, ascend_sim_simt_grid_size;
}

namespace ascend_sim::simt {

// As building/thread_code.py lays it out.
struct Site {
    enum Form : uint32_t { STORE = 1, FLOAT = 2, VOLATILE = 4, UNCACHED = 8, ATOMIC = 16, RESULT_UNUSED = 32 };

    uint32_t number;  // 0 until it has run
    uint32_t order;   // in the code, such that lanes which have parted meet again if the earliest always go first
    uint32_t form;
    uint32_t alignment;
    uint32_t flight;  // loads of one flight need nothing of each other, so a warp waits for them all at once
};

namespace {

constexpr uint32_t MOST_THREADS = 2048;

class Area;

// What the runner keeps for a Site.
struct Statement {
    const Site* site = nullptr;
    uintptr_t code = 0;  // a return address, which gives its line
    uint32_t width = 1;  // of its accesses
    Area* area = nullptr;  // where its last access to GM went
    uint8_t mark = 0;      // that undefined bytes get as they come in through it

    // The running warp's accesses. A lane's nth goes out with the other lanes' nth, as one request.
    std::vector<uint64_t> addresses;
    uint32_t made[WARP] = {};
    uint32_t requests = 0;
};

auto& statements = *new std::vector<std::unique_ptr<Statement>>(1);

Statement& StatementOf(Site& site, void* code)
{
    if (site.number == 0) {
        site.number = statements.size();
        statements.push_back(std::make_unique<Statement>());
        statements.back()->site = &site, statements.back()->code = reinterpret_cast<uintptr_t>(code);
    }
    return *statements[site.number];
}

struct Lane {
    // A volatile access waits IN_STEP, for the lanes that are behind it.
    enum class State : uint8_t { NEW, READY, IN_STEP, AT_COLLECTIVE, AT_BARRIER, SPINNING, ENDED };

    State state;
    bool hasYielded;
    bool isStuck;  // it spins, and its last round changed nothing of its own
    uint32_t order;
    const Statement* waitsAt;  // null at the end of a loop

    Collective collective;
    uint32_t source;
    uint64_t value;  // what it brings, and then what it gets
    Combine combine;

    uint64_t polled;  // a hash of a read that may be part of a spin
    uint32_t pollsSince;
    uint64_t stateAtSpin;

    jmp_buf registers;
    std::vector<char> stack;
};

struct Warp {
    uint32_t metAt;     // the epoch that its last collective began
    uint32_t fencedAt;  // and its last fence
    bool hasAcquired;   // it has read something that other threads may publish their work through
    uint64_t instructions;
    uint64_t misses;  // loads that waited for L2
};

// The simulator's answer as threads start or go on. simt/calls.py has the same fields.
struct Terms {
    int64_t startsLaunch, isChecked, core, count, cacheBytes, ubBytes, gapStart, gapEnd, saturatesIfAsked, saturatesAnyway;
    double now, atomicCycles, postedCycles;
};

struct Block {
    Entry entry;
    const void* arguments;
    uint32_t size;
    bool isKernel;
    bool hasPaused = false;  // for other cores, as all its threads were spinning

    std::unique_ptr<Lane[]> lanes;
    Warp warps[MOST_THREADS / WARP] = {};
    uint32_t thread = 0;  // the one that runs
    jmp_buf scheduler;
    char* stackBase = nullptr;

    Terms terms = {};
    std::vector<uint32_t> known;  // by core, how much of its vector pipe's work comes before this block
    uint32_t number = 0;          // in the launch
    uint32_t firstEpoch = 0, barrierEpoch = 0;
    uint64_t changes = 0;  // of memory
    std::unordered_set<uint64_t> reported;

    Lane& Running() { return lanes[thread]; }
    Warp& RunningWarp() { return warps[thread / WARP]; }
    bool IsNews(uint64_t fault) { return reported.insert(fault).second; }
};

thread_local Block* block;  // null outside SIMT code

}  // namespace
}  // namespace ascend_sim::simt
