// SIMT's functions of floats and integers. The host's C library computes those that it has, to about one unit in the last place.
#pragma once

#include "ascend_sim/simt/conversions.h"

// As <math.h> has them, which a kernel need not include.
extern "C" {
float acosf(float) noexcept, acoshf(float) noexcept, asinf(float) noexcept, asinhf(float) noexcept, atanf(float) noexcept;
float atanhf(float) noexcept, cbrtf(float) noexcept, ceilf(float) noexcept, cosf(float) noexcept, coshf(float) noexcept;
float erfcf(float) noexcept, erff(float) noexcept, exp10f(float) noexcept, exp2f(float) noexcept, expf(float) noexcept;
float expm1f(float) noexcept, fabsf(float) noexcept, floorf(float) noexcept, j0f(float) noexcept, j1f(float) noexcept;
float lgammaf(float) noexcept, log10f(float) noexcept, log1pf(float) noexcept, log2f(float) noexcept, logbf(float) noexcept;
float logf(float) noexcept, nearbyintf(float) noexcept, rintf(float) noexcept, roundf(float) noexcept, sinf(float) noexcept;
float sinhf(float) noexcept, sqrtf(float) noexcept, tanf(float) noexcept, tanhf(float) noexcept, tgammaf(float) noexcept;
float truncf(float) noexcept, y0f(float) noexcept, y1f(float) noexcept, jnf(int, float) noexcept, ynf(int, float) noexcept;
float atan2f(float, float) noexcept, copysignf(float, float) noexcept, fdimf(float, float) noexcept, fmaxf(float, float) noexcept;
float fminf(float, float) noexcept, fmodf(float, float) noexcept, hypotf(float, float) noexcept, nextafterf(float, float) noexcept;
float powf(float, float) noexcept, remainderf(float, float) noexcept, fmaf(float, float, float) noexcept;
float ldexpf(float, int) noexcept, scalbnf(float, int) noexcept, scalblnf(float, long) noexcept;
int ilogbf(float) noexcept;
long lrintf(float) noexcept, lroundf(float) noexcept, labs(long) noexcept;
long long llrintf(float) noexcept, llroundf(float) noexcept, llabs(long long) noexcept;
}

// The rest are worked out in double.
namespace ascend_sim::maths {

constexpr double PI = 3.14159265358979323846, ROOT_OF_PI = 1.77245385090551602730, ROOT_OF_TWO = 1.41421356237309504880;

// Exact where the result is 0.
ASCEND_SIM_OUTLINE inline double SinPi(double turns)
{
    const double reduced = __builtin_remainder(turns, 2), size = __builtin_fabs(reduced);
    return size == 0 || size == 1 ? __builtin_copysign(0, turns) : __builtin_copysign(__builtin_sin(PI * (size > 0.5 ? 1 - size : size)), reduced);
}
ASCEND_SIM_OUTLINE inline double CosPi(double turns) { return __builtin_sin(PI * (0.5 - __builtin_fabs(__builtin_remainder(turns, 2)))); }

ASCEND_SIM_OUTLINE inline double ScaledErfc(double x)
{
    const double square = x * x;
    return x < 25 ? __builtin_exp(square) * __builtin_erfc(x) : (1 - (0.5 - 0.75 / square) / square) / (x * ROOT_OF_PI);
}

// Newton's method on the logarithm, which is concave, so it comes down from a start that is too large.
ASCEND_SIM_OUTLINE inline double InverseErfc(double y)
{
    const double tail = y > 1 ? 2 - y : y, wanted = __builtin_log(tail);
    double x = __builtin_sqrt(-wanted);
    for (int step = 0; step < 8 && tail > 0; ++step) x += (__builtin_log(ScaledErfc(x)) - x * x - wanted) * ScaledErfc(x) * ROOT_OF_PI / 2;
    return y > 1 ? -x : x + 0;
}

ASCEND_SIM_OUTLINE inline double InverseErf(double y) { return __builtin_fabs(y) < 1e-5 ? y * ROOT_OF_PI / 2 : InverseErfc(1 - y); }

// The modified Bessel function of order 0 or 1, by its series.
ASCEND_SIM_OUTLINE inline double BesselI(int order, double x)
{
    double term = order == 0 ? 1 : x / 2, sum = term;
    for (int k = 1; k < 300 && __builtin_fabs(term) > 1e-12 * __builtin_fabs(sum); ++k) term *= x * x / (4.0 * k * (k + order)), sum += term;
    return x != x ? x : sum;
}

ASCEND_SIM_OUTLINE inline double Norm(double a, double b, double c = 0, double d = 0) { return __builtin_hypot(__builtin_hypot(a, b), __builtin_hypot(c, d)); }

}  // namespace ascend_sim::maths

