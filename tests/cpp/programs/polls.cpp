// Core 0 stores 7 and raises a flag, and core 1 waits and copies the 7 on. Arguments: how core 1 waits, and
// how late it is; if that is negative, core 0 is late.
#include <cstdlib>
#include <string>

#include "acl/acl.h"
#include "kernel_operator.h"

using namespace AscendC;

__aicore__ inline GlobalTensor<int32_t> Gm(__gm__ int32_t* address)
{
    GlobalTensor<int32_t> tensor;
    tensor.SetGlobalBuffer(address);
    return tensor;
}

__aicore__ inline LocalTensor<int32_t> Tile() { return {TPosition::VECCALC, 0, 8}; }
__aicore__ inline void Flush(__gm__ int32_t* flag) { DataCacheCleanAndInvalid<int32_t, CacheLine::SINGLE_CACHE_LINE>(Gm(flag)); }
__aicore__ inline void Store(__gm__ int32_t* y) { PipeBarrier<PIPE_ALL>(), DataCopy(Gm(y), Tile(), 8), PipeBarrier<PIPE_ALL>(); }
__aicore__ inline void Put(__gm__ int32_t* y, int32_t value) { Duplicate(Tile(), value, 8), Store(y); }

__BLOCK_LOCAL__ int32_t tries;

enum How { POINTER, COPY, BOUNDED, COUNTED, UNFLUSHED, WRONG_VALUE, GIVES_UP, BYPASS, STUCK_BYPASS };

__global__ __vector__ void hand_over(How how, int32_t late, __gm__ int32_t* data, __gm__ int32_t* flag, __gm__ int32_t* y)
{
    for (int32_t i = 0; i < (GetBlockIdx() ? late : -late); ++i) Duplicate(LocalTensor<int32_t>(TPosition::VECCALC, 256, 32768), i, 32768);
    PipeBarrier<PIPE_ALL>();
    if (GetBlockIdx() == 0) return Put(data, 7), Put(flag, 1);

    if (how == POINTER) while (*static_cast<volatile __gm__ int32_t*>(flag) == 0) Flush(flag);
    if (how == COPY) do DataCopy(Tile(), Gm(flag), 8); while (Tile().GetValue(0) == 0);
    if (how == BOUNDED) for (int i = 0; i < 10000 && Gm(flag).GetValue(0) == 0; ++i) Flush(flag);
    if (how == COUNTED) for (int i = 0; i < 3; ++i) Flush(flag), Gm(flag).GetValue(0);  // counted
    if (how == UNFLUSHED) while (Gm(flag).GetValue(0) == 0) {}  // unflushed
    if (how == WRONG_VALUE) while (Gm(flag).GetValue(0) != 2) Flush(flag);  // wrong_value
    if (how == BYPASS) while (ReadGmByPassDCache(flag) == 0) {}
    if (how == STUCK_BYPASS) while (ReadGmByPassDCache(flag) != 2) {}  // stuck_bypass
    if (how == GIVES_UP) {
        while (Gm(flag).GetValue(8) == 0 && ++tries < 200) Flush(flag);
        return Put(y, 7);
    }
    DataCopy(Tile(), Gm(data), 8);
    Store(y);
}

int main(int, char** argv)
{
    const std::string names[] = {"pointer", "copy", "bounded", "counted", "unflushed", "wrong_value", "gives_up", "bypass", "stuck_bypass"};
    int32_t *words, got = 0;
    aclInit(nullptr);
    aclrtSetDevice(0);
    aclrtMalloc(reinterpret_cast<void**>(&words), 768, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMemset(words, 768, 0, 768);
    hand_over<<<2, nullptr, nullptr>>>(How(std::find(names, std::end(names), argv[1]) - names), atoi(argv[2]), words, words + 64, words + 128);
    aclrtSynchronizeDevice();
    aclrtMemcpy(&got, 4, words + 128, 4, ACL_MEMCPY_DEVICE_TO_HOST);
    return got != 7;
}
