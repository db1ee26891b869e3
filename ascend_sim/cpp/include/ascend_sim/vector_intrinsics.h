// The compiler's vector functions. Each is an Ascend C call on plain pointers that leaves the mask as it is.
#pragma once

#include "ascend_sim/calls.h"

#define ASCEND_SIM_ON_UB(Call, ...) AscendC::Call<T, false>(ascend_sim::At(dst), __VA_ARGS__)
#define ASCEND_SIM_STRIDES uint8_t repeats, uint16_t dstBlock, uint16_t srcBlock, uint16_t dstRepeat, uint16_t srcRepeat
#define ASCEND_SIM_REPEATS \
    AscendC::MASK_PLACEHOLDER, repeats, AscendC::UnaryRepeatParams(dstBlock, srcBlock, dstRepeat, srcRepeat)

#define ASCEND_SIM_BINARY(name, Call)                                                                                  \
    template <typename T>                                                                                              \
    ASCEND_SIM_INLINE void name(__ubuf__ T* dst, __ubuf__ T* a, __ubuf__ T* b, uint8_t repeats, uint8_t dstBlock,      \
                                uint8_t aBlock, uint8_t bBlock, uint8_t dstRepeat, uint8_t aRepeat, uint8_t bRepeat)   \
    {                                                                                                                  \
        const AscendC::BinaryRepeatParams strides(dstBlock, aBlock, bBlock, dstRepeat, aRepeat, bRepeat);              \
        ASCEND_SIM_ON_UB(Call, ascend_sim::At(a), ascend_sim::At(b), AscendC::MASK_PLACEHOLDER, repeats, strides);     \
    }
ASCEND_SIM_BINARY(vadd, Add)
ASCEND_SIM_BINARY(vsub, Sub)
ASCEND_SIM_BINARY(vmul, Mul)
ASCEND_SIM_BINARY(vdiv, Div)
ASCEND_SIM_BINARY(vmax, Max)
ASCEND_SIM_BINARY(vmin, Min)
ASCEND_SIM_BINARY(vand, And)
ASCEND_SIM_BINARY(vor, Or)
ASCEND_SIM_BINARY(vmadd, FusedMulAdd)

#define ASCEND_SIM_UNARY(name, Call)                                                    \
    template <typename T>                                                               \
    ASCEND_SIM_INLINE void name(__ubuf__ T* dst, __ubuf__ T* src, ASCEND_SIM_STRIDES)   \
    {                                                                                   \
        ASCEND_SIM_ON_UB(Call, ascend_sim::At(src), ASCEND_SIM_REPEATS);                \
    }
ASCEND_SIM_UNARY(vexp, Exp)
ASCEND_SIM_UNARY(vln, Ln)
ASCEND_SIM_UNARY(vabs, Abs)
ASCEND_SIM_UNARY(vrec, Reciprocal)
ASCEND_SIM_UNARY(vsqrt, Sqrt)
ASCEND_SIM_UNARY(vrsqrt, Rsqrt)
ASCEND_SIM_UNARY(vrelu, Relu)
ASCEND_SIM_UNARY(vnot, Not)

#define ASCEND_SIM_WITH_SCALAR(name, Call)                                                                        \
    template <typename T>                                                                                         \
    ASCEND_SIM_INLINE void name(__ubuf__ T* dst, __ubuf__ T* src, AscendC::PrimT<T> scalar, ASCEND_SIM_STRIDES)   \
    {                                                                                                             \
        ASCEND_SIM_ON_UB(Call, ascend_sim::At(src), scalar, ASCEND_SIM_REPEATS);                                  \
    }
ASCEND_SIM_WITH_SCALAR(vadds, Adds)
ASCEND_SIM_WITH_SCALAR(vmuls, Muls)
ASCEND_SIM_WITH_SCALAR(vmaxs, Maxs)
ASCEND_SIM_WITH_SCALAR(vmins, Mins)
ASCEND_SIM_WITH_SCALAR(vlrelu, LeakyRelu)

#define ASCEND_SIM_CAST(name, From, To, mode)                                                                         \
    template <typename T = To>                                                                                        \
    ASCEND_SIM_INLINE void name(__ubuf__ AscendC::PrimT<T>* dst, __ubuf__ From* src, ASCEND_SIM_STRIDES)              \
    {                                                                                                                 \
        AscendC::Cast<T, From, false>(ascend_sim::At(dst), ascend_sim::At(src), AscendC::RoundMode::mode, ASCEND_SIM_REPEATS); \
    }
