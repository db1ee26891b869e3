// Two of the libraries' headers have this function.
#pragma once

#include "exe_graph/runtime/shape.h"

namespace Ops::Base {

inline const gert::Shape& EnsureNotScalar(const gert::Shape& shape)
{
    static const gert::Shape single{1};
    return shape.IsScalar() ? single : shape;
}

}  // namespace Ops::Base
