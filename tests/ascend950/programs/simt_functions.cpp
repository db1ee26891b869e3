// SIMT functions that vector cores start. Arguments: a case, and the number of a flaw. A line that a report must name ends in "// here".
#include "c_api/asc_simd.h"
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

__simt_vf__ inline void Square(__ubuf__ int* numbers) { numbers[threadIdx.x] *= numbers[threadIdx.x]; }  // here

// Those above 100 are turned negative, and the others get 1 more.
__simd_vf__ inline void Mark(__ubuf__ int* numbers, uint32_t count)
{
    vector_int32_t given, negative, raised;
    vector_bool isLarge;
    for (uint16_t at = 0; at < 2; ++at) {
        const vector_bool mask = asc_update_mask_b32(count);
        asc_loadalign(given, numbers, at * asc_get_vf_len() / sizeof(int));
        asc_gt_scalar(isLarge, given, 100, mask), asc_neg(negative, given, mask), asc_add_scalar(raised, given, 1, mask);
        asc_select(given, negative, raised, isLarge);
        asc_storealign(numbers + 64 * at, given, mask);
    }
}

// It takes 8 numbers of each 16. The flaw leaves the threads outside the lock.
__global__ __vector__ void WithCApi(__gm__ int* in, __gm__ int* out, int flaw)
{
    __ubuf__ int numbers[128];
    asc_init();
    asc_lock(PIPE_MTE2, 3);
    asc_copy_gm2ub_align(numbers, in, 16, 32, 0, 0, false, asc_load_l2_cache_mode::NOTALLOC_KEEP, 64, 32);  // here
    asc_unlock(PIPE_MTE2, 3);
    if (flaw == 0) asc_lock(PIPE_V, 3);
    asc_vf_call<Square>(dim3(128), numbers);
    if (flaw == 1) asc_lock(PIPE_V, 3);
    asc_vf_call<Mark>(numbers, 100);
    asc_unlock(PIPE_V, 3);
    asc_sync_notify(PIPE_V, PIPE_MTE3, EVENT_ID0), asc_sync_wait(PIPE_V, PIPE_MTE3, EVENT_ID0);
    asc_copy_ub2gm_sync(out, numbers, sizeof numbers);
}

int main(int argc, char** argv)
{
    const Case run(argc, argv);
    if (run.name == "pipeline") Pipeline<<<2, 0, nullptr>>>(run.in, run.out, run.flaw);
    if (run.name == "beside_copy") BesideCopy<<<1, 0, nullptr>>>(run.out, run.flaw);
    if (run.name == "phases") Phases<<<4, 0, nullptr>>>(run.in, run.out, run.flaw);
    if (run.name == "after_copy") AfterCopy<<<1, 0, nullptr>>>(run.out);
    if (run.name == "near_cache") NearCache<<<1, 0, nullptr>>>(run.flaw);
    if (run.name == "c_api") WithCApi<<<1, 0, nullptr>>>(run.in, run.out, run.flaw);
    if (run.name == "saturation") Saturation<<<1, 0, nullptr>>>(run.out, run.flaw);
}
