// The rounded divisions that the vendor's operator libraries give their kernels.
#pragma once

#include <cstdint>
#include <type_traits>

namespace Ops::Base {

// It counts in a wider unsigned type, so the sum cannot wrap round.
template <typename T>
constexpr T CeilDiv(T number, T divisor)
{
    using Wide = std::conditional_t<sizeof(T) <= 2, uint32_t, uint64_t>;
    return T((Wide(number) + Wide(divisor) - 1) / Wide(divisor));
}

template <typename T>
constexpr T FloorDiv(T number, T divisor) { return number / divisor; }
template <typename T>
constexpr T CeilAlign(T number, T unit) { return CeilDiv(number, unit) * unit; }
template <typename T>
constexpr T FloorAlign(T number, T unit) { return number / unit * unit; }

}  // namespace Ops::Base
