// Tells the simulator what a host part declares. operators/definition.py is the other end.
#pragma once

#include "register/op_def_registry.h"
#include "register/tilingdata_base.h"

namespace ascend_sim {

template <typename T, typename Item>
std::vector<T> Converted(const std::vector<Item>& items) { return {items.begin(), items.end()}; }

template <typename T>
Array<T> Listed(const std::vector<T>& items) { return {items.data(), items.size()}; }

// A chip's own declaration of a tensor takes the place of the common one.
inline void DescribePorts(const char* side, const std::list<ops::OpParamDef>& common, const std::list<ops::OpParamDef>& onChip, const std::set<int32_t>& read)
{
    int32_t place = 0;
    for (const ops::OpParamDef& each : common) {
        const auto own = std::find_if(onChip.begin(), onChip.end(), [&](auto& other) { return other.declared.name == each.declared.name; });
        const auto& port = (own == onChip.end() ? each : *own).declared;
        Tell("port", side, port.name.c_str(), int(port.presence), Listed(Converted<int>(port.types)), port.takesAnyType,
             Listed(Converted<int>(port.formats)), port.takesAnyFormat, read.count(place++) || port.isRead,
             port.typeFollows.c_str(), port.formatFollows.c_str(), port.shapeFollows.c_str(), Listed(port.initialValue));
    }
}

inline void DescribeOperator(const std::string& type, ops::OpDef& definition, const std::string& chip)
{
    const HostFunctions& functions = HostFunctionsOf(type);
    const auto& chips = definition.AICore().chips;
    std::vector<const char*> names;
    for (const auto& each : chips) names.push_back(each.first.c_str());
    Tell("operator", type.c_str(), Listed(names), functions.inferShape != nullptr, functions.tiling != nullptr);

    const auto onChip = chips.count(chip) ? chips.at(chip).declared : ops::OpAICoreConfig::Declared{};
    for (const auto& [key, value] : onChip.settings) Tell("setting", key.c_str(), value.c_str());
    DescribePorts("input", definition.ascendSimDeclared.inputs, onChip.inputs, functions.readInputs);
    DescribePorts("output", definition.ascendSimDeclared.outputs, onChip.outputs, {});
    for (const ops::OpAttrDef& each : definition.ascendSimDeclared.attributes) {
        const auto& attribute = each.declared;
        std::vector<Array<int64_t>> rows;
        for (const auto& row : attribute.integers) rows.push_back(Listed(row));
        Tell("attribute", attribute.name.c_str(), attribute.kind, attribute.isRequired, attribute.text.c_str(), Listed(rows), Listed(attribute.reals));
    }
}

// The structs inside it come first.
inline void DescribeTiling(optiling::TilingDef& tiling)
{
    for (const auto& field : tiling.Fields()) {
        if (!field.tell) DescribeTiling(tiling.Inner(field));
    }
    Tell("tiling_struct", tiling.GetTilingClassName());
    for (const auto& field : tiling.Fields()) Tell("member", field.type, field.name, field.count, !field.tell);
}

}  // namespace ascend_sim
