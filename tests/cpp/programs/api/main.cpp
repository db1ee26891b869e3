// Runs the kernel that its first argument names, and prints y.
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "acl/acl.h"
#include "aclrtlaunch_each.h"
#include "tiling.h"

static void* OnDevice(const void* data, size_t size, size_t room)
{
    void* address = nullptr;
    aclrtMalloc(&address, room, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMemcpy(address, room, data, size, ACL_MEMCPY_HOST_TO_DEVICE);
    return address;
}

int main(int argc, char** argv)
{
    Tiling tiling{};
    strcpy(tiling.name, argv[1]);
    if (argc == 5) tiling.first = atoi(argv[2]), tiling.kept = atoi(argv[3]), tiling.stored = atoi(argv[4]);

    aclInit(nullptr);
    aclrtSetDevice(0);
    float numbers[COUNT] = {};
    void* y = OnDevice(numbers, sizeof numbers, sizeof numbers);
    for (int i = 0; i < COUNT; ++i) numbers[i] = i + 1;
    void* x = OnDevice(numbers, sizeof numbers, sizeof numbers);
    void* workspace = OnDevice(&tiling, sizeof tiling, tiling.name[0] == 'g' ? 17 << 20 : sizeof tiling);
    const uint64_t words[] = {7 * 8, 2, 8, 8, 2 | 1ull << 32, 4, 16, uint64_t(y), uint64_t(x)};
    void* list = OnDevice(words, sizeof words, sizeof words);

    ACLRT_LAUNCH_KERNEL(each)(1, nullptr, x, y, workspace, list, &tiling, 0.5);
    aclrtSynchronizeStream(nullptr);
    aclrtMemcpy(numbers, sizeof numbers, y, sizeof numbers, ACL_MEMCPY_DEVICE_TO_HOST);
    for (const float number : numbers) printf("%.9g ", number);
}
