// The calls on masks. Where a call has two names, the second is the older.
#pragma once

#include "ascend_sim/reg/registers.h"

namespace AscendC::Reg {

template <typename T, const RegTrait& regTrait = RegTraitNumOne>
ASCEND_SIM_INLINE MaskReg UpdateMask(uint32_t& left)
{
    constexpr uint32_t lanes = VECTOR_REG_WIDTH * regTrait.REG_NUM / sizeof(T);
    const uint32_t taken = left < lanes ? left : lanes;
    left -= taken;
    return {ascend_sim::reg::Note<RegTensor<T, regTrait>>("update_mask", 1, {taken})};
}

template <typename T, MaskPattern pattern = MaskPattern::ALL, const RegTrait& regTrait = RegTraitNumOne>
ASCEND_SIM_INLINE MaskReg CreateMask() { return {ascend_sim::reg::Note<RegTensor<T, regTrait>, MaskReg, pattern>("create_mask", 1, {})}; }

template <typename T>
ASCEND_SIM_INLINE MaskReg MoveMask() { return {ascend_sim::reg::Note<RegTensor<T>>("move_mask", 1, {})}; }

template <typename T = DefaultType, int16_t offset, typename U>
ASCEND_SIM_INLINE void MaskGenWithRegTensor(MaskReg& dst, U& src) { ascend_sim::reg::Make<U, offset>("mask_from_bits", dst, {}, src); }

#define ASCEND_SIM_LOGIC(Name, name) \
    ASCEND_SIM_INLINE void Name(MaskReg& dst, MaskReg& src0, MaskReg& src1, MaskReg& mask) { ascend_sim::reg::Make<MaskReg>(name, dst, {}, src0, src1, mask); }
ASCEND_SIM_LOGIC(And, "mask_and")
ASCEND_SIM_LOGIC(MaskAnd, "mask_and")
ASCEND_SIM_LOGIC(Or, "mask_or")
ASCEND_SIM_LOGIC(MaskOr, "mask_or")
ASCEND_SIM_LOGIC(Xor, "mask_xor")
ASCEND_SIM_LOGIC(MaskXor, "mask_xor")
ASCEND_SIM_LOGIC(Select, "mask_select")
ASCEND_SIM_LOGIC(MaskSel, "mask_select")
#undef ASCEND_SIM_LOGIC

#define ASCEND_SIM_ON_ONE_MASK(Not, Move, Pack, UnPack)                                                                                     \
    ASCEND_SIM_INLINE void Not(MaskReg& dst, MaskReg& src, MaskReg& mask) { ascend_sim::reg::Make<MaskReg>("mask_not", dst, {}, src, mask); } \
    ASCEND_SIM_INLINE void Move(MaskReg& dst, MaskReg& src, MaskReg& mask) { And(dst, src, src, mask); }                                    \
    ASCEND_SIM_INLINE void Move(MaskReg& dst, MaskReg& src) { ascend_sim::reg::Make<MaskReg>("mask_move", dst, {}, src); }                  \
    template <HighLowPart part = HighLowPart::LOWEST>                                                                                       \
    ASCEND_SIM_INLINE void Pack(MaskReg& dst, MaskReg& src) { ascend_sim::reg::Make<MaskReg, part>("mask_pack", dst, {}, src); }            \
    template <HighLowPart part = HighLowPart::LOWEST>                                                                                       \
    ASCEND_SIM_INLINE void UnPack(MaskReg& dst, MaskReg& src) { ascend_sim::reg::Make<MaskReg, part>("mask_unpack", dst, {}, src); }
ASCEND_SIM_ON_ONE_MASK(Not, Move, Pack, UnPack)
ASCEND_SIM_ON_ONE_MASK(MaskNot, MaskMov, MaskPack, MaskUnPack)
#undef ASCEND_SIM_ON_ONE_MASK

#define ASCEND_SIM_INTERLEAVE(Name, name)                                                                \
    template <typename T>                                                                                \
    ASCEND_SIM_INLINE void Name(MaskReg& dst0, MaskReg& dst1, MaskReg& src0, MaskReg& src1)              \
    {                                                                                                    \
        ascend_sim::reg::Give(ascend_sim::reg::Note<RegTensor<T>>(name, 2, {}, src0, src1), dst0, dst1); \
    }
ASCEND_SIM_INTERLEAVE(Interleave, "mask_interleave")
ASCEND_SIM_INTERLEAVE(MaskInterleave, "mask_interleave")
ASCEND_SIM_INTERLEAVE(DeInterleave, "mask_deinterleave")
ASCEND_SIM_INTERLEAVE(MaskDeInterleave, "mask_deinterleave")
#undef ASCEND_SIM_INTERLEAVE

}  // namespace AscendC::Reg
