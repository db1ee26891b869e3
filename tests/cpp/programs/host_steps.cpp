// Each argument names a step, and each step is one line, so that a test can tell which one a diagnostic is at.
// A step prints its name and its value, which for an ACL call is the status.

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <thread>

#include "acl/acl.h"
#include "acl/ops/acl_cblas.h"
#include "aclnnop/aclnn_add.h"
#include "aclnnop/aclnn_matmul.h"
#include "aclnnop/aclnn_mul.h"
#include "kernel_operator.h"
#include "opdev/bfloat16.h"
#include "opdev/fp16_t.h"
#include "securec.h"
#include "tiling/platform/platform_ascendc.h"

using namespace AscendC;
using namespace platform_ascendc;

extern "C" int rtGetC2cCtrlAddr(uint64_t*, uint32_t*);  // as some programs have it

constexpr int M = 16, N = 32, K = 48;
constexpr size_t ROW = 64, ROWS = 4, SIZE = ROWS * ROW;  // x and y, in bytes
constexpr auto IN = ACL_MEMCPY_HOST_TO_DEVICE, OUT = ACL_MEMCPY_DEVICE_TO_HOST, ACROSS = ACL_MEMCPY_DEVICE_TO_DEVICE;

// Moves the left or the right half of each row. The halves interleave, and share no byte.
__global__ __vector__ void move_half(GM_ADDR from, GM_ADDR to, int side, bool adds)
{
    GlobalTensor<int16_t> src, dst;
    src.SetGlobalBuffer((__gm__ int16_t*)from, SIZE / 2);
    dst.SetGlobalBuffer((__gm__ int16_t*)to, SIZE / 2);
    LocalTensor<int16_t> tile(TPosition::VECCALC, 0, SIZE / 4);
    DataCopy(tile, src[16 * side], DataCopyParams(ROWS, 1, 1, 0));
    PipeBarrier<PIPE_ALL>();
    if (adds) SetAtomicAdd<int16_t>();
    DataCopy(dst[16 * side], tile, DataCopyParams(ROWS, 1, 0, 1));
    SetAtomicNone();
}

uint8_t *x, *y, *pinned, host[SIZE];
aclrtStream one, two;
aclrtEvent start, end, other;
aclrtContext context;
void *a, *b, *c, *alpha, *beta, *spare;
aclOpExecutor* executor;
uint64_t number;
int64_t value;
uint32_t length;
size_t unused, total;
float ms;

int Save(const char* name, const void* device, size_t size)
{
    static char bytes[2 * M * N];
    aclrtSynchronizeDevice();
    const aclError status = aclrtMemcpy(bytes, sizeof bytes, device, size, OUT);
    FILE* file = fopen(name, "wb");
    fwrite(bytes, 1, size, file);
    return fclose(file) + status;
}

// Element i is i % period - 2.
void* Halves(int count, int period, int first = 0)
{
    static op::fp16_t values[K * N];
    for (int i = 0; i < count; ++i) values[i] = (first + i) % period - 2;
    void* device;
    aclrtMalloc(&device, 2 * count, ACL_MEM_MALLOC_NORMAL_ONLY);
    aclrtMemcpy(device, 2 * count, values, 2 * count, IN);
    return device;
}

int Gemm(aclTransType transA)
{
    return aclblasGemmEx(transA, ACL_TRANS_N, ACL_TRANS_N, M, N, K, alpha, a, -1, ACL_FLOAT16, b, -1, ACL_FLOAT16, beta,
                         c, -1, ACL_FLOAT16, ACL_COMPUTE_HIGH_PRECISION, one);
}

int Execute()
{
    const int64_t shapes[][2] = {{K, M}, {K, N}, {M, N}, {}, {}};
    void* data[] = {a, b, c, alpha, beta};
    aclTensorDesc* descs[5];
    aclDataBuffer* buffers[5];
    for (int i = 0; i < 5; ++i) {
        descs[i] = aclCreateTensorDesc(ACL_FLOAT16, i < 3 ? 2 : 0, shapes[i], ACL_FORMAT_ND);
        buffers[i] = aclCreateDataBuffer(data[i], aclGetTensorDescSize(descs[i]));
    }
    aclopAttr* attr = aclopCreateAttr();
    aclopSetAttrBool(attr, "transpose_a", true);
    return aclopExecuteV2("GEMM", 5, descs, buffers, 1, descs + 2, buffers + 2, attr, one);
}

