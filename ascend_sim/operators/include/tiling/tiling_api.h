// The tilings of the high-level API, which the simulator lacks. A host part that only names them builds and runs.
// A call is refused by name. operator/api_tilings.h is generated, and has the structs and the plain functions.
#pragma once

#include "graph/tensor.h"
#include "kernel_tiling/kernel_tiling.h"
#include "register/tilingdata_base.h"

#define ASCEND_SIM_LACKING(Name) \
    template <typename... Arguments> \
    uint32_t Name(Arguments&&...) { return ascend_sim::Ask("lacks_tiling", #Name)->As<uint32_t>(); }

#include "ascend_sim/operator/api_tilings.h"

namespace AscendC {

constexpr uint32_t BLOCK_CUBE = 16;
constexpr uint32_t ONE_BLK_SIZE = 32;
constexpr int32_t CUBE_MAX_SIZE = 256;

using TensorShape = ge::Shape;
using TensorDataType = ge::DataType;
enum TopKMode { TOPK_NORMAL, TOPK_NSMALL };
enum class ReducePattern : uint32_t { AR, RA, R, ARA, ARAR, ARARA, RAR = 10, RARA };

}  // namespace AscendC

namespace matmul_tiling {

enum class TPosition { GM, A1, A2, B1, B2, C1, C2, CO1, CO2, VECIN, VECOUT, VECCALC, LCM = VECCALC, SPM, SHM = SPM, TSCM, MAX };
enum class CubeFormat { ND, NZ, ZN, ZZ, NN, ND_ALIGN, SCALAR, VECTOR, COLUMN_MAJOR, ROW_MAJOR = ND };
enum class MatrixTraverse { NOSET, FIRSTM, FIRSTN };
enum class MatrixMadType { NORMAL, HF32 };
enum class DequantType { SCALAR, TENSOR };
enum class ScheduleType { INNER_PRODUCT, OUTER_PRODUCT };

enum class DataType {
    DT_FLOAT, DT_FLOAT16, DT_INT8, DT_INT32, DT_UINT8, DT_INT16 = 6, DT_UINT16, DT_UINT32, DT_INT64, DT_UINT64, DT_DOUBLE,
    DT_BOOL, DT_BF16 = 27, DT_UNDEFINED, DT_INT4, DT_BFLOAT16 = 33, DT_HIFLOAT8, DT_FLOAT8_E4M3FN, DT_FLOAT8_E5M2,
    DT_FLOAT4_E2M1, DT_FLOAT8_E8M0, DT_FLOAT4_E1M2, DT_MAX,
};

struct PlatformInfo {
    platform_ascendc::SocVersion socVersion;
    uint64_t l1Size = 0, l0CSize = 0, ubSize = 0, l0ASize = 0, l0BSize = 0;
};

struct SysTilingTempBufSize {
    int32_t ubSize = 0, l1Size = 0, l0cSize = 0;
};

struct MatmulApiTilingBase {
    MatmulApiTilingBase() = default;
    explicit MatmulApiTilingBase(const platform_ascendc::PlatformAscendC&) {}
    explicit MatmulApiTilingBase(const PlatformInfo&) {}

#define ASCEND_SIM_LACKING_METHOD(Name) \
    template <typename... Arguments> \
    int32_t Name(Arguments&&...) const { return ascend_sim::Ask("lacks_tiling", "matmul_tiling's " #Name)->As<int32_t>(); }
    ASCEND_SIM_MATMUL_METHODS
};

struct MatmulApiTiling : MatmulApiTilingBase { using MatmulApiTilingBase::MatmulApiTilingBase; };
struct MultiCoreMatmulTiling : MatmulApiTilingBase { using MatmulApiTilingBase::MatmulApiTilingBase; };
struct BatchMatmulTiling : MatmulApiTilingBase { using MatmulApiTilingBase::MatmulApiTilingBase; };

}  // namespace matmul_tiling
