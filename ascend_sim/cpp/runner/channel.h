// The socket to the simulator.
#pragma once

#include <signal.h>
#include <sys/socket.h>

#include <cerrno>

namespace ascend_sim {

inline int channel;

// For when the simulator is gone: it ends this process and those that the program started.
inline void Abandon(int = 0) { kill(0, SIGKILL); }

inline void Write(const void* data, size_t size)
{
    for (auto* at = static_cast<const char*>(data); size > 0;) {
        const ssize_t done = send(channel, at, size, 0);
        if (done <= 0 && errno != EINTR) Abandon();
        if (done > 0) at += done, size -= done;
    }
}

inline void Read(void* data, size_t size)
{
    for (auto* at = static_cast<char*>(data); size > 0;) {
        const ssize_t done = recv(channel, at, size, 0);
        if (done == 0 || (done < 0 && errno != EINTR)) Abandon();
        if (done > 0) at += done, size -= done;
    }
}

}  // namespace ascend_sim
