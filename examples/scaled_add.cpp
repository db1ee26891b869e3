// z = 2x + y on the vector cores, through queues with two buffers each, so that loads overlap the arithmetic.
//
//   ascend-sim run examples/scaled_add.cpp [-D TILE=2048] [-- ELEMENTS]

#include <cstdio>
#include <cstdlib>
#include <vector>

#include "acl/acl.h"
#include "kernel_operator.h"

#ifndef TILE
#define TILE 4096
#endif

using namespace AscendC;

__global__ __vector__ void scaled_add(__gm__ float* x, __gm__ float* y, __gm__ float* z, uint32_t length)
{
    GlobalTensor<float> xGm, yGm, zGm;
    xGm.SetGlobalBuffer(x, length);
    yGm.SetGlobalBuffer(y, length);
    zGm.SetGlobalBuffer(z, length);

    TPipe pipe;
    TQue<TPosition::VECIN, 1> xQueue, yQueue;
    TQue<TPosition::VECOUT, 1> zQueue;
    pipe.InitBuffer(xQueue, 2, TILE * sizeof(float));
    pipe.InitBuffer(yQueue, 2, TILE * sizeof(float));
    pipe.InitBuffer(zQueue, 2, TILE * sizeof(float));

    for (uint32_t first = GetBlockIdx() * TILE; first < length; first += GetBlockNum() * TILE) {
        const uint32_t count = Std::min(length - first, uint32_t{TILE});
        const DataCopyExtParams bytes(1, count * sizeof(float), 0, 0, 0);

        LocalTensor<float> xTile = xQueue.AllocTensor<float>();
        LocalTensor<float> yTile = yQueue.AllocTensor<float>();
        DataCopyPad(xTile, xGm[first], bytes, {});
        DataCopyPad(yTile, yGm[first], bytes, {});
        xQueue.EnQue(xTile);
        yQueue.EnQue(yTile);

        xTile = xQueue.DeQue<float>();
        yTile = yQueue.DeQue<float>();
        LocalTensor<float> zTile = zQueue.AllocTensor<float>();
        Muls(zTile, xTile, 2.0f, count);
        Add(zTile, zTile, yTile, count);  // the compiler puts the barrier before this
        zQueue.EnQue(zTile);
        xQueue.FreeTensor(xTile);
        yQueue.FreeTensor(yTile);

        zTile = zQueue.DeQue<float>();
        DataCopyPad(zGm[first], zTile, bytes);
        zQueue.FreeTensor(zTile);
    }
}

int main(int argc, char** argv)
{
    const uint32_t length = argc > 1 ? std::atoi(argv[1]) : 1000003;
    const size_t size = length * sizeof(float);
    std::vector<float> x(length), y(length), z(length);
    for (uint32_t i = 0; i < length; ++i) x[i] = i % 1000, y[i] = i % 7;

    aclrtStream stream;
    aclInit(nullptr);
    aclrtSetDevice(0);
    aclrtCreateStream(&stream);
    float *xDevice, *yDevice, *zDevice;
    for (float** device : {&xDevice, &yDevice, &zDevice}) aclrtMalloc((void**)device, size, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMemcpy(xDevice, size, x.data(), size, ACL_MEMCPY_HOST_TO_DEVICE);
    aclrtMemcpy(yDevice, size, y.data(), size, ACL_MEMCPY_HOST_TO_DEVICE);

    scaled_add<<<40, nullptr, stream>>>(xDevice, yDevice, zDevice, length);

    aclrtSynchronizeStream(stream);
    aclrtMemcpy(z.data(), size, zDevice, size, ACL_MEMCPY_DEVICE_TO_HOST);
    uint32_t wrong = 0;
    for (uint32_t i = 0; i < length; ++i) wrong += z[i] != 2 * x[i] + y[i];
    std::printf("%u of %u values are wrong\n", wrong, length);
    return wrong != 0;
}
