// An operator's declaration: its inputs, outputs and attributes, and the chips that it is for.
#pragma once

#include <list>

#include "graph/operator.h"
#include "register/op_impl_registry.h"
#include "register/op_param_def.h"

#define FUNC_CHECK_SUPPORTED "check_supported"
#define FUNC_OP_SELECT_FORMAT "op_select_format"
#define FUNC_GET_OP_SUPPORT_INFO "get_op_support_info"
#define FUNC_GET_SPECIFIC_INFO "get_op_specific_info"

namespace optiling {

// Only the compiler of graphs calls such functions.
using OP_CHECK_FUNC = ge::graphStatus (*)(const ge::Operator&, ge::AscendString&);
using PARAM_GENERALIZE_FUNC = ge::graphStatus (*)(const ge::Operator&, const ge::AscendString&, ge::AscendString&);

struct OpCheckFuncHelper {
    OpCheckFuncHelper(const ge::AscendString&, const ge::AscendString&, OP_CHECK_FUNC) {}
    OpCheckFuncHelper(const ge::AscendString&, PARAM_GENERALIZE_FUNC) {}
};

}  // namespace optiling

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
    bool launchesIfEmpty = false;

    explicit OpAICoreDef(const char* type) : functions_(type) {}
    OpAICoreDef& SetTiling(ge::graphStatus (*function)(gert::TilingContext*)) { return functions_.Tiling(function), *this; }
    OpAICoreDef& AddConfig(const char* chip, const OpAICoreConfig& config = {}) { return chips[chip] = config, *this; }
    OpAICoreDef& LaunchWithZeroEleOutputTensors(bool launches) { return launchesIfEmpty = launches, *this; }

    OpAICoreDef& SetCheckSupport(optiling::OP_CHECK_FUNC function) { return checkSupport_ = function, *this; }
    OpAICoreDef& SetOpSelectFormat(optiling::OP_CHECK_FUNC function) { return selectFormat_ = function, *this; }
    OpAICoreDef& SetOpSupportInfo(optiling::OP_CHECK_FUNC) { return *this; }
    OpAICoreDef& SetOpSpecInfo(optiling::OP_CHECK_FUNC) { return *this; }
    OpAICoreDef& SetParamGeneralize(optiling::PARAM_GENERALIZE_FUNC) { return *this; }
    optiling::OP_CHECK_FUNC& GetCheckSupport() { return checkSupport_; }
    optiling::OP_CHECK_FUNC& GetOpSelectFormat() { return selectFormat_; }

private:
    gert::OpImplRegisterV2 functions_;
    optiling::OP_CHECK_FUNC checkSupport_ = nullptr, selectFormat_ = nullptr;
};

enum class HcclServerType : uint32_t { AICPU, AICORE, CCU, MAX };
enum class FormatCheckOption : uint32_t { DEFAULT, STRICT, MAX };
enum class CommentSection : uint32_t { CATEGORY, BRIEF, CONSTRAINTS, RESTRICTIONS, SEE, THIRDPARTYFWKCOMPAT };

// An operator that has one communicates by HCCL, and is refused.
struct OpMC2Def {
    OpMC2Def& HcclGroup(const char*) { return *this; }
    OpMC2Def& HcclGroup(std::vector<const char*>) { return *this; }
    void HcclServerType(enum HcclServerType, const char* = nullptr) {}
};

class OpDef {
public:
    struct Declared {
        std::list<OpParamDef> inputs, outputs;
        std::list<OpAttrDef> attributes;
        bool usesHccl = false;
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
    OpMC2Def& MC2() { return ascendSimDeclared.usesHccl = true, collectives_; }

    // For documents, for graphs, and for a check of formats that is always strict here.
    OpDef& Comment(CommentSection, const char*) { return *this; }
    OpDef& EnableFallBack() { return *this; }
    OpDef& FormatMatchMode(FormatCheckOption) { return *this; }

private:
    gert::OpImplRegisterV2 functions_;
    OpAICoreDef core_;
    OpMC2Def collectives_;
};

}  // namespace ops
