// AscendC::Simt, which has SIMT's functions under Ascend C's names, for any type of float.
#pragma once

#include "ascend_sim/enums.h"

namespace AscendC::Simt {

using Dim3 = ::dim3;
enum class SatMode { NO_SAT, SAT };

template <auto function, typename... Arguments>
ASCEND_SIM_INLINE void VF_CALL(Dim3 threads, Arguments... arguments) { ascend_sim::simt::Start<function>(function, threads, arguments...); }

template <int32_t dim = 0>
ASCEND_SIM_INLINE uint32_t GetThreadNum() { return dim == 0 ? blockDim.x : dim == 1 ? blockDim.y : blockDim.z; }
template <int32_t dim = 0>
ASCEND_SIM_INLINE uint32_t GetThreadIdx() { return dim == 0 ? threadIdx.x : dim == 1 ? threadIdx.y : threadIdx.z; }
ASCEND_SIM_INLINE uint32_t GetBlockIdx() { return blockIdx.x; }
ASCEND_SIM_INLINE uint32_t GetBlockNum() { return gridDim.x; }
ASCEND_SIM_INLINE int32_t GetWarpSize() { return warpSize; }

using AscendC::printf, AscendC::PRINTF;

#define ASCEND_SIM_ALIAS(Name, other) \
    template <typename... Arguments>  \
    ASCEND_SIM_INLINE auto Name(Arguments... arguments) { return other(arguments...); }
ASCEND_SIM_ALIAS(ThreadBarrier, asc_syncthreads) ASCEND_SIM_ALIAS(ThreadFence, asc_threadfence)
ASCEND_SIM_ALIAS(WarpAllSync, asc_all) ASCEND_SIM_ALIAS(WarpAnySync, asc_any) ASCEND_SIM_ALIAS(WarpBallotSync, asc_ballot)
ASCEND_SIM_ALIAS(WarpActiveMask, asc_activemask) ASCEND_SIM_ALIAS(WarpShflSync, asc_shfl) ASCEND_SIM_ALIAS(WarpShflUpSync, asc_shfl_up)
ASCEND_SIM_ALIAS(WarpShflDownSync, asc_shfl_down) ASCEND_SIM_ALIAS(WarpShflXorSync, asc_shfl_xor)
ASCEND_SIM_ALIAS(WarpReduceAddSync, asc_reduce_add) ASCEND_SIM_ALIAS(WarpReduceMaxSync, asc_reduce_max) ASCEND_SIM_ALIAS(WarpReduceMinSync, asc_reduce_min)
ASCEND_SIM_ALIAS(IsFinite, ::isfinite) ASCEND_SIM_ALIAS(IsNan, ::isnan) ASCEND_SIM_ALIAS(IsInf, ::isinf) ASCEND_SIM_ALIAS(Ilogb, ilogbf)
ASCEND_SIM_ALIAS(Brev, __brev) ASCEND_SIM_ALIAS(Popc, __popc) ASCEND_SIM_ALIAS(Ffs, __ffs) ASCEND_SIM_ALIAS(Clz, __clz) ASCEND_SIM_ALIAS(BytePerm, __byte_perm)
ASCEND_SIM_ALIAS(Norm, normf) ASCEND_SIM_ALIAS(Rnorm, rnormf) ASCEND_SIM_ALIAS(Jn, jnf) ASCEND_SIM_ALIAS(Yn, ynf)
#undef ASCEND_SIM_ALIAS

// Whether all lanes agree.
ASCEND_SIM_INLINE int32_t Uni(int32_t holds) { return asc_all(holds) | !asc_any(holds); }

// A call may name the element's type.
#define ASCEND_SIM_ATOMIC(Name, other)                                     \
    template <typename = void, typename Pointer, typename... Values>       \
    ASCEND_SIM_INLINE auto Name(Pointer address, Values... values) { return other(address, values...); }
ASCEND_SIM_ATOMIC(AtomicAdd, asc_atomic_add) ASCEND_SIM_ATOMIC(AtomicSub, asc_atomic_sub) ASCEND_SIM_ATOMIC(AtomicMax, asc_atomic_max)
ASCEND_SIM_ATOMIC(AtomicMin, asc_atomic_min) ASCEND_SIM_ATOMIC(AtomicAnd, asc_atomic_and) ASCEND_SIM_ATOMIC(AtomicOr, asc_atomic_or)
ASCEND_SIM_ATOMIC(AtomicXor, asc_atomic_xor) ASCEND_SIM_ATOMIC(AtomicInc, asc_atomic_inc) ASCEND_SIM_ATOMIC(AtomicDec, asc_atomic_dec)
ASCEND_SIM_ATOMIC(AtomicExch, asc_atomic_exch) ASCEND_SIM_ATOMIC(AtomicCas, asc_atomic_cas)
#undef ASCEND_SIM_ATOMIC

#define ASCEND_SIM_OF_FLOATS(Name, other)      \
    template <typename T, typename... Others>  \
    ASCEND_SIM_INLINE T Name(T x, Others... others) { return static_cast<T>(other(x, others...)); }
ASCEND_SIM_OF_FLOATS(Acos, acosf) ASCEND_SIM_OF_FLOATS(Acosh, acoshf) ASCEND_SIM_OF_FLOATS(Asin, asinf) ASCEND_SIM_OF_FLOATS(Asinh, asinhf)
ASCEND_SIM_OF_FLOATS(Atan, atanf) ASCEND_SIM_OF_FLOATS(Atan2, atan2f) ASCEND_SIM_OF_FLOATS(Atanh, atanhf) ASCEND_SIM_OF_FLOATS(Cbrt, cbrtf)
ASCEND_SIM_OF_FLOATS(Ceil, ceilf) ASCEND_SIM_OF_FLOATS(CopySign, copysignf) ASCEND_SIM_OF_FLOATS(Cos, cosf) ASCEND_SIM_OF_FLOATS(Cosh, coshf)
ASCEND_SIM_OF_FLOATS(Cospi, cospif) ASCEND_SIM_OF_FLOATS(CylBesselI0, cyl_bessel_i0f) ASCEND_SIM_OF_FLOATS(CylBesselI1, cyl_bessel_i1f)
ASCEND_SIM_OF_FLOATS(Erf, erff) ASCEND_SIM_OF_FLOATS(Erfc, erfcf) ASCEND_SIM_OF_FLOATS(Erfcinv, erfcinvf) ASCEND_SIM_OF_FLOATS(Erfcx, erfcxf)
ASCEND_SIM_OF_FLOATS(Erfinv, erfinvf) ASCEND_SIM_OF_FLOATS(Exp, expf) ASCEND_SIM_OF_FLOATS(Exp10, exp10f) ASCEND_SIM_OF_FLOATS(Exp2, exp2f)
ASCEND_SIM_OF_FLOATS(Expm1, expm1f) ASCEND_SIM_OF_FLOATS(Fdim, fdimf) ASCEND_SIM_OF_FLOATS(Floor, floorf) ASCEND_SIM_OF_FLOATS(Fma, fmaf)
ASCEND_SIM_OF_FLOATS(Hypot, hypotf) ASCEND_SIM_OF_FLOATS(J0, j0f) ASCEND_SIM_OF_FLOATS(J1, j1f) ASCEND_SIM_OF_FLOATS(Ldexp, ldexpf)
ASCEND_SIM_OF_FLOATS(Lgamma, lgammaf) ASCEND_SIM_OF_FLOATS(Log, logf) ASCEND_SIM_OF_FLOATS(Log10, log10f) ASCEND_SIM_OF_FLOATS(Log1p, log1pf)
ASCEND_SIM_OF_FLOATS(Log2, log2f) ASCEND_SIM_OF_FLOATS(Logb, logbf) ASCEND_SIM_OF_FLOATS(Mod, fmodf) ASCEND_SIM_OF_FLOATS(NearbyInt, nearbyintf)
ASCEND_SIM_OF_FLOATS(NextAfter, nextafterf) ASCEND_SIM_OF_FLOATS(Norm3d, norm3df) ASCEND_SIM_OF_FLOATS(Norm4d, norm4df)
ASCEND_SIM_OF_FLOATS(Normcdf, normcdff) ASCEND_SIM_OF_FLOATS(Pow, powf) ASCEND_SIM_OF_FLOATS(Rcbrt, rcbrtf) ASCEND_SIM_OF_FLOATS(Remainder, remainderf)
ASCEND_SIM_OF_FLOATS(RemQuo, ascend_sim::simt::remquof) ASCEND_SIM_OF_FLOATS(Rhypot, rhypotf) ASCEND_SIM_OF_FLOATS(Rint, rintf)
ASCEND_SIM_OF_FLOATS(Rnorm3d, rnorm3df) ASCEND_SIM_OF_FLOATS(Rnorm4d, rnorm4df) ASCEND_SIM_OF_FLOATS(Round, roundf) ASCEND_SIM_OF_FLOATS(Rsqrt, rsqrtf)
ASCEND_SIM_OF_FLOATS(ScaLbn, scalblnf) ASCEND_SIM_OF_FLOATS(Sin, sinf) ASCEND_SIM_OF_FLOATS(Sinh, sinhf) ASCEND_SIM_OF_FLOATS(Sinpi, sinpif)
ASCEND_SIM_OF_FLOATS(Sqrt, sqrtf) ASCEND_SIM_OF_FLOATS(Tan, tanf) ASCEND_SIM_OF_FLOATS(Tanh, tanhf) ASCEND_SIM_OF_FLOATS(Tanpi, tanpif)
ASCEND_SIM_OF_FLOATS(Tgamma, tgammaf) ASCEND_SIM_OF_FLOATS(Trunc, truncf) ASCEND_SIM_OF_FLOATS(Y0, y0f) ASCEND_SIM_OF_FLOATS(Y1, y1f)
#undef ASCEND_SIM_OF_FLOATS

template <typename T>
ASCEND_SIM_INLINE void Sincos(T x, T& sine, T& cosine) { sine = Simt::Sin(x), cosine = Simt::Cos(x); }
template <typename T>
ASCEND_SIM_INLINE void Sincospi(T x, T& sine, T& cosine) { sine = Sinpi(x), cosine = Cospi(x); }
template <typename T>
ASCEND_SIM_INLINE T Frexp(T x, int& exponent) { return ascend_sim::simt::frexpf(x, &exponent); }

template <typename T>
ASCEND_SIM_INLINE T Max(T x, ascend_sim::simt::Same<T> y) { return ascend_sim::simt::Larger(x, y); }
template <typename T>
ASCEND_SIM_INLINE T Min(T x, ascend_sim::simt::Same<T> y) { return ascend_sim::simt::Smaller(x, y); }

template <typename T>
ASCEND_SIM_INLINE T Abs(T x)
{
    if constexpr (std::is_integral_v<T>) return x < 0 ? 0 - std::make_unsigned_t<T>(x) : x;
    else return static_cast<T>(fabsf(x));
}

template <typename T>
ASCEND_SIM_INLINE T MulHi(T x, T y)
{
    if constexpr (sizeof(T) == 8) return std::is_signed_v<T> ? __mul64hi(x, y) : __umul64hi(x, y);
    else return std::is_signed_v<T> ? __mulhi(x, y) : __umulhi(x, y);
}

// A division by multiplying: `magic` is the low part of 2^(bits + shift) / divisor, rounded up.
template <typename T>
ASCEND_SIM_INLINE T UintDiv(T dividend, T magic, T shift) { return (dividend + MulHi(dividend, magic)) >> shift; }

template <typename To, typename From, RoundMode mode, SatMode saturation = SatMode::NO_SAT>
ASCEND_SIM_INLINE To Cast(From number)
{
    using ascend_sim::conversions::Rounding;
    constexpr Rounding rounding = mode == RoundMode::CAST_FLOOR                                   ? Rounding::DOWN
                                  : mode == RoundMode::CAST_CEIL                                  ? Rounding::UP
                                  : mode == RoundMode::CAST_ROUND                                 ? Rounding::TIES_AWAY
                                  : mode == RoundMode::CAST_TRUNC || mode == RoundMode::CAST_ZERO ? Rounding::TO_ZERO
                                  : mode == RoundMode::CAST_ODD                                   ? Rounding::TO_ODD
                                  : mode == RoundMode::CAST_HYBRID                                ? Rounding::HYBRID
                                                                                                  : Rounding::TO_EVEN;
    return ascend_sim::conversions::Convert<To>(number, rounding, saturation == SatMode::SAT);
}

}  // namespace AscendC::Simt
