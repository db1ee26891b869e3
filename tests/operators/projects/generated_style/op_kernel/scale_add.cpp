#include "kernel_operator.h"

using namespace AscendC;

template <typename T, bool hasBias>
__aicore__ inline void Run(GM_ADDR x, GM_ADDR bias, GM_ADDR y, const ScaleAddTiling& tiling)
{
    GlobalTensor<T> xGm, biasGm, yGm;
    xGm.SetGlobalBuffer((__gm__ T*)x);
    biasGm.SetGlobalBuffer((__gm__ T*)bias);
    yGm.SetGlobalBuffer((__gm__ T*)y);
    TPipe pipe;
    TQue<TPosition::VECIN, 1> in;
    TQue<TPosition::VECOUT, 1> out;
    pipe.InitBuffer(in, 2, 2 * tiling.tile * sizeof(T));
    pipe.InitBuffer(out, 2, tiling.tile * sizeof(T));
    const uint32_t end = tiling.shares.starts[GetBlockIdx() + 1];
    for (uint32_t at = tiling.shares.starts[GetBlockIdx()]; at < end; at += tiling.tile) {
        const uint32_t count = end - at < tiling.tile ? end - at : tiling.tile;
        const DataCopyExtParams row{1, uint32_t(count * sizeof(T)), 0, 0, 0};
        LocalTensor<T> given = in.AllocTensor<T>();
        DataCopyPad(given, xGm[at], row, {false, 0, 0, 0});
        if constexpr (hasBias) DataCopyPad(given[tiling.tile], biasGm[at], row, {false, 0, 0, 0});
        in.EnQue(given);
        given = in.DeQue<T>();
        LocalTensor<T> made = out.AllocTensor<T>();
        Muls(made, given, T(tiling.alpha), count);
        if constexpr (hasBias) Add(made, made, given[tiling.tile], count);
        in.FreeTensor(given);
        out.EnQue(made);
        made = out.DeQue<T>();
        DataCopyPad(yGm[at], made, row);
        out.FreeTensor(made);
    }
}

extern "C" __global__ __aicore__ void scale_add(GM_ADDR x, GM_ADDR bias, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    GET_TILING_DATA(data, tiling);
    if (TILING_KEY_IS(1)) {
        Run<DTYPE_X, false>(x, bias, y, data);
    } else if (TILING_KEY_IS(2)) {
        Run<DTYPE_X, true>(x, bias, y, data);
    } else if (TILING_KEY_IS(3)) {
        static_assert(TILING_KEY_VAR == 3, "the code of another key need not compile");
    }
}
