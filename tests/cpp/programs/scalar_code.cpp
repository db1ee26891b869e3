// Faults of a kernel's own C++, and their sound twins. The argument picks a kernel. A comment names the
// kernels that must be reported at its line.
#include <cmath>
#include <cstring>
#include <vector>

#include "acl/acl.h"
#include "kernel_operator.h"
using namespace AscendC;

#pragma clang diagnostic ignored "-Wuninitialized"
#pragma clang diagnostic ignored "-Wsometimes-uninitialized"
#pragma clang diagnostic ignored "-Wreturn-type"
#pragma clang diagnostic ignored "-Wunused-parameter"

// `zero` is 0, and the compiler does not know it.
#define KERNEL(name) extern "C" __global__ __vector__ void name(__gm__ int* y, int zero)

__aicore__ inline void Show(int64_t x) { AscendC::printf("%ld\n", x); }
__aicore__ inline LocalTensor<int16_t> Tile() { return {TPosition::VECCALC, 0, 65536}; }

// Undefined behaviour

constexpr int NONE = 4 / 8;
KERNEL(by_constant) { Show((zero + 12) / NONE); }  // by_constant
KERNEL(of_constant) { Show(12 % NONE + 1); }  // of_constant
KERNEL(wide_division) { Show(int64_t((__int128(zero) + 12) / zero)); }  // wide_division
KERNEL(least) { Show((INT32_MIN + zero) / (zero - 1) + (INT64_MIN + zero) % (zero - 1)); }  // least

__aicore__ inline int Quotient(int a, int b) { return a / b; }  // least_known
KERNEL(least_known) { Show(Quotient(INT32_MIN, -1)); }

__aicore__ inline uint64_t Bit(int place) { return uint64_t{1} << place; }  // long_shift
KERNEL(long_shift) { Show(Bit(64) + Bit(3)); }

__aicore__ inline int Forgets(int x) { Show(x); }  // no_return
KERNEL(no_return) { Forgets(1), Show(2); }

KERNEL(endless)
{
    int sum = 0;
    for (uint32_t i = 1; i != 0; i += 2) sum += zero;
    Show(sum);
}

KERNEL(defined) { Show(Quotient(INT32_MIN + zero, 2) + Quotient(7, zero - 1) + (zero ? Bit(64) : Bit(4))), Show(char(200 + zero)); }

// Unset variables

struct Padded {
    char small;
    int64_t large;
    int unused;
};

class Worker {
public:
    __aicore__ inline Worker() {}
    __attribute__((noinline)) __aicore__ void Init(int n) { rows = n; }
    __attribute__((noinline)) __aicore__ void Run(bool all) { for (int i = 0; i < (all ? columns : rows); ++i) Show(i); }

private:
    TBuf<> buffer;
    int rows, columns;
};

KERNEL(unset_sum)
{
    float sum;  // unset_sum
    for (int i = 0; i < zero + 3; ++i) sum += i;
    Tile().ReinterpretCast<float>().SetValue(0, sum);
}

KERNEL(unset_on_this_path)
{
    int x;  // unset_on_this_path
    if (zero) x = 1, Show(0);
    *y = x;
}

KERNEL(unset_member)
{
    Worker worker;  // unset_member
    worker.Init(1), worker.Run(zero == 0);
}

KERNEL(unset_element)
{
    int offsets[16];  // unset_element
    for (int i = 0; i < zero + 7; ++i) offsets[i] = i;
    Show(offsets[zero + 7]);
}

__attribute__((noinline)) __aicore__ int64_t Large(Padded copy, int unused, bool uses) { return uses ? unused : copy.large; }

KERNEL(set_before_use)
{
    int x, never, offsets[16];
    if (zero == 0) x = 1, Show(0);
    for (int i = 0; i < zero + 7; ++i) offsets[i] = i;
    Worker worker;
    worker.Init(1), worker.Run(zero != 0);
    Padded padded;
    padded.small = 1, padded.large = zero + 5;
    *reinterpret_cast<__gm__ Padded*>(y) = padded;
    Show(zero ? 0 : x + offsets[zero + 6] + Large(padded, never, zero));
}

// Narrowing

KERNEL(narrow_field)
{
    UnaryRepeatParams strides;
    strides.dstRepStride = zero + 264;  // narrow_field
    Duplicate(Tile(), int16_t{1}, 128), Adds(Tile()[128], Tile(), int16_t{1}, 128, 1, strides);
}

KERNEL(narrow_parameter) { Duplicate(Tile(), int16_t{1}, 128, zero + 257, 1, 8); }  // narrow_parameter

constexpr uint32_t REPEATS = 258;
KERNEL(narrow_cast) { Duplicate(Tile(), int16_t{1}, 128, static_cast<uint8_t>(REPEATS), 1, 8); }  // narrow_cast

struct Rows {
    __attribute__((noinline)) __aicore__ void Fill() { Duplicate(Tile()[offset], int16_t{1}, 128); }
    uint16_t offset;
};

KERNEL(narrow_variable)
{
    Rows rows;
    for (int i = 0; i < zero + 3; ++i) rows.offset = i * 32784, rows.Fill();  // narrow_variable
}

KERNEL(narrow_bound)
{
    const int8_t turns = zero + 130;  // narrow_bound
    for (int i = 0; i < turns; ++i) Show(i);
}

KERNEL(narrow_data)
{
    const int big = zero + 70000;
    const uint8_t last = big / 500 - 1, hash = (big ^ 0x5a5a) * 31;
    Duplicate(Tile(), static_cast<int16_t>(big), 128, last, 1, 8);
    PipeBarrier<PIPE_ALL>();
    Tile().SetValue(hash, uint8_t(big >> 8) | (uint8_t)(big));
    Show(Tile().GetValue(uint8_t(Tile().GetValue(300))) + uint16_t(*(__ubuf__ int*)2048));
    *reinterpret_cast<__gm__ int8_t*>(y) = big;
}

// What the vendor's compiler refuses

KERNEL(refused)
{
    if (zero == 0) return;
    const uint32_t count = zero + 4;
    const float length = static_cast<float>(count);  // unsigned
    const float implicit = (float)-1.0 / count;
    const double share = 1.0 / length;  // double
    const float narrow = share;  // double
    const float power = std::exp(narrow);  // library
    const std::vector<int> onHeap(4, 1);  // library
    const uint8_t repeats = REPEATS;  // constant
    AscendC::printf("%f %d %d\n", power + implicit, onHeap[1], repeats);
}

__aicore__ inline float Inverse(uint32_t n) { return 1.0 / n; }
KERNEL(accepted) { AscendC::printf("%f %f\n", Inverse(8) + std::sqrt(4.0f) + float(zero), float(Tile().GetSize() > 0) * std::exp(0.0f)); }

int main(int, char** argv)
{
    int* y;
    aclInit(nullptr), aclrtSetDevice(0);
    aclrtMalloc(reinterpret_cast<void**>(&y), 64, ACL_MEM_MALLOC_HUGE_FIRST);
#define ON(name) if (!strcmp(argv[1], #name)) name<<<1, nullptr, nullptr>>>(y, 0);
    ON(by_constant) ON(of_constant) ON(wide_division) ON(least) ON(least_known) ON(long_shift) ON(no_return) ON(endless) ON(defined)
    ON(unset_sum) ON(unset_on_this_path) ON(unset_member) ON(unset_element) ON(set_before_use)
    ON(narrow_field) ON(narrow_parameter) ON(narrow_cast) ON(narrow_variable) ON(narrow_bound) ON(narrow_data)
    ON(refused) ON(accepted)
    return aclrtSynchronizeDevice();
}
