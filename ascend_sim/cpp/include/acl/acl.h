// ACL's runtime: memory and streams.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <cstring>

#include "ascend_sim/wire.h"

using aclError = int;
using aclrtStream = void*;
constexpr aclError ACL_SUCCESS = 0;
constexpr aclError ACL_ERROR_NONE = 0;
constexpr aclError ACL_ERROR_INVALID_PARAM = 100000;

enum aclrtMemMallocPolicy { ACL_MEM_MALLOC_HUGE_FIRST, ACL_MEM_MALLOC_HUGE_ONLY, ACL_MEM_MALLOC_NORMAL_ONLY };
enum aclrtMemcpyKind {
    ACL_MEMCPY_HOST_TO_HOST, ACL_MEMCPY_HOST_TO_DEVICE, ACL_MEMCPY_DEVICE_TO_HOST, ACL_MEMCPY_DEVICE_TO_DEVICE
};

inline aclError aclInit(const char*) { return ACL_SUCCESS; }
inline aclError aclFinalize() { return ACL_SUCCESS; }
inline aclError aclrtSetDevice(int32_t) { return ACL_SUCCESS; }
inline aclError aclrtResetDevice(int32_t) { return ACL_SUCCESS; }
inline aclError aclrtCreateStream(aclrtStream* stream) { return *stream = nullptr, ACL_SUCCESS; }
inline aclError aclrtDestroyStream(aclrtStream) { return ACL_SUCCESS; }
inline aclError aclrtSynchronizeStream(aclrtStream) { return ACL_SUCCESS; }
inline aclError aclrtGetHardwareSyncAddr(void** address) { return *address = &address, ACL_SUCCESS; }

inline aclError aclrtMalloc(void** address, size_t size, aclrtMemMallocPolicy)
{
    *address = ascend_sim::Ask("malloc", size)->As<void*>();
    return *address ? ACL_SUCCESS : ACL_ERROR_INVALID_PARAM;
}

inline aclError aclrtFree(void* address)
{
    if (address) ascend_sim::Ask("free", address);
    return address ? ACL_SUCCESS : ACL_ERROR_INVALID_PARAM;
}

inline aclError aclrtMallocHost(void** address, size_t size) { return *address = malloc(size), ACL_SUCCESS; }
inline aclError aclrtFreeHost(void* address) { return free(address), ACL_SUCCESS; }

inline aclError aclrtMemcpy(void* dst, size_t room, const void* src, size_t size, aclrtMemcpyKind)
{
    if (size > room) return ACL_ERROR_INVALID_PARAM;
    ascend_sim::Ask("copying", dst, src, size);
    memmove(dst, src, size);
    return ACL_SUCCESS;
}

inline aclError aclrtMemset(void* dst, size_t room, int32_t value, size_t size)
{
    if (size > room) return ACL_ERROR_INVALID_PARAM;
    ascend_sim::Ask("copying", dst, 0, size);
    memset(dst, value, size);
    return ACL_SUCCESS;
}
