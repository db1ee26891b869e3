// One cube core's C = A B for one tile, with raw calls and its own events. A is M×K and B is K×N, both row-major.
#pragma once

#include "kernel_operator.h"

template <AscendC::HardEvent event>
__aicore__ inline void Signal()
{
    AscendC::SetFlag<event>(EVENT_ID0);
    AscendC::WaitFlag<event>(EVENT_ID0);
}

template <uint16_t M, uint16_t N, uint16_t K>
__aicore__ inline void TileMatmul(__gm__ half* a, __gm__ half* b, __gm__ float* c)
{
    using namespace AscendC;
    constexpr uint16_t SIDE = 16;  // of a fractal
    GlobalTensor<half> aGm, bGm;
    GlobalTensor<float> cGm;
    aGm.SetGlobalBuffer(a);
    bGm.SetGlobalBuffer(b);
    cGm.SetGlobalBuffer(c);

    LocalMemAllocator<Hardware::L1> l1;
    const LocalTensor<half> a1 = l1.Alloc<half>(M * K);
    const LocalTensor<half> b1 = l1.Alloc<half>(K * N);
    const LocalTensor<half> a2(TPosition::A2, 0, M * K);
    const LocalTensor<half> b2(TPosition::B2, 0, K * N);
    const LocalTensor<float> sums(TPosition::CO1, 0, M * N);

    DataCopy(a1, aGm, Nd2NzParams(1, M, K, 0, K, M, 1, 0));
    DataCopy(b1, bGm, Nd2NzParams(1, K, N, 0, N, K, 1, 0));
    Signal<HardEvent::MTE2_MTE1>();

    // A band of 16 rows at a time. B's fractals are transposed on the way.
    for (int band = 0; band < M / SIDE; ++band) {
        LoadData(a2[band * SIDE * K], a1[band * SIDE * SIDE], LoadData2DParams(0, K / SIDE, M / SIDE, 0, 0, false, 0));
    }
    for (int band = 0; band < K / SIDE; ++band) {
        LoadData(b2[band * SIDE * N], b1[band * SIDE * SIDE], LoadData2DParams(0, N / SIDE, K / SIDE, 0, 0, true, 0));
    }
    Signal<HardEvent::MTE1_M>();

    Mmad(sums, a2, b2, MmadParams(M, N, K, 0, false, true));
    Signal<HardEvent::M_FIX>();
    Fixpipe(cGm, sums, FixpipeParamsV220(N, M, M, N, false));
}
