// Whole SIMT kernels. Arguments: a case, and the number of a flaw. A line that a report must name ends in "// here".
#include "simt_api/asc_simt.h"
#include "simt_api/cooperative_groups.h"
#include "simt_host.h"

__aicore__ inline int Id() { return blockIdx.x * blockDim.x + threadIdx.x; }

__global__ void Indices(int* out)
{
    const int block = blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z);
    const int thread = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
    out[block * blockDim.x * blockDim.y * blockDim.z + thread] = threadIdx.x | threadIdx.y << 4 | threadIdx.z << 8 | blockIdx.x << 12 | blockIdx.y << 16 | blockIdx.z << 20;
}

__global__ void Transpose(const int* in, int* out, int flaw)
{
    __ubuf__ int tile[32][33];
    tile[threadIdx.y + (flaw == 2)][threadIdx.x] = in[blockIdx.x * 1024 + threadIdx.y * 32 + threadIdx.x];  // here
    if (flaw != 1) asc_syncthreads();
    out[blockIdx.x * 1024 + threadIdx.y * 32 + threadIdx.x] = tile[threadIdx.x][threadIdx.y];  // here
}

__global__ void ColumnSums(const int* in, int* out, int pitch)
{
    extern __ubuf__ int rows[];
    for (int row = 0; row < 32; ++row) rows[threadIdx.x * pitch + row] = in[row * 32 + threadIdx.x % 32];  // here
    int sum = 0;
    for (int turn = 0; turn < 256; ++turn) sum += rows[threadIdx.x * pitch + in[turn] % 32];
    out[threadIdx.x] = sum;
}

__global__ void Gather(const int* in, int* out, int step, int beyond, int shift)
{
    const int* from = reinterpret_cast<const int*>(reinterpret_cast<const char*>(in) + shift);
    const int value = from[Id() * step % N + (Id() == N - 1) * beyond];  // here
    out[Id()] = beyond == 1 && Id() == N - 1 ? 0 : value;
}

__global__ void Histogram(const int* in, int* out, int flaw)
{
    __ubuf__ int counts[8];
    if (threadIdx.x < 8 && flaw != 2) counts[threadIdx.x] = 0;
    asc_syncthreads();
    asc_atomic_add(&counts[in[Id()] % 7], in[Id()]);
    asc_syncthreads();
    if (threadIdx.x >= 7) return;
    if (flaw == 1) out[threadIdx.x] += counts[threadIdx.x];  // here
    else asc_atomic_add(&out[threadIdx.x], counts[threadIdx.x]);  // here
}

__global__ void Flag(int* out, int flaw) { out[0] = 1 + flaw * Id(); }  // here

// The last block to take a ticket adds up the parts.
__global__ void LastBlock(const int* in, int* out, int flaw)
{
    __ubuf__ bool isLast;
    const int sum = asc_reduce_add(in[Id()]);
    if (threadIdx.x == 0) {
        out[2 + blockIdx.x] = sum;  // here
        if (flaw == 0) asc_threadfence();
        isLast = asc_atomic_add(&out[1], 1) == int(gridDim.x) - 1;
    }
    asc_syncthreads();
    if (isLast && threadIdx.x < gridDim.x) asc_atomic_add(out, out[2 + threadIdx.x]);  // here
}

// Each block waits for the one after it, which has not run yet.
__global__ void Relay(int* out, int flaw)
{
    volatile int* flags = out;
    const bool isLast = blockIdx.x + 1 == gridDim.x;
    while ((!isLast || flaw) && flags[blockIdx.x + 1] == 0) {}  // here
    asc_syncthreads();
    if (threadIdx.x == 0) flags[blockIdx.x] = flags[blockIdx.x + 1] + 1;
}

__global__ void Locked(int* out)
{
    for (bool isDone = false; !isDone;) {
        if (asc_atomic_cas(&out[0], 0, 1) == 0) {
            out[1] += Id();
            asc_threadfence();
            isDone = asc_atomic_exch(&out[0], 0);
        }
    }
}

__global__ void Barriers(int* out, int flaw)
{
    if (flaw == 2 && threadIdx.x >= 40) return;
    if (flaw == 1 && threadIdx.x >= 40) {
        asc_syncthreads();  // here
        out[threadIdx.x] = 2;
    } else {
        asc_syncthreads();  // here
        out[threadIdx.x] = 1;
    }
}

__global__ void Undefined(const int* in, const int* unset, int* out, int flaw)
{
    const int junk = unset[Id()];  // here
    if (flaw == 2 && junk > 0) asc_threadfence();  // here
    out[Id()] = flaw == 1 ? junk + 1 : in[Id()] < 0 ? junk : 7;
}

