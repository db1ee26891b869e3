// NumericLimits: the extreme and special values of an element type, as scalars or to fill a tensor with.
#pragma once

#include <limits>

#include "ascend_sim/calls.h"

namespace ascend_sim {

// A float's special values follow from the width of its fraction.
template <typename T>
struct FloatCodes {
    using Bits = std::conditional_t<sizeof(T) == 4, uint32_t, uint16_t>;
    static constexpr int FRACTION = sizeof(T) == 4 ? 23 : std::is_same_v<T, half> ? 10 : 7;
    static constexpr Bits SIGN = Bits{1} << (8 * sizeof(Bits) - 1), LEAST_NORMAL = Bits{1} << FRACTION;
    static constexpr Bits INFINITE = SIGN - LEAST_NORMAL;

    static constexpr T Of(uint32_t bits)
    {
        static_assert(std::is_same_v<T, float> || std::is_same_v<T, half> || std::is_same_v<T, bfloat16_t>,
                      "only half, bfloat16_t and float have this value");
        return __builtin_bit_cast(T, static_cast<Bits>(bits));
    }
};

}  // namespace ascend_sim

namespace AscendC {

template <typename T>
class NumericLimits {
    using Codes = ascend_sim::FloatCodes<T>;

    // A float goes as its bits, which keeps a NaN's payload.
    static ASCEND_SIM_INLINE void Fill(const LocalTensor<T>& dst, T value, uint32_t count)
    {
        using Bits = std::conditional_t<std::is_integral_v<T>, T, typename Codes::Bits>;
        Duplicate(dst.template ReinterpretCast<Bits>(), __builtin_bit_cast(Bits, value), count);
    }

public:
    static constexpr T Max()
    {
        if constexpr (std::is_integral_v<T>) return std::numeric_limits<T>::max();
        else return Codes::Of(Codes::INFINITE - 1);
    }
    static constexpr T Lowest()
    {
        if constexpr (std::is_integral_v<T>) return std::numeric_limits<T>::min();
        else return Codes::Of(Codes::SIGN | (Codes::INFINITE - 1));
    }
    static constexpr T Min()
    {
        if constexpr (std::is_integral_v<T>) return Lowest();
        else return Codes::Of(Codes::LEAST_NORMAL);
    }
    static constexpr T Infinity() { return Codes::Of(Codes::INFINITE); }
    static constexpr T NegativeInfinity() { return Codes::Of(Codes::SIGN | Codes::INFINITE); }
    static constexpr T QuietNaN() { return Codes::Of(Codes::INFINITE | Codes::LEAST_NORMAL / 2); }
    static constexpr T SignalingNaN() { return Codes::Of(Codes::INFINITE | Codes::LEAST_NORMAL / 4); }
    static constexpr T DeNormMin() { return Codes::Of(1); }

#define ASCEND_SIM_FILL(Name) \
    static ASCEND_SIM_INLINE void Name(const LocalTensor<T>& dst, uint32_t count) { Fill(dst, Name(), count); }
    ASCEND_SIM_FILL(Max)
    ASCEND_SIM_FILL(Lowest)
    ASCEND_SIM_FILL(Min)
    ASCEND_SIM_FILL(Infinity)
    ASCEND_SIM_FILL(NegativeInfinity)
    ASCEND_SIM_FILL(QuietNaN)
    ASCEND_SIM_FILL(SignalingNaN)
    ASCEND_SIM_FILL(DeNormMin)
#undef ASCEND_SIM_FILL
};

}  // namespace AscendC
