// The address that a kernel gives to SetSyncBaseAddr, as aclrtGetHardwareSyncAddr also has it.
#pragma once

#include <cstdint>

using rtError_t = int32_t;
constexpr rtError_t RT_ERROR_NONE = 0;

// The runner defines it, because programs often declare it themselves and include nothing.
extern "C" rtError_t rtGetC2cCtrlAddr(uint64_t* address, uint32_t* length);
