// Doubles 1,024 numbers on two vector cores, and goes wrong as its argument says.
// A line that a test expects in a report ends with that test's word.

#include <cassert>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <unistd.h>

#include "acl/acl.h"
#include "kernel_operator.h"

using namespace AscendC;

enum Fault { NONE, RACE, DEADLOCK, OVERRUN, CRASH, ASSERTION, SILENT, BUSY, RECURSION, DIVISION, EMPTY, UNWRITTEN, PEEK, STRAY };
constexpr uint32_t COUNT = 512;

__aicore__ inline void Load(const LocalTensor<float>& tile, const GlobalTensor<float>& from)
{
    DataCopy(tile, from, COUNT);  // load
}

__aicore__ int Deeper(volatile int depth) { return depth < 0 ? 0 : Deeper(depth + 1) * Deeper(depth + 2); }

extern "C" __global__ __aicore__ void twice(GM_ADDR x, GM_ADDR y, Fault fault, volatile int* null, int zero)
{
    GlobalTensor<float> xGm, yGm;
    xGm.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(x) + GetBlockIdx() * COUNT);
    yGm.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(y) + GetBlockIdx() * COUNT);
    const LocalTensor<float> tile(TPosition::VECCALC, 0, COUNT);
    const LocalTensor<float> fresh(TPosition::VECCALC, 4096, COUNT);
    const bool isSecond = GetBlockIdx() == 1;

    Load(tile, xGm[fault == OVERRUN ? 256 : 0]);  // overrun
    if (fault != RACE && fault != DEADLOCK) SetFlag<HardEvent::MTE2_V>(EVENT_ID0);
    if (fault != RACE) WaitFlag<HardEvent::MTE2_V>(EVENT_ID0);  // deadlock
    Add(tile, tile, fault == UNWRITTEN ? fresh : tile, COUNT);  // race unwritten
    if (fault == PEEK) AscendC::printf("core %d sees %.1f\n", int(GetBlockIdx()), tile.GetValue(3));
    SetFlag<HardEvent::V_MTE3>(EVENT_ID0);
    WaitFlag<HardEvent::V_MTE3>(EVENT_ID0);
    DataCopy(yGm, tile, COUNT);

    if (fault == CRASH && isSecond) __builtin_trap();  // crash
    if (fault == STRAY && isSecond) *null = 1;  // stray
    assert(fault != ASSERTION || !isSecond, "block %d", int(GetBlockIdx()));  // assertion
    for (volatile int turns = 0; fault == SILENT && isSecond;) turns = turns + 1;  // silent
    while (fault == BUSY) SetMaskNorm();  // busy
    if (fault == RECURSION) Deeper(0);
    if (fault == DIVISION) AscendC::printf("%d\n", 7 / zero);  // division
    if (fault == EMPTY) {
        TPipe pipe;
        TQue<TPosition::VECIN, 1> queue;
        pipe.InitBuffer(queue, 1, 32);
        queue.DeQue<float>();  // empty
    }
}

int main(int, char** argv)
{
    const std::string names[] = {"none", "race", "deadlock", "overrun", "crash", "assertion", "silent", "busy",
                                 "recursion", "division", "empty", "unwritten", "peek", "stray"};
    const std::string wanted = argv[1];
    Fault fault = NONE;
    for (int i = 0; i <= STRAY; ++i) fault = names[i] == wanted ? Fault(i) : fault;

    float values[2 * COUNT];
    for (uint32_t i = 0; i < 2 * COUNT; ++i) values[i] = i;
    uint8_t *x, *y;
    aclrtStream stream;
    aclInit(nullptr);
    aclrtSetDevice(0);
    aclrtCreateStream(&stream);
    aclrtMalloc((void**)&x, sizeof values, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMalloc((void**)&y, sizeof values, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMemcpy(x, sizeof values, values, sizeof values, ACL_MEMCPY_HOST_TO_DEVICE);
    for (int i = 0; i < (wanted == "thrice" ? 3 : 1); ++i) {
        twice<<<2, nullptr, stream>>>(x, y, fault, nullptr, 0);  // launch
    }
    aclrtSynchronizeStream(stream);
    aclrtMemcpy(values, sizeof values, y, sizeof values, ACL_MEMCPY_DEVICE_TO_HOST);

    if (wanted == "abort") abort();  // abort
    if (wanted == "linger") {
        const pid_t child = fork();
        if (child != 0) std::printf("%d %d\n", getpid(), child), std::fflush(stdout);
        pause();
    }
    std::printf("y[1023] = %g\n", values[1023]);
    std::fprintf(stderr, "argument: %s\n", argv[1]);
    return wanted == "five" ? 5 : 0;
}