#define ASCEND_SIM_ROUNDED_CASTS(name, From, To)     \
    ASCEND_SIM_CAST(name##r, From, To, CAST_RINT)    \
    ASCEND_SIM_CAST(name##a, From, To, CAST_ROUND)   \
    ASCEND_SIM_CAST(name##f, From, To, CAST_FLOOR)   \
    ASCEND_SIM_CAST(name##c, From, To, CAST_CEIL)    \
    ASCEND_SIM_CAST(name##z, From, To, CAST_TRUNC)
ASCEND_SIM_CAST(vconv_f162f32, half, float, CAST_NONE)
ASCEND_SIM_CAST(vconv_bf162f32, bfloat16_t, float, CAST_NONE)
ASCEND_SIM_CAST(vconv_f322f16, float, half, CAST_NONE)
ASCEND_SIM_CAST(vconv_f322f16o, float, half, CAST_ODD)
ASCEND_SIM_CAST(vconv_f162s8, half, int8_t, CAST_NONE)
ASCEND_SIM_CAST(vconv_s82f16, int8_t, half, CAST_NONE)
ASCEND_SIM_CAST(vconv_u82f16, uint8_t, half, CAST_NONE)
ASCEND_SIM_CAST(vconv_s322f32, int32_t, float, CAST_NONE)
ASCEND_SIM_CAST(vconv_s162f16, int16_t, half, CAST_NONE)
ASCEND_SIM_CAST(vconv_s162f32, int16_t, float, CAST_NONE)
ASCEND_SIM_CAST(vconv_f162u8, half, uint8_t, CAST_NONE)
ASCEND_SIM_ROUNDED_CASTS(vconv_f322f32, float, float)
ASCEND_SIM_ROUNDED_CASTS(vconv_f322s16, float, int16_t)
ASCEND_SIM_ROUNDED_CASTS(vconv_f162s16, half, int16_t)
ASCEND_SIM_ROUNDED_CASTS(vconv_f322f16, float, half)
ASCEND_SIM_ROUNDED_CASTS(vconv_f322bf16, float, bfloat16_t)
ASCEND_SIM_ROUNDED_CASTS(vconv_f322s32, float, int32_t)
ASCEND_SIM_ROUNDED_CASTS(vconv_f162s32, half, int32_t)
ASCEND_SIM_ROUNDED_CASTS(vconv_f162s8, half, int8_t)
ASCEND_SIM_ROUNDED_CASTS(vconv_s322f32, int32_t, float)

#define ASCEND_SIM_THREE_STRIDES \
    uint8_t dstBlock, uint8_t aBlock, uint8_t bBlock, uint8_t dstRepeat, uint8_t aRepeat, uint8_t bRepeat
#define ASCEND_SIM_THREE_REPEATS AscendC::BinaryRepeatParams(dstBlock, aBlock, bBlock, dstRepeat, aRepeat, bRepeat)

// Into UB, from two vectors or from one and a scalar; and into the compare-mask register.
#define ASCEND_SIM_COMPARISON(name, mode)                                                                                \
    template <typename T>                                                                                                \
    ASCEND_SIM_INLINE void vcmpv_##name(__ubuf__ uint8_t* dst, __ubuf__ T* a, __ubuf__ T* b, uint8_t repeats,            \
                                        ASCEND_SIM_THREE_STRIDES)                                                        \
    {                                                                                                                    \
        AscendC::Compare<T, uint8_t, false>(ascend_sim::At(dst), ascend_sim::At(a), ascend_sim::At(b),                   \
            AscendC::CMPMODE::mode, AscendC::MASK_PLACEHOLDER, repeats, ASCEND_SIM_THREE_REPEATS);                       \
    }                                                                                                                    \
    template <typename T>                                                                                                \
    ASCEND_SIM_INLINE void vcmpvs_##name(__ubuf__ uint8_t* dst, __ubuf__ T* src, AscendC::PrimT<T> scalar, ASCEND_SIM_STRIDES) \
    {                                                                                                                    \
        AscendC::Compares<T, uint8_t, false>(ascend_sim::At(dst), ascend_sim::At(src), scalar, AscendC::CMPMODE::mode,   \
                                             ASCEND_SIM_REPEATS);                                                        \
    }                                                                                                                    \
    template <typename T>                                                                                                \
    ASCEND_SIM_INLINE void vcmp_##name(__ubuf__ T* a, __ubuf__ T* b, uint8_t repeats, ASCEND_SIM_THREE_STRIDES)          \
    {                                                                                                                    \
        ascendc_assert(repeats == 1, "the compare-mask register holds one repeat");                                      \
        AscendC::Compare<T, false>(ascend_sim::At(a), ascend_sim::At(b), AscendC::CMPMODE::mode,                         \
                                   AscendC::MASK_PLACEHOLDER, ASCEND_SIM_THREE_REPEATS);                                 \
    }
ASCEND_SIM_COMPARISON(lt, LT)
ASCEND_SIM_COMPARISON(le, LE)
ASCEND_SIM_COMPARISON(gt, GT)
ASCEND_SIM_COMPARISON(ge, GE)
ASCEND_SIM_COMPARISON(eq, EQ)
ASCEND_SIM_COMPARISON(ne, NE)

ASCEND_SIM_INLINE void set_cmpmask(const __ubuf__ void* src) { AscendC::SetCmpMask(ascend_sim::At((__ubuf__ uint8_t*)src)); }
ASCEND_SIM_INLINE void get_cmpmask(__ubuf__ void* dst) { AscendC::GetCmpMask(ascend_sim::At((__ubuf__ uint8_t*)dst)); }

// In mode 1 `b` holds the bits, and the compare-mask register holds the scalar.
template <typename T>
ASCEND_SIM_INLINE void vsel(__ubuf__ T* dst, __ubuf__ T* a, __ubuf__ void* b, uint8_t repeats, ASCEND_SIM_THREE_STRIDES, uint8_t mode = 0)
{
    using ascend_sim::At, AscendC::SELMODE;
    const auto strides = ASCEND_SIM_THREE_REPEATS;
    ascendc_assert(mode <= 2, "vsel has modes 0, 1 and 2");
    if (mode == 0) AscendC::Select<T, SELMODE::VSEL_CMPMASK_SPR>(At(dst), At(a), At((__ubuf__ T*)b), repeats, strides);
    if (mode == 1) AscendC::Select(At(dst), At((__ubuf__ uint8_t*)b), At(a), repeats, strides);
    if (mode == 2) AscendC::Select<T, SELMODE::VSEL_TENSOR_TENSOR_MODE>(At(dst), At(a), At((__ubuf__ T*)b), repeats, strides);
}

// It has no source, so the chip reads neither of the source's strides.
template <typename T>
ASCEND_SIM_INLINE void vector_dup(__ubuf__ T* dst, AscendC::PrimT<T> scalar, uint8_t repeats, uint16_t dstBlock, uint16_t,
                                  uint16_t dstRepeat, uint16_t)
{
    ASCEND_SIM_ON_UB(Duplicate, scalar, AscendC::MASK_PLACEHOLDER, repeats, dstBlock, dstRepeat);
}

template <typename T>
ASCEND_SIM_INLINE void vbrcb(__ubuf__ T* dst, __ubuf__ T* src, uint16_t dstBlock, uint16_t dstRepeat, uint8_t repeats)
{
    AscendC::Brcb(ascend_sim::At(dst), ascend_sim::At(src), repeats, {dstBlock, dstRepeat});
}

enum Order_t { VALUE_INDEX, INDEX_VALUE, ONLY_VALUE, ONLY_INDEX };

#define ASCEND_SIM_FOLD __ubuf__ T* dst, __ubuf__ T* src, uint8_t repeats, uint16_t dstRepeat, uint16_t srcBlock, uint16_t srcRepeat
#define ASCEND_SIM_BLOCK_FOLD(name, Call)                                                        \
    template <typename T>                                                                        \
    ASCEND_SIM_INLINE void name(ASCEND_SIM_FOLD)                                                 \
    {                                                                                            \
        ASCEND_SIM_ON_UB(Call, ascend_sim::At(src), repeats, int32_t{}, dstRepeat, srcBlock, srcRepeat); \
    }
ASCEND_SIM_BLOCK_FOLD(vcgadd, BlockReduceSum)
ASCEND_SIM_BLOCK_FOLD(vcgmax, BlockReduceMax)
ASCEND_SIM_BLOCK_FOLD(vcgmin, BlockReduceMin)

#define ASCEND_SIM_EXTREME(name, Call)                                                                                       \
    template <typename T>                                                                                                    \
    ASCEND_SIM_INLINE void name(ASCEND_SIM_FOLD, Order_t order)                                                              \
    {                                                                                                                        \
        ASCEND_SIM_ON_UB(Call, ascend_sim::At(src), int32_t{}, repeats, dstRepeat, srcBlock, srcRepeat, AscendC::ReduceOrder(order)); \
    }
ASCEND_SIM_EXTREME(vcmax, WholeReduceMax)
ASCEND_SIM_EXTREME(vcmin, WholeReduceMin)

template <typename T>
ASCEND_SIM_INLINE void vcadd(ASCEND_SIM_FOLD, bool accumulates)
{
    ascendc_assert(!accumulates, "ascend-sim has this mode only inside ReduceSum");
    ASCEND_SIM_ON_UB(WholeReduceSum, ascend_sim::At(src), int32_t{}, repeats, dstRepeat, srcBlock, srcRepeat);
}
