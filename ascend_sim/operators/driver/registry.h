// What a host part's files register as they are loaded.
#pragma once

#include "register/op_def_registry.h"
#include "register/tilingdata_base.h"

namespace ascend_sim {

// Each map is by an operator's type.
struct Registry {
    std::map<std::string, ops::OpDef* (*)(const char*)> operators;
    std::map<std::string, HostFunctions> functions;
    std::map<std::string, std::map<std::string, ops::OpAICoreConfig (*)()>> chips;
    std::map<std::string, optiling::TilingDef* (*)()> tilings;
};

inline Registry& Registered()
{
    static Registry registry;
    return registry;
}

HostFunctions& HostFunctionsOf(const char* type) { return Registered().functions[type]; }
bool AddOperator(const char* type, ops::OpDef* (*make)(const char*)) { return Registered().operators.emplace(type, make).second; }
bool AddChip(const char* type, const char* chip, ops::OpAICoreConfig (*make)()) { return Registered().chips[type].emplace(chip, make).second; }
bool AddTilingClass(const char* owner, optiling::TilingDef* (*make)()) { return Registered().tilings.emplace(owner, make).second; }

}  // namespace ascend_sim
