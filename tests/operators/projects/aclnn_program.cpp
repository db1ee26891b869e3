// Calls ScaleAdd and SumList as a test program does. Its argument names a fault to commit, or is "sound".
#include <string>
#include <vector>

#include "acl/acl.h"
#include "aclnn_scale_add.h"
#include "aclnnop/aclnn_sum_list.h"

static aclTensor* OnDevice(const std::vector<float>& values, float** data)
{
    const int64_t length = values.size();
    aclrtMalloc(reinterpret_cast<void**>(data), 4 * length, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMemcpy(*data, 4 * length, values.data(), 4 * length, ACL_MEMCPY_HOST_TO_DEVICE);
    return aclCreateTensor(&length, 1, ACL_FLOAT, nullptr, 0, ACL_FORMAT_NCL, &length, 1, *data);
}

int main(int, char** argv)
{
    const std::string fault = argv[1];
    aclrtStream stream;
    if (aclnnInit(fault == "no_settings" ? "absent.json" : nullptr) != OK) return 5;
    aclrtSetDevice(0);
    aclrtCreateStream(&stream);
    std::vector<float> ramp(200), got(72);
    for (size_t place = 0; place < ramp.size(); ++place) ramp[place] = place;
    float *x, *y, *total;
    aclTensor* terms[] = {OnDevice(ramp, &x), OnDevice(std::vector<float>(200), &y)};
    aclTensor* sum = OnDevice(std::vector<float>(72, 1), &total);

    uint64_t size;
    aclOpExecutor* executor;
    const char* tilingFault = fault == "refuses" ? "refuses" : nullptr;
    if (aclnnScaleAddGetWorkspaceSize(fault == "null" ? nullptr : terms[0], nullptr, 3.0, tilingFault, terms[1], &size, &executor) != OK) return 3;
    aclnnScaleAdd(nullptr, size, executor, stream);
    if (fault == "reused") aclnnScaleAdd(nullptr, size, executor, stream);

    const int64_t window[] = {16, 72}, signs[] = {-1, 2};
    aclTensorList* list = aclCreateTensorList(terms, 2);
    aclIntArray* arrays[] = {aclCreateIntArray(window, 2), aclCreateIntArray(signs, 2)};
    aclnnSumListGetWorkspaceSize(list, arrays[0], sum, arrays[1], 288, &size, &executor);
    void* workspace;
    aclrtMalloc(&workspace, size, ACL_MEM_MALLOC_HUGE_FIRST);
    aclSetAclOpExecutorRepeatable(executor);
    for (int turn = 0; turn < 2; ++turn) {
        if (aclnnSumList(workspace, fault == "small_workspace" ? size - 1 : size, executor, stream) != OK) return 4;
    }
    if (fault != "no_wait") aclrtSynchronizeStream(stream);
    aclrtMemcpy(got.data(), 4 * 72, total, 4 * 72, ACL_MEMCPY_DEVICE_TO_HOST);

    int64_t* shape;
    uint64_t rank, count;
    aclGetViewShape(sum, &shape, &rank);
    aclGetTensorListSize(list, &count);
    int wrong = rank != 1 || shape[0] != 72 || count != 2;
    for (int place = 0; place < 72; ++place) wrong |= got[place] != 1 + 2 * 5 * (16 + place);
    aclDestroyAclOpExecutor(executor);
    aclDestroyIntArray(arrays[0]);
    aclDestroyTensorList(list);
    if (fault == "destroyed_twice") aclDestroyTensor(terms[0]);
    const aclTensorDesc* described = aclCreateTensorDesc(ACL_FLOAT16, 2, window, ACL_FORMAT_ND);
    return wrong || aclGetTensorDescElementCount(described) != 16 * 72 || aclnnFinalize() != OK;
}
