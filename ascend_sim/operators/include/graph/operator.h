// A node of a graph. CheckSupport and OpSelectFormat take one, and only the compiler of graphs calls them,
// so it is declared and not defined.
#pragma once

#include "graph/tensor.h"

namespace ge {

class Operator {
public:
    std::string GetName() const;
    std::string GetOpType() const;
    graphStatus GetName(AscendString& name) const;
    graphStatus GetOpType(AscendString& type) const;
    size_t GetInputsSize() const;
    size_t GetOutputsSize() const;
    TensorDesc GetInputDesc(uint32_t place) const;
    TensorDesc GetInputDesc(const std::string& name) const;
    TensorDesc GetInputDescByName(const char* name) const;
    TensorDesc GetDynamicInputDesc(const std::string& name, uint32_t item) const;
    TensorDesc GetOutputDesc(uint32_t place) const;
    TensorDesc GetOutputDesc(const std::string& name) const;
    TensorDesc GetOutputDescByName(const char* name) const;
    TensorDesc GetDynamicOutputDesc(const std::string& name, uint32_t item) const;
    graphStatus TryGetInputDesc(const std::string& name, TensorDesc& found) const;
    graphStatus UpdateOutputDesc(const std::string& name, const TensorDesc& tensor);
    graphStatus GetInputConstData(const std::string& name, Tensor& values) const;
    template <typename T>
    graphStatus GetAttr(const std::string& name, T& value) const;
};

}  // namespace ge
