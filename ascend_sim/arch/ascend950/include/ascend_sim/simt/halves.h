// SIMT's functions of half and bfloat16_t, and of their pairs. Each computes in float, and then rounds.
#pragma once

#include "ascend_sim/simt/maths.h"

namespace ascend_sim::simt {

template <typename T>
constexpr bool IS_HALF = std::is_same_v<T, half> || std::is_same_v<T, bfloat16_t>;
template <typename T>
constexpr bool IS_PAIR = std::is_same_v<T, half2> || std::is_same_v<T, bfloat16x2_t>;
template <typename T, typename Result = T>
using OfHalf = std::enable_if_t<IS_HALF<T>, Result>;
template <typename T, typename Result = T>
using OfPair = std::enable_if_t<IS_PAIR<T>, Result>;
template <typename T>
using OfBfloat = std::enable_if_t<std::is_same_v<T, bfloat16_t>, T>;

// A NaN gives way to a number, and -0 is below 0.
template <typename T>
ASCEND_SIM_INLINE T Larger(T x, T y)
{
    if constexpr (IS_PAIR<T>) return {Larger(x.x, y.x), Larger(x.y, y.y)};
    else if constexpr (std::is_integral_v<T>) return x < y ? y : x;
    else return x != x || x < y || (x == y && __builtin_signbit(float(x))) ? y : x;
}

template <typename T>
ASCEND_SIM_INLINE T Smaller(T x, T y)
{
    if constexpr (IS_PAIR<T>) return {Smaller(x.x, y.x), Smaller(x.y, y.y)};
    else if constexpr (std::is_integral_v<T>) return y < x ? y : x;
    else return x != x || y < x || (x == y && __builtin_signbit(float(y))) ? y : x;
}

}  // namespace ascend_sim::simt

#define ASCEND_SIM_HALF(...) template <typename T> ASCEND_SIM_INLINE ascend_sim::simt::OfHalf<T __VA_OPT__(,) __VA_ARGS__>
#define ASCEND_SIM_PAIR(...) template <typename T> ASCEND_SIM_INLINE ascend_sim::simt::OfPair<T __VA_OPT__(,) __VA_ARGS__>
#define ASCEND_SIM_SAME ascend_sim::simt::Same<T>

// A bfloat16_t alone only turns into a float. On the chip its arithmetic gives a bfloat16_t.
#define ASCEND_SIM_ARITHMETIC(name, sign)                                                                                              \
    template <typename T>                                                                                                              \
    ASCEND_SIM_INLINE constexpr ascend_sim::simt::OfBfloat<T> operator sign(T x, T y) { return float(x) sign float(y); }               \
    template <typename T, typename U>                                                                                                  \
    ASCEND_SIM_INLINE constexpr ascend_sim::simt::OfBfloat<T>& operator sign##=(T& x, U y) { return x = float(x) sign float(y); }      \
    ASCEND_SIM_PAIR() operator sign(T x, T y) { return {x.x sign y.x, x.y sign y.y}; }                                                 \
    ASCEND_SIM_PAIR(T&) operator sign##=(T& x, T y) { return x = x sign y; }                                                           \
    ASCEND_SIM_HALF() __h##name(T x, ASCEND_SIM_SAME y) { return x sign y; }                                                           \
    ASCEND_SIM_PAIR() __h##name##x2(T x, T y) { return x sign y; }
ASCEND_SIM_ARITHMETIC(add, +)
ASCEND_SIM_ARITHMETIC(sub, -)
ASCEND_SIM_ARITHMETIC(mul, *)
ASCEND_SIM_ARITHMETIC(div, /)
#undef ASCEND_SIM_ARITHMETIC

template <typename T>
ASCEND_SIM_INLINE constexpr ascend_sim::simt::OfBfloat<T> operator-(T x) { return -float(x); }
ASCEND_SIM_PAIR() operator-(T pair) { return {-pair.x, -pair.y}; }

#define ASCEND_SIM_UNARY(one, two, result)                                                    \
    ASCEND_SIM_HALF() one(T number) { const float x = number; return static_cast<T>(result); } \
    ASCEND_SIM_PAIR() two(T pair) { return {one(pair.x), one(pair.y)}; }
#define ASCEND_SIM_LIBRARY(name) ASCEND_SIM_UNARY(h##name, h2##name, name##f(x))
ASCEND_SIM_LIBRARY(ceil) ASCEND_SIM_LIBRARY(cos) ASCEND_SIM_LIBRARY(exp) ASCEND_SIM_LIBRARY(exp10) ASCEND_SIM_LIBRARY(exp2)
ASCEND_SIM_LIBRARY(floor) ASCEND_SIM_LIBRARY(log) ASCEND_SIM_LIBRARY(log10) ASCEND_SIM_LIBRARY(log2) ASCEND_SIM_LIBRARY(rint)
ASCEND_SIM_LIBRARY(rsqrt) ASCEND_SIM_LIBRARY(sin) ASCEND_SIM_LIBRARY(sqrt) ASCEND_SIM_LIBRARY(tanh) ASCEND_SIM_LIBRARY(trunc)
ASCEND_SIM_UNARY(hrcp, h2rcp, 1 / x)
ASCEND_SIM_UNARY(__habs, __habsx2, fabsf(x))
ASCEND_SIM_UNARY(__hneg, __hnegx2, -x)
#undef ASCEND_SIM_LIBRARY
#undef ASCEND_SIM_UNARY

