// Fills a tensor. WAITS 0 drops the wait between the fill and the store, and SIZE is the buffer's elements.
// With an argument, that is its exit status; with "idle" it launches nothing.

#include <cstdio>
#include <cstdlib>

#include "acl/acl.h"
#include "kernel_operator.h"
#include "tunable.h"

using namespace AscendC;

__global__ __vector__ void fill(__gm__ float* out)
{
    GlobalTensor<float> outGm;
    outGm.SetGlobalBuffer(out, 64);
    TPipe pipe;
    TBuf<TPosition::VECCALC> buffer;
    pipe.InitBuffer(buffer, SIZE * sizeof(float));
    const LocalTensor<float> tile = buffer.Get<float>();
    for (int round = 0; round < ROUNDS; ++round) Duplicate(tile, 1.0f, SIZE);
    if (WAITS) PipeBarrier<PIPE_ALL>();
    DataCopy(outGm, tile, 64);
}

int main(int argc, char** argv)
{
    std::printf("%s\n", argc > 1 ? argv[1] : "");
    if (argc > 1 && argv[1][0] == 'i') return 0;
    float* out;
    aclrtMalloc((void**)&out, 64 * sizeof(float), ACL_MEM_MALLOC_HUGE_FIRST);
    fill<<<1, nullptr, nullptr>>>(out);
    return argc > 1 ? std::atoi(argv[1]) : 0;
}
