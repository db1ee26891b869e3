// Plain pointers into a core's memories. Each memory is one of clang's address spaces, so a pointer's type
// says which it is in. building/ub_accesses.py turns each load and store in UB into a call of those below.
#pragma once

#include "ascend_sim/wire.h"

#define __ubuf__ __attribute__((address_space(6)))
#define __cbuf__ __attribute__((address_space(2)))
#define __ca__ __attribute__((address_space(3)))
#define __cb__ __attribute__((address_space(4)))
#define __cc__ __attribute__((address_space(5)))
#define __fbuf__ __attribute__((address_space(7)))

extern "C" {

// The bytes on their way. One thread runs at a time, so all can share it.
__attribute__((used)) inline uint64_t ascend_sim_ub_bytes;

__attribute__((used)) ASCEND_SIM_OUTLINE inline void ascend_sim_ub_load(__ubuf__ void* address, uint32_t size)
{
    ascend_sim_ub_bytes = ascend_sim::Ask("load_from_ub", reinterpret_cast<uintptr_t>(address), size)->integer;
}

__attribute__((used)) ASCEND_SIM_OUTLINE inline void ascend_sim_ub_store(__ubuf__ void* address, uint32_t size)
{
    const uint64_t bytes = ascend_sim_ub_bytes & ~uint64_t{0} >> (64 - 8 * size);
    ascend_sim::Tell<ascend_sim::VectorWork>("store_to_ub", reinterpret_cast<uintptr_t>(address), size, bytes);
}
}
