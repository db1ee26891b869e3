// The libraries' short ways to ask about the chip.
#pragma once

#include "op_common/log/log.h"
#include "platform/platform_infos_def.h"

namespace Ops::Base {

template <typename Context>
uint32_t GetAivCoreNum(const Context*) { return platform_ascendc::PlatformAscendC().GetCoreNumAiv(); }
template <typename Context>
uint32_t GetAicCoreNum(const Context*) { return platform_ascendc::PlatformAscendC().GetCoreNumAic(); }
template <typename Context>
uint32_t GetWorkspaceSize(const Context*) { return platform_ascendc::PlatformAscendC().GetLibApiWorkSpaceSize(); }

template <typename Context>
uint32_t GetUbSize(const Context*)
{
    uint64_t size = 0;
    platform_ascendc::PlatformAscendC().GetCoreMemSize(platform_ascendc::CoreMemType::UB, size);
    return size;
}

// The vendor's give these numbers on every chip.
template <typename Context>
uint32_t GetUbBlockSize(const Context*) { return 32; }
template <typename Context>
uint32_t GetVRegSize(const Context*) { return 256; }
template <typename Context>
uint32_t GetCacheLineSize(const Context*) { return 256; }
template <typename Context>
uint32_t GetSectorCacheLineSize(const Context*) { return 128; }
template <typename Context>
uint32_t GetNddmaDcacheSize(const Context*) { return 8192; }
template <typename Context>
uint32_t GetSimtMaxThreadNum(const Context*) { return 2048; }
template <typename Context>
uint32_t GetSimtMaxDCacheSize(const Context*) { return 131072; }

}  // namespace Ops::Base
