// Reads an input's values as a number or as a shape, whichever integer type it has.
#pragma once

#include "op_common/log/log.h"

namespace Ops::Base {

using namespace ge;

template <typename Stored, typename T>
bool GetValueToInteger(const gert::Tensor* tensor, T& value)
{
    const Stored* values = tensor->GetData<Stored>();
    if (values) value = static_cast<T>(*values);
    return values;
}

template <typename Stored>
bool GetValueToShape(const gert::Tensor* tensor, gert::Shape& shape)
{
    const Stored* values = tensor->GetData<Stored>();
    if (!values && tensor->GetShapeSize()) return false;
    shape.SetScalar();
    for (int64_t i = 0; i < tensor->GetShapeSize(); ++i) shape.AppendDim(values[i]);
    return true;
}

}  // namespace Ops::Base

namespace ascend_sim {

// `read` gets a number of the tensor's type.
template <typename Read>
bool ByIntegerType(const gert::Tensor* tensor, Read read)
{
    switch (tensor ? tensor->GetDataType() : ge::DT_UNDEFINED) {
        case ge::DT_INT32: return read(int32_t());
        case ge::DT_INT64: return read(int64_t());
        case ge::DT_UINT32: return read(uint32_t());
        case ge::DT_UINT64: return read(uint64_t());
        default: return false;
    }
}

}  // namespace ascend_sim

namespace Ops::Base {

template <typename Context, typename T>
bool GetConstInt(const Context* context, int64_t input, T& value)
{
    const gert::Tensor* tensor = context->GetInputTensor(input);
    return ascend_sim::ByIntegerType(tensor, [&](auto kind) { return Base::GetValueToInteger<decltype(kind)>(tensor, value); });
}

template <typename Context>
bool GetConstIntToShape(const Context* context, int64_t input, gert::Shape& shape)
{
    const gert::Tensor* tensor = context->GetInputTensor(input);
    return ascend_sim::ByIntegerType(tensor, [&](auto kind) { return Base::GetValueToShape<decltype(kind)>(tensor, shape); });
}

}  // namespace Ops::Base
