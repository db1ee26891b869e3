// What a tiling that does without atvoss's templates may still take from its header for broadcasts.
#pragma once

#include "ascend_sim/operator/atvoss_tilings.h"
#include "ascend_sim/operator/scalar_shape.h"

namespace Ops::Base {

struct BroadcastCompileInfo {
    bool isAscendC = false;
    uint64_t coreNum = 0, ubSize = 0;
};

}  // namespace Ops::Base
