// The compiler's functions for the cube core. Each is an Ascend C call on plain pointers.
#pragma once

#include "ascend_sim/calls.h"

#define ASCEND_SIM_ND2NZ(width, size)                                                                                     \
    template <typename T, typename... Fields>                                                                             \
    ASCEND_SIM_INLINE void copy_gm_to_cbuf_multi_nd2nz_##width(__cbuf__ T* dst, T* src, uint8_t, Fields... fields)        \
    {                                                                                                                     \
        static_assert(sizeof(T) == size, "the pointers' type must have the width in the name");                           \
        AscendC::DataCopy(ascend_sim::At(dst), ascend_sim::At(src), AscendC::Nd2NzParams(fields...));                     \
    }
ASCEND_SIM_ND2NZ(b8, 1)
ASCEND_SIM_ND2NZ(b16, 2)
ASCEND_SIM_ND2NZ(b32s, 4)

// Its other value is left out, as `dec` would clash with the standard library's.
enum addr_cal_mode_t { inc };

#define ASCEND_SIM_LOAD_2D(name, to)                                                                                      \
    template <typename T>                                                                                                 \
    ASCEND_SIM_INLINE void name(to T* dst, __cbuf__ T* src, uint16_t start, uint8_t repeats, uint16_t srcStride,          \
                                uint16_t dstGap, uint8_t sid, bool transposes, addr_cal_mode_t direction)                 \
    {                                                                                                                     \
        const AscendC::LoadData2DParams params(start, repeats, srcStride, sid, dstGap, transposes, direction);            \
        AscendC::LoadData(ascend_sim::At(dst), ascend_sim::At(src), params);                                              \
    }
ASCEND_SIM_LOAD_2D(load_cbuf_to_ca, __ca__)
ASCEND_SIM_LOAD_2D(load_cbuf_to_cb, __cb__)

#define ASCEND_SIM_LOAD_FROM_GM(name, to)                                                                                 \
    template <typename T>                                                                                                 \
    ASCEND_SIM_INLINE void name(to T* dst, T* src, uint16_t start, uint8_t repeats, uint16_t srcStride, uint16_t dstGap,  \
                                uint8_t sid, addr_cal_mode_t direction)                                                   \
    {                                                                                                                     \
        const AscendC::LoadData2DParams params(start, repeats, srcStride, sid, dstGap, false, direction);                 \
        AscendC::LoadData(ascend_sim::At(dst), ascend_sim::At(src), params);                                              \
    }
ASCEND_SIM_LOAD_FROM_GM(load_gm_to_ca, __ca__)
ASCEND_SIM_LOAD_FROM_GM(load_gm_to_cb, __cb__)

#define ASCEND_SIM_LOAD_TRANSPOSED(name, to)                                                                              \
    template <typename T>                                                                                                 \
    ASCEND_SIM_INLINE void name(to T* dst, __cbuf__ T* src, uint16_t start, uint8_t repeats, uint16_t srcStride,          \
                                uint16_t dstGap, addr_cal_mode_t direction, uint16_t dstFractalGap)                       \
    {                                                                                                                     \
        const AscendC::LoadData2dTransposeParams params(start, repeats, srcStride, dstGap, dstFractalGap, direction);     \
        AscendC::LoadDataWithTranspose(ascend_sim::At(dst), ascend_sim::At(src), params);                                 \
    }
ASCEND_SIM_LOAD_TRANSPOSED(load_cbuf_to_ca_transpose, __ca__)
ASCEND_SIM_LOAD_TRANSPOSED(load_cbuf_to_cb_transpose, __cb__)

// The widest type that a 3-D load pads has 32 bits.
ASCEND_SIM_INLINE void set_padding(uint64_t bits) { AscendC::SetLoadDataPaddingValue(uint32_t(bits)); }

template <typename C, typename A, typename B>
ASCEND_SIM_INLINE void mad(__cc__ C* c, __ca__ A* a, __cb__ B* b, uint16_t m, uint16_t k, uint16_t n, uint8_t unitFlag,
                           bool alignsK, bool takesBias, bool initialises)
{
    AscendC::MmadParams params(m, n, k, unitFlag, takesBias, initialises);
    params.kDirectionAlign = alignsK;
    AscendC::Mmad(ascend_sim::At(c), ascend_sim::At(a), ascend_sim::At(b), params);
}

ASCEND_SIM_INLINE void set_nd_para(uint64_t fields) { AscendC::SetFixpipeNz2ndFlag(fields, fields >> 16, fields >> 32); }

#define ASCEND_SIM_FROM_L0C(name, to)                                                                                     \
    template <typename T, typename U>                                                                                     \
    ASCEND_SIM_INLINE void name(to T* dst, __cc__ U* src, uint8_t, uint16_t n, uint16_t m, uint32_t dstStride,            \
        uint16_t srcStride, uint8_t unitFlag, QuantMode_t quantisation, uint8_t relu, bool splitsChannels, bool toRows)   \
    {                                                                                                                     \
        AscendC::DataCopyCO12DstParams params(n, m, dstStride, srcStride, quantisation, relu, splitsChannels, toRows);    \
        params.unitFlag = unitFlag;                                                                                       \
        AscendC::DataCopy(ascend_sim::At(dst), ascend_sim::At(src), params);                                              \
    }
ASCEND_SIM_FROM_L0C(copy_matrix_cc_to_gm, __gm__)
ASCEND_SIM_FROM_L0C(copy_matrix_cc_to_cbuf, __cbuf__)
