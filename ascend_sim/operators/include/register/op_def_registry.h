// OP_ADD, which makes an OpDef known, and the macro that adds a chip to one from another file.
#pragma once

#include "register/op_def.h"

namespace ascend_sim {

// In the driver.
bool AddOperator(const char* type, ops::OpDef* (*make)(const char* type));
bool AddChip(const char* type, const char* chip, ops::OpAICoreConfig (*make)());

}  // namespace ascend_sim

#define OP_ADD(Type, ...)                                                                    \
    [[maybe_unused]] static const bool ASCEND_SIM_NUMBERED(ascendSimOperator, __COUNTER__) = \
        ascend_sim::AddOperator(#Type, [](const char* type) -> ops::OpDef* { return new Type(type); })

#define REGISTER_OP_AICORE_CONFIG(Type, chip, ...) \
    [[maybe_unused]] static const bool ASCEND_SIM_NUMBERED(ascendSimChip, __COUNTER__) = ascend_sim::AddChip(#Type, #chip, __VA_ARGS__)
