// Those of the compiler's register intrinsics that shipped kernels call directly, on top of the Reg API.
#pragma once

#define ASCEND_SIM_TAG(name, Enum, member) inline constexpr std::integral_constant<AscendC::Reg::Enum, AscendC::Reg::Enum::member> name;
ASCEND_SIM_TAG(POST_UPDATE, PostLiteral, POST_MODE_UPDATE)
ASCEND_SIM_TAG(MODE_ZEROING, MaskMergeMode, ZEROING)
ASCEND_SIM_TAG(MODE_MERGING, MaskMergeMode, MERGING)
ASCEND_SIM_TAG(PAT_ALL, MaskPattern, ALL)
ASCEND_SIM_TAG(PAT_ALLF, MaskPattern, ALLF)
ASCEND_SIM_TAG(PAT_VL1, MaskPattern, VL1)
#undef ASCEND_SIM_TAG

namespace ascend_sim::reg {
template <AscendC::Reg::MemType earlier, AscendC::Reg::MemType later>
struct Between {};
}  // namespace ascend_sim::reg

#define ASCEND_SIM_BARRIER(name, earlier, later) inline constexpr ascend_sim::reg::Between<AscendC::Reg::MemType::earlier, AscendC::Reg::MemType::later> name;
ASCEND_SIM_BARRIER(VST_VLD, VEC_STORE, VEC_LOAD)
ASCEND_SIM_BARRIER(VLD_VST, VEC_LOAD, VEC_STORE)
ASCEND_SIM_BARRIER(VST_VST, VEC_STORE, VEC_STORE)
ASCEND_SIM_BARRIER(VV_ALL, VEC_ALL, VEC_ALL)
#undef ASCEND_SIM_BARRIER

template <AscendC::Reg::MemType earlier, AscendC::Reg::MemType later>
ASCEND_SIM_INLINE void mem_bar(ascend_sim::reg::Between<earlier, later>) { AscendC::Reg::LocalMemBar<earlier, later>(); }

#define ASCEND_SIM_MASKS(bits)                                                                                                           \
    ASCEND_SIM_INLINE vector_bool plt_b##bits(uint32_t& left, decltype(POST_UPDATE)) { return AscendC::Reg::UpdateMask<uint##bits##_t>(left); } \
    template <typename Pattern>                                                                                                          \
    ASCEND_SIM_INLINE vector_bool pset_b##bits(Pattern) { return AscendC::Reg::CreateMask<uint##bits##_t, Pattern::value>(); }
ASCEND_SIM_MASKS(8)
ASCEND_SIM_MASKS(16)
ASCEND_SIM_MASKS(32)
#undef ASCEND_SIM_MASKS

template <typename U, typename Scalar, typename Mode>
ASCEND_SIM_INLINE void vdup(U& dst, Scalar scalar, vector_bool mask, Mode) { AscendC::Reg::Duplicate<AscendC::Reg::DefaultType, Mode::value>(dst, scalar, mask); }

template <typename T>
ASCEND_SIM_INLINE void vstas(vector_align& held, __ubuf__ T*& dst, int32_t stride, decltype(POST_UPDATE)) { AscendC::Reg::StoreUnAlignPost(dst, held, stride); }
