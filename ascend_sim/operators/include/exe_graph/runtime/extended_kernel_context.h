// What all of an operator's host functions may ask of their context.
//
// A plain getter counts among the tensors that are given. One that says Required, Optional or Dynamic counts
// among the OpDef's inputs.
#pragma once

#include "exe_graph/runtime/compute_node_info.h"

namespace gert {

class ExtendedKernelContext {
    using Desc = const CompileTimeTensorDesc;

public:
    const ComputeNodeInfo* GetComputeNodeInfo() const { return &ascend_sim::node; }
    const char* GetNodeType() const { return ascend_sim::node.GetNodeType(); }
    const char* GetNodeName() const { return ascend_sim::node.GetNodeName(); }
    const RuntimeAttrs* GetAttrs() const { return ascend_sim::node.GetAttrs(); }
    size_t GetComputeNodeInputNum() const { return ascend_sim::node.GetInputsNum(); }
    size_t GetComputeNodeOutputNum() const { return ascend_sim::node.GetOutputsNum(); }
    const AnchorInstanceInfo* GetIrInputInstanceInfo(size_t port) const { return Inputs().Port(port); }
    const AnchorInstanceInfo* GetIrOutputInstanceInfo(size_t port) const { return Outputs().Port(port); }

    Desc* GetInputDesc(size_t place) const { return Inputs().At(place); }
    Desc* GetOutputDesc(size_t place) const { return Outputs().At(place); }
    Desc* GetRequiredInputDesc(size_t port) const { return Inputs().Of(port); }
    Desc* GetOptionalInputDesc(size_t port) const { return Inputs().Of(port); }
    Desc* GetDynamicInputDesc(size_t port, size_t item) const { return Inputs().Of(port, item); }

    const Tensor* GetInputTensor(size_t place) const { return Inputs().At(place); }
    const Tensor* GetRequiredInputTensor(size_t port) const { return Inputs().Of(port); }
    const Tensor* GetOptionalInputTensor(size_t port) const { return Inputs().Of(port); }
    const Tensor* GetDynamicInputTensor(size_t port, size_t item) const { return Inputs().Of(port, item); }

protected:
    static ascend_sim::Operands& Inputs() { return ascend_sim::node.inputs; }
    static ascend_sim::Operands& Outputs() { return ascend_sim::node.outputs; }
};

}  // namespace gert
