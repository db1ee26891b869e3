// The declarations of an operator's inputs, outputs and attributes.
#pragma once

#include "graph/types.h"

namespace ops {

enum Option { IGNORE, OPTIONAL, REQUIRED, DYNAMIC, VIRTUAL };
enum class DependScope : uint32_t { ALL, TILING };
enum class FollowType : uint32_t { ALL, DTYPE, FORMAT, SHAPE };

enum class ScalarType : uint32_t { UINT64, INT64, UINT32, INT32, UINT16, INT16, UINT8, INT8, FLOAT32, FLOAT16 };

struct ScalarVar {
    template <typename T>
    ScalarVar(ScalarType kind, T number) : type(kind), value(number) {}

    ScalarType type;
    double value;
};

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
        std::vector<double> initialValue;  // one for all types, or one for each
        bool isScalar = false, isScalarList = false;
        bool shapeIsComputed = false;
    } declared;

    OpParamDef& ParamType(Option presence) { return declared.presence = presence, *this; }
    OpParamDef& DataType(std::vector<ge::DataType> types) { return declared.types = types, *this; }
    OpParamDef& DataTypeList(std::vector<ge::DataType> types) { return declared.takesAnyType = true, DataType(types); }
    OpParamDef& Format(std::vector<ge::Format> formats) { return declared.formats = formats, *this; }
    OpParamDef& FormatList(std::vector<ge::Format> formats) { return declared.takesAnyFormat = true, Format(formats); }
    OpParamDef& ValueDepend(Option need, DependScope = DependScope::ALL) { return declared.isRead = need != IGNORE, *this; }
    OpParamDef& InitValue(uint64_t value) { return declared.initialValue = {double(value)}, *this; }
    OpParamDef& InitValue(const ScalarVar& value) { return declared.initialValue = {value.value}, *this; }
    OpParamDef& OutputShapeDependOnCompute() { return declared.shapeIsComputed = true, *this; }
    OpParamDef& Scalar() { return declared.isScalar = true, *this; }
    OpParamDef& ScalarList() { return declared.isScalarList = true, *this; }
    OpParamDef& To(ge::DataType type) { return DataTypeList({type}); }
    OpParamDef& To(const char* input) { return Follow(input, FollowType::DTYPE); }

    OpParamDef& InitValue(const std::vector<ScalarVar>& values)
    {
        declared.initialValue.clear();
        for (const ScalarVar& each : values) declared.initialValue.push_back(each.value);
        return *this;
    }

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

    // For documents, for older versions of the aclnn call, and for finding a kernel that was compiled beforehand.
    OpParamDef& Comment(const char*) { return *this; }
    OpParamDef& Version(uint32_t) { return *this; }
    OpParamDef& DataTypeForBinQuery(std::vector<ge::DataType>) { return *this; }
    OpParamDef& FormatForBinQuery(std::vector<ge::Format>) { return *this; }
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
    OpAttrDef& Comment(const char*) { return *this; }
    OpAttrDef& Version(uint32_t) { return *this; }

private:
    OpAttrDef& Integers(const char* kind, std::vector<std::vector<int64_t>> rows) { return declared.kind = kind, declared.integers = rows, *this; }
    OpAttrDef& Reals(const char* kind, std::vector<float> values) { return declared.kind = kind, declared.reals = values, *this; }
};

}  // namespace ops
