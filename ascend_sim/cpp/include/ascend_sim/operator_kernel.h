// What the vendor's build does on each core before an operator's kernel starts.
#pragma once

#define ASCENDC_TPL_KERNEL 1
#ifndef DETERMINISTIC_MODE
#define DETERMINISTIC_MODE 0
#endif

#include "kernel_operator.h"

namespace ascend_sim {

// The kernel's workspace lies right after the system's.
ASCEND_SIM_INLINE void StartOperator(const void* workspace)
{
    if (workspace) AscendC::SetSysWorkspace(const_cast<uint8_t*>(static_cast<const uint8_t*>(workspace)) - AscendC::RESERVED_WORKSPACE);
}

}  // namespace ascend_sim
