// The context of InferShape.
#pragma once

#include "exe_graph/runtime/extended_kernel_context.h"

namespace gert {

class InferShapeContext : public ExtendedKernelContext {
public:
    const Shape* GetInputShape(size_t place) const { return ShapeOf(Inputs().At(place)); }
    const Shape* GetRequiredInputShape(size_t port) const { return ShapeOf(Inputs().Of(port)); }
    const Shape* GetOptionalInputShape(size_t port) const { return ShapeOf(Inputs().Of(port)); }
    const Shape* GetDynamicInputShape(size_t port, size_t item) const { return ShapeOf(Inputs().Of(port, item)); }
    Shape* GetOutputShape(size_t place) { return ShapeOf(Outputs().At(place)); }

private:
    static Shape* ShapeOf(Tensor* tensor) { return tensor ? &tensor->MutableOriginShape() : nullptr; }
};

}  // namespace gert
