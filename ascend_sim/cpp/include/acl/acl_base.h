// ACL's statuses, types and descriptions.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>

#include "ascend_sim/host.h"

using aclError = int;
using aclFloat16 = uint16_t;
using aclrtContext = void*;
using aclrtEvent = void*;
using aclrtStream = void*;
struct aclDataBuffer;
struct aclTensorDesc;

constexpr aclError ACL_SUCCESS = 0;
constexpr aclError ACL_ERROR_NONE = 0;
constexpr aclError ACL_RT_SUCCESS = 0;
constexpr aclError ACL_ERROR_INVALID_PARAM = 100000;
constexpr aclError ACL_ERROR_UNINITIALIZE = 100001;
constexpr aclError ACL_ERROR_REPEAT_INITIALIZE = 100002;
constexpr aclError ACL_ERROR_INVALID_FILE = 100003;
constexpr aclError ACL_ERROR_OP_NOT_FOUND = 100024;
constexpr aclError ACL_ERROR_REPEAT_FINALIZE = 100037;
constexpr aclError ACL_ERROR_RT_PARAM_INVALID = 107000;
constexpr aclError ACL_ERROR_RT_INVALID_DEVICEID = 107001;
constexpr aclError ACL_ERROR_RT_CONTEXT_NULL = 107002;
constexpr aclError ACL_ERROR_RT_EVENT_TIMESTAMP_INVALID = 107006;
constexpr aclError ACL_ERROR_RT_INVALID_MEMORY_TYPE = 107016;
constexpr aclError ACL_ERROR_BAD_ALLOC = 200000;
constexpr aclError ACL_ERROR_RT_FEATURE_NOT_SUPPORT = 207000;
constexpr aclError ACL_ERROR_RT_MEMORY_ALLOCATION = 207001;
constexpr aclError ACL_ERROR_INTERNAL_ERROR = 500000;
constexpr aclError ACL_ERROR_FAILURE = 500001;
constexpr aclError ACL_ERROR_RT_INTERNAL_ERROR = 507000;

enum aclDataType {
    ACL_DT_UNDEFINED = -1, ACL_FLOAT = 0, ACL_FLOAT16 = 1, ACL_INT8 = 2, ACL_INT32 = 3, ACL_UINT8 = 4,
    ACL_INT16 = 6, ACL_UINT16 = 7, ACL_UINT32 = 8, ACL_INT64 = 9, ACL_UINT64 = 10, ACL_DOUBLE = 11,
    ACL_BOOL = 12, ACL_STRING = 13, ACL_COMPLEX64 = 16, ACL_COMPLEX128 = 17, ACL_BF16 = 27, ACL_INT4 = 29,
};

enum aclFormat {
    ACL_FORMAT_UNDEFINED = -1, ACL_FORMAT_NCHW = 0, ACL_FORMAT_NHWC = 1, ACL_FORMAT_ND = 2,
    ACL_FORMAT_NC1HWC0 = 3, ACL_FORMAT_FRACTAL_Z = 4, ACL_FORMAT_HWCN = 16, ACL_FORMAT_NDHWC = 27,
    ACL_FORMAT_FRACTAL_NZ = 29, ACL_FORMAT_NCDHW = 30, ACL_FORMAT_NDC1HWC0 = 32, ACL_FRACTAL_Z_3D = 33,
    ACL_FORMAT_NC = 35, ACL_FORMAT_NCL = 47,
};

inline float aclFloat16ToFloat(aclFloat16 bits) { return __builtin_bit_cast(half, bits); }
inline aclFloat16 aclFloatToFloat16(float number) { return __builtin_bit_cast(aclFloat16, static_cast<half>(number)); }

// Why the last refused call was refused. It stays valid until this is called again.
ASCEND_SIM_INLINE const char* aclGetRecentErrMsg()
{
    static thread_local char* message = nullptr;
    free(message);
    return message = ascend_sim::Text("recent_error");
}

ASCEND_SIM_INLINE const char* aclrtGetSocName()
{
    static const char* name = ascend_sim::Text("soc_name");
    return name;
}

ASCEND_SIM_INLINE size_t aclDataTypeSize(aclDataType type) { return ascend_sim::Result<size_t>("type_size", int{type}); }

ASCEND_SIM_INLINE aclTensorDesc* aclCreateTensorDesc(aclDataType type, int numDims, const int64_t* dims, aclFormat format)
{
    const ascend_sim::Array shape{dims, size_t(numDims < 0 ? 0 : numDims)};
    return ascend_sim::Result<aclTensorDesc*>("create_description", int{type}, numDims, shape, int{format});
}

ASCEND_SIM_INLINE void aclDestroyTensorDesc(const aclTensorDesc* desc)
{
    if (desc != nullptr) ascend_sim::Status("destroy_description", desc);
}

ASCEND_SIM_INLINE aclDataType aclGetTensorDescType(const aclTensorDesc* desc)
{
    return ascend_sim::Result<aclDataType, 0>("described", desc);
}

ASCEND_SIM_INLINE aclFormat aclGetTensorDescFormat(const aclTensorDesc* desc)
{
    return ascend_sim::Result<aclFormat, 1>("described", desc);
}

ASCEND_SIM_INLINE size_t aclGetTensorDescNumDims(const aclTensorDesc* desc)
{
    return ascend_sim::Result<size_t, 2>("described", desc);
}

ASCEND_SIM_INLINE size_t aclGetTensorDescSize(const aclTensorDesc* desc)
{
    return ascend_sim::Result<size_t, 3>("described", desc);
}

ASCEND_SIM_INLINE size_t aclGetTensorDescElementCount(const aclTensorDesc* desc)
{
    return desc == nullptr ? 0 : aclGetTensorDescSize(desc) / aclDataTypeSize(aclGetTensorDescType(desc));
}

ASCEND_SIM_INLINE aclError aclGetTensorDescDimV2(const aclTensorDesc* desc, size_t index, int64_t* size)
{
    return ascend_sim::Fetch(size, "described_size", desc, index);
}

ASCEND_SIM_INLINE aclDataBuffer* aclCreateDataBuffer(void* data, size_t size)
{
    return ascend_sim::Result<aclDataBuffer*>("create_buffer", data, size);
}

ASCEND_SIM_INLINE aclError aclDestroyDataBuffer(const aclDataBuffer* buffer)
{
    return ascend_sim::Status("destroy_buffer", buffer);
}

ASCEND_SIM_INLINE void* aclGetDataBufferAddr(const aclDataBuffer* buffer)
{
    return ascend_sim::Result<void*, 0>("buffer", buffer);
}

ASCEND_SIM_INLINE size_t aclGetDataBufferSizeV2(const aclDataBuffer* buffer)
{
    return ascend_sim::Result<size_t, 1>("buffer", buffer);
}
