// Integer arithmetic for tilings. As in the vendor's, a divisor of 0 gives the dividend, and an alignment of 0 gives 0.
#pragma once

#include "graph/types.h"

namespace ascend_sim {
template <typename T>
using IfInteger = std::enable_if_t<std::is_integral_v<T>, T>;
}

namespace Ops::Base {

template <typename T>
ascend_sim::IfInteger<T> FloorDiv(T x, T y) { return y ? x / y : x; }

template <typename T>
ascend_sim::IfInteger<T> CeilDiv(T x, T y) { return y ? x / y + (x % y != 0 && (x > 0) == (y > 0)) : x; }

template <typename T>
ascend_sim::IfInteger<T> FloorAlign(T x, T unit) { return Base::FloorDiv(x, unit) * unit; }

// It stops at the largest value of its type.
template <typename T>
ascend_sim::IfInteger<T> CeilAlign(T x, T unit)
{
    T aligned;
    return __builtin_mul_overflow(Base::CeilDiv(x, unit), unit, &aligned) ? std::numeric_limits<T>::max() : aligned;
}

template <typename T>
std::enable_if_t<std::is_floating_point_v<T>, bool> IsFloatEqual(T a, T b)
{
    return a == b || std::fabs(a - b) <= std::numeric_limits<T>::epsilon();
}

inline uint64_t LastPow2(uint64_t n) { return uint64_t(1) << (63 - __builtin_clzll(n | 1)); }

struct SplitResult {
    int32_t splitCount = 0;
    int64_t splitFactor = 0;
    int64_t splitTailFactor = 0;
};

// A single piece counts only as the tail.
inline bool SplitIntoEqualByFactor(int64_t length, int32_t factor, SplitResult& result)
{
    if (length <= 0 || factor <= 0) return false;
    const int64_t count = CeilDiv<int64_t>(length, factor);
    result = {int32_t(count), count > 1 ? factor : 0, length - (count - 1) * factor};
    return true;
}

inline bool SplitIntoEqualByParts(int64_t length, int32_t parts, SplitResult& result)
{
    if (length <= 0 || parts <= 0) return false;
    const int64_t factor = CeilDiv<int64_t>(length, parts), count = CeilDiv(length, factor);
    result = {int32_t(count), factor, length - (count - 1) * factor};
    return true;
}

}  // namespace Ops::Base