__global__ __launch_bounds__(64) void Bounded(int* out) { out[Id()] = 1; }  // here
__global__ void Unbounded(int* out) { out[Id()] = 1; }  // here

__global__ void Warps(const int* in, int* out)
{
    const int lane = laneid(), value = in[threadIdx.x] * 37 % 101;
    int* row = out + threadIdx.x * 32;
    *row++ = asc_shfl(value, 21, 16), *row++ = asc_shfl_up(value, 3, 8), *row++ = asc_shfl_down(value, 3, 8), *row++ = asc_shfl_xor(value, 5);
    *row++ = asc_ballot(value % 2), *row++ = asc_all(value >= 0) + 2 * asc_any(value == 0) + 4 * asc_all(value > 0);
    *row++ = asc_reduce_add(value), *row++ = asc_reduce_max(float(value)), *row++ = asc_reduce_min(value - 50);
    // The lanes part and meet again, inside a loop and after it.
    int inner = 0, whole = 0, shrinking = 0;
    for (int turn = 0; turn < in[3]; ++turn) {
        whole += __popc(asc_activemask());
        if (lane % 3 == turn) inner = asc_activemask();
    }
    for (int turn = 0; turn < lane % 4; ++turn) shrinking += asc_reduce_add(1);
    *row++ = inner, *row++ = whole, *row++ = shrinking, *row++ = asc_activemask();

    namespace cg = cooperative_groups;
    const auto tile = cg::tiled_partition<8>(cg::this_thread_block());
    *row++ = tile.meta_group_rank(), *row++ = tile.shfl(value, 2), *row++ = tile.ballot(value % 2);
    const cg::coalesced_group half = cg::binary_partition(tile, value % 2);
    *row++ = half.size(), *row++ = half.shfl(value, 0);
}

// With no barrier, it relies on the lanes of a warp going in step.
__global__ void InStep(const int* in, int* out)
{
    __ubuf__ int parts[64];
    volatile int* sums = parts;
    sums[threadIdx.x] = in[threadIdx.x], sums[threadIdx.x + 32] = in[threadIdx.x + 32];
    for (int apart = 32; apart > 0; apart /= 2) sums[threadIdx.x] = sums[threadIdx.x] + sums[threadIdx.x + apart];
    if (threadIdx.x == 0) out[0] = sums[0];
}

__global__ void Atomics(int* out)
{
    auto* words = reinterpret_cast<unsigned*>(out);
    asc_atomic_sub(&out[0], Id()), asc_atomic_max(&out[1], Id() - 9), asc_atomic_min(&out[2], 9 - Id()), asc_atomic_or(&out[3], 1 << Id() % 9);
    asc_atomic_xor(&out[4], Id() * Id()), asc_atomic_inc(&words[5], 9), asc_atomic_dec(&words[6], 9), asc_atomic_and(&out[7], Id());
    asc_atomic_add(reinterpret_cast<int64_t*>(&out[8]), int64_t{1} << 31), asc_atomic_add(reinterpret_cast<float*>(&out[10]), 0.25f);
    asc_atomic_add(reinterpret_cast<half2*>(&out[11]), make_half2(1, -2)), asc_atomic_max(reinterpret_cast<bfloat16_t*>(&out[12]), float(Id()));
}

__global__ void Contended(int* out, int apart) { out[N / 2 + Id()] = asc_atomic_add(&out[Id() % 32 * apart], 1); }

__global__ void Branches(int* out, int width)
{
    unsigned value = Id();
    if (threadIdx.x / width % 2) {
        for (int turn = 0; turn < width % 31 * 300; ++turn) value = value * value + 1;
    } else {
        for (int turn = 0; turn < width % 31 * 300; ++turn) value = (value >> 3 ^ value) + turn;
    }
    out[Id()] = value;
}

// The test has the same names in the same order.
__global__ void Functions(float* out)
{
    const float x = (threadIdx.x + 0.5f) / 32, wide = 20 * x - 10;
    const half2 pair = make_half2(wide, x);
    const float results[] = {rsqrtf(x), rcbrtf(wide), sinpif(wide), cospif(wide), tanpif(x), erfinvf(2 * x - 1), erfcinvf(2 * x), erfcxf(40 * x - 3),
                             normcdff(wide), normcdfinvf(x), cyl_bessel_i0f(wide), cyl_bessel_i1f(wide), norm3df(x, wide, 2), __expf(wide),
                             hexp(pair.y), h2rcp(pair).x, __hfma(pair.x, pair.y, 1), float(bfloat16_t(wide) * bfloat16_t(x)),
                             float(__hltux2_mask(pair, make_half2(0, NAN)) >> 8), float(int(1e9f * wide))};
    out += threadIdx.x;
    for (const float result : results) *out = result, out += 32;
    sincosf(wide, out, out + 32);
}

