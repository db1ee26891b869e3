// The InferShape of an operator whose inputs broadcast, by NumPy's rule.
#pragma once

#include "op_common/log/log.h"

namespace Ops::Base {

inline bool BroadcastShape(const std::vector<const gert::Shape*>& shapes, gert::Shape* result)
{
    if (shapes.empty() || !result || std::count(shapes.begin(), shapes.end(), nullptr)) return false;
    gert::Shape whole;
    for (const gert::Shape* shape : shapes) {
        while (whole.GetDimNum() < shape->GetDimNum()) whole.AppendDim(1);
    }
    for (const gert::Shape* shape : shapes) {
        for (size_t axis = 0; axis < shape->GetDimNum(); ++axis) {
            int64_t& size = whole[whole.GetDimNum() - shape->GetDimNum() + axis];
            if (size == 1) size = (*shape)[axis];
            OP_CHECK_IF((*shape)[axis] != 1 && (*shape)[axis] != size, OP_LOGE("", "the shapes %s do not broadcast", ToString(shapes).c_str()), return false);
        }
    }
    return *result = whole, true;
}

inline bool BroadcastShape(const gert::Shape* first, const gert::Shape* second, gert::Shape* result) { return BroadcastShape({first, second}, result); }

inline ge::graphStatus InferShape4Broadcast(gert::InferShapeContext* context, size_t inputs)
{
    std::vector<const gert::Shape*> shapes;
    for (size_t i = 0; i < inputs; ++i) shapes.push_back(context->GetInputShape(i));
    return BroadcastShape(shapes, context->GetOutputShape(0)) ? ge::GRAPH_SUCCESS : ge::GRAPH_FAILED;
}

inline ge::graphStatus InferShape4Broadcast(gert::InferShapeContext* context) { return InferShape4Broadcast(context, 2); }

}  // namespace Ops::Base
