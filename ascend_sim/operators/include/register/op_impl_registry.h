// How an operator names its host functions, outside its OpDef.
#pragma once

#include "exe_graph/runtime/infer_datatype_context.h"
#include "exe_graph/runtime/infer_shape_context.h"
#include "exe_graph/runtime/infer_shape_range_context.h"
#include "exe_graph/runtime/tiling_parse_context.h"
#include "graph/ascend_string.h"

namespace ascend_sim {

struct HostFunctions {
    ge::graphStatus (*inferShape)(gert::InferShapeContext*) = nullptr;
    ge::graphStatus (*inferShapeRange)(gert::InferShapeRangeContext*) = nullptr;
    ge::graphStatus (*inferDataType)(gert::InferDataTypeContext*) = nullptr;
    ge::graphStatus (*tiling)(gert::TilingContext*) = nullptr;
    ge::graphStatus (*tilingParse)(gert::TilingParseContext*) = nullptr;
    void* (*newCompileInfo)() = nullptr;
    uint64_t readInputs = 0;  // a bit for each whose values the host gets
    uint64_t computedShapes = 0;  // and for each output whose shape the kernel gives
    std::vector<const void*> privateAttributes;  // they follow the OpDef's
};

HostFunctions& HostFunctionsOf(const char* type);  // in the driver

}  // namespace ascend_sim

namespace gert {

enum TilingPlacement { TILING_ON_HOST, TILING_ON_AICPU };
class KernelContext;
class OpExecuteContext;

// Of two registrations the first counts, so the project's own go before those that its library lends.
class OpImplRegisterV2 {
    using Own = OpImplRegisterV2;
    using Places = std::initializer_list<int32_t>;

public:
    using InferShapeKernelFunc = ge::graphStatus (*)(InferShapeContext*);
    using InferShapeRangeKernelFunc = ge::graphStatus (*)(InferShapeRangeContext*);
    using InferDataTypeKernelFunc = ge::graphStatus (*)(InferDataTypeContext*);
    using TilingKernelFunc = ge::graphStatus (*)(TilingContext*);
    using TilingParseFunc = ge::graphStatus (*)(TilingParseContext*);
    using KernelFunc = ge::graphStatus (*)(KernelContext*);

    explicit OpImplRegisterV2(const char* type) : own_(&ascend_sim::HostFunctionsOf(type)) {}

    Own& InferShape(InferShapeKernelFunc function) { return Keep(own_->inferShape, function); }
    Own& InferShapeRange(InferShapeRangeKernelFunc function) { return Keep(own_->inferShapeRange, function); }
    Own& InferDataType(InferDataTypeKernelFunc function) { return Keep(own_->inferDataType, function); }
    Own& Tiling(TilingKernelFunc function, size_t = 0) { return Keep(own_->tiling, function); }

    Own& InferOutDataTypeSameWithFirstInput()
    {
        return InferDataType([](InferDataTypeContext* context) {
            for (size_t i = 0; i < context->GetComputeNodeOutputNum(); ++i) context->SetOutputDataType(i, context->GetInputDataType(0));
            return ge::GRAPH_SUCCESS;
        });
    }

    template <typename CompileInfo>
    Own& TilingParse(TilingParseFunc function)
    {
        return Keep(own_->newCompileInfo, +[]() -> void* { return new CompileInfo(); }).Keep(own_->tilingParse, function);
    }

    Own& InputsDataDependency(Places inputs) { return Mark(own_->readInputs, inputs); }
    Own& TilingInputsDataDependency(Places inputs, std::initializer_list<TilingPlacement> = {}) { return InputsDataDependency(inputs); }
    Own& HostInputs(Places inputs) { return InputsDataDependency(inputs); }
    Own& OutputShapeDependOnCompute(Places outputs) { return Mark(own_->computedShapes, outputs); }

    Own& PrivateAttr(const char*, const char* value = nullptr) { return own_->privateAttributes.push_back(value), *this; }
    Own& PrivateAttr(const char*, int64_t value) { return own_->privateAttributes.push_back(new int64_t(value)), *this; }
    Own& PrivateAttr(const char*, float value) { return own_->privateAttributes.push_back(new float(value)), *this; }
    Own& PrivateAttr(const char*, bool value) { return own_->privateAttributes.push_back(new bool(value)), *this; }
    Own& PrivateAttr(const char*, const std::vector<int64_t>& values)
    {
        auto* kept = new auto(values);
        return own_->privateAttributes.push_back(new ContinuousVector(kept->data(), kept->size())), *this;
    }

    // These serve graphs, and the search for a kernel that was compiled beforehand.
    template <typename Function> Own& GenSimplifiedKey(Function) { return *this; }
    template <typename Function> Own& OpExecuteFunc(Function) { return *this; }
    template <typename Function> Own& InferFormat(Function) { return *this; }
    template <typename Function> Own& CheckSupport(Function) { return *this; }
    template <typename Function> Own& OpSelectFormat(Function) { return *this; }
    template <typename Function> Own& ExceptionDumpParseFunc(Function) { return *this; }
    Own& NullableOutputs(Places) { return *this; }

private:
    template <typename Function>
    Own& Keep(Function& kept, Function function) { return kept = kept ? kept : function, *this; }

    Own& Mark(uint64_t& bits, Places places)
    {
        for (const uint32_t place : places) bits |= place < 64 ? uint64_t(1) << place : 0;
        return *this;
    }

    ascend_sim::HostFunctions* own_;
};

}  // namespace gert

#define ASCEND_SIM_JOINED(first, second) first##second
#define ASCEND_SIM_NUMBERED(name, number) ASCEND_SIM_JOINED(name, number)
#define IMPL_OP(Type) [[maybe_unused]] static gert::OpImplRegisterV2 ASCEND_SIM_NUMBERED(ascendSimFunctions, __COUNTER__) = gert::OpImplRegisterV2(#Type)
#define IMPL_OP_OPTILING(Type) IMPL_OP(Type)
#define IMPL_OP_INFERSHAPE(Type) IMPL_OP(Type)
#define DEVICE_IMPL_OP_OPTILING(Type) IMPL_OP(Type)
