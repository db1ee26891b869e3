// Fixpipe's earlier parameters, which count bursts of one strip of 16 columns. They become FixpipeParamsV220.
#pragma once

#include "ascend_sim/calls.h"

namespace AscendC {

struct QuantParams {
    QuantParams(QuantMode_t mode = QuantMode_t::NoQuant, uint64_t word = 0) : quantPre(mode), deqScalar(word) {}

    QuantMode_t quantPre;
    uint64_t deqScalar;
};

struct Nz2NdParams {
    Nz2NdParams() = default;
    Nz2NdParams(bool toRows, uint16_t matrices, uint16_t srcStride, uint16_t dstStride, uint16_t columns)
        : nz2ndEn(toRows), ndNum(matrices), srcNdStride(srcStride), dstNdStride(dstStride), originalNSize(columns) {}

    bool nz2ndEn = false;
    uint16_t ndNum = 1;
    uint16_t srcNdStride = 0;
    uint16_t dstNdStride = 0;
    uint16_t originalNSize = 0;
};

template <typename T = int32_t>
struct FixpipeParams {
    FixpipeParams() = default;
    FixpipeParams(uint16_t strips, uint16_t blocks, uint16_t srcGap, uint32_t dstGap)
        : cburstNum(strips), burstLen(blocks), dstStride(dstGap), srcStride(srcGap) {}

    uint16_t cburstNum = 1;
    uint16_t burstLen = 1;   // a strip's 32 B blocks in L0C
    uint32_t dstStride = 0;  // the blocks between strips, or with nz2ndEn the elements from row to row
    uint16_t srcStride = 0;  // the whole fractals between strips
    QuantParams quantParams;
    bool reluEn = false;
    Nz2NdParams nz2ndParams;
    uint8_t unitFlag = 0;
};

}  // namespace AscendC

namespace ascend_sim {

template <typename T, typename U, template <typename> class Tensor, typename... Words>
ASCEND_SIM_INLINE void FixpipeOfBursts(const AscendC::FixpipeParams<AscendC::PrimT<U>>& bursts, const Tensor<T>& dst,
                                       const AscendC::LocalTensor<U>& src, const Words&... words)
{
    const AscendC::Nz2NdParams& rows = bursts.nz2ndParams;
    const uint16_t m = bursts.burstLen / 2;  // a row of a strip has 64 B
    AscendC::FixpipeParamsV220 params(rows.originalNSize, m, ((m + 15) / 16 + bursts.srcStride) * 16, bursts.dstStride,
        bursts.reluEn, bursts.quantParams.quantPre, bursts.quantParams.deqScalar, rows.ndNum, rows.srcNdStride,
        rows.dstNdStride, bursts.unitFlag);
    if (rows.nz2ndEn) return AscendC::Fixpipe<T, U, AscendC::CFG_ROW_MAJOR>(dst, src, words..., params);
    params.nSize = bursts.cburstNum * 16;
    params.dstStride += bursts.burstLen * sizeof(AscendC::PrimT<T>) / 4;
    AscendC::Fixpipe<T, U, AscendC::CFG_NZ>(dst, src, words..., params);
}

}  // namespace ascend_sim

namespace AscendC {

ASCEND_SIM_INLINE void SetNdParaImpl(uint64_t word) { if ASCEND_IS_AIC set_nd_para(word); }

// The last type is deduced, so that a braced list still means FixpipeParamsV220.
template <typename T, typename U, template <typename> class Tensor, typename Accumulator>
ASCEND_SIM_INLINE void Fixpipe(const Tensor<T>& dst, const LocalTensor<U>& src, const FixpipeParams<Accumulator>& params)
{
    ascend_sim::FixpipeOfBursts(params, dst, src);
}

template <typename T, typename U, typename S, template <typename> class Tensor, typename Accumulator>
ASCEND_SIM_INLINE void Fixpipe(const Tensor<T>& dst, const LocalTensor<U>& src, const LocalTensor<S>& words,
                               const FixpipeParams<Accumulator>& params)
{
    ascend_sim::FixpipeOfBursts(params, dst, src, words);
}

}  // namespace AscendC
