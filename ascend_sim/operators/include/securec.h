// A tiling function may copy its struct into place, and the copy's source then says what the fields are.
#pragma once

#include_next <securec.h>

#include "exe_graph/runtime/tiling_data.h"

template <typename T, std::enable_if_t<std::is_class_v<T> && std::is_trivially_copyable_v<T>, bool> = true>
errno_t memcpy_s(void* dest, size_t destMax, T* src, size_t count)
{
    ascend_sim::tilingData.NoteStruct<T>(dest);
    return memcpy_s(dest, destMax, static_cast<const void*>(src), count);
}
