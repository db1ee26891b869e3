// What the vendor's compiler has built in for the Ascend 950 alone.
#pragma once

#define __simd_callee__ __aicore__
#define __simd_vf__ __aicore__
#define __local_mem__ __ubuf__

#include "ascend_sim/element_types.h"
