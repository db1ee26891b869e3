// ACL's runtime: the device, contexts, streams, events and memory.
#pragma once

#include <sys/mman.h>

#include "acl/acl_base.h"

#define ACL_EVENT_SYNC 0x1u
#define ACL_EVENT_CAPTURE_STREAM_PROGRESS 0x2u
#define ACL_EVENT_TIME_LINE 0x8u
#define ACL_STREAM_FAST_LAUNCH 0x1u
#define ACL_STREAM_FAST_SYNC 0x2u
#define ACL_STREAM_HUGE 0x8u

enum aclrtRunMode { ACL_DEVICE, ACL_HOST };
enum aclrtStreamStatus { ACL_STREAM_STATUS_COMPLETE, ACL_STREAM_STATUS_NOT_READY, ACL_STREAM_STATUS_RESERVED = 0xFFFF };
enum aclrtEventRecordedStatus { ACL_EVENT_RECORDED_STATUS_NOT_READY, ACL_EVENT_RECORDED_STATUS_COMPLETE };
enum aclrtLastErrLevel { ACL_RT_THREAD_LEVEL };

enum aclrtDevAttr {
    ACL_DEV_ATTR_AICORE_CORE_NUM = 101, ACL_DEV_ATTR_CUBE_CORE_NUM = 102, ACL_DEV_ATTR_VECTOR_CORE_NUM = 201,
    ACL_DEV_ATTR_UBUF_PER_VECTOR_CORE = 204, ACL_DEV_ATTR_TOTAL_GLOBAL_MEM_SIZE = 301, ACL_DEV_ATTR_L2_CACHE_SIZE = 302,
    ACL_DEV_ATTR_IS_VIRTUAL = 501, ACL_DEV_ATTR_NPU_ARCH = 601,
};

enum aclrtMemMallocPolicy {
    ACL_MEM_MALLOC_HUGE_FIRST, ACL_MEM_MALLOC_HUGE_ONLY, ACL_MEM_MALLOC_NORMAL_ONLY,
    ACL_MEM_MALLOC_HUGE_FIRST_P2P, ACL_MEM_MALLOC_HUGE_ONLY_P2P, ACL_MEM_MALLOC_NORMAL_ONLY_P2P,
    ACL_MEM_MALLOC_HUGE1G_ONLY, ACL_MEM_MALLOC_HUGE1G_ONLY_P2P,
    ACL_MEM_TYPE_LOW_BAND_WIDTH = 0x0100, ACL_MEM_TYPE_HIGH_BAND_WIDTH = 0x1000,
};

enum aclrtMemAttr {
    ACL_DDR_MEM, ACL_HBM_MEM, ACL_DDR_MEM_HUGE, ACL_DDR_MEM_NORMAL, ACL_HBM_MEM_HUGE, ACL_HBM_MEM_NORMAL,
    ACL_DDR_MEM_P2P_HUGE, ACL_DDR_MEM_P2P_NORMAL, ACL_HBM_MEM_P2P_HUGE, ACL_HBM_MEM_P2P_NORMAL,
    ACL_HBM_MEM_HUGE1G, ACL_HBM_MEM_P2P_HUGE1G, ACL_MEM_NORMAL, ACL_MEM_HUGE, ACL_MEM_HUGE1G,
    ACL_MEM_P2P_NORMAL, ACL_MEM_P2P_HUGE, ACL_MEM_P2P_HUGE1G,
};

enum aclrtMemcpyKind {
    ACL_MEMCPY_HOST_TO_HOST, ACL_MEMCPY_HOST_TO_DEVICE, ACL_MEMCPY_DEVICE_TO_HOST, ACL_MEMCPY_DEVICE_TO_DEVICE,
    ACL_MEMCPY_DEFAULT, ACL_MEMCPY_HOST_TO_BUF_TO_DEVICE, ACL_MEMCPY_INNER_DEVICE_TO_DEVICE,
    ACL_MEMCPY_INTER_DEVICE_TO_DEVICE,
};

// The device and its contexts.

