// The bounds-checked C functions that CANN ships. They concern only the host's own memory.
#pragma once

#include <cerrno>
#include <cstdarg>
#include <cstdint>
#include <cstdio>
#include <cstring>

using errno_t = int;

#define EOK 0
#define EINVAL_AND_RESET 150
#define ERANGE_AND_RESET 162
#define EOVERLAP_AND_RESET 182
#define SECUREC_MEM_MAX_LEN 0x7FFFFFFFUL

namespace ascend_sim {
inline errno_t CheckDestination(const void* dest, size_t destMax)
{
    if (destMax == 0 || destMax > SECUREC_MEM_MAX_LEN) return ERANGE;
    return dest == nullptr ? EINVAL : EOK;
}
}  // namespace ascend_sim

inline errno_t memset_s(void* dest, size_t destMax, int value, size_t count)
{
    if (const errno_t fault = ascend_sim::CheckDestination(dest, destMax)) return fault;
    memset(dest, value, count < destMax ? count : destMax);
    return count > destMax ? ERANGE_AND_RESET : EOK;
}

inline errno_t memmove_s(void* dest, size_t destMax, const void* src, size_t count)
{
    if (const errno_t fault = ascend_sim::CheckDestination(dest, destMax)) return fault;
    if (src == nullptr || count > destMax) {
        memset(dest, 0, destMax);
        return src == nullptr ? EINVAL_AND_RESET : ERANGE_AND_RESET;
    }
    memmove(dest, src, count);
    return EOK;
}

inline errno_t memcpy_s(void* dest, size_t destMax, const void* src, size_t count)
{
    if (const errno_t fault = memmove_s(dest, destMax, src, count)) return fault;
    const auto to = reinterpret_cast<uintptr_t>(dest), from = reinterpret_cast<uintptr_t>(src);
    if (to == from || (to < from ? from - to : to - from) >= count) return EOK;
    memset(dest, 0, destMax);
    return EOVERLAP_AND_RESET;
}

inline errno_t strncpy_s(char* dest, size_t destMax, const char* src, size_t count)
{
    if (const errno_t fault = ascend_sim::CheckDestination(dest, destMax)) return fault;
    const size_t length = src == nullptr ? destMax : strnlen(src, count < destMax ? count : destMax);
    if (length == destMax) {
        *dest = 0;
        return src == nullptr ? EINVAL_AND_RESET : ERANGE_AND_RESET;
    }
    memmove(dest, src, length);
    dest[length] = 0;
    return EOK;
}

inline errno_t strcpy_s(char* dest, size_t destMax, const char* src) { return strncpy_s(dest, destMax, src, destMax); }

inline errno_t strncat_s(char* dest, size_t destMax, const char* src, size_t count)
{
    if (const errno_t fault = ascend_sim::CheckDestination(dest, destMax)) return fault;
    const size_t used = strnlen(dest, destMax);
    const errno_t fault = used == destMax ? EINVAL_AND_RESET : strncpy_s(dest + used, destMax - used, src, count);
    if (fault) *dest = 0;
    return fault;
}

inline errno_t strcat_s(char* dest, size_t destMax, const char* src) { return strncat_s(dest, destMax, src, destMax); }

// These return the length of the text, or -1 if it does not fit.
inline int vsnprintf_s(char* dest, size_t destMax, size_t count, const char* format, va_list arguments)
{
    if (ascend_sim::CheckDestination(dest, destMax) != EOK || format == nullptr) return -1;
    const size_t room = count < destMax ? count + 1 : destMax;
    const int length = vsnprintf(dest, room, format, arguments);
    if (length >= 0 && size_t(length) < room) return length;
    if (count >= destMax) *dest = 0;  // only `count` may cut the text short
    return -1;
}

inline int snprintf_s(char* dest, size_t destMax, size_t count, const char* format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf_s(dest, destMax, count, format, arguments);
    va_end(arguments);
    return length;
}

template <typename... Values>
int sprintf_s(char* dest, size_t destMax, const char* format, Values... values)
{
    return snprintf_s(dest, destMax, destMax, format, values...);
}
