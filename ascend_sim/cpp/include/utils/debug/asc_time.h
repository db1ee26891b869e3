// Time stamps and profiling marks, under their C names.
#pragma once

#include "kernel_operator.h"

ASCEND_SIM_INLINE void asc_time_stamp(uint32_t label) { AscendC::PrintTimeStamp(label); }
ASCEND_SIM_INLINE void asc_prof_start() { AscendC::MetricsProfStart(); }
ASCEND_SIM_INLINE void asc_prof_stop() { AscendC::MetricsProfStop(); }
