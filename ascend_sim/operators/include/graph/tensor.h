// The graph engine's shapes and descriptions of tensors. The high-level API's tilings take this Shape.
#pragma once

#include "graph/ascend_string.h"
#include "graph/types.h"

namespace ge {

class Shape {
public:
    Shape() = default;
    explicit Shape(const std::vector<int64_t>& sizes) : sizes_(sizes) {}

    size_t GetDimNum() const { return sizes_.size(); }
    int64_t GetDim(size_t axis) const { return axis < sizes_.size() ? sizes_[axis] : 0; }
    std::vector<int64_t> GetDims() const { return sizes_; }
    graphStatus SetDim(size_t axis, int64_t size) { return axis < sizes_.size() ? (sizes_[axis] = size, GRAPH_SUCCESS) : GRAPH_FAILED; }

    // Unlike gert::Shape, it gives 0 for a scalar.
    int64_t GetShapeSize() const
    {
        int64_t count = !sizes_.empty();
        for (const int64_t size : sizes_) {
            if (size < 0) return UNKNOWN_DIM;
            count *= size;
        }
        return count;
    }

private:
    std::vector<int64_t> sizes_;
};

// Only a graph has these, so they are declared and not defined. A call is refused by name.
class TensorDesc {
public:
    TensorDesc();
    explicit TensorDesc(Shape shape, Format format = FORMAT_ND, DataType type = DT_FLOAT);
    Shape GetShape() const;
    Shape GetOriginShape() const;
    Format GetFormat() const;
    Format GetOriginFormat() const;
    DataType GetDataType() const;
    void SetShape(const Shape& shape);
    void SetOriginShape(const Shape& shape);
    void SetFormat(Format format);
    void SetOriginFormat(Format format);
    void SetDataType(DataType type);
};

class Tensor {
public:
    TensorDesc GetTensorDesc() const;
    const uint8_t* GetData() const;
    size_t GetSize() const;
};

}  // namespace ge
