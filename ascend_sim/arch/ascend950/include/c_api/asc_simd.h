// A part of Ascend C's C API: what a kernel needs around its SIMT threads, and plain arithmetic on registers.
// An intrinsic is defined only where a program's own text names it, so the calls that lead to one are macros.
#pragma once

#include "kernel_operator.h"

#define ASC_IS_AIV ASCEND_IS_AIV
#define ASC_IS_AIC ASCEND_IS_AIC

ASCEND_SIM_INLINE void asc_init()
{
    if ASC_IS_AIV AscendC::SetAtomicNone(), AscendC::SetMaskNorm(), AscendC::ResetMask();
}

constexpr int64_t asc_get_vf_len() { return AscendC::VECTOR_REG_WIDTH; }
#define asc_get_block_idx get_block_idx
#define asc_get_block_num get_block_num
#define asc_get_sub_block_id get_subblockid
#define asc_get_sub_block_num get_subblockdim
#define asc_get_system_cycle get_sys_cnt

enum ascMutexExecuteMode { ASC_LOCK_BLOCK, ASC_LOCK_NON_BLOCK };
#define asc_lock(pipe, id, ...) get_buf(pipe, id, ascMutexExecuteMode(__VA_ARGS__))
#define asc_unlock(pipe, id, ...) rls_buf(pipe, id, ascMutexExecuteMode(__VA_ARGS__))
#define asc_sync_notify set_flag
#define asc_sync_wait wait_flag
#define asc_sync_pipe pipe_barrier
#define asc_sync_data_barrier dsb
#define asc_sync() pipe_barrier(PIPE_ALL)
#define asc_sync_vec asc_sync

enum class asc_load_l2_cache_mode : uint8_t { NORMAL_FIRST_VICTIM, NORMAL_LAST_VICTIM, NORMAL_PERSISTENT, NOTALLOC_KEEP = 4, NOTALLOC_CLEAN, NOTALLOC_DROP };
enum class asc_store_l2_cache_mode : uint8_t { NORMAL_FIRST_VICTIM, NORMAL_LAST_VICTIM, NORMAL_PERSISTENT, NOTALLOC_CLEAN = 4 };

namespace ascend_sim::c_api {

template <typename Copy, typename T, typename Mode>
ASCEND_SIM_INLINE void Load(Copy copy, __ubuf__ T* dst, __gm__ const T* src, uint16_t rows, uint32_t bytes, uint8_t left, uint8_t right, bool usesValue,
                            Mode mode, uint64_t srcPitch, uint32_t dstPitch)
{
    if ASC_IS_AIV copy(dst, src, 0, rows, bytes, left, right, usesValue, uint8_t(mode), srcPitch, dstPitch);
}

template <typename Copy>
ASCEND_SIM_INLINE void Load(Copy copy, __ubuf__ void* dst, __gm__ const void* src, uint32_t bytes)
{
    Load(copy, (__ubuf__ uint8_t*)dst, (__gm__ const uint8_t*)src, 1, bytes, 0, 0, false, 0, 0, 0);
}

template <typename Copy, typename T, typename Mode>
ASCEND_SIM_INLINE void Store(Copy copy, __gm__ T* dst, __ubuf__ const T* src, uint16_t rows, uint32_t bytes, Mode mode, uint64_t dstPitch, uint32_t srcPitch)
{
    if ASC_IS_AIV copy(dst, src, 0, rows, bytes, uint8_t(mode), dstPitch, srcPitch);
}

template <typename Copy, typename T, typename U>
ASCEND_SIM_INLINE void Store(Copy copy, __gm__ T* dst, __ubuf__ U* src, uint32_t bytes) { Store<Copy, T>(copy, dst, (__ubuf__ const T*)src, 1, bytes, 0, 0, 0); }

}  // namespace ascend_sim::c_api

#define ASCEND_SIM_CALLING(intrinsic) [](auto... arguments) __attribute__((always_inline, nodebug)) { intrinsic(arguments...); }
#define asc_copy_gm2ub_align(...) ::ascend_sim::c_api::Load(ASCEND_SIM_CALLING(copy_gm_to_ubuf_align_v2), __VA_ARGS__)
#define asc_copy_ub2gm_align(...) ::ascend_sim::c_api::Store(ASCEND_SIM_CALLING(copy_ubuf_to_gm_align_v2), __VA_ARGS__)
#define asc_copy_gm2ub(dst, src, bytes) asc_copy_gm2ub_align(dst, src, bytes)
#define asc_copy_ub2gm(dst, src, bytes) asc_copy_ub2gm_align(dst, src, bytes)
#define asc_copy_gm2ub_sync(...) (asc_copy_gm2ub(__VA_ARGS__), asc_sync())
#define asc_copy_ub2gm_sync(...) (asc_copy_ub2gm(__VA_ARGS__), asc_sync())
#define asc_copy_gm2ub_align_sync asc_copy_gm2ub_sync
#define asc_copy_ub2gm_align_sync asc_copy_ub2gm_sync

