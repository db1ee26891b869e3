// What building/casts.py passes the operand of a narrowing cast through.
#pragma once

#include <type_traits>

#include "ascend_sim/wire.h"

namespace ascend_sim {

template <typename T, std::enable_if_t<!std::is_class_v<T> && !std::is_union_v<T>, bool> = true>
ASCEND_SIM_INLINE constexpr T Unfolded(T number) { return number; }

// An object converts itself, and perhaps cannot be copied.
template <typename T, typename Plain = std::remove_reference_t<T>, std::enable_if_t<std::is_class_v<Plain> || std::is_union_v<Plain>, int> = 0>
ASCEND_SIM_INLINE constexpr T&& Unfolded(T&& object) { return static_cast<T&&>(object); }

}  // namespace ascend_sim
