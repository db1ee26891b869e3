// C = max(A B, 0) in a mixed kernel: each cube core stores a tile, and its two vector cores each finish half of it.
//
//   ascend-sim run examples/matmul_relu.cpp

#include "matmul_host.h"
#include "tile_matmul.h"

using namespace AscendC;

constexpr uint16_t TILE_STORED = 0;  // a cross-core flag

__global__ __aicore__ void matmul_relu(__gm__ half* a, __gm__ half* b, __gm__ float* c)
{
    if ASCEND_IS_AIC {
        const int64_t firstRow = GetBlockIdx() * M;
        TileMatmul<M, N, K>(a + firstRow * K, b, c + firstRow * N);
        CrossCoreSetFlag<2, PIPE_FIX>(TILE_STORED);
    }
    if ASCEND_IS_AIV {
        constexpr uint32_t COUNT = M * N / 2;
        GlobalTensor<float> share;
        share.SetGlobalBuffer(c + GetBlockIdx() * COUNT);
        const LocalTensor<float> values(TPosition::VECCALC, 0, COUNT);

        CrossCoreWaitFlag(TILE_STORED);
        DataCopy(values, share, COUNT);
        Signal<HardEvent::MTE2_V>();
        Relu(values, values, COUNT);
        Signal<HardEvent::V_MTE3>();
        DataCopy(share, values, COUNT);
    }
}

int main()
{
    const auto launch = [](aclrtStream stream, half* a, half* b, float* c) {
        matmul_relu<<<BLOCKS, nullptr, stream>>>(a, b, c);
    };
    return Check(launch, [](float sum) { return sum > 0 ? sum : 0; });
}
