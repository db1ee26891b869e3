// How SIMT code reaches the runner, which runs its threads one after another. runner/simt_*.h define these.
#pragma once

#include <cstddef>
#include <cstdint>

#include "ascend_sim/accesses.h"
#include "ascend_sim/launch.h"

namespace ascend_sim::simt {

constexpr uint32_t WARP = 32;

// One statement of a thread's code. building/thread_code.py makes one in place of each null that stands for it.
struct Site;

// On the bits of two or three numbers.
using Combine = uint64_t (*)(uint64_t first, uint64_t second, uint64_t third);

// A swap or a compare-and-swap is how threads synchronise, so it races with nothing.
enum class Atomic : uint32_t { ADD, UPDATE, SWAP, COMPARE };
enum class Collective : uint32_t { SHUFFLE, BALLOT, REDUCE };

}  // namespace ascend_sim::simt

// The optimiser must neither copy nor merge a call that threads meet at.
#define ASCEND_SIM_MEETING __attribute__((convergent, nomerge))

extern "C" {

// One block. `isKernel` says that it is a whole kernel, and not a vector function that a core starts.
__attribute__((nomerge)) void ascend_sim_simt_run(ascend_sim::Entry thread, const void* arguments, uint32_t x, uint32_t y, uint32_t z, bool isKernel) noexcept;
__attribute__((nomerge)) void ascend_sim_simt_bound(uint32_t mostThreads) noexcept;

// The address of an array in UB, which the first two arguments tell from all others. With no bytes it is the dynamic one.
// A generic pointer also knows the array's bounds.
__attribute__((const)) uintptr_t ascend_sim_simt_place(const char* function, uint32_t number, size_t bytes, size_t alignment, bool isGeneric) noexcept;

ASCEND_SIM_MEETING void ascend_sim_simt_barrier(ascend_sim::simt::Site*) noexcept;
// Of the lanes that come to it together. A shuffle takes the value of `lane`, and a reduction goes by `combine`.
ASCEND_SIM_MEETING uint64_t ascend_sim_simt_collective(ascend_sim::simt::Site*, ascend_sim::simt::Collective kind, const uint64_t* value, uint32_t lane,
                                                       ascend_sim::simt::Combine combine) noexcept;
// It leaves `combine(old, value, compared)`, and returns the old bits.
__attribute__((nomerge)) uint64_t ascend_sim_simt_atomic(ascend_sim::simt::Site*, void* address, uint32_t size, ascend_sim::simt::Atomic kind,
                                                         ascend_sim::simt::Combine combine, uint64_t value, uint64_t compared) noexcept;
void ascend_sim_simt_fence(bool isChipWide) noexcept;
void ascend_sim_simt_invalidate(const volatile void* address, bool isWholeCache) noexcept;
void ascend_sim_simt_idle(uint32_t cycles) noexcept;
// Whether a conversion gives the largest number in place of infinity, if it asks for that or if it does not.
__attribute__((const)) bool ascend_sim_simt_saturates(bool asks) noexcept;
// 0 for the thread's own memory, 1 for GM and 2 for UB.
__attribute__((const)) uint32_t ascend_sim_simt_memory_of(const void* pointer) noexcept;
}
