// The high-level Matmul, which ascend-sim lacks: a kernel that makes one fails to build.
// Kernels include this header without using it, or for the plain data and the arithmetic that come with it.
#pragma once

#include "kernel_operator.h"

namespace AscendC {

template <typename T>
constexpr T Ceil(T number, T divisor) { return (number + divisor - 1) / divisor; }
template <typename T>
constexpr T CeilAlign(T number, T unit) { return Ceil(number, unit) * unit; }
constexpr uint16_t CeilDiv(uint16_t number, uint16_t divisor) { return Ceil<int>(number, divisor); }
constexpr uint16_t CeilAlign(uint16_t number, uint16_t unit) { return CeilDiv(number, unit) * unit; }
template <typename T>
constexpr T Align(T number, T unit) { return unit ? CeilAlign(number, unit) : 0; }
template <typename T>
constexpr T AlignDown(T number, T unit) { return unit ? number / unit * unit : 0; }

enum class CubeFormat { ND, NZ, ZN, ZZ, NN, ND_ALIGN, SCALAR, VECTOR, ROW_MAJOR = ND, COLUMN_MAJOR = 8 };
enum class LayoutMode { NONE, BSNGD, SBNGD, BNGS1S2, NORMAL };
enum class BatchMode { NONE, BATCH_LESS_THAN_L1, BATCH_LARGE_THAN_L1, SINGLE_LARGE_THAN_L1 };
enum class IterateOrder { ORDER_M, ORDER_N, UNDEF };
enum class ScheduleType { INNER_PRODUCT, OUTER_PRODUCT };
enum IterateMode : uint8_t {
    ITERATE_MODE_NORMAL = 1, ITERATE_MODE_ALL = 2, ITERATE_MODE_BATCH = 4, ITERATE_MODE_N_BATCH = 8, ITERATE_MODE_DEFAULT = 255
};

// Only a Matmul reads one, so its defaults are left out.
struct MatmulConfig {
    bool doNorm{}, doBasicBlock{}, doMultiDataLoad{};
    uint32_t basicM{}, basicN{}, basicK{};
    bool intrinsicsCheck{}, isNBatch{}, enVecND2NZ{}, doSpecialBasicBlock{};
    uint32_t doMTE2Preload{}, singleCoreM{}, singleCoreN{}, singleCoreK{}, stepM{}, stepN{}, baseMN{}, singleCoreMN{};
    bool enUnitFlag{}, isPerTensor{}, hasAntiQuantOffset{}, doIBShareNorm{}, doSpecialMDL{}, enableInit{};
    BatchMode batchMode{};
    bool enableEnd{}, enableGetTensorC{}, enableSetOrgShape{}, enableSetBias{}, enableSetTail{}, enableQuantVector{};
    bool enableSetDefineData{};
    uint8_t iterateMode{};
    bool enableReuse{}, enableUBReuse{}, enableL1CacheUB{}, intraBlockPartSum{};
    IterateOrder iterateOrder{};
    ScheduleType scheduleType{};
    bool enableDoubleCache{}, isBiasBatch{}, enableStaticPadZeros{}, isPartialOutput{}, enableMixDualMaster{}, isA2B2Shared{};
};
inline constexpr MatmulConfig CFG_NORM, CFG_MDL, CFG_IBSHARE_NORM, MM_CFG_BB;
template <typename... Options>
constexpr MatmulConfig GetNormalConfig(Options...) { return CFG_NORM; }
template <typename... Options>
constexpr MatmulConfig GetMDLConfig(Options...) { return CFG_MDL; }

template <TPosition position, CubeFormat cubeFormat, typename Element, bool transposes = false,
          LayoutMode layoutMode = LayoutMode::NONE, bool isShared = false, TPosition source = TPosition::GM>
struct MatmulType {
    using T = Element;
    static constexpr TPosition pos = position, srcPos = source;
    static constexpr CubeFormat format = cubeFormat;
    static constexpr LayoutMode layout = layoutMode;
    static constexpr bool isTrans = transposes, ibShare = isShared;
};

template <typename A, typename B, typename C, typename Bias = C, const auto& config = CFG_NORM, typename... Policies>
class Matmul { static_assert(sizeof(A*) == 0, "ascend-sim lacks 'Matmul'"); };
template <typename A, typename B, typename C, typename Bias = C, const auto& config = CFG_NORM, typename... Policies>
class MatmulImpl { static_assert(sizeof(A*) == 0, "ascend-sim lacks 'MatmulImpl'"); };

}  // namespace AscendC

namespace matmul = AscendC;
