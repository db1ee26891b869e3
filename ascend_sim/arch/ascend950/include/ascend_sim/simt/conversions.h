// SIMT's conversions, under each rounding mode. One between equal float types rounds to a whole number.
#pragma once

#include "ascend_sim/simt/language.h"

// A function here stands for one instruction.
namespace ascend_sim::conversions {

enum class Rounding { TO_EVEN, TO_ZERO, DOWN, UP, TIES_AWAY, TO_ODD, HYBRID };

template <typename T>
using Exact = std::conditional_t<std::is_class_v<T> || sizeof(T) == 2, float, T>;

ASCEND_SIM_INLINE long double Whole(long double number, Rounding mode)
{
    const long double cut = __builtin_truncl(number);
    switch (mode) {
        case Rounding::TO_ZERO: return cut;
        case Rounding::DOWN: return __builtin_floorl(number);
        case Rounding::UP: return __builtin_ceill(number);
        case Rounding::TIES_AWAY: return __builtin_roundl(number);
        case Rounding::TO_ODD: return cut == number || __builtin_fmodl(cut, 2) != 0 ? cut : cut + __builtin_copysignl(1, number);
        default: return __builtin_rintl(number);
    }
}

template <typename To>
ASCEND_SIM_INLINE To ToInteger(long double whole)
{
    constexpr To most = std::make_unsigned_t<To>(-1) >> std::is_signed_v<To>, least = std::is_signed_v<To> ? -most - 1 : 0;
    return whole != whole ? 0 : whole >= most ? most : whole <= least ? least : static_cast<To>(whole);
}

template <typename To>
ASCEND_SIM_INLINE To ToFloat(long double number, Rounding mode, bool saturates)
{
    constexpr bool isHalf = std::is_same_v<To, half>;
    constexpr int fraction = isHalf ? 10 : sizeof(To) == 2 ? 7 : 23, leastExponent = isHalf ? -14 : -126;
    constexpr long double largest = isHalf ? 0x1.FFCp15L : sizeof(To) == 2 ? 0x1.FEp127L : 0x1.FFFFFEp127L;
    if (number != number) return saturates ? 0.0f : __builtin_nanf("");
    const bool isFinite = !__builtin_isinf(number);
    if (isFinite && number != 0) {
        const int exponent = __builtin_ilogbl(number), unit = (exponent < leastExponent ? leastExponent : exponent) - fraction;
        number = __builtin_scalbnl(Whole(__builtin_scalbnl(number, -unit), mode), unit);
    }
    if (__builtin_fabsl(number) <= largest) return static_cast<float>(number);
    const bool goesInwards = mode == Rounding::TO_ZERO || mode == Rounding::TO_ODD || mode == (number > 0 ? Rounding::DOWN : Rounding::UP);
    return static_cast<float>(__builtin_copysignl(saturates || (isFinite && goesInwards) ? largest : __builtin_infl(), number));
}

// Outside the exponents from -3 to 3, the threshold is the number's own lowest bits.
template <typename From>
ASCEND_SIM_INLINE bool RisesInHybrid(From number, float part)
{
    const float size = __builtin_fabsf(number);
    if (size >= 0x1p-3f && size < 0x1p4f) return part >= 0.5f;
    if (size < 0x1p-23f) return false;
    if constexpr (sizeof(From) == 2) return int(part * 4) >= 2 * (__builtin_bit_cast(uint16_t, number) & 1) + 1;
    else return uint32_t(part * 0x1p14f) >= __builtin_bit_cast(uint32_t, number) % (1 << 14);
}

template <typename To, typename From>
ASCEND_SIM_OUTLINE To Converted(From number, Rounding mode, bool saturates)
{
    const long double exact = static_cast<Exact<From>>(number);
    if constexpr (std::is_integral_v<To>) {
        return ToInteger<To>(Whole(exact, mode));
    } else if constexpr (sizeof(To) == 1) {
        const auto rises = [=](float part, bool isOdd) { return mode == Rounding::HYBRID ? RisesInHybrid(number, part) : To::Format::Rises(part, isOdd); };
        return __builtin_bit_cast(To, small_floats::Encoded<typename To::Format>(exact, saturates, rises));
    } else {
        return ToFloat<To>(std::is_same_v<To, From> ? Whole(exact, mode) : exact, mode, saturates && sizeof(To) == 2);
    }
}

// CTRL decides whether it saturates, and may leave that to `asks`.
template <typename To, typename From>
ASCEND_SIM_INLINE To Convert(From number, Rounding mode, bool asks = false) { return Converted<To>(number, mode, ascend_sim_simt_saturates(asks)); }

template <typename To, typename From>
ASCEND_SIM_INLINE To ConvertBoth(From pair, Rounding mode, bool asks = false)
{
    using Element = decltype(To::x);
    return {Convert<Element>(pair.x, mode, asks), Convert<Element>(pair.y, mode, asks)};
}

}  // namespace ascend_sim::conversions

