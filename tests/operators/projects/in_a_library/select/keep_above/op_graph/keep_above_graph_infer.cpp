#include "graph/operator_reg.h"
#include "register/op_impl_registry.h"

namespace ge {
REG_OP(KeepAbove).INPUT(x, TensorType({DT_FLOAT})).OUTPUT(y, TensorType({DT_FLOAT})).OP_END_FACTORY_REG(KeepAbove)
}

IMPL_OP(KeepAbove).InferDataType([](gert::InferDataTypeContext* context) { return context->SetOutputDataType(1, ge::DT_INT32); });
