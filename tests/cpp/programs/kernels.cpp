// Kernels without a main, for launching from Python.

#include "kernel_operator.h"

using namespace AscendC;

struct Tiling {
    uint32_t count;
    float scale;
};

// Its twin in Python is in test_compiled_kernels.py.
template <typename T>
__global__ __vector__ void scale(__gm__ T* x, __gm__ T* y, Tiling tiling, T offset)
{
    GlobalTensor<T> xGm, yGm;
    xGm.SetGlobalBuffer(x + GetBlockIdx() * tiling.count);
    yGm.SetGlobalBuffer(y + GetBlockIdx() * tiling.count);
    TPipe pipe;
    TQue<TPosition::VECIN, 1> in;
    TQue<TPosition::VECOUT, 1> out;
    pipe.InitBuffer(in, 2, 128 * sizeof(T));
    pipe.InitBuffer(out, 2, 128 * sizeof(T));
    for (uint32_t first = 0; first < tiling.count; first += 128) {
        LocalTensor<T> loaded = in.AllocTensor<T>();
        DataCopy(loaded, xGm[first], 128);
        in.EnQue(loaded);
        loaded = in.DeQue<T>();
        LocalTensor<T> result = out.AllocTensor<T>();
        Muls(result, loaded, T(tiling.scale), 128);
        Adds(result, result, offset, 64, 2, {1, 1, 4, 4});
        out.EnQue(result);
        in.FreeTensor(loaded);
        result = out.DeQue<T>();
        DataCopy(yGm[first], result, 128);
        out.FreeTensor(result);
    }
}

// Each core writes down who it is, in a line of the data cache of its own.
__global__ __aicore__ void roll_call(__gm__ int32_t* limit, __gm__ int32_t* seen)
{
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_1);
    GlobalTensor<int32_t> limitGm, line;
    limitGm.SetGlobalBuffer(limit);
    line.SetGlobalBuffer(seen + (2 * GetBlockIdx() + (g_coreType == AIV)) * 16);
    for (int32_t i = 0; i < limitGm.GetValue(0); ++i) line(i) = 100 * g_coreType + 10 * GetBlockIdx() + GetTaskRation();
    DataCacheCleanAndInvalid<int32_t, CacheLine::ENTIRE_DATA_CACHE>(line);
}

// Takes a queue's buffers as `steps` say, and writes down their addresses.
__global__ __vector__ void wander(__gm__ int32_t* steps, __gm__ int32_t* addresses, int32_t count)
{
    TPipe pipe;
    TQue<TPosition::VECIN, 3> queue;
    LocalTensor<float> held[3];
    int32_t holding = 0;
    int32_t own[4096];  // a read of GM between two calls would wait for the simulator
    for (int32_t i = 0; i < count; ++i) own[i] = steps[GetBlockIdx() * count + i];
    for (int32_t i = 0; i < count; ++i) {
        const int32_t step = own[i] % 8, choice = own[i] / 8;
        if (step == 0) pipe.Reset(), pipe.InitBuffer(queue, 3, 32 * (1 + choice)), holding = 0;
        if (step == 1) held[holding++] = queue.AllocTensor<float>();
        if (step == 2) queue.EnQue(held[choice]);
        if (step == 3) held[holding++] = queue.DeQue<float>();
        if (step == 4) queue.FreeTensor(held[choice]);
        if (step == 2 || step == 4) held[choice] = held[--holding];
        own[i] = step % 2 ? static_cast<int32_t>(held[holding - 1].GetPhyAddr()) : -1;
    }
    for (int32_t i = 0; i < count; ++i) addresses[GetBlockIdx() * count + i] = own[i];
}
