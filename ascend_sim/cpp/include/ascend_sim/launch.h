// What `kernel<<<blocks, l2, stream>>>(arguments)` becomes.
#pragma once

#include <cstdint>
#include <typeinfo>

// A kernel's first statement. While the host only asks what kind of kernel it is, this returns true.
extern "C" bool ascend_sim_probe(const char* signature, const char* name, int cubes, int vectors);

namespace ascend_sim {

using Entry = void (*)(const void* call);

// The cube and the vector build each enter their code for a launch under the same key.
bool Enter(const char* key, bool isCube, Entry entry);
__attribute__((nomerge)) void Launch(const char* key, const void* call, uint32_t blocks, void* stream);

struct Where {
    uint32_t blockIdx;  // among the cores of its kind
    uint32_t subBlockIdx;
    uint32_t subBlockNum;
};
extern thread_local Where where;

template <typename Call>
struct EntryOf {
    static void Run(const void* call) { (*static_cast<const Call*>(call))(); }
    static inline const bool isEntered = Enter(typeid(Call).name(), ASCEND_SIM_CUBE_BUILD, Run);
};

// `site` keeps apart the launches in static functions of one name in several files.
template <uint32_t site, typename Kernel>
struct Launcher {
    Kernel kernel;
    uint32_t blocks;
    void* stream;

    template <typename... Arguments>
    void operator()(Arguments... arguments) const
    {
        const auto call = [kernel = kernel, arguments...] { kernel(arguments...); };
        using Call = std::remove_const_t<decltype(call)>;
        if (EntryOf<Call>::isEntered) Launch(typeid(Call).name(), &call, blocks, stream);
    }
};

// The second parameter is reserved on Atlas A2, and programs pass 0 or a null pointer.
template <uint32_t site, typename Kernel, typename Reserved = int>
Launcher<site, Kernel> Configure(Kernel kernel, uint32_t blocks, Reserved = {}, void* stream = nullptr)
{
    return {kernel, blocks, stream};
}

}  // namespace ascend_sim
