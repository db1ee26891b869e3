// A function whose calls are together one instruction, as a vector function's are. runner/traces.h notes them.
// building/rewriting.py gives a function that is marked `__traced__` a Trace as its first statement.
#pragma once

#include "ascend_sim/wire.h"

namespace ascend_sim {

namespace wire {
void BeginTrace();
void EndTrace();
}  // namespace wire

namespace forwarded {

// `counts` has a byte each for its sources, its results, and whether `third` is a register. It returns its first result.
__attribute__((nomerge)) uint32_t Step(const char* name, const char* type, const char* sourceType, uint64_t modes, uint32_t counts,
                                       const uint32_t* sources, uint64_t first, uint64_t second, uint64_t third) noexcept;

template <typename Work>
ASCEND_SIM_OUTLINE void BeginTrace() { wire::BeginTrace(); }

template <typename Work>
ASCEND_SIM_OUTLINE void EndTrace() { wire::EndTrace(); }

}  // namespace forwarded

struct Trace {
    ASCEND_SIM_INLINE Trace() { forwarded::BeginTrace<VectorWork>(); }
    ASCEND_SIM_INLINE ~Trace() { forwarded::EndTrace<VectorWork>(); }
};

}  // namespace ascend_sim
