// SIMT functions that vector cores start. Arguments: a case, and the number of a flaw. A line that a report must name ends in "// here".
#include "kernel_operator.h"
#include "simt_host.h"

using namespace AscendC;

constexpr int TILE = 512;

__simt_callee__ inline bfloat16_t Halved(__ubuf__ bfloat16_t* number) { return *number * bfloat16_t(0.5f); }

// Each tile is reversed, and goes through bfloat16_t in an array of the function's own.
template <typename T>
__simt_vf__ __aicore__ LAUNCH_BOUND(TILE) inline void Reverse(__ubuf__ T* from, uint64_t to, int count)
{
    __ubuf__ bfloat16_t rounded[TILE];
    for (int at = Simt::GetThreadIdx(); at < count; at += Simt::GetThreadNum()) rounded[at] = float(from[at]);  // here
    Simt::ThreadBarrier();
    for (int at = threadIdx.x; at < count; at += blockDim.x) ((__ubuf__ T*)to)[at] = 2 * float(Halved(&rounded[count - 1 - at]));  // here
}

__global__ __vector__ void Pipeline(int* in, int* out, int flaw)
{
    TPipe pipe;
    TQue<TPosition::VECIN, 2> inputs;
    TQue<TPosition::VECOUT, 2> outputs;
    pipe.InitBuffer(inputs, 2, TILE * sizeof(int)), pipe.InitBuffer(outputs, 2, TILE * sizeof(int));
    GlobalTensor<int> x, y;
    x.SetGlobalBuffer(in), y.SetGlobalBuffer(out);
    for (int first = GetBlockIdx() * TILE; first < N; first += GetBlockNum() * TILE) {
        LocalTensor<int> given = inputs.AllocTensor<int>(), made = outputs.AllocTensor<int>();
        DataCopy(given, x[first], flaw == 3 ? TILE - 8 : TILE);  // here
        if (flaw != 1) inputs.EnQue(given), given = inputs.DeQue<int>();
        Simt::VF_CALL<Reverse<int>>(Simt::Dim3{128}, (__ubuf__ int*)given.GetPhyAddr(), made.GetPhyAddr(), TILE);
        inputs.FreeTensor(given);
        if (flaw != 2) outputs.EnQue(made), made = outputs.DeQue<int>();
        DataCopy(y[first], made, TILE);  // here
        outputs.FreeTensor(made);
    }
}

__simt_vf__ inline void Squares(__gm__ int* out, int first)
{
    out[first + threadIdx.x * threadIdx.x] = threadIdx.x + 1;  // here
}

// The threads leave a gap, from 901 to 960, that the copy fills unless it is flawed.
__global__ __vector__ void BesideCopy(int* out, int flaw)
{
    const LocalTensor<int> filling(TPosition::VECOUT, 0, 8);
    GlobalTensor<int> y;
    y.SetGlobalBuffer(out);
    Duplicate(filling, -1, 8);
    SetFlag<HardEvent::V_MTE3>(0), WaitFlag<HardEvent::V_MTE3>(0);
    DataCopy(y[flaw ? 896 : 904], filling, 8);  // here
    asc_vf_call<Squares>(dim3(60), out, 0);
}

__simt_vf__ inline void Shifted(__gm__ const int* from, __gm__ int* to, int shift)
{
    const int at = blockIdx.x * blockDim.x + threadIdx.x;
    const int sum = from[(at + shift) % (gridDim.x * blockDim.x)] + 1;  // here
    to[at] = sum;  // here
}

// Each core reads what another has written.
__global__ __mix__(0, 1) void Phases(int* in, int* out, int flaw)
{
    asc_vf_call<Shifted>(dim3(256), in, out, 0);
    if (flaw == 0) SyncAll();
    asc_vf_call<Shifted>(dim3(256), out, out + N / 2, 256);
}

// The threads see what a copy has stored since they last ran.
__global__ __vector__ void AfterCopy(int* out)
{
    const LocalTensor<int> filling(TPosition::VECOUT, 0, 32);
    GlobalTensor<int> y;
    y.SetGlobalBuffer(out);
    for (int turn = 1; turn <= 2; ++turn) {
        Duplicate(filling, 10 * turn, 32);
        SetFlag<HardEvent::V_MTE3>(0), WaitFlag<HardEvent::V_MTE3>(0);
        DataCopy(y, filling, 32);
        SetFlag<HardEvent::MTE3_V>(0), WaitFlag<HardEvent::MTE3_V>(0);
        asc_vf_call<Shifted>(dim3(32), out, out + 32 * turn, 0);
    }
}

__simt_vf__ inline void Touch(__ubuf__ int* at) { at[threadIdx.x] = 1; }  // here

__global__ __vector__ void NearCache(int flaw)
{
    TPipe pipe;
    TBuf<> all;
    pipe.InitBuffer(all, (flaw == 2 ? 220 : 216) * 1024);
    asc_vf_call<Touch>(dim3(32 + (flaw == 1)), (__ubuf__ int*)(216 * 1024 - 128));  // here
}

__simt_vf__ inline void Narrow(__gm__ int* out)
{
    out[0] = __half2int_rn(__float2half_rn_sat(1e6f)), out[1] = __half2int_rn(__float2half_rn(1e6f));
    out[2] = Simt::Cast<int, float, RoundMode::CAST_FLOOR>(-2.5f), out[3] = Simt::UintDiv(1000u, 613566757u, 3u);
    printf("thread %d of %d\n", int(threadIdx.x), int(blockDim.x));
}

__global__ __vector__ void Saturation(int* out, int flaw)
{
    if (flaw == 1) SetCtrlSpr<60, 60>(0);
    if (flaw == 2) SetCtrlSpr<48, 48>(0);
    asc_vf_call<Narrow>(dim3(1), out);
}

int main(int argc, char** argv)
{
    const Case run(argc, argv);
    if (run.name == "pipeline") Pipeline<<<2, 0, nullptr>>>(run.in, run.out, run.flaw);
    if (run.name == "beside_copy") BesideCopy<<<1, 0, nullptr>>>(run.out, run.flaw);
    if (run.name == "phases") Phases<<<4, 0, nullptr>>>(run.in, run.out, run.flaw);
    if (run.name == "after_copy") AfterCopy<<<1, 0, nullptr>>>(run.out);
    if (run.name == "near_cache") NearCache<<<1, 0, nullptr>>>(run.flaw);
    if (run.name == "saturation") Saturation<<<1, 0, nullptr>>>(run.out, run.flaw);
}
