// SIMT's built-in variables and types, and the two ways to start threads. cpp/building/thread_source.py uses the rest.
#pragma once

#include "ascend_sim/threads.h"

namespace cce {
struct dim3 {
    uint32_t x, y, z;
    constexpr dim3(uint32_t first = 1, uint32_t second = 1, uint32_t third = 1) : x(first), y(second), z(third) {}
    // So that `dim3{n}` takes any integer.
    template <typename X, typename Y = int, typename Z = int, typename = std::enable_if_t<std::is_arithmetic_v<X>>>
    constexpr dim3(X first, Y second = 1, Z third = 1) : x(first), y(second), z(third) {}
};
}  // namespace cce
using cce::dim3;

extern const dim3 threadIdx __asm__("ascend_sim_simt_thread_index");
extern const dim3 blockDim __asm__("ascend_sim_simt_block_size");
extern const dim3 blockIdx __asm__("ascend_sim_simt_block_index");
extern const dim3 gridDim __asm__("ascend_sim_simt_grid_size");
constexpr int32_t warpSize = ascend_sim::simt::WARP;

using uint = unsigned int;
using ushort = unsigned short;
using ulong = unsigned long;

extern "C" long clock() noexcept;

namespace ascend_sim::simt {

template <typename T>
using Same = std::enable_if_t<true, T>;

constexpr uint32_t ThreadsWith(uint32_t registers) { return registers <= 16 ? 2048 : registers <= 32 ? 1024 : registers <= 64 ? 512 : 256; }

// A plain pointer into UB, made from any other or from an offset.
class UbPointer {
public:
    template <typename T>
    ASCEND_SIM_INLINE explicit UbPointer(T from) : bits((uintptr_t)from | IN_UB) {}
    template <typename T>
    ASCEND_SIM_INLINE operator T*() const { return (T*)bits; }

private:
    uintptr_t bits;
};

template <typename Pointer, typename T>
ASCEND_SIM_INLINE Pointer InUb(T from) { return UbPointer(from); }

template <typename T>
constexpr bool IS_IN_UB = false;
template <typename T>
constexpr bool IS_IN_UB<__ubuf__ T*> = true;

template <typename Parameter, typename T>
ASCEND_SIM_INLINE decltype(auto) Passed(T& argument)
{
    if constexpr (IS_IN_UB<T> && !std::is_convertible_v<T, Parameter>) return InUb<std::decay_t<Parameter>>(argument);
    else return (argument);
}

// The build knows a thread's code by this name, and a vector core's work by `Work`.
template <typename Work, typename Code>
__attribute__((noinline)) void Thread(const void* code)
{
    Code own = *static_cast<const Code*>(code);
    own();
}

template <typename Code>
ASCEND_SIM_INLINE void Kernel(const Code& code) { ascend_sim_simt_run(Thread<VectorWork, Code>, &code, 0, 0, 0, true); }

template <auto function, typename... Parameters, typename... Arguments>
ASCEND_SIM_INLINE void Start(void (*)(Parameters...), [[maybe_unused]] dim3 threads, Arguments... arguments)
{
    [[maybe_unused]] auto code = [arguments...]() __attribute__((always_inline)) mutable { function(Passed<Parameters>(arguments)...); };
#if !ASCEND_SIM_CUBE_BUILD && !defined(ASCEND_SIM_HOST_BUILD)
    ascend_sim_simt_run(Thread<VectorWork, decltype(code)>, &code, threads.x, threads.y, threads.z, false);
#endif
}

// What `<<<grid, block, dynamicUb, stream>>>` holds.
struct Grid {
    LaunchShape shape;
    void* stream;

    Grid(dim3 grid, dim3 block, size_t dynamicUb = 0, void* on = nullptr)
        : shape{{grid.x, grid.y, grid.z}, {block.x, block.y, block.z}, dynamicUb}, stream(on) {}
};

}  // namespace ascend_sim::simt

namespace ascend_sim {
template <typename Kernel>
Launcher<Kernel> Configure(Kernel kernel, const simt::Grid& given)
{
    const Triple grid = given.shape.grid;
    const double blocks = double(grid.x) * grid.y * grid.z;
    return {kernel, blocks < UINT32_MAX ? uint32_t(blocks) : UINT32_MAX, given.stream, given.shape};
}
}  // namespace ascend_sim

template <auto function, typename... Arguments>
ASCEND_SIM_INLINE void asc_vf_call(dim3 threads, Arguments... arguments) { ascend_sim::simt::Start<function>(function, threads, arguments...); }

// A vector of three takes the room of four.
#define ASCEND_SIM_VECTORS(name, T)                                         \
    struct alignas(2 * sizeof(T)) name##2 { T x, y; };                      \
    struct alignas(4 * sizeof(T)) name##3 { T x, y, z; };                   \
    struct alignas(4 * sizeof(T)) name##4 { T x, y, z, w; };                \
    constexpr name##2 make_##name##2(T x, T y) { return {x, y}; }           \
    constexpr name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; }   \
    constexpr name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
ASCEND_SIM_VECTORS(char, signed char)
ASCEND_SIM_VECTORS(uchar, unsigned char)
ASCEND_SIM_VECTORS(short, short)
ASCEND_SIM_VECTORS(ushort, unsigned short)
ASCEND_SIM_VECTORS(int, int)
ASCEND_SIM_VECTORS(uint, unsigned int)
ASCEND_SIM_VECTORS(long, int32_t)  // the manual gives these 32 bits
ASCEND_SIM_VECTORS(ulong, uint32_t)
ASCEND_SIM_VECTORS(longlong, long long)
ASCEND_SIM_VECTORS(ulonglong, unsigned long long)
ASCEND_SIM_VECTORS(float, float)
#undef ASCEND_SIM_VECTORS

struct alignas(4) half2 { half x, y; };
struct alignas(4) bfloat16x2_t { bfloat16_t x, y; };
struct alignas(2) float8_e4m3x2_t { float8_e4m3_t x, y; };
struct alignas(2) float8_e5m2x2_t { float8_e5m2_t x, y; };
struct alignas(2) hifloat8x2_t { hifloat8_t x, y; };
constexpr half2 make_half2(half x, half y) { return {x, y}; }
constexpr bfloat16x2_t make_bfloat162(bfloat16_t x, bfloat16_t y) { return {x, y}; }
