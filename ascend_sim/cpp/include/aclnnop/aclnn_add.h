// out = self + alpha × other
#pragma once

#include "aclnn/aclnn_base.h"

ASCEND_SIM_INLINE aclnnStatus aclnnAddGetWorkspaceSize(
    const aclTensor* self, const aclTensor* other, const aclScalar* alpha, aclTensor* out,
    uint64_t* workspaceSize, aclOpExecutor** executor)
{
    return ascend_sim::FetchBoth(workspaceSize, executor, "prepare_add", self, other, alpha, out);
}

ASCEND_SIM_INLINE aclnnStatus aclnnAdd(void* workspace, uint64_t size, aclOpExecutor* executor, aclrtStream stream)
{
    return ascend_sim::Status("run_executor", "add", workspace, size, executor, stream);
}
