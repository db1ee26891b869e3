#include "op_host/axes.h"

#include "op_host/tiling_base_util.h"

int64_t LastSize(const gert::Shape& shape)
{
    const gert::Shape& sized = Ops::Base::EnsureNotScalar(shape);
    return sized[sized.GetDimNum() - 1];
}
