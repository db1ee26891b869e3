// The context of InferDataType.
#pragma once

#include "exe_graph/runtime/extended_kernel_context.h"

namespace gert {

class InferDataTypeContext : public ExtendedKernelContext {
public:
    ge::DataType GetInputDataType(size_t place) const { return TypeOf(Inputs().At(place)); }
    ge::DataType GetRequiredInputDataType(size_t port) const { return TypeOf(Inputs().Of(port)); }
    ge::DataType GetOptionalInputDataType(size_t port) const { return TypeOf(Inputs().Of(port)); }
    ge::DataType GetDynamicInputDataType(size_t port, size_t item) const { return TypeOf(Inputs().Of(port, item)); }
    ge::DataType GetOutputDataType(size_t place) const { return TypeOf(Outputs().At(place)); }

    ge::graphStatus SetOutputDataType(size_t place, ge::DataType type)
    {
        Tensor* output = Outputs().At(place);
        return output ? (output->SetDataType(type), ge::GRAPH_SUCCESS) : ge::GRAPH_PARAM_INVALID;
    }

private:
    static ge::DataType TypeOf(const Tensor* tensor) { return tensor ? tensor->GetDataType() : ge::DT_UNDEFINED; }
};

}  // namespace gert
