// It serves its neighbours, which never name it.
#include "register/op_impl_registry.h"
#include "runtime/storage_shape.h"
#include "util/shape_util.h"

static ge::graphStatus InferShape(gert::InferShapeContext* context)
{
    Ops::Base::SetUnknownShape(1, *context->GetOutputShape(0));
    *context->GetOutputShape(1) = {8};
    return ge::GRAPH_SUCCESS;
}

static ge::graphStatus InferRange(gert::InferShapeRangeContext* context)
{
    *context->GetOutputShapeRange(0)->GetMax() = {context->GetInputShapeRange(1)->GetMax()->GetShapeSize()};
    return ge::GRAPH_SUCCESS;
}

IMPL_OP_INFERSHAPE(KeepAbove).InferShape(InferShape).InferShapeRange(InferRange);
