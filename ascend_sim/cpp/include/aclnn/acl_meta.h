// The tensors and scalars that aclnn's operators take.
#pragma once

#include "acl/acl_base.h"

using aclnnStatus = int32_t;
struct aclOpExecutor;
struct aclScalar;
struct aclTensor;

constexpr aclnnStatus OK = 0;
#define ACLNN_SUCCESS 0
#define ACLNN_ERR_PARAM_NULLPTR 161001
#define ACLNN_ERR_PARAM_INVALID 161002

ASCEND_SIM_INLINE aclTensor* aclCreateTensor(const int64_t* viewDims, uint64_t viewDimsNum, aclDataType type,
    const int64_t* stride, int64_t offset, aclFormat format, const int64_t* storageDims, uint64_t storageDimsNum,
    void* data)
{
    using ascend_sim::Array;
    return ascend_sim::Result<aclTensor*>("create_tensor", Array{viewDims, viewDimsNum}, int{type},
        Array{stride, viewDimsNum}, offset, int{format}, Array{storageDims, storageDimsNum}, data);
}

ASCEND_SIM_INLINE aclScalar* aclCreateScalar(void* value, aclDataType type)
{
    const ascend_sim::Array bytes{static_cast<const uint8_t*>(value), aclDataTypeSize(type)};
    return ascend_sim::Result<aclScalar*>("create_scalar", bytes, int{type});
}

ASCEND_SIM_INLINE aclnnStatus aclDestroyTensor(const aclTensor* tensor) { return ascend_sim::Status("destroy_tensor", tensor); }
ASCEND_SIM_INLINE aclnnStatus aclDestroyScalar(const aclScalar* scalar) { return ascend_sim::Status("destroy_scalar", scalar); }
