// An operator's prototype for graphs. Its OpDef says the same, and that is what the simulator reads.
#pragma once

#include "graph/operator.h"

namespace ascend_sim {
struct Prototype {
    constexpr Prototype Next() const { return {}; }
};
}  // namespace ascend_sim

#define REG_OP(Type) namespace op { [[maybe_unused]] constexpr auto ascendSimPrototypeOf##Type = ::ascend_sim::Prototype()
#define INPUT(...) Next()
#define OPTIONAL_INPUT(...) Next()
#define DYNAMIC_INPUT(...) Next()
#define OUTPUT(...) Next()
#define DYNAMIC_OUTPUT(...) Next()
#define ATTR(...) Next()
#define REQUIRED_ATTR(...) Next()
#define DATATYPE(...) Next()
#define OP_END_FACTORY_REG(Type) Next(); }
