// What a Matmul needs to know of the chip, beside its loads into L0.
#pragma once

#include "ascend_sim/matmul/policies.h"

namespace ascend_sim::mm {

constexpr int BIAS_BLOCK = 64;  // the unit of a copy into the bias table
constexpr bool PADS_TRANSPOSED_K = true;
constexpr bool PASSES_UB_TO_L1 = false;

template <typename T>
constexpr bool IS_NARROW_BIAS = std::is_same_v<T, half>;

// The elements in a unit of a fixpipe's stride between strips.
template <typename T>
constexpr int STRIP_UNIT = C0_OF<T>;

template <CO2Layout>
using FixpipeFields = FixpipeParamsV220;

template <typename Sum, typename T>
constexpr QuantMode_t ConversionOf(bool isScaled, bool hasColumnScales)
{
    if (std::is_same_v<T, Sum>) return QuantMode_t::NoQuant;
    if (!isScaled) return std::is_same_v<T, half> ? QuantMode_t::F322F16 : QuantMode_t::F322BF16;
    if (std::is_same_v<Sum, float>) return hasColumnScales ? QuantMode_t::VQF322B8_PRE : QuantMode_t::QF322B8_PRE;
    if (std::is_same_v<T, half>) return hasColumnScales ? QuantMode_t::VDEQF16 : QuantMode_t::DEQF16;
    return hasColumnScales ? QuantMode_t::VREQ8 : QuantMode_t::REQ8;
}

template <class A, class B, class C, bool isSparse, bool isBatched, const auto& given>
struct ChipLimits {
    using In = typename A::T;
    using Sum = typename GetMmDstType<In>::Type;
    using Out = typename C::T;
    static constexpr MatmulConfig config = ToMatmulConfig(given);

    static constexpr bool hasInputs = std::is_same_v<In, typename B::T> && SupportType<In, half, bfloat16_t, float, int8_t, int4b_t>();
    static_assert(hasInputs, "Matmul's A and B need the same type on this chip: half, bfloat16_t, float, int8_t or int4b_t");
    static constexpr bool hasOutput = SupportType<Out, Sum, half, int8_t, uint8_t>() || (std::is_same_v<Out, bfloat16_t> && std::is_same_v<Sum, float>);
    static_assert(hasOutput, "Matmul's C is float, half, bfloat16_t or int8_t for inputs that are floats, and int32_t, half or int8_t for integers");
    static constexpr bool hasFormats = SupportEnum<A::format, CubeFormat::ND, CubeFormat::NZ, CubeFormat::VECTOR>() &&
                                       SupportEnum<B::format, CubeFormat::ND, CubeFormat::NZ>() &&
                                       SupportEnum<C::format, CubeFormat::ND, CubeFormat::NZ, CubeFormat::ND_ALIGN>();
    static_assert(hasFormats, "Matmul's CubeFormat on this chip is ND or NZ, or else VECTOR for A or ND_ALIGN for C");
    static_assert(!config.intraBlockPartSum, "MatmulConfig's intraBlockPartSum is not for this chip");
    static_assert(!config.isCO1Shared, "MatmulConfig's isCO1Shared is not for this chip");
    static_assert(!config.enableL1BankConflictOptimise, "MatmulConfig's enableL1BankConflictOptimise is not for this chip");
    static_assert(!config.enableRelu, "MatmulConfig's enableRelu is not for this chip");
};

}  // namespace ascend_sim::mm
