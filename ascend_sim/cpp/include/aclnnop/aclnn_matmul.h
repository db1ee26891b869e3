// out = self · mat2
#pragma once

#include "aclnn/aclnn_base.h"

ASCEND_SIM_INLINE aclnnStatus aclnnMatmulGetWorkspaceSize(
    const aclTensor* self, const aclTensor* mat2, aclTensor* out, int8_t cubeMathType,
    uint64_t* workspaceSize, aclOpExecutor** executor)
{
    return ascend_sim::FetchBoth(workspaceSize, executor, "prepare_matmul", self, mat2, out, cubeMathType);
}

ASCEND_SIM_INLINE aclnnStatus aclnnMatmul(void* workspace, uint64_t size, aclOpExecutor* executor, aclrtStream stream)
{
    return ascend_sim::Status("run_executor", "matmul", workspace, size, executor, stream);
}
