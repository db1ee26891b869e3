// The configs of high-level calls that both a kernel and the host's tiling API name.
#pragma once

#include "ascend_sim/wire.h"

#ifdef ASCEND_SIM_HOST_PART  // which has none of a generation's enums
namespace AscendC {
enum class DataFormat : uint8_t { ND, NZ, NCHW, NC1HWC0, NHWC, NCDHW, NDC1HWC0, FRACTAL_Z_3D };
}
#else
#include "ascend_sim/enums.h"
#endif

namespace AscendC {

struct TransDataConfig {
    DataFormat srcFormat;
    DataFormat dstFormat;

    friend void PutForSimulator(const TransDataConfig& x) { ascend_sim::PutObject("Array", int(x.srcFormat), int(x.dstFormat)); }
};

// A host that serves several chips names these for all, though only later ones have the choice.
enum class SortType { RADIX_SORT, MERGE_SORT };
struct SortConfig {
    SortType type = SortType::RADIX_SORT;
    bool isDescend = false, hasSrcIndex = false, hasDstIndex = false;

    friend void PutForSimulator(const SortConfig& x) { ascend_sim::PutObject("Array", int(x.type), x.hasSrcIndex, x.hasDstIndex); }
};

#define ASCEND_SIM_CHOICE_OF_REDUCTION(Name)                                                   \
    enum class Name##Algo { POLYNOMIAL_APPROXIMATION, RADIAN_REDUCTION };                      \
    struct Name##Config {                                                                      \
        Name##Algo algo = Name##Algo::POLYNOMIAL_APPROXIMATION;                                \
        friend void PutForSimulator(const Name##Config& x) { ascend_sim::Put(int(x.algo)); }   \
    };
ASCEND_SIM_CHOICE_OF_REDUCTION(Sin)
ASCEND_SIM_CHOICE_OF_REDUCTION(Cos)
#undef ASCEND_SIM_CHOICE_OF_REDUCTION

}  // namespace AscendC