// Each is a template, so that it costs nothing until it is used, and a program's own function of its name comes first.
#define ASCEND_SIM_CONVERSION(name, To, From, How, mode, asks) \
    template <typename T = To>                                 \
    ASCEND_SIM_INLINE T name(From number) { return ascend_sim::conversions::How<T>(number, ascend_sim::conversions::Rounding::mode, asks); }
#define ASCEND_SIM_EACH_ROUNDING(name, suffix, To, From, How, asks)           \
    ASCEND_SIM_CONVERSION(name##_rn##suffix, To, From, How, TO_EVEN, asks)    \
    ASCEND_SIM_CONVERSION(name##_rz##suffix, To, From, How, TO_ZERO, asks)    \
    ASCEND_SIM_CONVERSION(name##_rd##suffix, To, From, How, DOWN, asks)       \
    ASCEND_SIM_CONVERSION(name##_ru##suffix, To, From, How, UP, asks)         \
    ASCEND_SIM_CONVERSION(name##_rna##suffix, To, From, How, TIES_AWAY, asks)
#define ASCEND_SIM_PLAIN(name, To, From) ASCEND_SIM_EACH_ROUNDING(name, , To, From, Convert, false)
#define ASCEND_SIM_SATURATING(name, To, From, How) \
    ASCEND_SIM_EACH_ROUNDING(name, , To, From, How, false) ASCEND_SIM_EACH_ROUNDING(name, _sat, To, From, How, true)
#define ASCEND_SIM_ONE_ROUNDING(name, To, From, How, mode) \
    ASCEND_SIM_CONVERSION(name, To, From, How, mode, false) ASCEND_SIM_CONVERSION(name##_sat, To, From, How, mode, true)
#define ASCEND_SIM_WITH_INTEGERS(name, T)                                                                             \
    ASCEND_SIM_PLAIN(__##name##2##name, T, T)                                                                         \
    ASCEND_SIM_PLAIN(__##name##2int, int, T) ASCEND_SIM_PLAIN(__##name##2uint, unsigned, T)                           \
    ASCEND_SIM_PLAIN(__##name##2ll, long long, T) ASCEND_SIM_PLAIN(__##name##2ull, unsigned long long, T)             \
    ASCEND_SIM_SATURATING(__int2##name, T, int, Convert) ASCEND_SIM_SATURATING(__uint2##name, T, unsigned, Convert)   \
    ASCEND_SIM_PLAIN(__ll2##name, T, long long) ASCEND_SIM_PLAIN(__ull2##name, T, unsigned long long)

ASCEND_SIM_WITH_INTEGERS(float, float)
ASCEND_SIM_WITH_INTEGERS(half, half)
ASCEND_SIM_WITH_INTEGERS(bfloat16, bfloat16_t)
ASCEND_SIM_SATURATING(__float2half, half, float, Convert)
ASCEND_SIM_SATURATING(__float2bfloat16, bfloat16_t, float, Convert)
ASCEND_SIM_SATURATING(__bfloat162half, half, bfloat16_t, Convert)
ASCEND_SIM_PLAIN(__half2bfloat16, bfloat16_t, half)
ASCEND_SIM_SATURATING(__float22half2, half2, float2, ConvertBoth)
ASCEND_SIM_SATURATING(__float22bfloat162, bfloat16x2_t, float2, ConvertBoth)
ASCEND_SIM_ONE_ROUNDING(__float2half_ro, half, float, Convert, TO_ODD)
ASCEND_SIM_ONE_ROUNDING(__float22half2_ro, half2, float2, ConvertBoth, TO_ODD)
ASCEND_SIM_ONE_ROUNDING(__float22hif82_rna, hifloat8x2_t, float2, ConvertBoth, TIES_AWAY)
ASCEND_SIM_ONE_ROUNDING(__float22hif82_rh, hifloat8x2_t, float2, ConvertBoth, HYBRID)
ASCEND_SIM_ONE_ROUNDING(__half22hif82_rna, hifloat8x2_t, half2, ConvertBoth, TIES_AWAY)
ASCEND_SIM_ONE_ROUNDING(__half22hif82_rh, hifloat8x2_t, half2, ConvertBoth, HYBRID)
ASCEND_SIM_CONVERSION(__float2half, half, float, Convert, TO_EVEN, false)
ASCEND_SIM_CONVERSION(__float2bfloat16, bfloat16_t, float, Convert, TO_EVEN, false)

#undef ASCEND_SIM_WITH_INTEGERS
#undef ASCEND_SIM_ONE_ROUNDING
#undef ASCEND_SIM_SATURATING
#undef ASCEND_SIM_PLAIN
#undef ASCEND_SIM_EACH_ROUNDING
#undef ASCEND_SIM_CONVERSION

// A function that gives way to a program's own of the same name.
#define ASCEND_SIM_BUILT_IN template <typename = void> ASCEND_SIM_INLINE

ASCEND_SIM_BUILT_IN float __half2float(half number) { return number; }
ASCEND_SIM_BUILT_IN float __bfloat162float(bfloat16_t number) { return number; }
ASCEND_SIM_BUILT_IN float2 __half22float2(half2 pair) { return {pair.x, pair.y}; }
ASCEND_SIM_BUILT_IN float2 __bfloat1622float2(bfloat16x2_t pair) { return {pair.x, pair.y}; }
template <typename Pair = hifloat8x2_t>
ASCEND_SIM_INLINE float2 __hif822float2(Pair pair) { return {pair.x, pair.y}; }
template <typename Pair = hifloat8x2_t>
ASCEND_SIM_INLINE half2 __hif822half2(Pair pair) { return {half(float(pair.x)), half(float(pair.y))}; }
template <typename Pair = float8_e4m3x2_t>
ASCEND_SIM_INLINE float2 __e4m3x22float2(Pair pair) { return {pair.x, pair.y}; }
template <typename Pair = float8_e5m2x2_t>
ASCEND_SIM_INLINE float2 __e5m2x22float2(Pair pair) { return {pair.x, pair.y}; }
template <typename T = half2>
ASCEND_SIM_INLINE T __floats2half2_rn(float x, float y) { return __float22half2_rn<T>({x, y}); }
template <typename T = bfloat16x2_t>
ASCEND_SIM_INLINE T __floats2bfloat162_rn(float x, float y) { return __float22bfloat162_rn<T>({x, y}); }
template <typename T = bfloat16x2_t>
ASCEND_SIM_INLINE T __float2bfloat162_rn(float x) { return __float22bfloat162_rn<T>({x, x}); }

enum __asc_fp8_interpretation_t { __ASC_E4M3, __ASC_E5M2 };
enum __asc_saturation_t { __ASC_NOSAT, __ASC_SATFINITE };
using __asc_fp8x2_storage_t = unsigned short;

template <typename Pair = float2>
ASCEND_SIM_INLINE __asc_fp8x2_storage_t __asc_cvt_float2_to_fp8x2(Pair pair, __asc_saturation_t saturation, __asc_fp8_interpretation_t type)
{
    using namespace ascend_sim::conversions;
    if (type == __ASC_E4M3) return __builtin_bit_cast(uint16_t, ConvertBoth<float8_e4m3x2_t>(pair, Rounding::TO_EVEN, saturation));
    return __builtin_bit_cast(uint16_t, ConvertBoth<float8_e5m2x2_t>(pair, Rounding::TO_EVEN, saturation));
}

ASCEND_SIM_BUILT_IN float __int_as_float(int bits) { return __builtin_bit_cast(float, bits); }
ASCEND_SIM_BUILT_IN float __uint_as_float(unsigned bits) { return __builtin_bit_cast(float, bits); }
ASCEND_SIM_BUILT_IN int __float_as_int(float number) { return __builtin_bit_cast(int, number); }
ASCEND_SIM_BUILT_IN unsigned __float_as_uint(float number) { return __builtin_bit_cast(unsigned, number); }
ASCEND_SIM_BUILT_IN half __ushort_as_half(unsigned short bits) { return __builtin_bit_cast(half, bits); }
ASCEND_SIM_BUILT_IN bfloat16_t __ushort_as_bfloat16(unsigned short bits) { return __builtin_bit_cast(bfloat16_t, bits); }
