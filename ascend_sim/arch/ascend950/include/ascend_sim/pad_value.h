// The type in which DataCopyPadExtParams holds its value. One that has no arithmetic is padded with its bits.
#pragma once

#include "ascend_sim/wire.h"

namespace ascend_sim {

template <size_t bytes>
using PadBits = std::conditional_t<bytes == 1, uint8_t, std::conditional_t<bytes == 4, uint32_t, uint64_t>>;

template <typename T>
using PadValue = std::conditional_t<OWN_BITS<T> != 0, PadBits<sizeof(T)>, T>;

}  // namespace ascend_sim
