// The compiler's own functions that kernels call directly. Each is an Ascend C call under another name.
#pragma once

#include "ascend_sim/calls.h"
#include "ascend_sim/cube_intrinsics.h"
#include "ascend_sim/vector_intrinsics.h"

ASCEND_SIM_INLINE void pipe_barrier(pipe_t pipe) { ascend_sim::Tell("pipe_barrier", pipe); }
ASCEND_SIM_INLINE void set_flag(pipe_t src, pipe_t dst, int32_t id) { ascend_sim::Tell("pipe_flag", "set_flag", src, dst, id); }
ASCEND_SIM_INLINE void wait_flag(pipe_t src, pipe_t dst, int32_t id) { ascend_sim::Tell("pipe_flag", "wait_flag", src, dst, id); }
ASCEND_SIM_INLINE void wait_flag_dev(uint16_t id) { AscendC::CrossCoreWaitFlag(id); }

ASCEND_SIM_INLINE void set_mask_count() { AscendC::SetMaskCount(); }
ASCEND_SIM_INLINE void set_mask_norm() { AscendC::SetMaskNorm(); }
ASCEND_SIM_INLINE void set_vector_mask(uint64_t high, uint64_t low) { AscendC::SetVectorMask<int8_t>(high, low); }
ASCEND_SIM_INLINE void set_atomic_none() { AscendC::SetAtomicNone(); }
ASCEND_SIM_INLINE void icache_preload(int64_t length) { AscendC::ICachePreLoad(length); }
ASCEND_SIM_INLINE void set_ffts_base_addr(uint64_t address) { AscendC::SetSyncBaseAddr(address); }

ASCEND_SIM_INLINE void ffts_cross_core_sync(pipe_t pipe, uint64_t message)
{
    using ascend_sim::Keyword;
    ascend_sim::Tell("cross_core_set_flag", Keyword{"mode", message >> 4 & 3}, Keyword{"pipe", pipe}, message >> 8 & 15);
}

// A copy's third parameter is a stream id of the memory management unit, which kernels leave at 0.
#define ASCEND_SIM_COPY(name, to, from, ...)                                                                          \
    ASCEND_SIM_INLINE void name(to void* dst, const from void* src, uint8_t, uint16_t bursts, uint16_t blocks,        \
                                uint16_t srcGap, uint16_t dstGap __VA_OPT__(, pad_t padding))                         \
    {                                                                                                                 \
        __VA_OPT__(ascendc_assert(padding == PAD_NONE, "ascend-sim lacks the padding modes");)                        \
        const AscendC::DataCopyParams params(bursts, blocks, srcGap, dstGap);                                         \
        AscendC::DataCopy(ascend_sim::At((to uint16_t*)dst), ascend_sim::At((from uint16_t*)src), params);            \
    }
ASCEND_SIM_COPY(copy_gm_to_ubuf, __ubuf__, __gm__)
ASCEND_SIM_COPY(copy_ubuf_to_gm, __gm__, __ubuf__)
ASCEND_SIM_COPY(copy_ubuf_to_ubuf, __ubuf__, __ubuf__)
ASCEND_SIM_COPY(copy_cbuf_to_gm, __gm__, __cbuf__)
ASCEND_SIM_COPY(copy_gm_to_cbuf, __cbuf__, __gm__, with padding)

#define ASCEND_SIM_COPIES_OF_WIDTH(width, T)                                                                              \
    ASCEND_SIM_INLINE void copy_gm_to_ubuf_align_##width(__ubuf__ void* dst, const void* src, uint8_t, uint16_t bursts,   \
        uint32_t bytes, uint8_t left, uint8_t right, uint32_t srcGap, uint32_t dstGap)                                    \
    {                                                                                                                     \
        AscendC::DataCopyPad(ascend_sim::At((__ubuf__ T*)dst), ascend_sim::At((T*)src),                                   \
            AscendC::DataCopyExtParams(bursts, bytes, srcGap, dstGap, 0), AscendC::DataCopyPadExtParams<T>(false, left, right, 0)); \
    }                                                                                                                     \
    ASCEND_SIM_INLINE void copy_ubuf_to_gm_align_##width(void* dst, const __ubuf__ void* src, uint8_t, uint16_t bursts,   \
        uint32_t bytes, uint8_t left, uint8_t right, uint32_t srcGap, uint32_t dstGap)                                    \
    {                                                                                                                     \
        ascendc_assert(left == 0 && right == 0, "a store has no padding");                                                \
        AscendC::DataCopyPad(ascend_sim::At((T*)dst), ascend_sim::At((__ubuf__ T*)src),                                   \
            AscendC::DataCopyExtParams(bursts, bytes, srcGap, dstGap, 0));                                                \
    }
ASCEND_SIM_COPIES_OF_WIDTH(b8, int8_t)
ASCEND_SIM_COPIES_OF_WIDTH(b16, int16_t)
ASCEND_SIM_COPIES_OF_WIDTH(b32, int32_t)

inline int64_t get_block_idx() { return block_idx; }
inline int64_t get_block_num() { return block_num; }
inline int64_t get_subblockid() { return AscendC::GetSubBlockIdx(); }
inline int64_t get_subblockdim() { return AscendC::GetSubBlockNum(); }