#define ASCEND_SIM_BINARY(one, two, result)                           \
    ASCEND_SIM_HALF() one(T x, ASCEND_SIM_SAME y) { return result; }  \
    ASCEND_SIM_PAIR() two(T x, T y) { return {one(x.x, y.x), one(x.y, y.y)}; }
ASCEND_SIM_BINARY(__hmax, __hmaxx2, ascend_sim::simt::Larger(x, y))
ASCEND_SIM_BINARY(__hmin, __hminx2, ascend_sim::simt::Smaller(x, y))
ASCEND_SIM_BINARY(__hmax_nan, __hmaxx2_nan, x != x ? x : y != y ? y : __hmax(x, y))
ASCEND_SIM_BINARY(__hmin_nan, __hminx2_nan, x != x ? x : y != y ? y : __hmin(x, y))
#undef ASCEND_SIM_BINARY

// One rounding, of a sum that is exact but for terms too small to matter.
ASCEND_SIM_HALF() __hfma(T x, ASCEND_SIM_SAME y, ASCEND_SIM_SAME z)
{
    using namespace ascend_sim::conversions;
    return Convert<T>(double(float(x)) * float(y) + float(z), Rounding::TO_EVEN);
}
ASCEND_SIM_HALF() __hfma_relu(T x, ASCEND_SIM_SAME y, ASCEND_SIM_SAME z) { return __hmax_nan(__hfma(x, y, z), T(0.0f)); }
ASCEND_SIM_PAIR() __hfmax2(T x, T y, T z) { return {__hfma(x.x, y.x, z.x), __hfma(x.y, y.y, z.y)}; }
ASCEND_SIM_PAIR() __hfmax2_relu(T x, T y, T z) { return {__hfma_relu(x.x, y.x, z.x), __hfma_relu(x.y, y.y, z.y)}; }
ASCEND_SIM_PAIR() __hcmadd(T x, T y, T z) { return {__hfma(-x.y, y.y, __hfma(x.x, y.x, z.x)), __hfma(x.y, y.x, __hfma(x.x, y.y, z.y))}; }

// A comparison whose name ends in u also holds if either is a NaN.
#define ASCEND_SIM_COMPARISON(name, holds)                                                                                    \
    ASCEND_SIM_HALF(bool) __h##name(T x, ASCEND_SIM_SAME y) { return holds; }                                                 \
    ASCEND_SIM_PAIR(bool) __hb##name##x2(T x, T y) { return __h##name(x.x, y.x) && __h##name(x.y, y.y); }                     \
    ASCEND_SIM_PAIR() __h##name##x2(T x, T y) { return {decltype(x.x)(__h##name(x.x, y.x)), decltype(x.x)(__h##name(x.y, y.y))}; } \
    ASCEND_SIM_PAIR(unsigned) __h##name##x2_mask(T x, T y) { return 0xFFFFu * __h##name(x.x, y.x) | 0xFFFF0000u * __h##name(x.y, y.y); }
#define ASCEND_SIM_COMPARISONS(name, holds) ASCEND_SIM_COMPARISON(name, holds) ASCEND_SIM_COMPARISON(name##u, x != x || y != y || holds)
ASCEND_SIM_COMPARISONS(eq, x == y)
ASCEND_SIM_COMPARISONS(ne, x < y || y < x)
ASCEND_SIM_COMPARISONS(lt, x < y)
ASCEND_SIM_COMPARISONS(le, x <= y)
ASCEND_SIM_COMPARISONS(gt, x > y)
ASCEND_SIM_COMPARISONS(ge, x >= y)
#undef ASCEND_SIM_COMPARISONS
#undef ASCEND_SIM_COMPARISON

ASCEND_SIM_HALF(bool) __hisnan(T x) { return x != x; }
ASCEND_SIM_HALF(bool) __hisinf(T x) { return __builtin_isinf(float(x)); }
ASCEND_SIM_PAIR() __isnanx2(T pair) { return __hneux2(pair, pair); }
ASCEND_SIM_PAIR(float) __low2float(T pair) { return pair.x; }
ASCEND_SIM_PAIR(float) __high2float(T pair) { return pair.y; }
ASCEND_SIM_PAIR() __lowhigh2highlow(T pair) { return {pair.y, pair.x}; }

#define ASCEND_SIM_PARTS(name, One, Pair)                                                   \
    ASCEND_SIM_BUILT_IN One __low2##name(Pair pair) { return pair.x; }                      \
    ASCEND_SIM_BUILT_IN One __high2##name(Pair pair) { return pair.y; }                     \
    ASCEND_SIM_BUILT_IN Pair __low2##name##2(Pair pair) { return {pair.x, pair.x}; }        \
    ASCEND_SIM_BUILT_IN Pair __high2##name##2(Pair pair) { return {pair.y, pair.y}; }       \
    ASCEND_SIM_BUILT_IN Pair __lows2##name##2(Pair x, Pair y) { return {x.x, y.x}; }        \
    ASCEND_SIM_BUILT_IN Pair __highs2##name##2(Pair x, Pair y) { return {x.y, y.y}; }       \
    ASCEND_SIM_BUILT_IN Pair __halves2##name##2(One x, One y) { return {x, y}; }            \
    ASCEND_SIM_BUILT_IN Pair __##name##2##name##2(One x) { return {x, x}; }
ASCEND_SIM_PARTS(half, half, half2)
ASCEND_SIM_PARTS(bfloat16, bfloat16_t, bfloat16x2_t)
#undef ASCEND_SIM_PARTS

#undef ASCEND_SIM_SAME
#undef ASCEND_SIM_PAIR
#undef ASCEND_SIM_HALF
