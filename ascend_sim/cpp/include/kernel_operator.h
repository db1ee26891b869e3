// Ascend C's basic API for Atlas A2 and A3. Every call forwards to the simulator, which alone knows
// what it does, costs and may not do. enums.h, calls.h and type_codes.h are generated.
#pragma once

#include <cassert>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "ascend_sim/enums.h"
#include "ascend_sim/basics.h"
#include "ascend_sim/tensors.h"
#include "ascend_sim/calls.h"
#include "ascend_sim/operators.h"
#include "ascend_sim/other_chips.h"
#include "ascend_sim/queues.h"
#include "ascend_sim/workspace.h"
#include "ascend_sim/printing.h"
#include "ascend_sim/intrinsics.h"
#include "ascend_sim/type_codes.h"
