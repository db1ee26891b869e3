// The chip, as a context hands it to an operator.
#pragma once

#include "graph/types.h"
#include "tiling/platform/platform_ascendc.h"

namespace fe {

class PlatFormInfos {
public:
    uint32_t GetCoreNum() const { return platform_ascendc::PlatformAscendC().GetCoreNum(); }
};

}  // namespace fe
