// Kernels with one fault each: `causes NAME` has the fault, and `causes NAME mended` does not.
// A comment that names a scenario marks a line that its report must point at.

#include <cstring>
#include <vector>

#include "acl/acl.h"
#include "kernel_operator.h"

using namespace AscendC;

constexpr uint32_t UB_BYTES = 192 * 1024, L1_BYTES = 512 * 1024, N = 256;

template <HardEvent event>
__aicore__ inline void Signal()
{
    SetFlag<event>(EVENT_ID0);
    WaitFlag<event>(EVENT_ID0);
}

template <typename T>
__aicore__ inline GlobalTensor<T> InGm(__gm__ uint8_t* address)
{
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(address));
    return tensor;
}

__aicore__ inline void Store(__gm__ uint8_t* out, const LocalTensor<float>& tile)
{
    Signal<HardEvent::V_MTE3>();
    DataCopy(InGm<float>(out), tile, N);
}

// Mended, `second` takes the bytes of `first` after its last read.
__global__ __vector__ void live(__gm__ uint8_t* in, __gm__ uint8_t* out, bool mended)
{
    const LocalTensor<float> first(TPosition::VECCALC, 0, N), sum(TPosition::VECCALC, 8192, N);
    const LocalTensor<float> second(TPosition::VECCALC, 512, N);  // live
    DataCopy(first, InGm<float>(in), N);
    if (!mended) DataCopy(second, InGm<float>(in)[N], N);
    Signal<HardEvent::MTE2_V>();
    Abs(sum, first, N);
    Signal<HardEvent::V_MTE2>();
    if (mended) DataCopy(second, InGm<float>(in)[N], N);
    Signal<HardEvent::MTE2_V>();
    Add(sum, sum, second, N);
    Store(out, sum);
}

// Each value becomes a block. Halfway through, the stores overtake the loads.
__global__ __vector__ void widen(__gm__ uint8_t* in, __gm__ uint8_t* out, bool mended)
{
    const LocalTensor<float> values(TPosition::VECCALC, mended ? 1024 : 512, N / 8), blocks(TPosition::VECCALC, 0, N);
    DataCopy(values, InGm<float>(in), N / 8);
    for (uint32_t i = 0; i < N / 8; ++i) {
        const float value = values.GetValue(i);
        for (uint32_t lane = 0; lane < 8; ++lane) blocks.SetValue(8 * i + lane, value);  // widen
    }
    Store(out, blocks);
}

__global__ __vector__ void scratch(__gm__ uint8_t* in, __gm__ uint8_t* out, bool mended)
{
    TPipe pipe;
    TBuf<TPosition::VECCALC> all;
    pipe.InitBuffer(all, UB_BYTES);
    const LocalTensor<float> x = all.Get<float>(), bias = x[(mended ? 176 : 184) * 256];
    const LocalTensor<uint8_t> bits = all.Get<uint8_t>()[4096];
    DataCopy(x, InGm<float>(in), N);
    DataCopy(bias, InGm<float>(in)[N], N);
    Signal<HardEvent::MTE2_V>();
    CompareScalar(bits, x, 0.0f, CMPMODE::GT, N);
    Select(x, bits, x, 0.0f, SELMODE::VSEL_TENSOR_SCALAR_MODE, N);  // scratch
    Add(x, x, bias, N);
    Store(out, x);
}

__global__ __vector__ void large(__gm__ uint8_t* out, bool mended)
{
    const LocalTensor<float> x(TPosition::VECCALC, UB_BYTES - (mended ? 1024 : 512), N);  // large
    Duplicate(x, 1.0f, N);
    Store(out, x);
}

__aicore__ inline void LoadMatrix(const LocalTensor<half>& tile, __gm__ uint8_t* from, uint16_t rows, uint16_t cols)
{
    DataCopy(tile, InGm<half>(from), Nd2NzParams(1, rows, cols, 0, cols, (rows + 15) / 16 * 16, 1, 0));
}

// A is 64 x 200, and its fractals pad that to 208. `b` is either placed, or cut out of all of L1 by offset.
__global__ __cube__ void padding(__gm__ uint8_t* aGm, __gm__ uint8_t* bGm, bool mended, bool byOffset)
{
    const uint32_t elements = 64 * (mended ? 208 : 200);
    LocalTensor<half> a(TPosition::A1, 0, byOffset ? L1_BYTES / 2 : elements), b = a[elements];
    if (!byOffset) b = LocalTensor<half>(TPosition::A1, 2 * elements, 208 * 32);  // padding
    LoadMatrix(a, aGm, 64, 200);  // load-a
    LoadMatrix(b, bGm, 200, 32);  // offset load-b
    Signal<HardEvent::MTE2_MTE1>();
    LoadData(LocalTensor<half>(TPosition::A2, 0, 64 * 208), a, LoadData2DParams(0, 4 * 13, 1, 0, 0, false, 0));
    LoadData(LocalTensor<half>(TPosition::B2, 0, 208 * 32), b, LoadData2DParams(0, 13 * 2, 1, 0, 0, true, 0));
}

__global__ __mix__(1, 2) void skipped(bool mended)
{
    for (int step = 0; step < 4; ++step) {
        if ASCEND_IS_AIC {
            CrossCoreSetFlag<2, PIPE_FIX>(1);
        } else if (mended || GetSubBlockIdx() == 0) {
            CrossCoreWaitFlag(1);  // skipped
        }
    }
}

// Sound but slow: two sources in the same bank groups, and a sum on the scalar unit.
__global__ __vector__ void slow(__gm__ uint8_t* out)
{
    const LocalTensor<float> x(TPosition::VECCALC, 0, 8192), y(TPosition::VECCALC, 65536, 8192);
    const LocalTensor<float> sum(TPosition::VECCALC, 131072, 8192);
    Duplicate(x, 1.0f, 8192);
    Duplicate(y, 2.0f, 8192);
    for (int turn = 0; turn < 16; ++turn) Add(sum, x, y, 8192);  // banks
    float total = 0;
    for (int i = 0; i < 600; ++i) total += sum.GetValue(i);  // loop
    Duplicate(sum, total, N);
    Store(out, sum);
}

int main(int argc, char** argv)
{
    const bool mended = argc > 2;
    const auto is = [&](const char* name) { return !std::strcmp(argv[1], name); };
    const std::vector<uint8_t> zeros(65536);
    aclrtStream stream;
    aclInit(nullptr);
    aclrtSetDevice(0);
    aclrtCreateStream(&stream);
    uint8_t *in, *out;
    for (uint8_t** buffer : {&in, &out}) {
        aclrtMalloc((void**)buffer, zeros.size(), ACL_MEM_MALLOC_HUGE_FIRST);
        aclrtMemcpy(*buffer, zeros.size(), zeros.data(), zeros.size(), ACL_MEMCPY_HOST_TO_DEVICE);
    }
    if (is("live")) live<<<1, nullptr, stream>>>(in, out, mended);
    if (is("widen")) widen<<<1, nullptr, stream>>>(in, out, mended);
    if (is("scratch")) scratch<<<1, nullptr, stream>>>(in, out, mended);
    if (is("large")) large<<<1, nullptr, stream>>>(out, mended);
    if (is("padding") || is("offset")) padding<<<1, nullptr, stream>>>(in, out, mended, is("offset"));
    if (is("skipped")) skipped<<<1, nullptr, stream>>>(mended);
    if (is("slow")) slow<<<1, nullptr, stream>>>(out);
    return aclrtSynchronizeStream(stream);
}
