// The compiler's functions on the scalar unit's registers. Each is an Ascend C call under another name.
#pragma once

#include "ascend_sim/calls.h"

ASCEND_SIM_INLINE void set_mov_pad_val(uint64_t bits) { AscendC::SetPadValue(uint32_t(bits)); }
ASCEND_SIM_INLINE int64_t get_rsvd_cnt() { return AscendC::GetGatherMaskRemainCount(); }
ASCEND_SIM_INLINE int64_t clz(uint64_t bits) { return AscendC::CountLeadingZero(bits); }
ASCEND_SIM_INLINE int64_t bcnt0(uint64_t bits) { return AscendC::GetBitCount<0>(bits); }
ASCEND_SIM_INLINE int64_t bcnt1(uint64_t bits) { return AscendC::GetBitCount<1>(bits); }
ASCEND_SIM_INLINE int64_t sff0(uint64_t bits) { return AscendC::GetSFFValue<0>(bits); }
ASCEND_SIM_INLINE int64_t sff1(uint64_t bits) { return AscendC::GetSFFValue<1>(bits); }
ASCEND_SIM_INLINE void trap() { AscendC::Trap(); }