ASCEND_SIM_INLINE aclError aclrtSetDevice(int32_t device) { return ascend_sim::Status("set_device", device); }
ASCEND_SIM_INLINE aclError aclrtResetDevice(int32_t device)
{
    return ascend_sim::Status("reset_device", device, false);
}
ASCEND_SIM_INLINE aclError aclrtResetDeviceForce(int32_t device)
{
    return ascend_sim::Status("reset_device", device, true);
}
ASCEND_SIM_INLINE aclError aclrtGetDevice(int32_t* device) { return ascend_sim::Fetch(device, "get_device"); }
ASCEND_SIM_INLINE aclError aclrtGetDeviceCount(uint32_t* count) { return ascend_sim::Fetch(count, "device_count"); }
ASCEND_SIM_INLINE aclError aclrtGetRunMode(aclrtRunMode* mode) { return ascend_sim::Fetch(mode, "run_mode"); }
ASCEND_SIM_INLINE aclError aclrtGetHardwareSyncAddr(void** address)
{
    return ascend_sim::Fetch(address, "sync_address");
}
ASCEND_SIM_INLINE aclError aclrtSynchronizeDevice() { return ascend_sim::Status("synchronize_device"); }
ASCEND_SIM_INLINE aclError aclrtSynchronizeDeviceWithTimeout(int32_t ms)
{
    return ascend_sim::Status("synchronize_device", ms);
}
ASCEND_SIM_INLINE aclError aclrtDestroyContext(aclrtContext context)
{
    return ascend_sim::Status("destroy_context", context);
}
ASCEND_SIM_INLINE aclError aclrtSetCurrentContext(aclrtContext context)
{
    return ascend_sim::Status("set_context", context);
}
ASCEND_SIM_INLINE aclError aclrtGetCurrentContext(aclrtContext* context)
{
    return ascend_sim::Fetch(context, "get_context");
}
ASCEND_SIM_INLINE aclError aclrtCreateContext(aclrtContext* context, int32_t device)
{
    return ascend_sim::Fetch(context, "create_context", device);
}
ASCEND_SIM_INLINE aclError aclrtGetDeviceInfo(uint32_t device, aclrtDevAttr attribute, int64_t* value)
{
    return ascend_sim::Fetch(value, "device_info", device, int(attribute));
}
ASCEND_SIM_INLINE aclError aclrtGetLastError(aclrtLastErrLevel)
{
    return ascend_sim::Result<aclError>("last_status", true);
}
ASCEND_SIM_INLINE aclError aclrtPeekAtLastError(aclrtLastErrLevel)
{
    return ascend_sim::Result<aclError>("last_status", false);
}

// Streams and events.

ASCEND_SIM_INLINE aclError aclrtCreateStream(aclrtStream* stream) { return ascend_sim::Fetch(stream, "create_stream"); }
ASCEND_SIM_INLINE aclError aclrtCreateStreamWithConfig(aclrtStream* stream, uint32_t /* priority */, uint32_t flags)
{
    return ascend_sim::Fetch(stream, "create_stream", flags);
}
ASCEND_SIM_INLINE aclError aclrtDestroyStream(aclrtStream stream)
{
    return ascend_sim::Status("destroy_stream", stream, true);
}
ASCEND_SIM_INLINE aclError aclrtDestroyStreamForce(aclrtStream stream)
{
    return ascend_sim::Status("destroy_stream", stream, false);
}
ASCEND_SIM_INLINE aclError aclrtSynchronizeStream(aclrtStream stream)
{
    return ascend_sim::Status("synchronize_stream", stream);
}
ASCEND_SIM_INLINE aclError aclrtSynchronizeStreamWithTimeout(aclrtStream stream, int32_t ms)
{
    return ascend_sim::Status("synchronize_stream", stream, ms);
}
ASCEND_SIM_INLINE aclError aclrtStreamQuery(aclrtStream stream, aclrtStreamStatus* status)
{
    return ascend_sim::Fetch(status, "query_stream", stream);
}
ASCEND_SIM_INLINE aclError aclrtStreamWaitEvent(aclrtStream stream, aclrtEvent event)
{
    return ascend_sim::Status("stream_wait_event", stream, event);
}
ASCEND_SIM_INLINE aclError aclrtCreateEvent(aclrtEvent* event) { return ascend_sim::Fetch(event, "create_event"); }
ASCEND_SIM_INLINE aclError aclrtCreateEventWithFlag(aclrtEvent* event, uint32_t flags)
{
    return ascend_sim::Fetch(event, "create_event", flags);
}
ASCEND_SIM_INLINE aclError aclrtCreateEventExWithFlag(aclrtEvent* event, uint32_t flags)
{
    return ascend_sim::Fetch(event, "create_event", flags, true);
}
ASCEND_SIM_INLINE aclError aclrtDestroyEvent(aclrtEvent event) { return ascend_sim::Status("destroy_event", event); }
ASCEND_SIM_INLINE aclError aclrtRecordEvent(aclrtEvent event, aclrtStream stream)
{
    return ascend_sim::Status("record_event", event, stream);
}
ASCEND_SIM_INLINE aclError aclrtResetEvent(aclrtEvent event, aclrtStream stream)
{
    return ascend_sim::Status("reset_event", event, stream);
}
ASCEND_SIM_INLINE aclError aclrtSynchronizeEvent(aclrtEvent event)
{
    return ascend_sim::Status("synchronize_event", event);
}
ASCEND_SIM_INLINE aclError aclrtSynchronizeEventWithTimeout(aclrtEvent event, int32_t ms)
{
    return ascend_sim::Status("synchronize_event", event, ms);
}
ASCEND_SIM_INLINE aclError aclrtQueryEventStatus(aclrtEvent event, aclrtEventRecordedStatus* status)
{
    return ascend_sim::Fetch(status, "query_event", event);
}
ASCEND_SIM_INLINE aclError aclrtEventElapsedTime(float* ms, aclrtEvent start, aclrtEvent end)
{
    return ascend_sim::Fetch(ms, "elapsed_ms", start, end);
}

