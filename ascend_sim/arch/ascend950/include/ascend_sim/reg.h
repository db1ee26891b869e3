// The Reg API, whose older name is MicroAPI. registers/ says what each call does, costs and may not do.
#pragma once

#include "ascend_sim/reg/accesses.h"
#include "ascend_sim/reg/across_lanes.h"
#include "ascend_sim/reg/arithmetic.h"
#include "ascend_sim/reg/masks.h"

#define ASCEND_SIM_LOAD LoadAlign
#define ASCEND_SIM_STORE StoreAlign
#define ASCEND_SIM_LOAD_PRE LoadUnAlignPre
#define ASCEND_SIM_LOAD_UNALIGNED LoadUnAlign
#define ASCEND_SIM_STORE_UNALIGNED StoreUnAlign
#define ASCEND_SIM_STORE_POST StoreUnAlignPost
#define ASCEND_SIM_INDEXED(Name) Name
#include "ascend_sim/reg/copies.h"

#define ASCEND_SIM_LOAD DataCopy
#define ASCEND_SIM_STORE DataCopy
#define ASCEND_SIM_LOAD_PRE DataCopyUnAlignPre
#define ASCEND_SIM_LOAD_UNALIGNED DataCopyUnAlign
#define ASCEND_SIM_STORE_UNALIGNED DataCopyUnAlign
#define ASCEND_SIM_STORE_POST DataCopyUnAlignPost
#define ASCEND_SIM_INDEXED(Name) DataCopy##Name
#include "ascend_sim/reg/copies.h"

namespace AscendC::Reg {

template <typename T = DefaultType, typename U>
ASCEND_SIM_INLINE void Load(U& dst, __ubuf__ T* src)
{
    UnalignReg held;
    LoadUnAlignPre(held, src);
    LoadUnAlign(dst, held, src);
}

template <typename T = DefaultType, typename U>
ASCEND_SIM_INLINE void Store(__ubuf__ T* dst, U& src, uint32_t count = VECTOR_REG_WIDTH / sizeof(T))
{
    UnalignReg held;
    StoreUnAlign(dst, src, held, count);
    StoreUnAlignPost(dst, held, 0);
}

template <typename T>
ASCEND_SIM_INLINE AddrReg CreateAddrReg(uint16_t index0, uint32_t stride0, uint16_t index1 = 0, uint32_t stride1 = 0, uint16_t index2 = 0,
                                        uint32_t stride2 = 0, uint16_t index3 = 0, uint32_t stride3 = 0)
{
    return {uint32_t(sizeof(T)) * (index0 * stride0 + index1 * stride1 + index2 * stride2 + index3 * stride3)};
}

template <MemType earlier, MemType later>
ASCEND_SIM_INLINE void LocalMemBar() { ascend_sim::reg::Note<MaskReg, MaskReg, earlier, later>("barrier", 0, {}); }

}  // namespace AscendC::Reg

#include "ascend_sim/reg/intrinsics.h"
