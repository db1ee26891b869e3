// ACLRT_LAUNCH_KERNEL(name)(blocks, stream, arguments...), for a kernel in another file. The caller does not
// see its parameters, so each argument travels in every form that one may take. See building/named_launches.py.
#pragma once

#include <initializer_list>
#include <tuple>

#include "ascend_sim/launch.h"
#include "ascend_sim/printing.h"

#define ACLRT_LAUNCH_KERNEL(name) aclrtlaunch_##name

namespace ascend_sim {

class Argument {
    template <typename T>
    static constexpr bool isStruct = std::is_class_v<T> && !std::is_same_v<T, bfloat16_t>;

public:
    template <typename T>
    Argument(const T& given)
    {
        if constexpr (std::is_convertible_v<T, const void*>) value.integer = reinterpret_cast<intptr_t>(static_cast<const void*>(given));
        else if constexpr (isStruct<T>) value.integer = reinterpret_cast<intptr_t>(&given);
        else value = {static_cast<int64_t>(given), static_cast<double>(given)};
    }

    // The host gives a struct by its address.
    template <typename T>
    T As() const
    {
        if constexpr (isStruct<T>) return *value.As<const T*>();
        else return value.As<T>();
    }

private:
    Value value{};
};

using Arguments = std::initializer_list<Argument>;

template <auto kernel, typename... Parameters>
ASCEND_SIM_INLINE void LaunchNamed(void (*)(Parameters...), uint32_t blocks, void* stream, Arguments given)
{
    ascendc_assert(given.size() == sizeof...(Parameters), "the kernel takes %zu arguments", sizeof...(Parameters));
    [[maybe_unused]] const Argument* next = given.begin();
    const std::tuple<std::decay_t<Parameters>...> arguments{next++->As<std::decay_t<Parameters>>()...};
    std::apply(Configure([](const auto&... each) { kernel(each...); }, blocks, 0, stream), arguments);
}

}  // namespace ascend_sim
