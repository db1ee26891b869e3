#include "keep_above_tiling.h"
#include "kernel_operator.h"

extern "C" __global__ __aicore__ void keep_above(GM_ADDR floor, GM_ADDR x, GM_ADDR y, GM_ADDR count, GM_ADDR shapes, GM_ADDR workspace, GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(KeepAboveTiling);
    GET_TILING_DATA(plan, tiling);
    (void)workspace;
    int32_t kept = 0;
    for (int64_t i = 0; i < plan.size; ++i) {
        const DTYPE_X value = reinterpret_cast<__gm__ DTYPE_X*>(x)[i];
        if (value > *reinterpret_cast<__gm__ DTYPE_FLOOR*>(floor)) reinterpret_cast<__gm__ DTYPE_Y*>(y)[kept++] = value;
    }
    *reinterpret_cast<__gm__ int32_t*>(count) = kept;
    for (int64_t i = 0; i < plan.shapeWords; ++i) reinterpret_cast<__gm__ uint64_t*>(shapes)[i] = i ? kept : 1;
    AscendC::GlobalTensor<uint64_t> any;
    any.SetGlobalBuffer(reinterpret_cast<__gm__ uint64_t*>(shapes));
    AscendC::DataCacheCleanAndInvalid<uint64_t, AscendC::CacheLine::ENTIRE_DATA_CACHE>(any);
}
