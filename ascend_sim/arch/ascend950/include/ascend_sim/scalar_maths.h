// Scalar arithmetic that only the Ascend 950's API has.
#pragma once

#include "ascend_sim/basics.h"

namespace AscendC {

// Prepares a division by multiplying, as Simt::UintDiv does it. `shift` is the logarithm of the divisor, rounded up.
template <typename T>
ASCEND_SIM_INLINE void GetUintDivMagicAndShift(T& magic, T& shift, T divisor)
{
    static_assert(SupportType<T, uint32_t, uint64_t>(), "GetUintDivMagicAndShift takes uint32_t or uint64_t");
    shift = divisor > 1 ? 64 - __builtin_clzll(divisor - 1) : 0;
    const uint64_t excess = (shift < 64 ? uint64_t{1} << shift : 0) - divisor;
    if constexpr (sizeof(T) == 4) {
        magic = T((excess << 32) / divisor + 1);
    } else {
        // The scalar unit has no division of 128 bits, so the quotient comes a bit at a time.
        T quotient = 0, rest = excess;
        for (int bit = 0; bit < 64; ++bit) {
            const bool goesIn = rest >= divisor - rest;
            rest = 2 * rest - (goesIn ? divisor : 0);
            quotient = 2 * quotient + goesIn;
        }
        magic = quotient + 1;
    }
}

}  // namespace AscendC
