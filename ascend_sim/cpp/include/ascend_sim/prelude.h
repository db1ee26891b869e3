// What the vendor's compiler knows without any header. Every file is compiled with this one first.
#pragma once

#include <cstddef>
#include <cstdint>

#define __CCE__ 1
#ifdef ASCEND_SIM_HOST_BUILD
#define __NPU_HOST__ 1
#else
#define __NPU_DEVICE__ 1  // the generation's macros, such as __NPU_ARCH__, come on the command line
#endif

// Host and cores share GM's addresses.
#define __gm__
#define __aicore__ __aicore__
#define __host__ __host__
#define __host_aicore__
#define __in_pipe__(...)
#define __out_pipe__(...)
#define __inout_pipe__(...)
#define __schedmode__(mode)
#define __forceinline__ inline
#define __force_inline__ inline
#define __sync_alias__
#define __check_sync_alias__
#define __BLOCK_LOCAL__ thread_local  // each core runs on a thread of its own
#define __block_local__ thread_local
#define GM_ADDR __gm__ uint8_t*
#define __bf16 bfloat16_t

// `__global__`, `__aicore__`, `__host__`, `__vector__`, `__cube__`, `__mix__`, `__kfc_workspace__` and `<<<>>>` pass
// through the preprocessor as they are, and building/rewriting.py then turns them into standard C++.

enum event_t { EVENT_ID0, EVENT_ID1, EVENT_ID2, EVENT_ID3, EVENT_ID4, EVENT_ID5, EVENT_ID6, EVENT_ID7 };

extern __thread int64_t block_idx;
extern __thread int64_t block_num;

#include "ascend_sim/numbers.h"
#include "ascend_sim/wire.h"
#include "ascend_sim/launch.h"
#include "ascend_sim/casts.h"
#include "ascend_sim/division.h"
#include "ascend_sim/accesses.h"
#include "ascend_sim/builtins.h"  // the generation's own
#include "ascend_sim/intrinsics.h"
