// C = A B on the cube cores. tile_matmul.h has the raw calls.
//
//   ascend-sim run examples/cube_matmul.cpp

#include "matmul_host.h"
#include "tile_matmul.h"

// It calls only what cube cores have, so it runs on those alone. `__cube__` would say so outright.
__global__ __aicore__ void cube_matmul(__gm__ half* a, __gm__ half* b, __gm__ float* c)
{
    const int64_t firstRow = AscendC::GetBlockIdx() * M;
    TileMatmul<M, N, K>(a + firstRow * K, b, c + firstRow * N);
}

int main()
{
    const auto launch = [](aclrtStream stream, half* a, half* b, float* c) {
        cube_matmul<<<BLOCKS, nullptr, stream>>>(a, b, c);
    };
    return Check(launch, [](float sum) { return sum; });
}
