// An operator's declaration: its inputs, outputs and attributes, and the chips that it is for.
#pragma once

#include <list>

#include "register/op_impl_registry.h"

namespace ops {

enum Option { IGNORE, OPTIONAL, REQUIRED, DYNAMIC, VIRTUAL };
enum class DependScope : uint32_t { ALL, TILING };
enum class FollowType : uint32_t { ALL, DTYPE, FORMAT, SHAPE };

class OpParamDef {
public:
    struct Declared {
        std::string name;
        Option presence = REQUIRED;
        std::vector<ge::DataType> types;
        std::vector<ge::Format> formats;
        bool takesAnyType = false;  // of its list, whatever the other tensors' column
        bool takesAnyFormat = false;
        bool isRead = false;
        std::string typeFollows, formatFollows, shapeFollows;
        std::vector<double> initialValue;
    } declared;

    OpParamDef& ParamType(Option presence) { return declared.presence = presence, *this; }
    OpParamDef& DataType(std::vector<ge::DataType> types) { return declared.types = types, *this; }
    OpParamDef& DataTypeList(std::vector<ge::DataType> types) { return declared.takesAnyType = true, DataType(types); }
    OpParamDef& Format(std::vector<ge::Format> formats) { return declared.formats = formats, *this; }
    OpParamDef& FormatList(std::vector<ge::Format> formats) { return declared.takesAnyFormat = true, Format(formats); }
    OpParamDef& ValueDepend(Option need, DependScope = DependScope::ALL) { return declared.isRead = need != IGNORE, *this; }
    OpParamDef& InitValue(uint64_t value) { return declared.initialValue = {double(value)}, *this; }

    OpParamDef& Follow(const char* input, FollowType what = FollowType::ALL)
    {
        if (what == FollowType::ALL || what == FollowType::DTYPE) declared.typeFollows = input;
        if (what == FollowType::ALL || what == FollowType::FORMAT) declared.formatFollows = input;
        if (what == FollowType::ALL || what == FollowType::SHAPE) declared.shapeFollows = input;
        return *this;
    }

    // Here every shape is known and every tensor is contiguous, so these change nothing.
    OpParamDef& UnknownShapeFormat(std::vector<ge::Format>) { return *this; }
    OpParamDef& AutoContiguous() { return *this; }
    OpParamDef& IgnoreContiguous() { return *this; }
};

class OpAttrDef {
public:
    struct Declared {
        std::string name;
        bool isRequired = true;
        const char* kind = "";
        std::string text;  // the default, in one of these three
        std::vector<std::vector<int64_t>> integers;
        std::vector<float> reals;
    } declared;

    OpAttrDef& AttrType(Option presence) { return declared.isRequired = presence == REQUIRED, *this; }
    OpAttrDef& Bool(bool value = false) { return Integers("bool", {{value}}); }
    OpAttrDef& Int(int64_t value = 0) { return Integers("int", {{value}}); }
    OpAttrDef& Float(float value = 0) { return Reals("float", {value}); }
    OpAttrDef& String(const char* value = "") { return declared.kind = "string", declared.text = value ? value : "", *this; }
    OpAttrDef& ListBool(std::vector<bool> values = {}) { return Integers("list_bool", {{values.begin(), values.end()}}); }
    OpAttrDef& ListInt(std::vector<int64_t> values = {}) { return Integers("list_int", {values}); }
    OpAttrDef& ListFloat(std::vector<float> values = {}) { return Reals("list_float", values); }
    OpAttrDef& ListListInt(std::vector<std::vector<int64_t>> values = {}) { return Integers("list_list_int", values); }

private:
    OpAttrDef& Integers(const char* kind, std::vector<std::vector<int64_t>> rows) { return declared.kind = kind, declared.integers = rows, *this; }
    OpAttrDef& Reals(const char* kind, std::vector<float> values) { return declared.kind = kind, declared.reals = values, *this; }
};

}  // namespace ops

namespace ascend_sim {

// A name that is declared again gives the same entry.
template <typename Entry>
Entry& EntryNamed(std::list<Entry>& entries, const std::string& name)
{
    for (Entry& entry : entries) {
        if (entry.declared.name == name) return entry;
    }
    return entries.emplace_back().declared.name = name, entries.back();
}

}  // namespace ascend_sim

namespace ops {

// What differs on one chip.
class OpAICoreConfig {
public:
    struct Declared {
        std::list<OpParamDef> inputs, outputs;
        std::map<std::string, std::string> settings;
    } declared;

    OpAICoreConfig(const char* = nullptr) {}
    OpParamDef& Input(const char* name) { return ascend_sim::EntryNamed(declared.inputs, name); }
    OpParamDef& Output(const char* name) { return ascend_sim::EntryNamed(declared.outputs, name); }
    OpAICoreConfig& ExtendCfgInfo(const char* key, const char* value) { return declared.settings[key] = value, *this; }

    // These steer only the compiler of graphs.
    OpAICoreConfig& DynamicCompileStaticFlag(bool) { return *this; }
    OpAICoreConfig& DynamicFormatFlag(bool) { return *this; }
    OpAICoreConfig& DynamicRankSupportFlag(bool) { return *this; }
    OpAICoreConfig& DynamicShapeSupportFlag(bool) { return *this; }
    OpAICoreConfig& NeedCheckSupportFlag(bool) { return *this; }
    OpAICoreConfig& PrecisionReduceFlag(bool) { return *this; }
};

class OpAICoreDef {
public:
    std::map<std::string, OpAICoreConfig> chips;

    explicit OpAICoreDef(const char* type) : functions_(type) {}
    OpAICoreDef& SetTiling(ge::graphStatus (*function)(gert::TilingContext*)) { return functions_.Tiling(function), *this; }
    OpAICoreDef& AddConfig(const char* chip, const OpAICoreConfig& config = {}) { return chips[chip] = config, *this; }

private:
    gert::OpImplRegisterV2 functions_;
};

class OpDef {
public:
    struct Declared {
        std::list<OpParamDef> inputs, outputs;
        std::list<OpAttrDef> attributes;
    } ascendSimDeclared;  // a name that no operator's own class will have

    explicit OpDef(const char* type) : functions_(type), core_(type) {}
    virtual ~OpDef() = default;

    OpParamDef& Input(const char* name) { return ascend_sim::EntryNamed(ascendSimDeclared.inputs, name); }
    OpParamDef& Output(const char* name) { return ascend_sim::EntryNamed(ascendSimDeclared.outputs, name); }
    OpAttrDef& Attr(const char* name) { return ascend_sim::EntryNamed(ascendSimDeclared.attributes, name); }
    OpAICoreDef& AICore() { return core_; }
    OpDef& SetInferShape(ge::graphStatus (*function)(gert::InferShapeContext*)) { return functions_.InferShape(function), *this; }
    OpDef& SetInferDataType(ge::graphStatus (*function)(gert::InferDataTypeContext*)) { return functions_.InferDataType(function), *this; }
    OpDef& SetInferShapeRange(ge::graphStatus (*function)(gert::InferShapeRangeContext*)) { return functions_.InferShapeRange(function), *this; }

private:
    gert::OpImplRegisterV2 functions_;
    OpAICoreDef core_;
};

}  // namespace ops