aclTensor* Matrix(void* data, int64_t rows, int64_t cols, bool isTransposed = false)
{
    const int64_t shape[] = {rows, cols}, strides[] = {isTransposed ? 1 : cols, isTransposed ? rows : 1};
    return aclCreateTensor(shape, 2, ACL_FLOAT16, strides, 0, ACL_FORMAT_ND, shape, 2, data);
}

template <typename T>
aclScalar* Scalar(T scalar, aclDataType type) { return aclCreateScalar(&scalar, type); }

PlatformAscendC& Platform() { return *PlatformAscendCManager::GetInstance(); }

// Each of its threads adds x's left half into a fresh array ten times. Gives how many sums are wrong.
int AddInThreads(int count)
{
    std::thread threads[4];
    int16_t sums[4][SIZE / 2];
    for (int i = 0; i < count; ++i) {
        threads[i] = std::thread([sum = sums[i]] {
            aclrtStream stream;
            uint8_t* own;
            aclrtSetDevice(0);
            aclrtCreateStream(&stream);
            aclrtMalloc((void**)&own, SIZE, ACL_MEM_MALLOC_HUGE_FIRST);
            aclrtMemset(own, SIZE, 0, SIZE);
            for (int round = 0; round < 10; ++round) move_half<<<1, nullptr, stream>>>(x, own, 0, true);
            aclrtMemcpyAsync(sum, SIZE, own, SIZE, OUT, stream);
        });
    }
    int wrong = 0;
    for (int i = 0; i < count; ++i) threads[i].join(), wrong += sums[i][0] != 10 * 0x0100;
    return wrong;
}

// Gives how often the stream was not ready.
int Poll(aclrtStream stream)
{
    int rounds = 0;
    aclrtStreamStatus status;
    while (aclrtStreamQuery(stream, &status), status != ACL_STREAM_STATUS_COMPLETE) ++rounds;
    return rounds;
}

int Wait(pid_t child)
{
    int status;
    waitpid(child, &status, 0);
    return status;
}

volatile uint8_t* Pinned() { return pinned; }
aclrtStreamStatus progress;
aclrtEventRecordedStatus happened;

#define STEP(name, ...) if (step == #name) return (__VA_ARGS__)

