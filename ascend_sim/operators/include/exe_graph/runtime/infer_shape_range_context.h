// The context of InferShapeRange. It runs when InferShape leaves a size unknown that the kernel will compute.
#pragma once

#include "exe_graph/runtime/extended_kernel_context.h"

namespace gert {

template <typename T>
class Range {
public:
    Range(T* least = nullptr) : Range(least, least) {}
    Range(T* least, T* most) : least_(least), most_(most) {}

    const T* GetMin() const { return least_; }
    const T* GetMax() const { return most_; }
    T* GetMin() { return least_; }
    T* GetMax() { return most_; }
    void SetMin(T* least) { least_ = least; }
    void SetMax(T* most) { most_ = most; }

private:
    T* least_;
    T* most_;
};

using TensorRange = Range<Tensor>;

// An input's range has only its own shape. Ranges live as long as the process.
class InferShapeRangeContext : public ExtendedKernelContext {
public:
    const Range<Shape>* GetInputShapeRange(size_t place) const { return OfShape(Inputs().At(place)); }
    const Range<Shape>* GetRequiredInputShapeRange(size_t port) const { return OfShape(Inputs().Of(port)); }
    const Range<Shape>* GetOptionalInputShapeRange(size_t port) const { return OfShape(Inputs().Of(port)); }
    const Range<Shape>* GetDynamicInputShapeRange(size_t port, size_t item) const { return OfShape(Inputs().Of(port, item)); }
    const TensorRange* GetInputTensorRange(size_t place) const { return OfTensor(Inputs().At(place)); }
    const TensorRange* GetRequiredInputTensorRange(size_t port) const { return OfTensor(Inputs().Of(port)); }
    const TensorRange* GetOptionalInputTensorRange(size_t port) const { return OfTensor(Inputs().Of(port)); }
    const TensorRange* GetDynamicInputTensorRange(size_t port, size_t item) const { return OfTensor(Inputs().Of(port, item)); }

    Range<Shape>* GetOutputShapeRange(size_t place)
    {
        const Tensor* output = Outputs().At(place);
        if (!output) return nullptr;
        Range<Shape>& range = outputs_[place];
        if (!range.GetMax()) range = {new Shape(output->GetOriginShape()), new Shape(output->GetOriginShape())};
        return &range;
    }

private:
    static Range<Shape>* OfShape(Tensor* tensor) { return tensor ? new Range<Shape>(&tensor->MutableOriginShape()) : nullptr; }
    static TensorRange* OfTensor(Tensor* tensor) { return tensor ? new TensorRange(tensor) : nullptr; }

    std::map<size_t, Range<Shape>> outputs_;
};

}  // namespace gert