#define EACH_ROUNDING(name, number) float(name##_rn(number)), float(name##_rz(number)), float(name##_rd(number)), float(name##_ru(number)), float(name##_rna(number))
__global__ void Conversions(float* out)
{
    const int step = int(threadIdx.x) - 32;
    const float results[] = {EACH_ROUNDING(__float2half, step * 2049.25f), EACH_ROUNDING(__float2half, step * 0x1p-26f),
                             EACH_ROUNDING(__float2bfloat16, step * 257.0f), EACH_ROUNDING(__int2float, step * 16777217),
                             EACH_ROUNDING(__float2int, step / 4.0f), EACH_ROUNDING(__half2half, half(step / 4.0f))};
    for (const float result : results) out[threadIdx.x] = result, out += 64;
}

// The values of all codes, and the codes of the floats in numbers.bin.
template <typename T>
void SmallFloats(const std::string& name)
{
    std::vector<float> values, numbers(1 << 12);
    for (int code = 0; code < 256; ++code) values.push_back(__builtin_bit_cast(T, uint8_t(code)));
    FILE* file = fopen("numbers.bin", "rb");
    numbers.resize(fread(numbers.data(), sizeof(float), numbers.size(), file));
    fclose(file);
    const std::vector<T> codes(numbers.begin(), numbers.end());
    Case::Save((name + ".values").c_str(), values.data(), sizeof(float) * values.size());
    Case::Save((name + ".codes").c_str(), codes.data(), codes.size());
}

int main(int argc, char** argv)
{
    const Case run(argc, argv);
    int *in = run.in, *out = run.out, flaw = run.flaw;
    const std::string& name = run.name;
    if (name == "indices") Indices<<<dim3(2, 3, 2), dim3(5, 4, 3), 0, nullptr>>>(out);
    if (name == "transpose") Transpose<<<4, dim3(32, 32), 0, nullptr>>>(in, out, flaw);
    if (name == "columns") ColumnSums<<<1, 512, flaw == 1 ? 4096 : flaw == 2 ? 220 * 1024 : 512 * 64 * 4, nullptr>>>(in, out, flaw == 3 ? 64 : 34);
    if (name == "gather") Gather<<<4, 1024>>>(flaw == 4 ? nullptr : in, out, flaw == 5 ? 33 : 1, flaw == 1 ? 100 : flaw == 2, 2 * (flaw == 3));
    if (name == "histogram") Histogram<<<8, 512, 0, nullptr>>>(in, out, flaw);
    if (name == "flag") Flag<<<3, 64, 0, nullptr>>>(out, flaw);
    if (name == "last_block") LastBlock<<<20, 32, 0, nullptr>>>(in, out, flaw);
    if (name == "relay") Relay<<<4, 64, 0, nullptr>>>(out, flaw);
    if (name == "locked") Locked<<<3, 70, 0, nullptr>>>(out);
    if (name == "barriers") Barriers<<<1, 64, 0, nullptr>>>(out, flaw);
    if (name == "undefined") Undefined<<<1, 64, 0, nullptr>>>(in, run.unset, out, flaw);
    if (name == "bounded") Bounded<<<1, flaw, 0, nullptr>>>(out);
    if (name == "unbounded") Unbounded<<<1, flaw, 0, nullptr>>>(out);
    if (name == "warps") Warps<<<1, 64, 0, nullptr>>>(in, out);
    if (name == "in_step") InStep<<<1, 32, 0, nullptr>>>(in, out);
    if (name == "atomics") Atomics<<<2, 51, 0, nullptr>>>(out);
    if (name == "contended") Contended<<<4, 256, 0, nullptr>>>(out, flaw);
    if (name == "branches") Branches<<<1, 1024, 0, nullptr>>>(out, flaw);
    if (name == "functions") Functions<<<1, 32, 0, nullptr>>>(reinterpret_cast<float*>(out));
    if (name == "conversions") Conversions<<<1, 64, 0, nullptr>>>(reinterpret_cast<float*>(out));
    if (name == "small_floats") {
        SmallFloats<float8_e4m3_t>("fp8_e4m3"), SmallFloats<float8_e5m2_t>("fp8_e5m2"), SmallFloats<hifloat8_t>("hifloat8");
        SmallFloats<float8_e8m0_t>("fp8_e8m0"), SmallFloats<float4_e2m1x2_t>("fp4_e2m1"), SmallFloats<float4_e1m2x2_t>("fp4_e1m2");
    }
}