#define asc_mem_bar mem_bar
#define asc_create_mask_b8 pset_b8
#define asc_create_mask_b16 pset_b16
#define asc_create_mask_b32 pset_b32
ASCEND_SIM_INLINE vector_bool asc_update_mask_b8(uint32_t& left) { return plt_b8(left, POST_UPDATE); }
ASCEND_SIM_INLINE vector_bool asc_update_mask_b16(uint32_t& left) { return plt_b16(left, POST_UPDATE); }
ASCEND_SIM_INLINE vector_bool asc_update_mask_b32(uint32_t& left) { return plt_b32(left, POST_UPDATE); }

template <typename T>
ASCEND_SIM_INLINE void asc_loadalign(ascend_sim::Vector<T>& dst, __ubuf__ T* src, int32_t offset = 0) { AscendC::Reg::LoadAlign<T>(dst, src + offset); }
template <typename T>
ASCEND_SIM_INLINE void asc_storealign(__ubuf__ T* dst, ascend_sim::Vector<T> src, vector_bool mask) { AscendC::Reg::StoreAlign<T>(dst, src, mask); }

#define ASCEND_SIM_AS(name, ...)                    \
    template <typename Result, typename... Sources> \
    ASCEND_SIM_INLINE void name(Result& dst, Sources... sources) { AscendC::Reg::__VA_ARGS__(dst, sources...); }
#define ASCEND_SIM_BOTH(name, Name) ASCEND_SIM_AS(name, Name) ASCEND_SIM_AS(name##_scalar, Name##s)
#define ASCEND_SIM_COMPARISON(name, MODE)                                              \
    ASCEND_SIM_AS(name, Compare<AscendC::Reg::DefaultType, AscendC::CMPMODE::MODE>) \
    ASCEND_SIM_AS(name##_scalar, Compares<AscendC::Reg::DefaultType, AscendC::CMPMODE::MODE>)
ASCEND_SIM_BOTH(asc_add, Add) ASCEND_SIM_BOTH(asc_mul, Mul) ASCEND_SIM_BOTH(asc_max, Max) ASCEND_SIM_BOTH(asc_min, Min)
ASCEND_SIM_BOTH(asc_shiftleft, ShiftLeft) ASCEND_SIM_BOTH(asc_shiftright, ShiftRight)
ASCEND_SIM_AS(asc_sub, Sub) ASCEND_SIM_AS(asc_div, Div) ASCEND_SIM_AS(asc_abs, Abs) ASCEND_SIM_AS(asc_neg, Neg) ASCEND_SIM_AS(asc_relu, Relu)
ASCEND_SIM_AS(asc_exp, Exp) ASCEND_SIM_AS(asc_ln, Ln) ASCEND_SIM_AS(asc_sqrt, Sqrt)
ASCEND_SIM_AS(asc_and, And) ASCEND_SIM_AS(asc_or, Or) ASCEND_SIM_AS(asc_xor, Xor) ASCEND_SIM_AS(asc_not, Not)
ASCEND_SIM_AS(asc_select, Select) ASCEND_SIM_AS(asc_duplicate, Duplicate) ASCEND_SIM_AS(asc_duplicate_scalar, Duplicate)
ASCEND_SIM_AS(asc_reduce_sum, ReduceSum) ASCEND_SIM_AS(asc_reduce_max, ReduceMax) ASCEND_SIM_AS(asc_reduce_min, ReduceMin)
ASCEND_SIM_COMPARISON(asc_eq, EQ) ASCEND_SIM_COMPARISON(asc_ne, NE) ASCEND_SIM_COMPARISON(asc_lt, LT)
ASCEND_SIM_COMPARISON(asc_le, LE) ASCEND_SIM_COMPARISON(asc_gt, GT) ASCEND_SIM_COMPARISON(asc_ge, GE)
#undef ASCEND_SIM_AS
#undef ASCEND_SIM_BOTH
#undef ASCEND_SIM_COMPARISON
