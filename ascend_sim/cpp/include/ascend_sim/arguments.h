// Arguments of high-level calls that carry more than a tensor's address.
#pragma once

#include "ascend_sim/tensors.h"
#include "ascend_sim/call_configs.h"

namespace ascend_sim {

// A tensor that is sent with the shape of its ShapeInfo.
template <typename T>
struct WithShape {
    WithShape(const AscendC::LocalTensor<T>& given) : tensor(given) {}

    friend void PutForSimulator(const WithShape& x)
    {
        const AscendC::ShapeInfo& info = x.tensor.shapeInfo_;
        PutObject("Array", x.tensor, Array{info.shape, size_t(info.shapeDim)});
    }

    const AscendC::LocalTensor<T>& tensor;
};

template <typename L>
void PutShapeOf(const L& layout)
{
    const auto put = [](const auto&... sizes) { PutObject("Array", int64_t(sizes)...); };
    if constexpr (AscendC::is_layout<L>::value) std::apply(put, layout.GetShape());
    else put();
}

}  // namespace ascend_sim

namespace AscendC {

template <typename T, typename U>
struct TransDataParams {
    T srcLayout;
    U dstLayout;

    friend void PutForSimulator(const TransDataParams& params)
    {
        ascend_sim::wire::Open("Array");
        ascend_sim::PutShapeOf(params.srcLayout);
        ascend_sim::PutShapeOf(params.dstLayout);
        ascend_sim::wire::Close();
    }
};

}  // namespace AscendC
