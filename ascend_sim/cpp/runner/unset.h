// What clang's memory sanitizer needs, to follow the bytes of unset variables. See building/unset.py.
// Beside each byte of a core's stack lies a shadow, whose bits are 1 where the byte's are unset. Beside each
// four lies their origin: the number of the declaration that they came from. All other memory counts as set.
#pragma once

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <vector>

#include "notices.h"

extern "C" void ascend_sim_move(void* target, const void* source, uint64_t size, bool isFloat);
extern "C" void ascend_sim_fill(void* target, uint8_t byte, uint64_t size);

namespace ascend_sim {

struct Shadow {
    uint8_t* bits;
    uint32_t* origins;
};

namespace {

struct UnsetSource {
    std::vector<uint8_t> bits;
    std::vector<uint32_t> origins;
};

struct Declaration {
    const char* file;
    uint32_t line;
};

auto& unsetSources = *new std::map<uintptr_t, UnsetSource, std::greater<>>;  // by address
auto& declarations = *new std::vector<Declaration>{{"", 0}};                 // by origin

// One core's. A chip's stack is far smaller than the part that has a shadow.
class StackShadow {
public:
    StackShadow() : top(reinterpret_cast<uintptr_t>(outermostFrame))
    {
        if (top != 0) memory = mmap(nullptr, 2 * BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    }
    ~StackShadow() { if (memory != MAP_FAILED) munmap(memory, 2 * BYTES); }

    Shadow Of(const void* pointer, uint64_t size) const
    {
        const uintptr_t offset = reinterpret_cast<uintptr_t>(pointer) - (top - BYTES);
        if (memory == MAP_FAILED || offset >= BYTES || size > BYTES - offset) return {};
        return {static_cast<uint8_t*>(memory) + offset, static_cast<uint32_t*>(memory) + (BYTES + offset) / 4};
    }

private:
    static constexpr uintptr_t BYTES = 1 << 20;
    uintptr_t top;
    void* memory = MAP_FAILED;
};

thread_local StackShadow stackShadow;

// It is empty for bytes that are always set.
Shadow ShadowToRead(const void* pointer, uint64_t size)
{
    if (const Shadow onStack = stackShadow.Of(pointer, size); onStack.bits) return onStack;
    const auto source = unsetSources.lower_bound(reinterpret_cast<uintptr_t>(pointer));
    if (source == unsetSources.end()) return {};
    const uintptr_t offset = reinterpret_cast<uintptr_t>(pointer) - source->first;
    if (offset + size > source->second.bits.size()) return {};
    return {source->second.bits.data(), source->second.origins.data()};
}

// The sanitizer's code needs somewhere to read and write even then.
Shadow OrStandIn(Shadow shadow, bool isStore)
{
    alignas(64) static uint32_t standIns[2][1024];
    return shadow.bits ? shadow : Shadow{reinterpret_cast<uint8_t*>(standIns[isStore]), standIns[isStore]};
}

void MarkSet(const void* pointer, uint64_t size)
{
    if (uint8_t* bits = stackShadow.Of(pointer, size).bits) memset(bits, 0, size);
}

void CopyShadow(const void* target, const void* source, uint64_t size)
{
    const Shadow to = stackShadow.Of(target, size), from = to.bits ? ShadowToRead(source, size) : Shadow{};
    if (from.bits == nullptr) return MarkSet(target, size);
    const auto intoWord = [](const void* pointer) { return reinterpret_cast<uintptr_t>(pointer) % 4; };
    for (uint64_t at = 0; at < size; ++at) {
        if (from.bits[at]) to.origins[(intoWord(target) + at) / 4] = from.origins[(intoWord(source) + at) / 4];
    }
    memmove(to.bits, from.bits, size);
}

void ReportUnset(uint32_t origin)
{
    const Declaration& declared = declarations[origin < declarations.size() ? origin : 0];
    Notice("unset", declared.file, declared.line);
}

// For a number that leaves the stack.
void ExpectSet(const void* value, uint64_t size)
{
    const Shadow shadow = unsetSources.empty() ? Shadow{} : ShadowToRead(value, size);
    if (shadow.bits && std::any_of(shadow.bits, shadow.bits + size, [](uint8_t bits) { return bits != 0; })) ReportUnset(*shadow.origins);
}

}  // namespace
}  // namespace ascend_sim

extern "C" {

void ascend_sim_note_unset(const void* bytes, uint64_t size, const char* file, uint32_t line)
{
    using namespace ascend_sim;
    const auto origin = uint32_t(declarations.size());
    declarations.push_back({file, line});
    unsetSources[reinterpret_cast<uintptr_t>(bytes)] = {std::vector<uint8_t>(size, 0xFF), std::vector<uint32_t>(size / 4 + 2, origin)};
}

// A struct may be copied out with unset fields. A number that is stored must be set.
void ascend_sim_tracked_move(void* target, const void* source, uint64_t size, bool isFloat, bool isCopy)
{
    using namespace ascend_sim;
    if (!isCopy && stackShadow.Of(target, size).bits == nullptr && size <= sizeof(uint64_t)) ExpectSet(source, size);
    CopyShadow(target, source, size);
    ascend_sim_move(target, source, size, isFloat);
}

void ascend_sim_tracked_fill(void* target, uint8_t byte, uint64_t size)
{
    ascend_sim::MarkSet(target, size);
    ascend_sim_fill(target, byte, size);
}

// The shadows of arguments and results.
void* __msan_get_context_state()
{
    alignas(16) thread_local char context[8192];
    return context;
}

#define ASCEND_SIM_SHADOWS(suffix, size, ...)                                                  \
    ascend_sim::Shadow __msan_metadata_ptr_for_load_##suffix(__VA_ARGS__)                      \
    {                                                                                          \
        return ascend_sim::OrStandIn(ascend_sim::ShadowToRead(pointer, size), false);          \
    }                                                                                          \
    ascend_sim::Shadow __msan_metadata_ptr_for_store_##suffix(__VA_ARGS__)                     \
    {                                                                                          \
        return ascend_sim::OrStandIn(ascend_sim::stackShadow.Of(pointer, size), true);         \
    }
ASCEND_SIM_SHADOWS(1, 1, void* pointer)
ASCEND_SIM_SHADOWS(2, 2, void* pointer)
ASCEND_SIM_SHADOWS(4, 4, void* pointer)
ASCEND_SIM_SHADOWS(8, 8, void* pointer)
ASCEND_SIM_SHADOWS(n, size, void* pointer, uint64_t size)
#undef ASCEND_SIM_SHADOWS

void __msan_warning(uint32_t origin) { ascend_sim::ReportUnset(origin); }
uint32_t __msan_chain_origin(uint32_t origin) { return origin; }
void __msan_set_origin(void* pointer, uint64_t size, uint32_t origin)
{
    if (uint32_t* origins = ascend_sim::stackShadow.Of(pointer, size).origins) std::fill_n(origins, (size + 3) / 4, origin);
}

// Only a declaration makes bytes unset, and it does so by a copy.
void __msan_poison_alloca(void* pointer, uint64_t size, const char*) { ascend_sim::MarkSet(pointer, size); }
void __msan_unpoison_alloca(void* pointer, uint64_t size) { ascend_sim::MarkSet(pointer, size); }
void __msan_instrument_asm_store(void* pointer, uint64_t size) { ascend_sim::MarkSet(pointer, size); }

void* __msan_memmove(void* target, const void* source, uint64_t size)
{
    ascend_sim::CopyShadow(target, source, size);
    return memmove(target, source, size);
}
void* __msan_memcpy(void* target, const void* source, uint64_t size) { return __msan_memmove(target, source, size); }
void* __msan_memset(void* target, int byte, uint64_t size)
{
    ascend_sim::MarkSet(target, size);
    return memset(target, byte, size);
}
}
