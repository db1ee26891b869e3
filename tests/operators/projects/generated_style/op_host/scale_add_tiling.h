#pragma once

#include "register/tilingdata_base.h"

namespace optiling {

constexpr int MOST_CORES = 4;  // only the host can see this length

BEGIN_TILING_DATA_DEF(Shares)
TILING_DATA_FIELD_DEF(uint8_t, cores);
TILING_DATA_FIELD_DEF_ARR(uint32_t, MOST_CORES + 1, starts);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(SharesOp, Shares)

BEGIN_TILING_DATA_DEF(ScaleAddTiling)
TILING_DATA_FIELD_DEF(uint16_t, tile);
TILING_DATA_FIELD_DEF_STRUCT(Shares, shares);
TILING_DATA_FIELD_DEF(float, alpha);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(ScaleAdd, ScaleAddTiling)

}  // namespace optiling
