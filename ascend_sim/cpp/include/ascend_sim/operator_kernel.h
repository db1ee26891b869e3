// What the vendor's build does on each core before an operator's kernel starts.
#pragma once

#define ASCEND_SIM_OPERATOR_BUILD 1
#define ASCENDC_TPL_KERNEL 1
#ifndef DETERMINISTIC_MODE
#define DETERMINISTIC_MODE 0
#endif

#include "kernel_operator.h"

namespace ascend_sim {

// The kernel's workspace lies right after the system's.
ASCEND_SIM_INLINE void StartOperator(const void* workspace)
{
    const auto own = const_cast<uint8_t*>(static_cast<const uint8_t*>(workspace));
    AscendC::SetSysWorkspaceForce(own ? own - AscendC::RESERVED_WORKSPACE : nullptr);
}

}  // namespace ascend_sim
