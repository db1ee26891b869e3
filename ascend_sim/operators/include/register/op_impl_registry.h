// How an operator names its host functions, outside its OpDef.
#pragma once

#include "exe_graph/runtime/infer_shape_context.h"
#include "exe_graph/runtime/tiling_context.h"

namespace ascend_sim {

struct HostFunctions {
    ge::graphStatus (*inferShape)(gert::InferShapeContext*) = nullptr;
    ge::graphStatus (*inferDataType)(gert::InferDataTypeContext*) = nullptr;
    ge::graphStatus (*tiling)(gert::TilingContext*) = nullptr;
    std::function<ge::graphStatus(gert::TilingParseContext*)> tilingParse;
    std::set<int32_t> readInputs;  // whose values the host gets
};

inline HostFunctions& HostFunctionsOf(const std::string& type)
{
    static std::map<std::string, HostFunctions> byType;
    return byType[type];
}

}  // namespace ascend_sim

namespace gert {

class OpImplRegisterV2 {
public:
    explicit OpImplRegisterV2(const char* type) : own_(&ascend_sim::HostFunctionsOf(type)) {}

    OpImplRegisterV2& InferShape(ge::graphStatus (*function)(InferShapeContext*)) { return own_->inferShape = function, *this; }
    OpImplRegisterV2& InferDataType(ge::graphStatus (*function)(InferDataTypeContext*)) { return own_->inferDataType = function, *this; }
    OpImplRegisterV2& InferShapeRange(ge::graphStatus (*)(InferShapeRangeContext*)) { return *this; }  // see its context
    OpImplRegisterV2& Tiling(ge::graphStatus (*function)(TilingContext*), size_t = 0) { return own_->tiling = function, *this; }

    template <typename CompileInfo>
    OpImplRegisterV2& TilingParse(ge::graphStatus (*function)(TilingParseContext*))
    {
        own_->tilingParse = [function](TilingParseContext* context) { return ascend_sim::compileInfo = new CompileInfo(), function(context); };
        return *this;
    }

    OpImplRegisterV2& InputsDataDependency(std::initializer_list<int32_t> inputs) { return own_->readInputs.insert(inputs), *this; }
    OpImplRegisterV2& TilingInputsDataDependency(std::initializer_list<int32_t> inputs) { return InputsDataDependency(inputs); }

private:
    ascend_sim::HostFunctions* own_;
};

}  // namespace gert

#define ASCEND_SIM_JOINED(first, second) first##second
#define ASCEND_SIM_NUMBERED(name, number) ASCEND_SIM_JOINED(name, number)
#define IMPL_OP(Type) [[maybe_unused]] static gert::OpImplRegisterV2 ASCEND_SIM_NUMBERED(ascendSimFunctions, __COUNTER__) = gert::OpImplRegisterV2(#Type)
#define IMPL_OP_OPTILING(Type) IMPL_OP(Type)
#define IMPL_OP_INFERSHAPE(Type) IMPL_OP(Type)
