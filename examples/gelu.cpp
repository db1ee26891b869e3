// GELU for two generations. On the Ascend 950 it is one vector function, whose steps stay in registers.
// On Atlas A2 each step is a call that goes through UB.
//
//   ascend-sim run examples/gelu.cpp [--soc Ascend950PR_9589] [-D TILE=2048] [-- ELEMENTS]

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "acl/acl.h"
#include "kernel_operator.h"

#ifndef TILE
#define TILE 4096
#endif

using namespace AscendC;

// The tanh form, written as x / (1 + exp(SCALE * (x + CUBIC * x³))).
constexpr float CUBIC = 0.044715f, SCALE = -1.5957691f;

#if __NPU_ARCH__ == 3510
__simd_vf__ void GeluInRegisters(__ubuf__ float* y, __ubuf__ float* x, uint32_t count)
{
    constexpr uint32_t LANES = GetVecLen() / sizeof(float);
    const uint16_t rounds = (count + LANES - 1) / LANES;
    Reg::RegTensor<float> given, step;
    for (uint16_t round = 0; round < rounds; ++round) {
        Reg::MaskReg mask = Reg::UpdateMask<float>(count);
        Reg::LoadAlign(given, x + round * LANES);  // the last one may pass the end, in lanes that are off
        Reg::Mul(step, given, given, mask);
        Reg::Mul(step, step, given, mask);
        Reg::Muls(step, step, CUBIC, mask);
        Reg::Add(step, step, given, mask);
        Reg::Muls(step, step, SCALE, mask);
        Reg::Exp(step, step, mask);
        Reg::Adds(step, step, 1.0f, mask);
        Reg::Div(step, given, step, mask);
        Reg::StoreAlign(y + round * LANES, step, mask);
    }
}

__aicore__ inline void GeluOfTile(const LocalTensor<float>& y, const LocalTensor<float>& x, uint32_t count)
{
    asc_vf_call<GeluInRegisters>((__ubuf__ float*)y.GetPhyAddr(), (__ubuf__ float*)x.GetPhyAddr(), count);
}
#else
__aicore__ inline void GeluOfTile(const LocalTensor<float>& y, const LocalTensor<float>& x, uint32_t count)
{
    Mul(y, x, x, count);
    Mul(y, y, x, count);
    Muls(y, y, CUBIC, count);
    Add(y, y, x, count);
    Muls(y, y, SCALE, count);
    Exp(y, y, count);
    Adds(y, y, 1.0f, count);
    Div(y, x, y, count);
}
#endif

__global__ __vector__ void gelu(__gm__ float* x, __gm__ float* y, uint32_t length)
{
    GlobalTensor<float> xGm, yGm;
    xGm.SetGlobalBuffer(x, length);
    yGm.SetGlobalBuffer(y, length);

    TPipe pipe;
    TQue<TPosition::VECIN, 1> xQueue;
    TQue<TPosition::VECOUT, 1> yQueue;
    pipe.InitBuffer(xQueue, 2, TILE * sizeof(float));
    pipe.InitBuffer(yQueue, 2, TILE * sizeof(float));

    for (uint32_t first = GetBlockIdx() * TILE; first < length; first += GetBlockNum() * TILE) {
        const uint32_t count = Std::min(length - first, uint32_t{TILE});
        const DataCopyExtParams bytes(1, count * sizeof(float), 0, 0, 0);

        LocalTensor<float> xTile = xQueue.AllocTensor<float>();
        DataCopyPad(xTile, xGm[first], bytes, {});
        xQueue.EnQue(xTile);

        xTile = xQueue.DeQue<float>();
        LocalTensor<float> yTile = yQueue.AllocTensor<float>();
        GeluOfTile(yTile, xTile, count);
        yQueue.EnQue(yTile);
        xQueue.FreeTensor(xTile);

        yTile = yQueue.DeQue<float>();
        DataCopyPad(yGm[first], yTile, bytes);
        yQueue.FreeTensor(yTile);
    }
}

int main(int argc, char** argv)
{
    const uint32_t length = argc > 1 ? std::atoi(argv[1]) : 1000003, PERIOD = 1009;
    const size_t size = length * sizeof(float);
    std::vector<float> x(length), y(length);
    for (uint32_t i = 0; i < length; ++i) x[i] = i % PERIOD / 100.0f - 5;

    aclrtStream stream;
    aclInit(nullptr);
    aclrtSetDevice(0);
    aclrtCreateStream(&stream);
    float *xDevice, *yDevice;
    for (float** device : {&xDevice, &yDevice}) aclrtMalloc((void**)device, size, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMemcpy(xDevice, size, x.data(), size, ACL_MEMCPY_HOST_TO_DEVICE);

    gelu<<<40, nullptr, stream>>>(xDevice, yDevice, length);

    aclrtSynchronizeStream(stream);
    aclrtMemcpy(y.data(), size, yDevice, size, ACL_MEMCPY_DEVICE_TO_HOST);
    uint32_t wrong = 0;
    for (uint32_t first = 0; first < Std::min(length, PERIOD); ++first) {
        const double at = x[first], want = at / 2 * (1 + std::tanh(std::sqrt(2 / M_PI) * (at + CUBIC * at * at * at)));
        for (uint32_t i = first; i < length; i += PERIOD) wrong += !(std::abs(y[i] - want) < 1e-5);
    }
    std::printf("%u of %u values are wrong\n", wrong, length);
    return wrong != 0;
}
