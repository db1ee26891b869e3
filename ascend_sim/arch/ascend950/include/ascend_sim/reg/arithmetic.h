// The register calls that work lane by lane. Where a call has two names, the second is the older.
#pragma once

#include "ascend_sim/reg/registers.h"

namespace AscendC::Reg {

#define ASCEND_SIM_UNARY(Name, name)                                   \
    template <typename T = DefaultType, ASCEND_SIM_MERGE, typename U> \
    ASCEND_SIM_INLINE void Name(U& dst, U& src, MaskReg& mask) { ascend_sim::reg::MakeMasked<mode, U>(name, dst, mask, {}, src); }
ASCEND_SIM_UNARY(Abs, "abs")
ASCEND_SIM_UNARY(Relu, "relu")
ASCEND_SIM_UNARY(Neg, "neg")
ASCEND_SIM_UNARY(Not, "not")
#undef ASCEND_SIM_UNARY

// The rest are the sources, in the order in which the operation takes them.
#define ASCEND_SIM_BINARY(Name, name, ...)                             \
    template <typename T = DefaultType, ASCEND_SIM_MERGE, typename U> \
    ASCEND_SIM_INLINE void Name(U& dst, U& src0, U& src1, MaskReg& mask) { ascend_sim::reg::MakeMasked<mode, U>(name, dst, mask, {}, __VA_ARGS__); }
ASCEND_SIM_BINARY(Add, "add", src0, src1)
ASCEND_SIM_BINARY(Sub, "sub", src0, src1)
ASCEND_SIM_BINARY(Mul, "mul", src0, src1)
ASCEND_SIM_BINARY(Max, "max", src0, src1)
ASCEND_SIM_BINARY(Min, "min", src0, src1)
ASCEND_SIM_BINARY(And, "and", src0, src1)
ASCEND_SIM_BINARY(Or, "or", src0, src1)
ASCEND_SIM_BINARY(Xor, "xor", src0, src1)
ASCEND_SIM_BINARY(Prelu, "prelu", src0, src1)
ASCEND_SIM_BINARY(AbsSub, "abs_sub", src0, src1)
ASCEND_SIM_BINARY(FusedAbsSub, "abs_sub", src0, src1)
ASCEND_SIM_BINARY(MulAddDst, "mul_add", src0, src1, dst)
ASCEND_SIM_BINARY(Mula, "mul_add", src0, src1, dst)
ASCEND_SIM_BINARY(MulDstAdd, "mul_add", dst, src0, src1)
ASCEND_SIM_BINARY(FusedMulDstAdd, "mul_add", dst, src0, src1)
#undef ASCEND_SIM_BINARY

// `Scalar` is the register whose element type the scalar is converted to.
#define ASCEND_SIM_WITH_SCALAR(Name, name, Scalar, ...)                                          \
    template <typename T = DefaultType, typename U, ASCEND_SIM_MERGE, typename S>               \
    ASCEND_SIM_INLINE void Name(S& dst, S& src, U scalar, MaskReg& mask)                         \
    {                                                                                            \
        ascend_sim::reg::MakeMasked<mode, S>(name, dst, mask, ascend_sim::reg::ScalarFor<Scalar>(scalar), __VA_ARGS__); \
    }
ASCEND_SIM_WITH_SCALAR(Adds, "adds", S, src)
ASCEND_SIM_WITH_SCALAR(Muls, "muls", S, src)
ASCEND_SIM_WITH_SCALAR(Maxs, "maxs", S, src)
ASCEND_SIM_WITH_SCALAR(Mins, "mins", S, src)
ASCEND_SIM_WITH_SCALAR(LeakyRelu, "leaky_relu", S, src)
ASCEND_SIM_WITH_SCALAR(ShiftLefts, "shift_lefts", vector_s16, src)
ASCEND_SIM_WITH_SCALAR(ShiftRights, "shift_rights", vector_s16, src)
ASCEND_SIM_WITH_SCALAR(Axpy, "axpy", S, src, dst)
#undef ASCEND_SIM_WITH_SCALAR

#define ASCEND_SIM_SHIFT(Name, name)                                                                             \
    template <typename T = DefaultType, typename U = DefaultType, ASCEND_SIM_MERGE, typename S, typename V>     \
    ASCEND_SIM_INLINE void Name(S& dst, S& src, V& by, MaskReg& mask) { ascend_sim::reg::MakeMasked<mode, V>(name, dst, mask, {}, src, by); }
ASCEND_SIM_SHIFT(ShiftLeft, "shift_left")
ASCEND_SIM_SHIFT(ShiftRight, "shift_right")
#undef ASCEND_SIM_SHIFT

// These take as their mode either a MaskMergeMode, or the address of one of the structs below.
#define ASCEND_SIM_SPECIFIC_MODE(Name, ...)             \
    struct Name##SpecificMode {                         \
        MaskMergeMode mrgMode = MaskMergeMode::ZEROING; \
        __VA_ARGS__;                                    \
        Name##Algo algo = Name##Algo::INTRINSIC;        \
    };
