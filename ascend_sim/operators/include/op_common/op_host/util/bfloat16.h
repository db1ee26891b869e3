// The libraries' name for the host's bf16.
#pragma once

#include "opdev/bfloat16.h"

namespace Ops::Base {
using bfloat16 = op::bfloat16;
}
