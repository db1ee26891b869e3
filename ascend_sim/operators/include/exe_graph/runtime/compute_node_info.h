// One call of an operator: its tensors and attributes. The driver fills it in, and every context reads it.
#pragma once

#include "exe_graph/runtime/runtime_attrs.h"
#include "exe_graph/runtime/tensor.h"

namespace gert {

// Where the tensors of one declared input or output lie among those that are given.
struct AnchorInstanceInfo {
    size_t start;
    size_t count;
    size_t GetInstanceStart() const { return start; }
    size_t GetInstanceNum() const { return count; }
};

}  // namespace gert

namespace ascend_sim {

// An optional input that is left out takes no place, and each tensor of a list takes one.
struct Operands {
    std::vector<gert::Tensor> tensors;
    std::vector<gert::AnchorInstanceInfo> ports;

    gert::Tensor* At(size_t place) { return place < tensors.size() ? &tensors[place] : nullptr; }
    const gert::AnchorInstanceInfo* Port(size_t port) const { return port < ports.size() ? &ports[port] : nullptr; }
    gert::Tensor* Of(size_t port, size_t item = 0) { return Port(port) && item < ports[port].count ? At(ports[port].start + item) : nullptr; }
};

}  // namespace ascend_sim

namespace gert {

struct ComputeNodeInfo {
    std::string type;
    mutable ascend_sim::Operands inputs;
    mutable ascend_sim::Operands outputs;
    RuntimeAttrs attributes;

    const char* GetNodeType() const { return type.c_str(); }
    const char* GetNodeName() const { return type.c_str(); }
    const RuntimeAttrs* GetAttrs() const { return &attributes; }
    size_t GetIrInputsNum() const { return inputs.ports.size(); }
    size_t GetIrOutputsNum() const { return outputs.ports.size(); }
    size_t GetInputsNum() const { return inputs.tensors.size(); }
    size_t GetOutputsNum() const { return outputs.tensors.size(); }
    const AnchorInstanceInfo* GetInputInstanceInfo(size_t port) const { return inputs.Port(port); }
    const AnchorInstanceInfo* GetOutputInstanceInfo(size_t port) const { return outputs.Port(port); }
    const CompileTimeTensorDesc* GetInputTdInfo(size_t place) const { return inputs.At(place); }
    const CompileTimeTensorDesc* GetOutputTdInfo(size_t place) const { return outputs.At(place); }
};

}  // namespace gert

namespace ascend_sim {
inline gert::ComputeNodeInfo node;
}