ASCEND_SIM_SPECIFIC_MODE(Exp, static_assert(true))
ASCEND_SIM_SPECIFIC_MODE(Ln, static_assert(true))
ASCEND_SIM_SPECIFIC_MODE(Log, static_assert(true))
ASCEND_SIM_SPECIFIC_MODE(Log2, static_assert(true))
ASCEND_SIM_SPECIFIC_MODE(Log10, static_assert(true))
ASCEND_SIM_SPECIFIC_MODE(Div, bool precisionMode = false)
ASCEND_SIM_SPECIFIC_MODE(Sqrt, bool precisionMode = false)
#undef ASCEND_SIM_SPECIFIC_MODE

template <auto mode, typename U, typename... Sources>
ASCEND_SIM_INLINE void MakeInMode(const char* name, U& dst, MaskReg& mask, const Sources&... sources)
{
    if constexpr (std::is_pointer_v<decltype(mode)>) ascend_sim::reg::MakeMasked<mode->mrgMode, U, KeepsSubnormals(mode->algo)>(name, dst, mask, {}, sources...);
    else ascend_sim::reg::MakeMasked<mode, U>(name, dst, mask, {}, sources...);
}

#define ASCEND_SIM_FUNCTION(Name, name)                                                   \
    template <typename T = DefaultType, auto mode = MaskMergeMode::ZEROING, typename U> \
    ASCEND_SIM_INLINE void Name(U& dst, U& src, MaskReg& mask) { MakeInMode<mode>(name, dst, mask, src); }
ASCEND_SIM_FUNCTION(Exp, "exp")
ASCEND_SIM_FUNCTION(Sqrt, "sqrt")
ASCEND_SIM_FUNCTION(Ln, "ln")
ASCEND_SIM_FUNCTION(Log, "ln")
ASCEND_SIM_FUNCTION(Log2, "log2")
ASCEND_SIM_FUNCTION(Log10, "log10")
#undef ASCEND_SIM_FUNCTION

template <typename T = DefaultType, auto mode = MaskMergeMode::ZEROING, typename U>
ASCEND_SIM_INLINE void Div(U& dst, U& src0, U& src1, MaskReg& mask) { MakeInMode<mode>("div", dst, mask, src0, src1); }

// Of a complex number.
template <typename T = DefaultType, typename U = DefaultType, ASCEND_SIM_MERGE, typename S, typename V>
ASCEND_SIM_INLINE void Abs(S& dst, V& src, MaskReg& mask) { ascend_sim::reg::MakeMasked<mode, V>(std::is_same_v<S, V> ? "abs" : "modulus", dst, mask, {}, src); }

template <typename T = DefaultType, typename U>
ASCEND_SIM_INLINE void Mull(U& low, U& high, U& src0, U& src1, MaskReg& mask)
{
    ascend_sim::reg::Give(ascend_sim::reg::Note<U>("mull", 2, {}, src0, src1, mask), low, high);
}

#define ASCEND_SIM_CARRYING(Name, WithCarry, name)                                                              \
    template <typename T = DefaultType, typename U>                                                             \
    ASCEND_SIM_INLINE void Name(MaskReg& carry, U& dst, U& src0, U& src1, MaskReg& mask)                        \
    {                                                                                                           \
        ascend_sim::reg::Give(ascend_sim::reg::Note<U>(name "_carry", 2, {}, src0, src1, mask), carry, dst);      \
    }                                                                                                           \
    template <typename T = DefaultType, typename U>                                                             \
    ASCEND_SIM_INLINE void WithCarry(MaskReg& carry, U& dst, U& src0, U& src1, MaskReg& carried, MaskReg& mask) \
    {                                                                                                           \
        ascend_sim::reg::Give(ascend_sim::reg::Note<U>(name "_with_carry", 2, {}, src0, src1, carried, mask), carry, dst); \
    }
ASCEND_SIM_CARRYING(Add, AddC, "add")
ASCEND_SIM_CARRYING(AddCarryOut, AddCarryOuts, "add")
ASCEND_SIM_CARRYING(Sub, SubC, "sub")
ASCEND_SIM_CARRYING(SubCarryOut, SubCarryOuts, "sub")
#undef ASCEND_SIM_CARRYING

