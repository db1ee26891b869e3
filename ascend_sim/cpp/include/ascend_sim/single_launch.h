// The host program of `ascend_sim.compile`: it asks the simulator for one kernel's arguments, and launches it.
#pragma once

#include <tuple>
#include <type_traits>

#include "ascend_sim/launch.h"
#include "ascend_sim/wire.h"

namespace ascend_sim {

template <typename T>
T AskForArgument(int place)
{
    if constexpr (std::is_pointer_v<T>) {
        using Element = std::remove_cv_t<std::remove_pointer_t<T>>;
        constexpr bool isNumber = std::is_arithmetic_v<Element> || std::is_same_v<Element, half> || std::is_same_v<Element, bfloat16_t>;
        // A pointer to bytes, to a struct or to nothing takes any array.
        using Shown = std::conditional_t<isNumber, Element, uint8_t>;
        return Ask("pointer_argument", place, Type<Shown>{})->template As<T>();
    } else if constexpr (std::is_class_v<T> && !std::is_same_v<T, bfloat16_t>) {
        struct { char bytes[sizeof(T)]; } raw;
        Ask("struct_argument", place, sizeof(T));
        __builtin_memcpy(raw.bytes, wire::RepliedText(), sizeof(T));
        return __builtin_bit_cast(T, raw);
    } else {
        using Shown = std::conditional_t<std::is_enum_v<T>, int64_t, T>;
        return Ask("number_argument", place, Type<Shown>{})->template As<T>();
    }
}

template <auto kernel, typename... Parameters>
int LaunchOnce(void (*)(Parameters...))
{
    int place = 0;
    const std::tuple<std::decay_t<Parameters>...> arguments{AskForArgument<std::decay_t<Parameters>>(place++)...};
    const auto blocks = Ask("block_count")->As<uint32_t>();
    const auto dynamicUb = Ask("dynamic_ub")->As<uint32_t>();
    std::apply(Configure([](const auto&... given) { kernel(given...); }, blocks, dynamicUb), arguments);
    return 0;
}

}  // namespace ascend_sim
