// `dst = a + b` and the like on LocalTensors: the call of that name, over all of dst. A comparison covers all of a.
#pragma once

#include "ascend_sim/calls.h"

// The bitwise calls count 16-bit lanes, whatever the tensor holds.
#define ASCEND_SIM_OPERATOR(sign, Name, ...)                                                  \
    template <typename T>                                                                     \
    struct SymbolOverride##Name {                                                             \
        LocalTensor<T> a, b;                                                                  \
        template <typename U>                                                                 \
        ASCEND_SIM_INLINE void Process(const LocalTensor<U>& dst) const { __VA_ARGS__; }      \
    };                                                                                        \
    template <typename T>                                                                     \
    SymbolOverride##Name<T> operator sign(const LocalTensor<T>& a, const LocalTensor<T>& b) { return {a, b}; }

namespace AscendC {

ASCEND_SIM_OPERATOR(+, Add, Add(dst, a, b, dst.GetSize()))
ASCEND_SIM_OPERATOR(-, Sub, Sub(dst, a, b, dst.GetSize()))
ASCEND_SIM_OPERATOR(*, Mul, Mul(dst, a, b, dst.GetSize()))
ASCEND_SIM_OPERATOR(/, Div, Div(dst, a, b, dst.GetSize()))
ASCEND_SIM_OPERATOR(&, And, And<uint16_t>(LocalTensor<uint16_t>(dst.address_), LocalTensor<uint16_t>(a.address_),
                                          LocalTensor<uint16_t>(b.address_), dst.GetLength() / 2))
ASCEND_SIM_OPERATOR(|, Or, Or<uint16_t>(LocalTensor<uint16_t>(dst.address_), LocalTensor<uint16_t>(a.address_),
                                        LocalTensor<uint16_t>(b.address_), dst.GetLength() / 2))
ASCEND_SIM_OPERATOR(<, Less, Compare(dst, a, b, CMPMODE::LT, a.GetSize()))
ASCEND_SIM_OPERATOR(>, Greater, Compare(dst, a, b, CMPMODE::GT, a.GetSize()))
ASCEND_SIM_OPERATOR(<=, AtMost, Compare(dst, a, b, CMPMODE::LE, a.GetSize()))
ASCEND_SIM_OPERATOR(>=, AtLeast, Compare(dst, a, b, CMPMODE::GE, a.GetSize()))
ASCEND_SIM_OPERATOR(==, Equal, Compare(dst, a, b, CMPMODE::EQ, a.GetSize()))
ASCEND_SIM_OPERATOR(!=, Unequal, Compare(dst, a, b, CMPMODE::NE, a.GetSize()))

}  // namespace AscendC

#undef ASCEND_SIM_OPERATOR
