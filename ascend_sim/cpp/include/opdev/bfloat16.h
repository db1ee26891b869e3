// The host's bf16 is the device's.
#pragma once

#include "ascend_sim/numbers.h"

namespace op {
using bfloat16 = bfloat16_t;
}
