// Lets one of the host's threads at a time talk to the simulator, also across a fork.
#pragma once

#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

namespace ascend_sim {

// A thread that holds it may take it again.
class HostLock {
public:
    HostLock()
    {
        void* page = mmap(nullptr, sizeof(Shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
        shared = static_cast<Shared*>(page);
        pthread_mutexattr_t attributes;
        pthread_mutexattr_init(&attributes);
        pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
        pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
        pthread_mutex_init(&shared->mutex, &attributes);
    }

    void lock()
    {
        if (depth++ == 0 && pthread_mutex_lock(&shared->mutex) == EOWNERDEAD) pthread_mutex_consistent(&shared->mutex);
    }

    void unlock()
    {
        if (--depth == 0) pthread_mutex_unlock(&shared->mutex);
    }

    static unsigned Depth() { return depth; }
    static long ThreadId() { return syscall(SYS_gettid); }

    // Notes that the holder makes a call, and says whether the call before was another thread's.
    bool IsNewCaller() { return std::exchange(shared->caller, ThreadId()) != ThreadId(); }

private:
    struct Shared {
        pthread_mutex_t mutex;
        long caller;
    }* shared;
    static inline thread_local unsigned depth;
};

inline HostLock hostLock;

}  // namespace ascend_sim
