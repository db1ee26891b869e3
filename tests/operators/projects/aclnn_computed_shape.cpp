// Passes a scalar to KeepAbove, and prints the shape that its kernel has computed.
#include <cstdio>
#include <vector>

#include "acl/acl.h"
#include "aclnn_keep_above.h"

template <typename T>
static aclTensor* OnDevice(const std::vector<T>& values, aclDataType type)
{
    const int64_t length = values.size();
    void* data;
    aclrtMalloc(&data, 4 * length, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMemcpy(data, 4 * length, values.data(), 4 * length, ACL_MEMCPY_HOST_TO_DEVICE);
    return aclCreateTensor(&length, 1, type, nullptr, 0, ACL_FORMAT_ND, &length, 1, data);
}

int main()
{
    aclInit(nullptr);
    aclrtSetDevice(0);
    int64_t floor = 4;
    const std::vector<float> values{9, 1, 5, 4, 7, 0, 2, 3};
    aclTensor *x = OnDevice(values, ACL_FLOAT), *y = OnDevice(values, ACL_FLOAT), *count = OnDevice(std::vector<int32_t>(8), ACL_INT32);
    uint64_t size, rank;
    aclOpExecutor* executor;
    aclnnKeepAboveGetWorkspaceSize(aclCreateScalar(&floor, ACL_INT64), x, nullptr, y, count, &size, &executor);
    void* workspace = nullptr;
    if (size != 0) aclrtMalloc(&workspace, size, ACL_MEM_MALLOC_HUGE_FIRST);
    aclnnKeepAbove(workspace, size, executor, nullptr);
    int64_t* shape;
    aclGetViewShape(y, &shape, &rank);
    printf("rank %d, %d kept\n", int(rank), int(shape[0]));
}
