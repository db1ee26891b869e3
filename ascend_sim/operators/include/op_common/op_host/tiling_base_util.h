// Two questions that most of the libraries' tilings begin with.
#pragma once

#include "ascend_sim/operator/scalar_shape.h"
#include "register/op_impl_registry.h"
#include "tiling/platform/platform_ascendc.h"

namespace Ops::Base {

// Whether the chip computes in vector registers.
inline bool IsRegbaseSocVersion(const gert::TilingContext*) { return platform_ascendc::PlatformAscendC().GetVecRegLen() != 0; }
inline bool IsRegbaseSocVersion(const gert::TilingParseContext*) { return platform_ascendc::PlatformAscendC().GetVecRegLen() != 0; }

}  // namespace Ops::Base
