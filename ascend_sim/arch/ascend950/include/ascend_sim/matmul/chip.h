// What a Matmul needs to know of the chip, beside its loads into L0.
#pragma once

#include "ascend_sim/matmul/block_scales.h"

namespace ascend_sim::mm {

constexpr int BIAS_BLOCK = 32;  // the unit of a copy into the bias table
constexpr bool PADS_TRANSPOSED_K = false;
#if ENABLE_CV_COMM_VIA_SSBUF
constexpr bool PASSES_UB_TO_L1 = true;  // in a block with two vector cores
#else
constexpr bool PASSES_UB_TO_L1 = false;
#endif

template <typename T>
constexpr bool IS_NARROW_BIAS = SupportType<T, half, bfloat16_t>();

// The elements in a unit of a fixpipe's stride between strips.
template <typename T>
constexpr int STRIP_UNIT = 1;

template <CO2Layout layout>
using FixpipeFields = FixpipeParamsArch3510<layout>;

template <typename Sum, typename T>
constexpr QuantMode_t ConversionOf(bool isScaled, bool hasColumnScales)
{
    if (!isScaled) return std::is_same_v<T, Sum> ? NoQuant : std::is_same_v<T, half> ? F322F16 : F322BF16;
    if (std::is_same_v<Sum, int32_t>) {
        if (std::is_same_v<T, half>) return hasColumnScales ? VDEQF16 : DEQF16;
        if (std::is_same_v<T, bfloat16_t>) return hasColumnScales ? VQS322BF16_PRE : QS322BF16_PRE;
        return hasColumnScales ? VREQ8 : REQ8;
    }
    if (std::is_same_v<T, float>) return hasColumnScales ? VQF322F32_PRE : QF322F32_PRE;
    if (std::is_same_v<T, half>) return hasColumnScales ? VQF322F16_PRE : QF322F16_PRE;
    if (std::is_same_v<T, bfloat16_t>) return hasColumnScales ? VQF322BF16_PRE : QF322BF16_PRE;
    if (std::is_same_v<T, fp8_e4m3fn_t>) return hasColumnScales ? VQF322FP8_PRE : QF322FP8_PRE;
    if (std::is_same_v<T, hifloat8_t>) return hasColumnScales ? VQF322HIF8_PRE : QF322HIF8_PRE;
    return hasColumnScales ? VQF322B8_PRE : QF322B8_PRE;
}

template <typename T>
constexpr bool IS_FP8 = SupportType<T, fp8_e4m3fn_t, fp8_e5m2_t>();

template <typename T>
constexpr bool IS_FP4 = SupportType<T, fp4x2_e2m1_t, fp4x2_e1m2_t>();

template <class Side>
constexpr bool HasPlainScales()
{
    if constexpr (!HAS_BLOCK_SCALES<Side>) return true;
    else return PhyPosIsGM(Side::pos) && PhyPosIsGM(Side::scalePosition) && Side::format == CubeFormat::ND && Side::scaleFormat == CubeFormat::ND;
}

template <class A, class B, class C, bool isSparse, bool isBatched, const auto& given>
struct ChipLimits {
    using In = typename A::T;
    using Sum = typename GetMmDstType<In>::Type;
    using Out = typename C::T;
    static constexpr MatmulConfig config = ToMatmulConfig(given);

    static_assert(!std::is_same_v<In, int4b_t>, "Matmul's int4b_t belongs to Atlas A2 and A3, and Ascend 950 lacks it");
    static_assert(!isSparse, "Matmul's sparse B belongs to Atlas A2 and A3, and Ascend 950 lacks it");
    static constexpr bool areBothFp8 = IS_FP8<In> && IS_FP8<typename B::T>, areBothFp4 = IS_FP4<In> && IS_FP4<typename B::T>;
    static_assert(HAS_BLOCK_SCALES<A> == HAS_BLOCK_SCALES<B> && (HAS_BLOCK_SCALES<A> ? areBothFp8 || areBothFp4 : !areBothFp4),
                  "Matmul's A and B both need MatmulTypeWithScale if they are fp4, and else may both have it only if they are fp8");
    static_assert(HasPlainScales<A>() && HasPlainScales<B>(), "Matmul has MX operands or scales that are not ND in GM, which ascend-sim lacks");
    static constexpr bool hasInputs = areBothFp8 || areBothFp4 ||
                                      (std::is_same_v<In, typename B::T> && SupportType<In, half, bfloat16_t, float, int8_t, hifloat8_t, int4b_t>());
    static_assert(hasInputs, "Matmul's A and B are both fp8 on this chip, or have the same type: half, bfloat16_t, float, int8_t or hifloat8_t");
    static constexpr bool hasOutput = SupportType<Out, Sum, half, bfloat16_t, int8_t, uint8_t>() || (IS_SMALL_FLOAT<In> && SupportType<Out, fp8_e4m3fn_t, hifloat8_t>());
    static_assert(hasOutput, "Matmul's C has the type of its sums, or is half, bfloat16_t or int8_t, or for 8-bit floats fp8_e4m3fn_t or hifloat8_t");
    static constexpr bool hasFormats = SupportEnum<A::format, CubeFormat::ND, CubeFormat::NZ, CubeFormat::COLUMN_MAJOR, CubeFormat::VECTOR>() &&
                                       SupportEnum<B::format, CubeFormat::ND, CubeFormat::NZ, CubeFormat::COLUMN_MAJOR>() &&
                                       SupportEnum<C::format, CubeFormat::ND, CubeFormat::NZ, CubeFormat::COLUMN_MAJOR, CubeFormat::ND_ALIGN>();
    static_assert(hasFormats, "Matmul's CubeFormat on this chip is ND, NZ or COLUMN_MAJOR, or else VECTOR for A or ND_ALIGN for C");
    template <class Side>
    static constexpr bool hasPlainColumns = Side::format != CubeFormat::COLUMN_MAJOR || (PhyPosIsGM(Side::pos) && !isBatched);
    static_assert(hasPlainColumns<A> && hasPlainColumns<B> && hasPlainColumns<C>, "Matmul has COLUMN_MAJOR in a batch or outside GM, which ascend-sim lacks");
    static_assert(!config.intraBlockPartSum, "MatmulConfig has intraBlockPartSum, which ascend-sim lacks");
    static_assert(!config.isCO1Shared, "MatmulConfig has isCO1Shared, which ascend-sim lacks");
    static_assert(!config.enableL1BankConflictOptimise, "MatmulConfig has enableL1BankConflictOptimise, which ascend-sim lacks");
};

}  // namespace ascend_sim::mm
