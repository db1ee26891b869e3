// Ascend C's basic API. Every call forwards to the simulator, which alone knows
// what it does, costs and may not do. The headers that are not in this folder are generated, or are a generation's own.
#pragma once

#include <cassert>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "ascend_sim/enums.h"
#include "ascend_sim/basics.h"
#include "ascend_sim/tensors.h"
#include "ascend_sim/arguments.h"
#include "ascend_sim/calls.h"
#include "ascend_sim/operators.h"
#include "ascend_sim/queues.h"
#include "ascend_sim/workspace.h"
#include "ascend_sim/tiling.h"
#include "ascend_sim/softmax.h"
#include "ascend_sim/internals.h"
#include "kernel_tiling/kernel_tiling.h"
#include "ascend_sim/printing.h"
#include "ascend_sim/own_api.h"
#include "ascend_sim/type_codes.h"
