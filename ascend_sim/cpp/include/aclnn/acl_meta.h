// The tensors, scalars, arrays and lists that aclnn's operators take.
#pragma once

#include "acl/acl_base.h"

using aclnnStatus = int32_t;
struct aclOpExecutor;
struct aclScalar;
struct aclTensor;
struct aclIntArray;
struct aclFloatArray;
struct aclBoolArray;
struct aclTensorList;
struct aclScalarList;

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

ASCEND_SIM_INLINE aclnnStatus aclDestroyTensor(const aclTensor* tensor) { return ascend_sim::Status("destroy", "views", tensor); }
ASCEND_SIM_INLINE aclnnStatus aclDestroyScalar(const aclScalar* scalar) { return ascend_sim::Status("destroy", "scalars", scalar); }

#define ASCEND_SIM_ARRAY(Kind, Item)                                                                                                           \
    ASCEND_SIM_INLINE acl##Kind* aclCreate##Kind(const Item* items, uint64_t size) { return ascend_sim::Result<acl##Kind*>("create_array", ascend_sim::Array{items, size}); } \
    ASCEND_SIM_INLINE aclnnStatus aclDestroy##Kind(const acl##Kind* array) { return ascend_sim::Status("destroy", "arrays", array); }          \
    ASCEND_SIM_INLINE aclnnStatus aclGet##Kind##Size(const acl##Kind* array, uint64_t* size) { return ascend_sim::Fetch(size, "size_of", "arrays", array); }
ASCEND_SIM_ARRAY(IntArray, int64_t)
ASCEND_SIM_ARRAY(FloatArray, float)
ASCEND_SIM_ARRAY(BoolArray, bool)

#define ASCEND_SIM_LIST(Item, kind)                                                                                                            \
    ASCEND_SIM_INLINE acl##Item##List* aclCreate##Item##List(const acl##Item* const* items, uint64_t size) { return ascend_sim::Result<acl##Item##List*>("create_list", ascend_sim::Array{items, size}); } \
    ASCEND_SIM_INLINE aclnnStatus aclDestroy##Item##List(const acl##Item##List* list) { return ascend_sim::Status("destroy_list", kind, list); } \
    ASCEND_SIM_INLINE aclnnStatus aclGet##Item##ListSize(const acl##Item##List* list, uint64_t* size) { return ascend_sim::Fetch(size, "size_of", "lists", list); }
ASCEND_SIM_LIST(Tensor, "views")
ASCEND_SIM_LIST(Scalar, "scalars")

namespace ascend_sim {
// The caller deletes the numbers.
ASCEND_SIM_INLINE aclnnStatus FetchViewList(const aclTensor* tensor, const char* field, int64_t** numbers, uint64_t* count)
{
    if (const aclnnStatus status = Fetch(numbers ? count : nullptr, "view_field", tensor, field, -1)) return status;
    *numbers = new int64_t[*count];
    for (uint64_t place = 0; place < *count; ++place) Fetch(*numbers + place, "view_field", tensor, field, place);
    return OK;
}
}  // namespace ascend_sim

ASCEND_SIM_INLINE aclnnStatus aclGetViewShape(const aclTensor* tensor, int64_t** sizes, uint64_t* rank) { return ascend_sim::FetchViewList(tensor, "shape", sizes, rank); }
ASCEND_SIM_INLINE aclnnStatus aclGetStorageShape(const aclTensor* tensor, int64_t** sizes, uint64_t* rank) { return ascend_sim::FetchViewList(tensor, "storage_shape", sizes, rank); }
ASCEND_SIM_INLINE aclnnStatus aclGetViewStrides(const aclTensor* tensor, int64_t** strides, uint64_t* rank) { return ascend_sim::FetchViewList(tensor, "strides", strides, rank); }
ASCEND_SIM_INLINE aclnnStatus aclGetViewOffset(const aclTensor* tensor, int64_t* offset) { return ascend_sim::Fetch(offset, "view_field", tensor, "offset", 0); }
ASCEND_SIM_INLINE aclnnStatus aclGetFormat(const aclTensor* tensor, aclFormat* format) { return ascend_sim::Fetch(format, "view_field", tensor, "format", 0); }
ASCEND_SIM_INLINE aclnnStatus aclGetDataType(const aclTensor* tensor, aclDataType* type) { return ascend_sim::Fetch(type, "view_field", tensor, "data_type", 0); }

// An executor is good for one launch, unless it is made repeatable.
ASCEND_SIM_INLINE aclnnStatus aclSetAclOpExecutorRepeatable(aclOpExecutor* executor) { return ascend_sim::Status("make_repeatable", executor); }
ASCEND_SIM_INLINE aclnnStatus aclDestroyAclOpExecutor(aclOpExecutor* executor) { return ascend_sim::Status("destroy", "executors", executor); }
