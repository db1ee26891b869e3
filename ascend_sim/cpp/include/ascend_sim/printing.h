// printf and assert, whose arguments no generated declaration can take.
#pragma once

#include <stdio.h>

#include "ascend_sim/wire.h"

namespace ascend_sim {

// What C's own printf can be given.
template <typename T>
ASCEND_SIM_INLINE auto Promoted(T value)
{
    if constexpr (std::is_same_v<T, half> || std::is_same_v<T, bfloat16_t>) return static_cast<double>(value);
    else if constexpr (std::is_enum_v<T>) return +static_cast<std::underlying_type_t<T>>(value);
    else return value;
}

template <typename... Values>
[[noreturn]] ASCEND_SIM_OUTLINE void Fail(const char* condition, const char* format = "", Values... values)
{
    char message[512];
    snprintf(message, sizeof message, format, Promoted(values)..., 0);
    Ask("assertion_failed", condition, +message);
    __builtin_trap();
}

}  // namespace ascend_sim

#define ascendc_assert(condition, ...) \
    (static_cast<bool>(condition) ? static_cast<void>(0) : ::ascend_sim::Fail(#condition __VA_OPT__(,) __VA_ARGS__))

namespace AscendC {

template <typename... Values>
ASCEND_SIM_INLINE void printf(const char* format, Values... values)
{
    using ascend_sim::Promoted;
    if (ascend_sim::wire::IsOnCore()) ascend_sim::Tell("printf", format, Promoted(values)...);
    else ::printf(format, Promoted(values)..., 0);
}

template <typename... Values>
ASCEND_SIM_INLINE void PRINTF(const char* format, Values... values) { AscendC::printf<Values...>(format, values...); }

}  // namespace AscendC

// A kernel may give the global printf a half, which C's would misread.
template <typename Format, typename... Values>
ASCEND_SIM_INLINE std::enable_if_t<((std::is_same_v<Values, half> || std::is_same_v<Values, bfloat16_t>) || ...), int>
printf(Format format, Values... values) { return ::printf(format, ascend_sim::Promoted(values)...); }
