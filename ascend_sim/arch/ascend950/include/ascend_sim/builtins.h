// What the vendor's compiler has built in for the Ascend 950 alone.
#pragma once

#define __local_mem__ __ubuf__

#include "ascend_sim/element_types.h"
#include "ascend_sim/simt/constants.h"
#include "ascend_sim/vector_function.h"

// A file that does not use SIMT loses what lies between these words. See cpp/building/thread_source.py.
ASCEND_SIM_SIMT_BEGIN
#include "ascend_sim/simt/collectives.h"
ASCEND_SIM_SIMT_END