// Memory.

ASCEND_SIM_INLINE aclError aclrtMalloc(void** address, size_t size, aclrtMemMallocPolicy policy)
{
    return ascend_sim::Fetch(address, "malloc", size, int(policy), true);
}
ASCEND_SIM_INLINE aclError aclrtMallocAlign32(void** address, size_t size, aclrtMemMallocPolicy policy)
{
    return ascend_sim::Fetch(address, "malloc", (size + 31) / 32 * 32, int(policy), false);
}
ASCEND_SIM_INLINE aclError aclrtFree(void* address) { return ascend_sim::Status("free", address); }
ASCEND_SIM_INLINE aclError aclrtGetMemInfo(aclrtMemAttr attribute, size_t* free, size_t* total)
{
    return ascend_sim::FetchBoth(free, total, "memory_info", int(attribute));
}

ASCEND_SIM_INLINE aclError aclrtMallocHost(void** address, size_t size)
{
    void* mapped = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return ascend_sim::Fetch(address, "malloc_host", mapped == MAP_FAILED ? nullptr : mapped, size);
}

ASCEND_SIM_INLINE aclError aclrtFreeHost(void* address)
{
    size_t size = 0;
    const aclError status = ascend_sim::Fetch(&size, "free_host", address);
    if (status == ACL_SUCCESS) munmap(address, size);
    return status;
}

namespace ascend_sim {

// Once the simulator has allowed a copy, the runner moves its bytes.
template <typename... Arguments>
ASCEND_SIM_INLINE aclError Move(const Transfer& transfer, const char* name, const Arguments&... arguments)
{
    const HostTurn turn;
    const Value* answer = Ask(name, arguments...);
    const aclError status = answer->As<aclError>();
    if (status == ACL_SUCCESS) Carry(transfer, answer + 1);
    return status;
}

template <typename... Stream>
ASCEND_SIM_INLINE aclError Copy(void* dst, size_t destMax, const void* src, size_t count, int kind, Stream... stream)
{
    return Move({dst, count, src, count, count, 1, 0}, "copy", dst, destMax, src, count, kind, stream...);
}

template <typename... Stream>
ASCEND_SIM_INLINE aclError CopyRows(void* dst, size_t dstPitch, const void* src, size_t srcPitch, size_t width,
                                    size_t height, int kind, Stream... stream)
{
    const Transfer transfer{dst, dstPitch, src, srcPitch, width, height, 0};
    return Move(transfer, "copy_rows", dst, dstPitch, src, srcPitch, width, height, kind, stream...);
}

template <typename... Stream>
ASCEND_SIM_INLINE aclError Set(void* dst, size_t maxCount, int32_t value, size_t count, Stream... stream)
{
    return Move({dst, count, nullptr, 0, count, 1, value}, "memset", dst, maxCount, count, stream...);
}

}  // namespace ascend_sim

ASCEND_SIM_INLINE aclError aclrtMemcpy(void* dst, size_t destMax, const void* src, size_t count, aclrtMemcpyKind kind)
{
    return ascend_sim::Copy(dst, destMax, src, count, kind);
}
ASCEND_SIM_INLINE aclError aclrtMemcpyAsync(void* dst, size_t destMax, const void* src, size_t count,
    aclrtMemcpyKind kind, aclrtStream stream)
{
    return ascend_sim::Copy(dst, destMax, src, count, kind, stream);
}
ASCEND_SIM_INLINE aclError aclrtMemcpy2d(void* dst, size_t dstPitch, const void* src, size_t srcPitch,
    size_t width, size_t height, aclrtMemcpyKind kind)
{
    return ascend_sim::CopyRows(dst, dstPitch, src, srcPitch, width, height, kind);
}
ASCEND_SIM_INLINE aclError aclrtMemcpy2dAsync(void* dst, size_t dstPitch, const void* src, size_t srcPitch,
    size_t width, size_t height, aclrtMemcpyKind kind, aclrtStream stream)
{
    return ascend_sim::CopyRows(dst, dstPitch, src, srcPitch, width, height, kind, stream);
}
ASCEND_SIM_INLINE aclError aclrtMemset(void* dst, size_t maxCount, int32_t value, size_t count)
{
    return ascend_sim::Set(dst, maxCount, value, count);
}
ASCEND_SIM_INLINE aclError aclrtMemsetAsync(void* dst, size_t maxCount, int32_t value, size_t count, aclrtStream stream)
{
    return ascend_sim::Set(dst, maxCount, value, count, stream);
}
