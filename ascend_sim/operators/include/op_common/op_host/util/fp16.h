// The libraries' name for the host's fp16.
#pragma once

#include "ascend_sim/numbers.h"
#include "opdev/fp16_t.h"

namespace Ops::Base {
using fp16_t = op::fp16_t;
}
