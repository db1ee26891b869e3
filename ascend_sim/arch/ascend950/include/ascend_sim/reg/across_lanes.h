// The register calls that move data between lanes. Where a call has two names, the second is the older.
#pragma once

#include "ascend_sim/reg/arithmetic.h"

namespace AscendC::Reg {

template <ReduceType type = ReduceType::SUM, typename T = DefaultType, typename U = DefaultType, ASCEND_SIM_MERGE, typename S, typename V>
ASCEND_SIM_INLINE void Reduce(S& dst, V src, MaskReg mask) { ascend_sim::reg::MakeMasked<mode, V, type>("reduce", dst, mask, {}, src); }

template <ReduceType type = ReduceType::SUM, typename T = DefaultType, typename U = DefaultType, ASCEND_SIM_MERGE, typename S, typename V>
ASCEND_SIM_INLINE void ReduceDataBlock(S& dst, V src, MaskReg mask) { ascend_sim::reg::MakeMasked<mode, V, type>("reduce_blocks", dst, mask, {}, src); }

template <ReduceType type, typename T, MaskMergeMode mode, typename U>
ASCEND_SIM_INLINE void ReduceDataBlock(U& dst, U src, MaskReg mask) { ReduceDataBlock<type, T, T, mode>(dst, src, mask); }

template <typename T = DefaultType, typename U = DefaultType, ASCEND_SIM_MERGE, typename S, typename V>
ASCEND_SIM_INLINE void ReduceSum(S& dst, V src, MaskReg mask) { Reduce<ReduceType::SUM, T, U, mode>(dst, src, mask); }

#define ASCEND_SIM_REDUCE(Name, Call, type)                            \
    template <typename T = DefaultType, ASCEND_SIM_MERGE, typename U> \
    ASCEND_SIM_INLINE void Name(U& dst, U src, MaskReg mask) { Call<ReduceType::type, T, T, mode>(dst, src, mask); }
ASCEND_SIM_REDUCE(ReduceMax, Reduce, MAX)
ASCEND_SIM_REDUCE(ReduceMin, Reduce, MIN)
ASCEND_SIM_REDUCE(ReduceSumWithDataBlock, ReduceDataBlock, SUM)
ASCEND_SIM_REDUCE(ReduceMaxWithDataBlock, ReduceDataBlock, MAX)
ASCEND_SIM_REDUCE(ReduceMinWithDataBlock, ReduceDataBlock, MIN)
#undef ASCEND_SIM_REDUCE

template <PairReduce type = PairReduce::SUM, typename T = DefaultType, ASCEND_SIM_MERGE, typename U>
ASCEND_SIM_INLINE void PairReduceElem(U& dst, U src, MaskReg mask) { ascend_sim::reg::MakeMasked<mode, U, ReduceType::SUM>("reduce_pairs", dst, mask, {}, src); }

// A pair of registers is shuffled half by half.
#define ASCEND_SIM_INTERLEAVE(Name, name)                                                                                   \
    template <typename T = DefaultType, typename U>                                                                         \
    ASCEND_SIM_INLINE void Name(U& dst0, U& dst1, U& src0, U& src1)                                                         \
    {                                                                                                                       \
        for (int part = 0; part < U::REG_NUM; ++part) {                                                                     \
            ascend_sim::reg::Give(ascend_sim::reg::Note<U>(name, 2, {}, src0.reg[part], src1.reg[part]), dst0.reg[part], dst1.reg[part]); \
        }                                                                                                                   \
    }
ASCEND_SIM_INTERLEAVE(Interleave, "interleave")
ASCEND_SIM_INTERLEAVE(DeInterleave, "deinterleave")
#undef ASCEND_SIM_INTERLEAVE

template <typename T = DefaultType, typename U = DefaultType, HighLowPart part = HighLowPart::LOWEST, typename S, typename V>
ASCEND_SIM_INLINE void Pack(S& dst, V& src)
{
    if constexpr (V::REG_NUM == 2) ascend_sim::reg::Make<S>("move", dst, {}, src.reg[0]);
    else ascend_sim::reg::Make<V, part>("pack", dst, {}, src);
}

template <typename T = DefaultType, typename U = DefaultType, HighLowPart part = HighLowPart::LOWEST, typename S, typename V>
ASCEND_SIM_INLINE void UnPack(S& dst, V& src)
{
    if constexpr (S::REG_NUM == 2) ascend_sim::reg::Make<V>("widen", dst, {}, src);
    else ascend_sim::reg::Make<V, part>("unpack", dst, {}, src);
}

#define ASCEND_SIM_SQUEEZE(Squeeze, Unsqueeze)                                                                                \
    template <typename T = DefaultType, GatherMaskMode store = GatherMaskMode::NO_STORE_REG, typename U>                      \
    ASCEND_SIM_INLINE void Squeeze(U& dst, U& src, MaskReg& mask) { ascend_sim::reg::Make<U, store>("squeeze", dst, {}, src, mask); } \
    template <typename T = DefaultType, typename U>                                                                           \
    ASCEND_SIM_INLINE void Unsqueeze(U& dst, MaskReg& mask) { ascend_sim::reg::Make<U>("unsqueeze", dst, {}, mask); }
ASCEND_SIM_SQUEEZE(Squeeze, Unsqueeze)
ASCEND_SIM_SQUEEZE(GatherMask, PrefixSum)
#undef ASCEND_SIM_SQUEEZE

template <typename T = DefaultType, typename U = DefaultType, typename S, typename V>
ASCEND_SIM_INLINE void Gather(S& dst, S& src, V& index) { ascend_sim::reg::Make<V>("permute", dst, {}, src, index); }

template <typename T = DefaultType, typename U = DefaultType, HistogramsBinType bins, HistogramsType type, typename S, typename V>
ASCEND_SIM_INLINE void Histograms(V& dst, S& src, MaskReg& mask) { ascend_sim::reg::Make<S, bins, type>("histograms", dst, {}, dst, src, mask); }

using AscendC::GetSpr;

template <SpecialPurposeReg spr>
ASCEND_SIM_INLINE void ClearSpr() { ascend_sim::reg::Note<MaskReg>("clear_ar", 0, {}); }

}  // namespace AscendC::Reg
