// out = self × other, for a scalar other
#pragma once

#include "aclnn/aclnn_base.h"

ASCEND_SIM_INLINE aclnnStatus aclnnMulsGetWorkspaceSize(
    const aclTensor* self, const aclScalar* other, aclTensor* out,
    uint64_t* workspaceSize, aclOpExecutor** executor)
{
    return ascend_sim::FetchBoth(workspaceSize, executor, "prepare_muls", self, other, out);
}

ASCEND_SIM_INLINE aclnnStatus aclnnMuls(void* workspace, uint64_t size, aclOpExecutor* executor, aclrtStream stream)
{
    return ascend_sim::Status("run_executor", "muls", workspace, size, executor, stream);
}
