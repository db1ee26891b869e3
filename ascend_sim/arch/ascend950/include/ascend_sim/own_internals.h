// What the vendor's headers for the Ascend 950 keep for themselves, and real kernels use all the same.
#pragma once

#include "ascend_sim/reg/registers.h"

namespace {
[[maybe_unused]] constexpr uint32_t TWO = 2, THREE = 3, FOUR = 4;
}

namespace AscendC {

// Their names say the slot, the saturation, the merging and the rounding.
constexpr Reg::CastTrait layoutZMrgZ{Reg::RegLayout::ZERO, Reg::SatMode::UNKNOWN, Reg::MaskMergeMode::ZEROING, RoundMode::UNKNOWN};
constexpr Reg::CastTrait layoutZMrgZRndR{Reg::RegLayout::ZERO, Reg::SatMode::UNKNOWN, Reg::MaskMergeMode::ZEROING, RoundMode::CAST_RINT};
constexpr Reg::CastTrait layoutZSatSMrgZRndR{Reg::RegLayout::ZERO, Reg::SatMode::SAT, Reg::MaskMergeMode::ZEROING, RoundMode::CAST_RINT};

}  // namespace AscendC
