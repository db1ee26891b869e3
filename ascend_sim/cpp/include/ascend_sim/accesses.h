// How the scalar unit's reads and writes reach the runner: from a tensor here, and from a plain pointer
// by the calls that building/accesses.py puts in their place.
#pragma once

#include "ascend_sim/wire.h"

// Each of a core's memories is one of clang's address spaces, so a pointer's type says which it is in.
#define __ubuf__ __attribute__((address_space(6)))
#define __cbuf__ __attribute__((address_space(2)))
#define __ca__ __attribute__((address_space(3)))
#define __cb__ __attribute__((address_space(4)))
#define __cc__ __attribute__((address_space(5)))
#define __fbuf__ __attribute__((address_space(7)))
#define __biasbuf__ __attribute__((address_space(8)))
#define __ssbuf__ __attribute__((address_space(9)))

namespace ascend_sim {

constexpr uint64_t IN_UB = uint64_t{1} << 62;  // marks a plain pointer that leads into UB

// What a LocalTensor lies in, as its TBuffAddr says.
struct Buffer {
    uint32_t isOnCore;  // and not in GM
    uint32_t position;
    int32_t number;
    uint32_t start;
    uint32_t size;
};

namespace wire {
// The bytes stay valid until the next.
const void* Load(const char* type, uint32_t size, const Buffer& buffer, uint64_t address);
void Store(const char* type, uint32_t size, const Buffer& buffer, uint64_t address, const void* value);
// A pointer that leads nowhere in this process, and tells an access through it which element is meant.
void* PointerTo(const char* type, uint32_t size, const Buffer& buffer, uint32_t address);
}  // namespace wire

}  // namespace ascend_sim
