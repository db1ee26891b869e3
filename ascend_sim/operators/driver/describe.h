// Tells the simulator what a host part declares. operators/definition.py is the other end.
#pragma once

#include "registry.h"

namespace ascend_sim {

template <typename T, typename Item>
std::vector<T> Converted(const std::vector<Item>& items) { return {items.begin(), items.end()}; }

template <typename T>
Array<T> Listed(const std::vector<T>& items) { return {items.data(), items.size()}; }

// What a chip's own declaration of a tensor says takes the place of the common one's.
inline ops::OpParamDef::Declared Merged(ops::OpParamDef::Declared own, const ops::OpParamDef::Declared& common)
{
    if (own.types.empty()) own.types = common.types, own.takesAnyType = common.takesAnyType;
    if (own.formats.empty()) own.formats = common.formats, own.takesAnyFormat = common.takesAnyFormat;
    own.isRead |= common.isRead;
    own.shapeIsComputed |= common.shapeIsComputed;
    return own;
}

inline void DescribePorts(const char* side, std::list<ops::OpParamDef> ports, const std::list<ops::OpParamDef>& onChip, uint64_t read, uint64_t computed)
{
    for (const ops::OpParamDef& own : onChip) {
        auto& common = EntryNamed(ports, own.declared.name).declared;
        common = Merged(own.declared, common);
    }
    for (const ops::OpParamDef& each : ports) {
        const auto& port = each.declared;
        const bool isOnHost = port.isRead || port.isScalar || port.isScalarList;
        Tell("port", side, port.name.c_str(), int(port.presence), Listed(Converted<int>(port.types)), port.takesAnyType,
             Listed(Converted<int>(port.formats)), port.takesAnyFormat, isOnHost || read & 1, port.typeFollows.c_str(),
             port.formatFollows.c_str(), port.shapeFollows.c_str(), Listed(port.initialValue), port.isScalar, port.isScalarList,
             port.isRead, port.shapeIsComputed || computed & 1);
        read >>= 1, computed >>= 1;
    }
}

inline void DescribeOperator(const std::string& type, ops::OpDef& definition, const std::vector<std::string>& chipNames)
{
    const HostFunctions& functions = HostFunctionsOf(type.c_str());
    auto& chips = definition.AICore().chips;
    for (const auto& [name, make] : Registered().chips[type]) chips[name] = make();
    std::vector<const char*> names;
    for (const auto& each : chips) names.push_back(each.first.c_str());
    Tell("operator", type.c_str(), Listed(names), functions.inferShape != nullptr, functions.tiling != nullptr,
         definition.ascendSimDeclared.usesHccl, definition.AICore().launchesIfEmpty);

    const auto chip = std::find_if(chipNames.begin(), chipNames.end(), [&](const std::string& name) { return chips.count(name); });
    const auto onChip = chip != chipNames.end() ? chips.at(*chip).declared : ops::OpAICoreConfig::Declared{};
    for (const auto& [key, value] : onChip.settings) Tell("setting", key.c_str(), value.c_str());
    DescribePorts("input", definition.ascendSimDeclared.inputs, onChip.inputs, functions.readInputs, 0);
    DescribePorts("output", definition.ascendSimDeclared.outputs, onChip.outputs, 0, functions.computedShapes);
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