#define ASCEND_SIM_FUSED(ExpSub, MulsCast)                                                                                                       \
    template <typename T = DefaultType, typename U = DefaultType, RegLayout layout = RegLayout::ZERO, ASCEND_SIM_MERGE, typename S, typename V> \
    ASCEND_SIM_INLINE void ExpSub(S& dst, V& src0, V& src1, MaskReg& mask)                                                                       \
    {                                                                                                                                            \
        ascend_sim::reg::MakeMasked<mode, V, layout>("exp_sub", dst, mask, {}, src0, src1);                                                       \
    }                                                                                                                                            \
    template <typename T0 = DefaultType, typename T1 = DefaultType, typename T2, RegLayout layout = RegLayout::ZERO, typename S, typename V>    \
    ASCEND_SIM_INLINE void MulsCast(S& dst, V& src, T2 scalar, MaskReg& mask)                                                                    \
    {                                                                                                                                            \
        ascend_sim::reg::Make<V, layout>("muls_cast", dst, ascend_sim::reg::ScalarFor<V>(scalar), src, mask);                                      \
    }
ASCEND_SIM_FUSED(ExpSub, MulsCast)
ASCEND_SIM_FUSED(FusedExpSub, FusedMulsCast)
#undef ASCEND_SIM_FUSED

template <typename T = DefaultType, typename U = DefaultType, const CastTrait& trait = castTrait, typename S, typename V>
ASCEND_SIM_INLINE void Cast(S& dst, V& src, MaskReg& mask)
{
    ascend_sim::reg::MakeMasked<trait.mrgMode, V, trait.layoutMode, trait.satMode, trait.roundMode>("cast", dst, mask, {}, src);
}

template <typename T = DefaultType, RoundMode rounding = RoundMode::CAST_NONE, ASCEND_SIM_MERGE, typename S>
ASCEND_SIM_INLINE void Truncate(S& dst, S& src, MaskReg& mask) { ascend_sim::reg::MakeMasked<mode, S, rounding>("truncate", dst, mask, {}, src); }

template <typename T = DefaultType, CMPMODE mode = CMPMODE::EQ, typename U>
ASCEND_SIM_INLINE void Compare(MaskReg& dst, U& src0, U& src1, MaskReg& mask) { ascend_sim::reg::Make<U, mode>("compare", dst, {}, src0, src1, mask); }

template <typename T = DefaultType, CMPMODE mode = CMPMODE::EQ, typename U, typename S>
ASCEND_SIM_INLINE void Compares(MaskReg& dst, U& src, S scalar, MaskReg& mask)
{
    ascend_sim::reg::Make<U, mode>("compares", dst, ascend_sim::reg::ScalarFor<U>(scalar), src, mask);
}

template <typename T = DefaultType, CMPMODE mode = CMPMODE::EQ, typename U, typename S>
ASCEND_SIM_INLINE void CompareScalar(MaskReg& dst, U& src, S scalar, MaskReg& mask) { Compares<T, mode>(dst, src, scalar, mask); }

template <typename T = DefaultType, typename U>
ASCEND_SIM_INLINE void Select(U& dst, U& src0, U& src1, MaskReg& mask) { ascend_sim::reg::Make<U>("select", dst, {}, src0, src1, mask); }

#define ASCEND_SIM_MOVE(Name)                                                                    \
    template <typename T = DefaultType, MaskMergeMode mode = MaskMergeMode::MERGING, typename U> \
    ASCEND_SIM_INLINE void Name(U& dst, U& src, MaskReg mask)                                    \
    {                                                                                            \
        static_assert(mode == MaskMergeMode::MERGING, "a move under a mask always merges");      \
        ascend_sim::reg::Make<U>("select", dst, {}, src, dst, mask);                              \
    }                                                                                            \
    template <typename T = DefaultType, typename U>                                              \
    ASCEND_SIM_INLINE void Name(U& dst, U& src) { ascend_sim::reg::Make<U>("move", dst, {}, src); }
ASCEND_SIM_MOVE(Move)
ASCEND_SIM_MOVE(Copy)
#undef ASCEND_SIM_MOVE

template <typename T = DefaultType, typename U, typename S>
ASCEND_SIM_INLINE void Duplicate(S& dst, U scalar) { ascend_sim::reg::Make<S>("fill", dst, ascend_sim::reg::ScalarFor<S>(scalar)); }

template <typename T = DefaultType, ASCEND_SIM_MERGE, typename U, typename S>
ASCEND_SIM_INLINE void Duplicate(S& dst, U scalar, MaskReg& mask)
{
    ascend_sim::reg::MakeMasked<mode, S>("fill_masked", dst, mask, ascend_sim::reg::ScalarFor<S>(scalar));
}

template <typename T = DefaultType, HighLowPart lane = HighLowPart::LOWEST, ASCEND_SIM_MERGE, typename S>
ASCEND_SIM_INLINE void Duplicate(S& dst, S& src, MaskReg& mask) { ascend_sim::reg::MakeMasked<mode, S, lane>("broadcast", dst, mask, {}, src); }

template <typename T = DefaultType, IndexOrder order = IndexOrder::INCREASE_ORDER, typename U, typename S>
ASCEND_SIM_INLINE void Arange(S& dst, U first) { ascend_sim::reg::Make<S, order>("arange", dst, ascend_sim::reg::ScalarFor<S>(first)); }

}  // namespace AscendC::Reg