double Take(std::string_view step)
{
    STEP(left, move_half<<<1, nullptr, one>>>(x, y, 0, false), 0);
    STEP(left_on_two, move_half<<<1, nullptr, two>>>(x, y, 0, false), 0);
    STEP(left_on_default, move_half<<<1>>>(x, y, 0, false), 0);
    STEP(right_on_two, move_half<<<1, nullptr, two>>>(x, y, 1, false), 0);
    STEP(add, move_half<<<1, nullptr, one>>>(x, y, 0, true), 0);
    STEP(add_on_two, move_half<<<1, nullptr, two>>>(x, y, 0, true), 0);
    STEP(all_cores, move_half<<<40, nullptr, one>>>(x, y, 0, true), 0);
    STEP(all_cores_on_two, move_half<<<40, nullptr, two>>>(x, y, 0, true), 0);
    STEP(left_on_unknown, move_half<<<1, nullptr, host>>>(x, y, 0, false), 0);

    STEP(record_start, aclrtRecordEvent(start, one));
    STEP(record, aclrtRecordEvent(end, one));
    STEP(wait, aclrtStreamWaitEvent(two, end));
    STEP(sync_event, aclrtSynchronizeEvent(end));
    STEP(sync, aclrtSynchronizeStream(one));
    STEP(sync_two, aclrtSynchronizeStream(two));
    STEP(sync_device, aclrtSynchronizeDevice());
    STEP(query, aclrtStreamQuery(one, &progress), progress);
    STEP(query_event, aclrtQueryEventStatus(end, &happened), happened);
    STEP(poll, Poll(one));
    STEP(poll_event, [] { do aclrtQueryEventStatus(end, &happened); while (!happened); }(), 0);
    STEP(timing_event, aclrtCreateEventWithFlag(&end, ACL_EVENT_TIME_LINE));
    STEP(extended_event, aclrtCreateEventExWithFlag(&end, ACL_EVENT_SYNC));
    STEP(destroy, aclrtDestroyStream(one));
    STEP(elapsed, aclrtEventElapsedTime(&ms, start, end) ?: ms);

    STEP(fresh_y, aclrtMalloc((void**)&y, SIZE, ACL_MEM_MALLOC_HUGE_FIRST));
    STEP(left_twice, move_half<<<2, nullptr, one>>>(x, y, 0, false), 0);
    STEP(copy_out_left, aclrtMemcpy2d(host, ROW, y, ROW, 32, ROWS, OUT));
    STEP(copy_in, aclrtMemcpy(x, SIZE, host, SIZE, IN));
    STEP(copy_out, aclrtMemcpy(host, SIZE, y, SIZE, OUT));
    STEP(copy_out_right, aclrtMemcpy2d(host, ROW, y + 32, ROW, 32, ROWS, OUT));
    STEP(copy_out_async, aclrtMemcpyAsync(pinned, SIZE, y, SIZE, OUT, one));
    STEP(copy_out_pageable, aclrtMemcpyAsync(host, SIZE, y, SIZE, OUT, one));
    STEP(copy_in_async, aclrtMemcpyAsync(x, SIZE, pinned, SIZE, IN, one));
    STEP(copy_in_staged, aclrtMemcpyAsync(x, SIZE, pinned, SIZE, ACL_MEMCPY_HOST_TO_BUF_TO_DEVICE, one));
    STEP(copy_in_on_two, aclrtMemcpyAsync(a, SIZE, pinned, SIZE, IN, two));
    STEP(copy_in_pinned, aclrtMemcpy(b, SIZE, pinned, SIZE, IN));
    STEP(fetch_left, aclrtMemcpy2dAsync(pinned, ROW, x, ROW, 32, ROWS, OUT, one));
    STEP(read_left, Pinned()[ROW + 31] ? 0.5 : 0);
    STEP(write_left, Pinned()[ROW + 31] = 0);
    STEP(read_right, Pinned()[ROW + 32] > 9);
    STEP(write_right, Pinned()[ROW + 32] = 0);
    STEP(save_left, write(creat("left.bin", 0600), pinned + ROW, 32) - 32);
    STEP(load_right, read(open("/dev/zero", O_RDONLY), pinned + 32, 32) - 32);
    STEP(shift, aclrtMemcpy(y, SIZE, x, SIZE, ACROSS), aclrtMemcpy(y + 1, SIZE - 1, y, SIZE - 1, ACROSS));
    STEP(clear_on_two, aclrtMemsetAsync(x, SIZE, 0, SIZE, two));
    STEP(copy_rows, aclrtMemcpy2dAsync(y + 3, 50, x + 1, ROW, 5, 3, ACROSS, one));
    STEP(fill, aclrtMemset(y + 200, 56, 7, 10));
    STEP(save_y, Save("y.bin", y, SIZE));
    STEP(copy_past, aclrtMemcpy(y + 1, SIZE, host, SIZE, IN));
    STEP(copy_rows_past, aclrtMemcpy2d(host, 32, y, 80, 32, ROWS, OUT));
    STEP(copy_past_pinned, aclrtMemcpy(pinned + 1, SIZE, y, SIZE, OUT));
    STEP(wrong_kind, aclrtMemcpy(host, SIZE, y, SIZE, IN));
    STEP(wrong_kind_async, aclrtMemcpyAsync(y, SIZE, pinned, SIZE, OUT, one));
    STEP(read_device, y[5] + 0.25);
    STEP(print_device, write(STDERR_FILENO, y, 4));
    STEP(far_from_y, move_half<<<1, nullptr, one>>>(x, y + (32 << 20), 0, false), 0);
    STEP(align32, aclrtMallocAlign32((void**)&x, SIZE - 64, ACL_MEM_MALLOC_HUGE_FIRST), aclrtMemset(x, SIZE, 0, SIZE - 64));
    STEP(padded, aclrtMalloc((void**)&x, SIZE - 64, ACL_MEM_MALLOC_HUGE_FIRST), aclrtMemset(x, SIZE, 0, SIZE - 64));
    STEP(many, [] { for (int i = 0; i < 300; ++i) aclrtMalloc(&spare, 32, ACL_MEM_MALLOC_HUGE_FIRST); }(), 0);
    STEP(free, aclrtFree(y));
    STEP(free_again, aclrtFree(y));
    STEP(free_inside, aclrtFree(y + 32));
    STEP(free_host, aclrtFreeHost(pinned));

    // Each of these is refused, and gives whether its status has the right name.
    STEP(init_again, aclInit(nullptr) == ACL_ERROR_REPEAT_INITIALIZE);
    STEP(other_device, aclrtSetDevice(1) == ACL_ERROR_RT_INVALID_DEVICEID);
    STEP(malloc_nothing, aclrtMalloc(&spare, 0, ACL_MEM_MALLOC_HUGE_FIRST) == ACL_ERROR_INVALID_PARAM);
    STEP(malloc_too_much, aclrtMalloc(&spare, 1ul << 40, ACL_MEM_MALLOC_HUGE_FIRST) == ACL_ERROR_RT_MEMORY_ALLOCATION);
    STEP(no_room, aclrtMemcpy(y, SIZE - 1, host, SIZE, IN) == ACL_ERROR_RT_PARAM_INVALID);
    STEP(free_pinned, aclrtFree(pinned) == ACL_ERROR_RT_PARAM_INVALID);
    STEP(free_null, aclrtFree(nullptr) == ACL_ERROR_INVALID_PARAM);
    STEP(host_to_host, aclrtMemcpyAsync(host, SIZE, pinned, SIZE, ACL_MEMCPY_HOST_TO_HOST, one) == ACL_ERROR_RT_FEATURE_NOT_SUPPORT);
    STEP(rows_across, aclrtMemcpy2d(y, ROW, x, ROW, 32, 2, ACROSS) == ACL_ERROR_RT_FEATURE_NOT_SUPPORT);
    STEP(no_time, aclrtSynchronizeStreamWithTimeout(one, 0) == ACL_ERROR_RT_PARAM_INVALID);
    STEP(no_memory_type, aclrtGetMemInfo(aclrtMemAttr(18), &unused, &total) == ACL_ERROR_RT_INVALID_MEMORY_TYPE);
    STEP(reset_extended, aclrtCreateEventExWithFlag(&other, ACL_EVENT_SYNC), aclrtResetEvent(other, one) == ACL_ERROR_RT_FEATURE_NOT_SUPPORT);
    STEP(null_result, aclrtCreateStream(nullptr) == ACL_ERROR_INVALID_PARAM);
    STEP(unrecorded, aclrtEventElapsedTime(&ms, start, end) == ACL_ERROR_RT_INTERNAL_ERROR);
    STEP(no_model, Execute() == ACL_ERROR_OP_NOT_FOUND);
    STEP(null_tensor, aclnnMulsGetWorkspaceSize(nullptr, nullptr, nullptr, &number, &executor) == ACLNN_ERR_PARAM_NULLPTR);
    STEP(bad_shapes, aclnnMatmulGetWorkspaceSize(Matrix(a, M, K), Matrix(a, M, K), Matrix(c, M, N), 0, &number, &executor) == ACLNN_ERR_PARAM_INVALID);
    STEP(has_message, aclGetRecentErrMsg() != nullptr);

    STEP(threads, AddInThreads(4));
    STEP(thread_without_device, std::thread([] { aclrtMalloc(&spare, 32, ACL_MEM_MALLOC_HUGE_FIRST); }).join(), 0);
    STEP(fork_and_leave, fork() == 0 ? pause() : 0);
    STEP(child_aborts, WTERMSIG(Wait(fork() ?: (abort(), 0))) - SIGABRT);
    STEP(child_calls, Wait(fork() ?: (_exit(aclrtSynchronizeDevice()), 0)));

    STEP(reset, aclrtResetDevice(0));
    STEP(create_context, aclrtCreateContext(&context, 0));
    STEP(get_context, aclrtGetCurrentContext(&spare) ?: spare == context);
    STEP(malloc, aclrtMalloc(&spare, 1000, ACL_MEM_MALLOC_HUGE_FIRST));
    STEP(used, aclrtGetMemInfo(ACL_HBM_MEM, &unused, &total), total - unused);
    STEP(is_b1, std::string_view(aclrtGetSocName()) == "Ascend910B1");
    STEP(vectors, aclrtGetDeviceInfo(0, ACL_DEV_ATTR_VECTOR_CORE_NUM, &value), value);
    STEP(architecture, aclrtGetDeviceInfo(0, ACL_DEV_ATTR_NPU_ARCH, &value), value);
    STEP(any_priority, aclrtCreateStreamWithConfig(&spare, 8, ACL_STREAM_HUGE));
    STEP(cubes, Platform().GetCoreNumAic());
    STEP(cubes_of_b1, PlatformAscendCManager::GetInstance("Ascend910B1")->GetCoreNumAic());
    STEP(l0c, Platform().GetCoreMemSize(CoreMemType::L0_C, number), number);
    STEP(ub, Platform().GetCoreMemSize(CoreMemType::UB, number), number);
    STEP(reserve, Platform().ReserveLocalMemory(ReservedSize::RESERVED_SIZE_8K), 0);
    STEP(blocks, Platform().CalcTschNumBlocks(7, 4, 8));
    STEP(sync_address, rtGetC2cCtrlAddr(&number, &length), aclrtGetHardwareSyncAddr(&spare), spare && spare == (void*)number);
    STEP(fp16, aclFloat16ToFloat(aclFloatToFloat16(0.1f)));
    STEP(bf16, float(op::bfloat16(0.1f)));
    STEP(memcpy_s, memcpy_s(host, 4, host + 8, 4) == EOK && host[0] == 8);
    STEP(memcpy_s_past, memcpy_s(host, 4, host + 8, 5) == ERANGE_AND_RESET && host[3] == 0 && host[4] == 4);

    STEP(atc, system("atc --singleop=gemm.json --soc_version=$SOC_VERSION --output=models"));
    STEP(load, aclopSetModelDir("models"));
    STEP(gemm, Gemm(ACL_TRANS_T));
    STEP(other_gemm, Gemm(ACL_TRANS_N) == ACL_ERROR_OP_NOT_FOUND);
    STEP(execute, Execute());
    STEP(plan_matmul, aclnnMatmulGetWorkspaceSize(Matrix(a, M, K, true), Matrix(b, K, N), Matrix(c, M, N), 0, &number, &executor));
    STEP(matmul, aclnnMatmul(nullptr, number, executor, one));
    STEP(plan_muls, aclnnMulsGetWorkspaceSize(Matrix(c, M, N), Scalar(0.5f, ACL_FLOAT), Matrix(c, M, N), &number, &executor));
    STEP(muls, aclnnMuls(nullptr, number, executor, one));
    STEP(muls_on_two, aclnnMuls(nullptr, number, executor, two));
    STEP(plan_sum, aclnnAddGetWorkspaceSize(Matrix(c, M, N), Matrix(b, M, N), Scalar(int64_t{3}, ACL_INT64), Matrix(c, M, N), &number, &executor));
    STEP(sum, aclnnAdd(nullptr, number, executor, one));
    STEP(save_c, Save("c.bin", c, 2 * M * N));
    abort();
}

int main(int argc, char** argv)
{
    aclInit(nullptr);
    aclrtSetDevice(0);
    for (aclrtStream* stream : {&one, &two}) aclrtCreateStream(stream);
    for (aclrtEvent* event : {&start, &end}) aclrtCreateEvent(event);
    for (uint8_t** device : {&x, &y}) aclrtMalloc((void**)device, SIZE, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMallocHost((void**)&pinned, SIZE);
    for (size_t i = 0; i < SIZE; ++i) host[i] = i;
    aclrtMemcpy(x, SIZE, host, SIZE, IN);
    aclrtMemset(y, SIZE, 0, SIZE);
    a = Halves(K * M, 5), b = Halves(K * N, 7), c = Halves(M * N, 3), alpha = Halves(1, 9, 4), beta = Halves(1, 9, 5);

    for (int i = 1; i < argc; ++i) printf("%s %.17g\n", argv[i], Take(argv[i]));
}
