// What the vendor's headers declare for every chip though Atlas A2 lacks it. A program for several chips
// names these in code that it does not run here, so they compile, and a call is refused.
#pragma once

#include "ascend_sim/fixpipe_bursts.h"
#include "ascend_sim/tensors.h"

// Their tensors hold bytes here.
using fp8_e5m2_t = uint8_t;
using fp8_e4m3fn_t = uint8_t;
using fp8_e8m0_t = uint8_t;
using fp4x2_e2m1_t = uint8_t;
using fp4x2_e1m2_t = uint8_t;

namespace AscendC {

using ::fp8_e8m0_t;

struct LoadData2DParamsV2 {
    uint32_t mStartPosition = 0;
    uint32_t kStartPosition = 0;
    uint16_t mStep = 0;
    uint16_t kStep = 0;
    int32_t srcStride = 0;
    uint16_t dstStride = 0;
    bool ifTranspose = false;
    uint8_t sid = 0;
};

// The last type is deduced, so that a braced list still means LoadData2DParams.
template <typename T, typename Source, typename Params>
ASCEND_SIM_INLINE std::enable_if_t<std::is_same_v<Params, LoadData2DParamsV2>>
LoadData(const LocalTensor<T>&, const Source&, const Params&)
{
    ascend_sim::Tell("other_chip", "LoadData with LoadData2DParamsV2");
}

template <typename T, typename... Rest>
ASCEND_SIM_INLINE void Scatter(const LocalTensor<T>&, const Rest&...) { ascend_sim::Tell("other_chip", "Scatter"); }

}  // namespace AscendC
