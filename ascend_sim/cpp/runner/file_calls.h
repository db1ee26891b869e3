// The C library's calls that give a buffer to the kernel of the operating system. That raises no signal
// for a protected page, and only fails. So these stand in for them, and look at the buffer first.
#pragma once

#include <dlfcn.h>
#include <sys/uio.h>

#include <cstdio>
#include <list>

#include "watches.h"

namespace ascend_sim {

inline Span gmAddresses;

class LentBuffer {
public:
    LentBuffer(const void* buffer, size_t size, bool isStore)
    {
        if (wire::IsOnCore() || size == 0) return;
        // Nothing is mapped at a device pointer, so this faults, and is reported with the caller's line.
        if (gmAddresses & Span::Of(buffer, 1)) static_cast<void>(*static_cast<const volatile char*>(buffer));
        if (!watches.Any()) return;
        const std::lock_guard lock(hostLock);
        span = Span::Of(buffer, size);
        if (HostLock::Depth() == 1) watches.Check(span, isStore);
        watches.Open(span);
    }

    LentBuffer(const LentBuffer&) = delete;

    ~LentBuffer()
    {
        if (!span) return;
        const std::lock_guard lock(hostLock);
        watches.Close(span);
    }

private:
    Span span{};
};

}  // namespace ascend_sim

// The names differ from the symbols, since the C library's headers may define these functions inline.
#define ASCEND_SIM_STAND_IN(Result, name, parameters, arguments, size, isStore)           \
    extern "C" Result ascend_sim_##name parameters __asm__(#name);                        \
    Result ascend_sim_##name parameters                                                   \
    {                                                                                     \
        static const auto real = reinterpret_cast<Result(*) parameters>(dlsym(RTLD_NEXT, #name)); \
        const ascend_sim::LentBuffer lent(buffer, size, isStore);                         \
        return real arguments;                                                            \
    }

ASCEND_SIM_STAND_IN(ssize_t, read, (int file, void* buffer, size_t n), (file, buffer, n), n, true)
ASCEND_SIM_STAND_IN(ssize_t, write, (int file, const void* buffer, size_t n), (file, buffer, n), n, false)
ASCEND_SIM_STAND_IN(ssize_t, pread, (int file, void* buffer, size_t n, off_t at), (file, buffer, n, at), n, true)
ASCEND_SIM_STAND_IN(ssize_t, pwrite, (int file, const void* buffer, size_t n, off_t at), (file, buffer, n, at), n, false)
ASCEND_SIM_STAND_IN(size_t, fread, (void* buffer, size_t each, size_t n, FILE* file), (buffer, each, n, file), each * n, true)
ASCEND_SIM_STAND_IN(size_t, fwrite, (const void* buffer, size_t each, size_t n, FILE* file), (buffer, each, n, file), each * n, false)

// libstdc++ writes its files with this.
extern "C" ssize_t ascend_sim_writev(int file, const iovec* parts, int count) __asm__("writev");
ssize_t ascend_sim_writev(int file, const iovec* parts, int count)
{
    static const auto real = reinterpret_cast<decltype(&ascend_sim_writev)>(dlsym(RTLD_NEXT, "writev"));
    std::list<ascend_sim::LentBuffer> lent;
    for (int i = 0; i < count; ++i) lent.emplace_back(parts[i].iov_base, parts[i].iov_len, false);
    return real(file, parts, count);
}