ASCEND_SIM_BUILT_IN float rsqrtf(float x) { return 1 / __builtin_sqrt(double(x)); }
ASCEND_SIM_BUILT_IN float rcbrtf(float x) { return 1 / __builtin_cbrt(double(x)); }
ASCEND_SIM_BUILT_IN float sinpif(float x) { return ascend_sim::maths::SinPi(x); }
ASCEND_SIM_BUILT_IN float cospif(float x) { return ascend_sim::maths::CosPi(x); }
ASCEND_SIM_BUILT_IN float tanpif(float x) { return ascend_sim::maths::SinPi(x) / ascend_sim::maths::CosPi(x); }
ASCEND_SIM_BUILT_IN float erfinvf(float x) { return ascend_sim::maths::InverseErf(x); }
ASCEND_SIM_BUILT_IN float erfcinvf(float x) { return ascend_sim::maths::InverseErfc(x); }
ASCEND_SIM_BUILT_IN float erfcxf(float x) { return ascend_sim::maths::ScaledErfc(x); }
ASCEND_SIM_BUILT_IN float normcdff(float x) { return __builtin_erfc(-x / ascend_sim::maths::ROOT_OF_TWO) / 2; }
ASCEND_SIM_BUILT_IN float normcdfinvf(float x) { return 0 - ascend_sim::maths::ROOT_OF_TWO * ascend_sim::maths::InverseErfc(2.0 * x); }
ASCEND_SIM_BUILT_IN float cyl_bessel_i0f(float x) { return ascend_sim::maths::BesselI(0, x); }
ASCEND_SIM_BUILT_IN float cyl_bessel_i1f(float x) { return ascend_sim::maths::BesselI(1, x); }
ASCEND_SIM_BUILT_IN float rhypotf(float x, float y) { return 1 / ascend_sim::maths::Norm(x, y); }
ASCEND_SIM_BUILT_IN float norm3df(float a, float b, float c) { return ascend_sim::maths::Norm(a, b, c); }
ASCEND_SIM_BUILT_IN float rnorm3df(float a, float b, float c) { return 1 / ascend_sim::maths::Norm(a, b, c); }
ASCEND_SIM_BUILT_IN float norm4df(float a, float b, float c, float d) { return ascend_sim::maths::Norm(a, b, c, d); }
ASCEND_SIM_BUILT_IN float rnorm4df(float a, float b, float c, float d) { return 1 / ascend_sim::maths::Norm(a, b, c, d); }
ASCEND_SIM_BUILT_IN float fdividef(float x, float y) { return x / y; }
ASCEND_SIM_BUILT_IN float __fdividef(float x, float y) { return x / y; }
ASCEND_SIM_BUILT_IN float __saturatef(float x) { return fminf(fmaxf(x, 0), 1); }
ASCEND_SIM_BUILT_IN float __floorf(float x) { return floorf(x); }
// The C library declares these two names, and does not define them. The rewriting leads a kernel's calls here.
namespace ascend_sim::simt {
ASCEND_SIM_INLINE float __expf(float x) { return expf(x); }
ASCEND_SIM_INLINE float __logf(float x) { return logf(x); }
}  // namespace ascend_sim::simt

template <typename Pointer>
ASCEND_SIM_INLINE float normf(int count, Pointer numbers)
{
    double norm = 0;
    for (int place = 0; place < count; ++place) norm = ascend_sim::maths::Norm(norm, numbers[place]);
    return norm;
}
template <typename Pointer>
ASCEND_SIM_INLINE float rnormf(int count, Pointer numbers) { return 1 / normf(count, numbers); }
template <typename Sine, typename Cosine>
ASCEND_SIM_INLINE void sincospif(float x, Sine sine, Cosine cosine) { *sine = sinpif(x), *cosine = cospif(x); }

// In place of the C library's, which cannot write to GM or UB.
namespace ascend_sim::simt {
ASCEND_SIM_INLINE void sincosf(float x, float* sine, float* cosine) { *sine = sinf(x), *cosine = cosf(x); }
ASCEND_SIM_INLINE float modff(float x, float* whole) { float own; x = __builtin_modff(x, &own); return *whole = own, x; }
ASCEND_SIM_INLINE float frexpf(float x, int* exponent) { int own; x = __builtin_frexpf(x, &own); return *exponent = own, x; }
ASCEND_SIM_INLINE float remquof(float x, float y, int* quotient) { int own = 0; x = __builtin_remquof(x, y, &own); return *quotient = own, x; }
}  // namespace ascend_sim::simt

