// OP_ADD, which makes an OpDef known.
#pragma once

#include "register/op_def.h"

namespace ascend_sim {

using MakeOperator = ops::OpDef* (*)(const char* type);

inline std::map<std::string, MakeOperator>& Operators()
{
    static std::map<std::string, MakeOperator> byType;
    return byType;
}

}  // namespace ascend_sim

#define OP_ADD(Type, ...)                                                                       \
    [[maybe_unused]] static const auto ASCEND_SIM_NUMBERED(ascendSimOperator, __COUNTER__) = \
        ascend_sim::Operators().emplace(#Type, [](const char* type) -> ops::OpDef* { return new Type(type); })
