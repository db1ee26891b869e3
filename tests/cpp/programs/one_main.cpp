// Programs whose verdict, input or time depends on their host code. The first argument picks one.
// Each start of main adds a line to starts.txt.

#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#include "acl/acl.h"
#include "kernel_operator.h"

using namespace AscendC;

constexpr uint32_t COUNT = 64;

__aicore__ inline GlobalTensor<float> InGm(__gm__ float* pointer)
{
    GlobalTensor<float> tensor;
    tensor.SetGlobalBuffer(pointer, COUNT);
    return tensor;
}

// In place, so that a launch which is applied twice shows.
__global__ __vector__ void logarithm(__gm__ float* x, int turns)
{
    const LocalTensor<float> tile(TPosition::VECCALC, 0, COUNT), scratch(TPosition::VECCALC, 1024, 4096);
    DataCopy(tile, InGm(x), COUNT);
    PipeBarrier<PIPE_ALL>();
    for (int turn = 0; turn < turns; ++turn) Duplicate(scratch, 0.0f, 4096);
    Ln(tile, tile, COUNT);  // ln
    PipeBarrier<PIPE_ALL>();
    DataCopy(InGm(x), tile, COUNT);
}

__global__ __vector__ void racy(__gm__ float* x)
{
    const LocalTensor<float> tile(TPosition::VECCALC, 0, COUNT);
    Duplicate(tile, 1.0f, COUNT);
    DataCopy(InGm(x), tile, COUNT);  // ascend-sim: allow race (the test of comments)
}

__global__ __vector__ void twice(__gm__ float* x)
{
    const LocalTensor<float> one(TPosition::VECCALC, 0, COUNT), two(TPosition::VECCALC, 1024, COUNT);
    Duplicate(one, 1.0f, COUNT);
    Duplicate(two, 2.0f, COUNT);
    PipeBarrier<PIPE_ALL>();
    DataCopy(InGm(x), one, COUNT);
    DataCopy(InGm(x), two, COUNT);
}

__global__ __vector__ void stuck() { WaitFlag<HardEvent::MTE2_V>(EVENT_ID0); }

float* device;

void Put(float value)
{
    const std::vector<float> values(COUNT, value);
    aclrtMemcpy(device, 4 * COUNT, values.data(), 4 * COUNT, ACL_MEMCPY_HOST_TO_DEVICE);
}

__attribute__((noinline)) float Take()
{
    std::vector<float> values(COUNT);
    aclrtSynchronizeDevice();
    aclrtMemcpy(values.data(), 4 * COUNT, device, 4 * COUNT, ACL_MEMCPY_DEVICE_TO_HOST);
    return values[0];
}

__attribute__((noinline)) void Launch(int turns = 0) { logarithm<<<1, nullptr, nullptr>>>(device, turns); }

float Read()
{
    float value = 1;
    if (std::scanf("%f", &value) != 1) std::puts("no input");
    return value;
}

int main(int, char** argv)
{
    std::FILE* starts = std::fopen("starts.txt", "a");
    std::fputs("started\n", starts);
    std::fclose(starts);
    aclInit(nullptr);
    aclrtSetDevice(0);
    aclrtMalloc((void**)&device, 4 * COUNT, ACL_MEM_MALLOC_HUGE_FIRST);

    const std::string name = argv[1];
    if (name == "stdout" || name == "stderr") {
        Put(1);
        Launch();
        std::fprintf(name == "stdout" ? stdout : stderr, "first line\n%s", argv[2]);
    } else if (name == "allowed") {
        racy<<<1, nullptr, nullptr>>>(device);
    } else if (name == "twice") {
        twice<<<1, nullptr, nullptr>>>(device);
    } else if (name == "stuck") {
        stuck<<<1, nullptr, nullptr>>>();
    } else if (name == "compares") {
        Put(argv[2] ? std::atof(argv[2]) : Read());
        Launch();
        Launch();
        std::printf("%.3f\n", Take());
    } else if (name == "sizes") {  // a result gives the next launch's size
        Put(argv[2] ? std::atof(argv[2]) : Read());
        Launch();
        Launch(100 * int(Take()));
        std::printf("%.3f\n", Take());
    } else if (name == "counts") {  // the input, which is all that a run without values sees, asks for no launch
        Put(0.5f);
        Launch();
        if (Take() < 0) {
            Put(1);
            Launch(500);
        }
    }
    aclrtSynchronizeDevice();
    aclrtFree(device);
}
