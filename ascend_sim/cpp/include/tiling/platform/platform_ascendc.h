// What a host program may ask about the chip.
#pragma once

#include <cstdint>

#include "ascend_sim/wire.h"

namespace platform_ascendc {

class PlatformAscendC {
public:
    uint32_t GetCoreNumAic() const { return ascend_sim::Ask("core_counts")[0].As<uint32_t>(); }
    uint32_t GetCoreNumAiv() const { return ascend_sim::Ask("core_counts")[1].As<uint32_t>(); }
};

struct PlatformAscendCManager {
    static PlatformAscendC* GetInstance(const char* = nullptr)
    {
        static PlatformAscendC platform;
        return &platform;
    }
};

}  // namespace platform_ascendc
