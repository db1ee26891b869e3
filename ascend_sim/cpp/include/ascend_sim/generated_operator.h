// What the aclnn headers that are generated for operators share. operators/aclnn is the other end.
#pragma once

#include <cstdio>

#include "aclnn/aclnn_base.h"

namespace ascend_sim {

template <typename T>
ASCEND_SIM_INLINE T ForOperator(T given) { return given; }

// With its final zero, so that a null pointer differs from no text.
ASCEND_SIM_INLINE Array<uint8_t> ForOperator(const char* text) { return {reinterpret_cast<const uint8_t*>(text), text ? strlen(text) + 1 : 0}; }

ASCEND_SIM_INLINE aclnnStatus RunOperator(const char* name, void* workspace, uint64_t size, aclOpExecutor* executor, void* stream)
{
    const HostTurn turn;
    const aclnnStatus status = Status("run_operator", name, workspace, size, executor, stream);
    Ask("printed_by_operator");
    fputs(wire::RepliedText(), stdout);
    return status;
}

}  // namespace ascend_sim
