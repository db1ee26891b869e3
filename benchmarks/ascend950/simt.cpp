// Whole SIMT kernels. Their results mean nothing.
//   count BLOCKS THREADS COUNTERS BYTES used|unused   each thread adds 1 to one of some counters in GM
//   count_in_ub BLOCKS THREADS used|unused|gathered   to one counter in UB; `gathered` then adds that to one in GM
//   copy MIB SIZE ALIGNMENT                           one block copies records of this size, a record a thread
//   gather BLOCKS THREADS COUNT                       floats from random places of a table
//   nothing BLOCKS THREADS
#include <random>

#include "../operators/probe.h"

constexpr uint32_t MOST_THREADS = 2048, TABLE = 2100000;

__aicore__ inline uint32_t Thread() { return blockIdx.x * blockDim.x + threadIdx.x; }

template <typename T>
__aicore__ inline void Increase(T* counter, bool usesResult)
{
    [[maybe_unused]] volatile T result;
    if (usesResult) result = asc_atomic_add(counter, T{1});
    else asc_atomic_add(counter, T{1});
}

template <typename T>
__global__ __launch_bounds__(MOST_THREADS) void count(T* counters, uint32_t number, bool usesResult)
{
    Increase(counters + Thread() % number, usesResult);
}

__global__ __launch_bounds__(MOST_THREADS) void count_in_ub(int32_t* total, bool usesResult)
{
    __ubuf__ int32_t own[1];
    if (total != nullptr) {
        if (threadIdx.x == 0) own[0] = 0;
        asc_syncthreads();
    }
    Increase(own, usesResult);
    if (total != nullptr) {
        asc_syncthreads();
        if (threadIdx.x == 0) asc_atomic_add(total, own[0]);
    }
}

template <size_t SIZE, size_t ALIGNMENT>
struct alignas(ALIGNMENT) Record {
    uint8_t bytes[SIZE];
};

template <typename T>
__global__ __launch_bounds__(MOST_THREADS) void copy_records(T* to, const T* from, uint32_t count)
{
    for (uint32_t at = threadIdx.x; at < count; at += blockDim.x) to[at] = from[at];
}

__global__ __launch_bounds__(MOST_THREADS) void gather(float* to, const float* table, const uint32_t* places, uint32_t count)
{
    for (uint32_t at = Thread(); at < count; at += gridDim.x * blockDim.x) to[at] = table[places[at]];
}

__global__ __launch_bounds__(MOST_THREADS) void nothing() {}

template <typename T>
T* As(GM_ADDR address) { return reinterpret_cast<T*>(address); }

template <typename T>
void Count(const Host& host)
{
    T* counters = As<T>(host.Filled(host.Number(3) * sizeof(T), 0));
    count<<<host.Number(1), host.Number(2), 0, host.stream>>>(counters, host.Number(3), host.Is("used", 5));
}

template <size_t SIZE, size_t ALIGNMENT>
bool Copy(const Host& host)
{
    if (host.Number(2) != SIZE || host.Number(3) != ALIGNMENT) return false;
    using T = Record<SIZE, ALIGNMENT>;
    const size_t bytes = host.Number(1) << 20;
    copy_records<<<1, MOST_THREADS, 0, host.stream>>>(As<T>(host.Empty(bytes)), As<T>(host.Filled(bytes)), bytes / SIZE);
    return true;
}

bool CopyAny(const Host& host)
{
    return Copy<4, 1>(host) || Copy<4, 2>(host) || Copy<4, 4>(host) || Copy<8, 4>(host) || Copy<8, 8>(host) || Copy<16, 4>(host) ||
           Copy<16, 16>(host) || Copy<32, 4>(host) || Copy<32, 32>(host);
}

void Gather(const Host& host)
{
    std::vector<uint32_t> places(host.Number(3));
    std::mt19937 random;
    for (uint32_t& place : places) place = random() % TABLE;
    const size_t bytes = places.size() * sizeof(float);
    GM_ADDR given = host.Empty(bytes);
    aclrtMemcpy(given, bytes, places.data(), bytes, ACL_MEMCPY_HOST_TO_DEVICE);
    float* table = As<float>(host.Filled(TABLE * sizeof(float)));
    gather<<<host.Number(1), host.Number(2), 0, host.stream>>>(As<float>(host.Empty(bytes)), table, As<uint32_t>(given), places.size());
}

int main(int argc, char** argv)
{
    const Host host(argc, argv);
    if (host.Is("count")) {
        host.Is("8", 4) ? Count<int64_t>(host) : Count<int32_t>(host);
    } else if (host.Is("count_in_ub")) {
        int32_t* total = host.Is("gathered", 3) ? As<int32_t>(host.Filled(sizeof(int32_t), 0)) : nullptr;
        count_in_ub<<<host.Number(1), host.Number(2), 0, host.stream>>>(total, host.Is("used", 3));
    } else if (host.Is("gather")) {
        Gather(host);
    } else if (host.Is("nothing")) {
        nothing<<<host.Number(1), host.Number(2), 0, host.stream>>>();
    } else if (!host.Is("copy") || !CopyAny(host)) {
        return host.Refuse();
    }
    return host.Finish();
}
