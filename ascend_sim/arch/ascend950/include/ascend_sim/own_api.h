// The parts of kernel_operator.h that only the Ascend 950 has, and that are not generated.
#pragma once

#include "ascend_sim/bit_modes.h"
#include "ascend_sim/numeric_limits.h"
#include "ascend_sim/own_internals.h"
#include "ascend_sim/reg.h"
#include "ascend_sim/scalar_arguments.h"
#include "ascend_sim/scalar_maths.h"
#include "ascend_sim/tensors.h"

ASCEND_SIM_SIMT_BEGIN
#include "ascend_sim/simt/namespace.h"
ASCEND_SIM_SIMT_END
