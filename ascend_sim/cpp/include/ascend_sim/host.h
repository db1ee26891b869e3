// How ACL's calls reach running/acl, which answers each with a status and then its results.
#pragma once

#include <cstdint>
#include <cstring>

#include "ascend_sim/wire.h"

namespace ascend_sim {

// While one lives, the host's other threads make no call.
struct HostTurn {
    HostTurn();
    ~HostTurn();
};

// Rows to copy; without a source, to fill.
struct Transfer {
    void* dst;
    size_t dstPitch;
    const void* src;
    size_t srcPitch;
    size_t width;
    size_t height;
    int fill;
};

// `answer` has the results of the call that allowed it.
void Carry(const Transfer& transfer, const Value* answer);

template <typename... Arguments>
ASCEND_SIM_INLINE int Status(const char* name, const Arguments&... arguments)
{
    return Ask(name, arguments...)->template As<int>();
}

// For a call that returns its result itself: 0 or a null pointer if it is refused.
template <typename T, size_t place = 0, typename... Arguments>
ASCEND_SIM_INLINE T Result(const char* name, const Arguments&... arguments)
{
    return Ask(name, arguments...)[1 + place].template As<T>();
}

// For calls that return a status, and store their results if it is success.
template <typename T, typename U, typename... Arguments>
ASCEND_SIM_INLINE int FetchBoth(T* first, U* second, const char* name, const Arguments&... arguments)
{
    if (first == nullptr || second == nullptr) return Status("null_result");
    const Value* got = Ask(name, arguments...);
    if (got->integer == 0) *first = got[1].As<T>(), *second = got[2].As<U>();
    return got->As<int>();
}

template <typename T, typename... Arguments>
ASCEND_SIM_INLINE int Fetch(T* result, const char* name, const Arguments&... arguments)
{
    if (result == nullptr) return Status("null_result");
    const Value* got = Ask(name, arguments...);
    if (got->integer == 0) *result = got[1].As<T>();
    return got->As<int>();
}

// A copy of the text that a call answers with, which the caller keeps; a null pointer for no text.
ASCEND_SIM_INLINE char* Text(const char* name)
{
    const HostTurn turn;
    Ask(name);
    return *wire::RepliedText() ? strdup(wire::RepliedText()) : nullptr;
}

}  // namespace ascend_sim
