// The InferShape of an operator that reduces some axes.
#pragma once

#include "op_common/op_host/util/const_util.h"
#include "op_common/op_host/util/shape_util.h"

namespace ascend_sim {

template <typename T>
ge::graphStatus Reduce(gert::Shape shape, const T* axes, int32_t count, bool keepsAxes, gert::Shape* result)
{
    const int64_t rank = shape.GetDimNum();
    for (int32_t i = 0; i < count; ++i) {
        OP_CHECK_IF(!Ops::Base::CheckAxisBounds(std::max<int64_t>(rank, 1), axes[i]),
                    OP_LOGE("", "%s has no axis %ld", Ops::Base::ToString(shape).c_str(), long(axes[i])), return ge::GRAPH_FAILED);
    }
    result->SetScalar();
    for (int64_t axis = 0; axis < rank; ++axis) {
        const bool isReduced = std::any_of(axes, axes + count, [&](int64_t given) { return given == axis || given == axis - rank; });
        if (!isReduced || keepsAxes) result->AppendDim(isReduced ? 1 : shape[axis]);
    }
    return ge::GRAPH_SUCCESS;
}

}  // namespace ascend_sim

namespace Ops::Base {

template <typename T>
ge::graphStatus ReduceDimsWithKeepDims(const gert::Shape* shape, const T* axes, int32_t count, gert::Shape* result)
{
    return ascend_sim::Reduce(*shape, axes, count, true, result);
}

template <typename T>
ge::graphStatus ReduceDimsWithoutKeepDims(const gert::Shape* shape, const T* axes, int32_t count, gert::Shape* result)
{
    return ascend_sim::Reduce(*shape, axes, count, false, result);
}

template <typename T>
ge::graphStatus ReduceDims(const gert::Shape* shape, const gert::Tensor* axes, int32_t count, bool keepsAxes, gert::Shape* result)
{
    return ascend_sim::Reduce(*shape, axes->GetData<T>(), count, keepsAxes, result);
}

// The second input lists the axes, and the first attribute says whether they stay with a size of 1.
inline ge::graphStatus InferShape4Reduce(gert::InferShapeContext* context)
{
    gert::Shape axes;
    const bool* keepsAxes = context->GetAttrs()->GetBool(0);
    OP_CHECK_NULL_WITH_CONTEXT(context, keepsAxes);
    OP_CHECK_IF(!GetConstIntToShape(context, 1, axes), OP_LOGE("", "the second input must list the axes, as integers"), return ge::GRAPH_FAILED);
    return ascend_sim::Reduce(*context->GetInputShape(0), &axes[0], axes.GetDimNum(), *keepsAxes, context->GetOutputShape(0));
}

}  // namespace Ops::Base