// The empty pack lets those of <math.h> be chosen first.
template <typename T, typename... None>
ASCEND_SIM_INLINE bool isnan(T x, None...) { return __builtin_isnan(static_cast<float>(x)); }
template <typename T, typename... None>
ASCEND_SIM_INLINE bool isinf(T x, None...) { return __builtin_isinf(static_cast<float>(x)); }
template <typename T, typename... None>
ASCEND_SIM_INLINE bool isfinite(T x, None...) { return __builtin_isfinite(static_cast<float>(x)); }
template <typename T, typename... None>
ASCEND_SIM_INLINE int signbit(T x, None...) { return __builtin_signbit(static_cast<float>(x)) != 0; }

ASCEND_SIM_BUILT_IN long long llmax(long long x, long long y) { return x < y ? y : x; }
ASCEND_SIM_BUILT_IN long long llmin(long long x, long long y) { return y < x ? y : x; }
ASCEND_SIM_BUILT_IN unsigned long long ullmax(unsigned long long x, unsigned long long y) { return x < y ? y : x; }
ASCEND_SIM_BUILT_IN unsigned long long ullmin(unsigned long long x, unsigned long long y) { return y < x ? y : x; }
ASCEND_SIM_BUILT_IN unsigned umax(unsigned x, unsigned y) { return x < y ? y : x; }
ASCEND_SIM_BUILT_IN unsigned umin(unsigned x, unsigned y) { return y < x ? y : x; }
ASCEND_SIM_BUILT_IN int __mulhi(int x, int y) { return int64_t{x} * y >> 32; }
ASCEND_SIM_BUILT_IN unsigned __umulhi(unsigned x, unsigned y) { return uint64_t{x} * y >> 32; }
ASCEND_SIM_BUILT_IN long long __mul64hi(long long x, long long y) { return __int128_t{x} * y >> 64; }
ASCEND_SIM_BUILT_IN unsigned long long __umul64hi(unsigned long long x, unsigned long long y) { return __uint128_t{x} * y >> 64; }
ASCEND_SIM_BUILT_IN long long __mul_i32toi64(int x, int y) { return int64_t{x} * y; }
ASCEND_SIM_BUILT_IN unsigned long long __mul_i32toi64(unsigned x, unsigned y) { return uint64_t{x} * y; }
ASCEND_SIM_BUILT_IN int __mul24(int x, int y) { return unsigned(int(unsigned(x) << 8) >> 8) * unsigned(int(unsigned(y) << 8) >> 8); }
ASCEND_SIM_BUILT_IN unsigned __umul24(unsigned x, unsigned y) { return (x & 0xFFFFFF) * (y & 0xFFFFFF); }
ASCEND_SIM_BUILT_IN unsigned __sad(int x, int y, unsigned sum) { return sum + (x < y ? unsigned(y) - x : unsigned(x) - y); }
ASCEND_SIM_BUILT_IN unsigned __usad(unsigned x, unsigned y, unsigned sum) { return sum + (x < y ? y - x : x - y); }
ASCEND_SIM_BUILT_IN int __hadd(int x, int y) { return (int64_t{x} + y) >> 1; }
ASCEND_SIM_BUILT_IN int __rhadd(int x, int y) { return (int64_t{x} + y + 1) >> 1; }
ASCEND_SIM_BUILT_IN unsigned __uhadd(unsigned x, unsigned y) { return (uint64_t{x} + y) >> 1; }
ASCEND_SIM_BUILT_IN unsigned __urhadd(unsigned x, unsigned y) { return (uint64_t{x} + y + 1) >> 1; }

template <typename T>
ASCEND_SIM_INLINE int __popc(T x) { return sizeof(T) == 8 ? __builtin_popcountll(x) : __builtin_popcount(x); }
template <typename T>
ASCEND_SIM_INLINE int __ffs(T x) { return __builtin_ffsll(x); }
template <typename T>
ASCEND_SIM_INLINE int __clz(T x) { return sizeof(T) == 8 ? (x ? __builtin_clzll(x) : 64) : (x ? __builtin_clz(x) : 32); }
template <typename T>
ASCEND_SIM_INLINE T __brev(T x) { return __builtin_bitreverse64(x) >> (64 - 8 * sizeof(T)); }

ASCEND_SIM_BUILT_IN unsigned __byte_perm(unsigned low, unsigned high, unsigned selectors)
{
    const auto byte = [=](int place) { return unsigned((uint64_t{high} << 32 | low) >> 8 * (selectors >> 4 * place & 7) & 0xFF) << 8 * place; };
    return byte(0) | byte(1) | byte(2) | byte(3);
}
