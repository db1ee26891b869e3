// Fills 4,096 floats tile by tile, prints nothing and returns 0. A TILE of 1536 drops the tail.
// With an argument the output is zeroed first, so that no byte is unwritten; with "random", each run differs.
// With "fails once", the first run to end says that it failed, as if another had spoilt its files.

#include <cstring>
#include <unistd.h>
#include <vector>

#include "acl/acl.h"
#include "kernel_operator.h"

using namespace AscendC;

constexpr int LENGTH = 4096;

__global__ __vector__ void fill(__gm__ float* y, float value)
{
    GlobalTensor<float> out;
    out.SetGlobalBuffer(y, LENGTH);
    const LocalTensor<float> tile(TPosition::VECCALC, 0, TILE);
    for (int i = 0; i < LENGTH / TILE; ++i) {
        Duplicate(tile, value * (1 + TILE * 1e-10f), TILE);  // the tiles round differently
        PipeBarrier<PIPE_ALL>();
        DataCopy(out[i * TILE], tile, TILE);
        PipeBarrier<PIPE_ALL>();
    }
}

int main(int argc, char** argv)
{
    float* y;
    std::vector<float> host(LENGTH);
    aclInit(nullptr);
    aclrtSetDevice(0);
    aclrtMalloc((void**)&y, 4 * LENGTH, ACL_MEM_MALLOC_HUGE_FIRST);
    if (argc > 1) aclrtMemset(y, 4 * LENGTH, 0, 4 * LENGTH);
    fill<<<1, nullptr, nullptr>>>(y, argc > 1 && std::strcmp(argv[1], "random") == 0 ? getpid() : 1);
    aclrtSynchronizeDevice();
    aclrtMemcpy(host.data(), 4 * LENGTH, y, 4 * LENGTH, ACL_MEMCPY_DEVICE_TO_HOST);
    return argc > 1 && std::strcmp(argv[1], "fails once") == 0 && symlink(".", "has failed") == 0;
}
