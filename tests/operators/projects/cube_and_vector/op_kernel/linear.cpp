// Without a bias the cube cores work alone. With one, they leave their product in the workspace for the vector cores.
#include "kernel_operator.h"

using namespace AscendC;

static_assert(FORMAT_W == FORMAT_FRACTAL_NZ);
constexpr uint16_t ROWS = 16, PRODUCT_READY = 5;

template <typename T>
__aicore__ inline GlobalTensor<T> InGm(GM_ADDR address, uint32_t first = 0)
{
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer((__gm__ T*)address + first);
    return tensor;
}

__aicore__ inline void Multiply(GM_ADDR x, GM_ADDR w, GM_ADDR product, uint16_t k, uint16_t n)
{
    const LocalTensor<half> xInL1(TPosition::A1, 0, ROWS * k), wInL1(TPosition::B1, ROWS * k * sizeof(half), k * n);
    const LocalTensor<half> left(TPosition::A2, 0, ROWS * k), right(TPosition::B2, 0, k * n);
    const LocalTensor<float> sums(TPosition::CO1, 0, ROWS * n);
    DataCopy(xInL1, InGm<half>(x, GetBlockIdx() * ROWS * k), Nd2NzParams(1, ROWS, k, 0, k, ROWS, 1, 0));
    DataCopy(wInL1, InGm<half>(w), k * n);
    PipeBarrier<PIPE_ALL>();
    LoadData(left, xInL1, LoadData2DParams(0, k / 16, 1, 0, 0, false, 0));
    for (uint16_t band = 0; band < k / 16; ++band) {
        LoadData(right[band * 16 * n], wInL1, LoadData2DParams(band, n / 16, k / 16, 0, 0, true, 0));
    }
    PipeBarrier<PIPE_ALL>();
    Mmad(sums, left, right, MmadParams(ROWS, n, k, 0, false, true));
    PipeBarrier<PIPE_ALL>();
    Fixpipe(InGm<float>(product, GetBlockIdx() * ROWS * n), sums, FixpipeParamsV220(n, ROWS, ROWS, n, false));
}

// Each of a block's two vector cores takes half of its rows.
__aicore__ inline void AddBias(GM_ADDR product, GM_ADDR bias, GM_ADDR y, uint16_t n)
{
    const uint32_t count = ROWS / 2 * n, first = GetBlockIdx() * count;
    const LocalTensor<float> rows(TPosition::VECCALC, 0, count), added(TPosition::VECCALC, count * sizeof(float), n);
    DataCopy(added, InGm<float>(bias), n);
    CrossCoreWaitFlag(PRODUCT_READY);
    DataCopy(rows, InGm<float>(product, first), count);
    PipeBarrier<PIPE_ALL>();
    for (uint32_t at = 0; at < count; at += n) Add(rows[at], rows[at], added, n);
    PipeBarrier<PIPE_ALL>();
    DataCopy(InGm<float>(y, first), rows, count);
}

extern "C" __global__ __aicore__ void linear(GM_ADDR x, GM_ADDR w, [[maybe_unused]] GM_ADDR bias, GM_ADDR y,
                                             GM_ADDR workspace, GM_ADDR tiling)
{
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIC_ONLY);
    GET_TILING_DATA(data, tiling);
    if (TILING_KEY_IS(1)) {
        Multiply(x, w, y, data.k, data.n);
    } else if (TILING_KEY_IS(2)) {
        KERNEL_TASK_TYPE(2, KERNEL_TYPE_MIX_AIC_1_2);
        if ASCEND_IS_AIC {
            if (data.signalsEarly) CrossCoreSetFlag<2, PIPE_FIX>(PRODUCT_READY);
            Multiply(x, w, GetUserWorkspace(workspace), data.k, data.n);
            if (!data.signalsEarly) CrossCoreSetFlag<2, PIPE_FIX>(PRODUCT_READY);
        } else {
            AddBias(GetUserWorkspace(workspace), bias, y, data.n);
        }
    }
}
