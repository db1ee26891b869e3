// The host's side of the high-level API. tiling_functions.h is generated, and forwards each function to the simulator.
#pragma once

#include "ascend_sim/call_configs.h"
#include "ascend_sim/graph.h"
#include "ascend_sim/host.h"
#include "ascend_sim/tiling_def.h"
#include "kernel_tiling/kernel_tiling.h"
#ifndef ASCEND_SIM_HOST_PART
#include "ascend_sim/enums.h"
#endif
#include "tiling/platform/platform_ascendc.h"

namespace AscendC {

using TensorShape = ge::Shape;
using TensorDataType = ge::DataType;

// A kernel's header has these too.
#ifdef ASCEND_SIM_HOST_PART
constexpr uint32_t BLOCK_CUBE = 16;
constexpr uint32_t ONE_BLK_SIZE = 32;
constexpr int32_t CUBE_MAX_SIZE = 256;
enum class ReducePattern : uint32_t { AR, RA, R, ARA, ARAR, ARARA, RAR = 10, RARA };
enum TopKMode { TOPK_NORMAL, TOPK_NSMALL };
#endif

}  // namespace AscendC

namespace ge {

inline void PutForSimulator(const Shape& shape)
{
    const std::vector<int64_t> sizes = shape.GetDims();
    ascend_sim::Put(ascend_sim::Array{sizes.data(), sizes.size()});
}

}  // namespace ge

namespace ascend_sim {

// An argument of a host function, with the name of its parameter. An enumerator goes as its number.
template <typename T>
struct Named {
    const char* name;
    const T& value;

    friend void PutForSimulator(const Named& named)
    {
        if constexpr (std::is_enum_v<T>) PutObject("Array", named.name, int64_t(named.value));
        else PutObject("Array", named.name, named.value);
    }
};
template <typename T>
Named(const char*, const T&) -> Named<T>;

}  // namespace ascend_sim

#define ASCEND_SIM_LACKING_TILING(Name) \
    template <typename... Arguments>    \
    uint32_t Name(Arguments&&...) { return ascend_sim::Ask("lacks_tiling", #Name)->As<uint32_t>(); }

#include "ascend_sim/tiling_functions.h"

namespace AscendC {

template <typename Tiling>
bool IsBasicBlockInSoftMax(Tiling& tiling, uint32_t typeSize = 2)
{
    const auto fits = [&](uint32_t columns, uint32_t tailRows) {
        return tailRows == 0 && columns % 64 == 0 && columns * typeSize >= 256 && columns < 2048;
    };
    if constexpr (std::is_aggregate_v<Tiling>) return fits(tiling.srcK, tiling.tailM);
    else return fits(tiling.get_srcK(), tiling.get_tailM());
}

}  // namespace AscendC
// After that, as it fills optiling::TCubeTiling.
#include "ascend_sim/matmul_tiling.h"
