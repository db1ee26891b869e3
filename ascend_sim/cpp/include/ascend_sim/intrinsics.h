// The compiler's own functions that kernels call directly. Each is an Ascend C call under another name.
#pragma once

#include "ascend_sim/calls.h"

ASCEND_SIM_INLINE void pipe_barrier(pipe_t pipe) { ascend_sim::Tell("pipe_barrier", pipe); }
ASCEND_SIM_INLINE void set_flag(pipe_t src, pipe_t dst, int32_t id) { ascend_sim::Tell("pipe_flag", "set_flag", src, dst, id); }
ASCEND_SIM_INLINE void wait_flag(pipe_t src, pipe_t dst, int32_t id) { ascend_sim::Tell("pipe_flag", "wait_flag", src, dst, id); }
ASCEND_SIM_INLINE void wait_flag_dev(uint16_t id) { AscendC::CrossCoreWaitFlag(id); }

ASCEND_SIM_INLINE void set_mask_count() { AscendC::SetMaskCount(); }
ASCEND_SIM_INLINE void set_mask_norm() { AscendC::SetMaskNorm(); }
ASCEND_SIM_INLINE void set_vector_mask(uint64_t high, uint64_t low) { AscendC::SetVectorMask<int8_t>(high, low); }
ASCEND_SIM_INLINE void set_atomic_none() { AscendC::SetAtomicNone(); }
ASCEND_SIM_INLINE void icache_preload(int64_t length) { AscendC::ICachePreLoad(length); }

inline int64_t get_block_idx() { return block_idx; }
inline int64_t get_block_num() { return block_num; }
inline int64_t get_subblockid() { return AscendC::GetSubBlockIdx(); }
inline int64_t get_subblockdim() { return AscendC::GetSubBlockNum(); }
