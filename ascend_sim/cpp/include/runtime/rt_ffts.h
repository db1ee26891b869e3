// The address that a kernel gives to SetSyncBaseAddr, as aclrtGetHardwareSyncAddr also has it.
#pragma once

#include "ascend_sim/host.h"

using rtError_t = int32_t;
constexpr rtError_t RT_ERROR_NONE = 0;

ASCEND_SIM_INLINE rtError_t rtGetC2cCtrlAddr(uint64_t* address, uint32_t* length)
{
    return ascend_sim::FetchBoth(address, length, "sync_address");
}
