// What `kernel<<<blocks, l2, stream>>>(arguments)` becomes.
#pragma once

#include <cstdint>
#include <type_traits>

// A kernel's first statement. While the host only asks what kind of kernel it is, this returns true.
extern "C" bool ascend_sim_probe(const char* signature, const char* name, int cubes, int vectors);

namespace ascend_sim {

using Entry = void (*)(const void* call);

struct Triple {
    uint32_t x, y, z;
};

// What a launch says of SIMT threads and of UB. It is zeros where it says nothing.
struct LaunchShape {
    Triple grid, block;
    uint64_t dynamicUb;  // in bytes
};

// Each core runs `call`, whose kernel is a stub that goes on into that core's build. See building/separation.py.
__attribute__((nomerge)) void Launch(Entry entry, const void* call, uint32_t blocks, void* stream, const LaunchShape& shape);

struct Where {
    uint32_t blockIdx;  // among the cores of its kind
    uint32_t subBlockIdx;
    uint32_t subBlockNum;
};
extern __thread Where where;  // each use of an extern thread_local would first look for its initialiser

template <typename Kernel>
struct Launcher {
    Kernel kernel;
    uint32_t blocks;
    void* stream;
    LaunchShape shape;

    template <typename... Arguments>
    void operator()(Arguments... arguments) const
    {
        const auto call = [kernel = kernel, arguments...] { kernel(arguments...); };
        using Call = decltype(call);
        // A core takes its own copy, so that a kernel's references lead to its own stack.
        Launch([](const void* given) { Call{*static_cast<Call*>(given)}(); }, &call, blocks, stream, shape);
    }
};

// Older programs pass a null pointer for the size of dynamic UB.
template <typename Kernel, typename Size = int>
Launcher<Kernel> Configure(Kernel kernel, uint32_t blocks, [[maybe_unused]] Size dynamicUb = {}, void* stream = nullptr)
{
    LaunchShape shape{};
    if constexpr (std::is_integral_v<Size>) shape.dynamicUb = dynamicUb;
    return {kernel, blocks, stream, shape};
}

}  // namespace ascend_sim
