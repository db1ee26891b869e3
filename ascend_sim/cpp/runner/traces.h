// A traced function runs here on registers that are only numbers. Each of its calls is noted as a step,
// and the simulator gets them all as one call when it ends.
#pragma once

#include <dlfcn.h>

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "ascend_sim/traces.h"
#include "exchange.h"

namespace ascend_sim {
namespace {

struct StepForm {
    const char* name;
    const char* type;
    const char* sourceType;
    uint64_t modes;
    uint32_t sources;
    uint32_t results;
};

struct StepWords {
    uint64_t each[3];
};

struct OpenTrace {
    uint32_t depth = 0;
    uint32_t results = 0;  // of all the core's functions so far
    uint32_t earlier = 0;  // of those before this one, whose registers are gone
    uint64_t scalarCode = 0;  // the core's count; the function's own scalar code runs beside it, and is free
    std::vector<uint64_t> begunAt;
    const void* frame = nullptr;  // of the function that began it
    std::unordered_map<uintptr_t, uint32_t> sites;  // by `Path`
    std::string siteLines;
    std::vector<uint32_t> steps;
    // A site's words go apart from their changes, so that a function at another address has most parts in common.
    std::vector<uint64_t> firstWords;
    std::vector<uint64_t> changes;

    uint32_t Own(uint32_t number) const { return number > earlier && number <= results ? number - earlier : 0; }

    // The chip inlines every helper, so each call of one has sites of its own, whatever this compiler did.
    uintptr_t Path(void* innermost) const
    {
        uintptr_t path = 0;
        for (auto** each = static_cast<void**>(innermost); each < frame; each = static_cast<void**>(each[0])) {
            path = path * 0x9E3779B97F4A7C15 + reinterpret_cast<uintptr_t>(each[1]);
        }
        return path;
    }

    uint32_t Add(const void* address, uintptr_t path, const StepForm& form, const uint32_t* sources, const StepWords& words)
    {
        const auto [found, isNew] = sites.try_emplace(path, sites.size());
        const uint32_t site = found->second;
        if (isNew) {
            siteLines += std::to_string(reinterpret_cast<uintptr_t>(address)) + ' ' + form.name + ' ' + form.type + ' ' +
                         form.sourceType + ' ' + std::to_string(form.modes) + '\n';
            firstWords.insert(firstWords.end(), words.each, words.each + 3);
        }
        steps.push_back(site | form.sources << 16 | form.results << 24);
        for (uint32_t place = 0; place < form.sources; ++place) steps.push_back(Own(sources[place]));
        const uint64_t* first = &firstWords[3 * site];
        changes.insert(changes.end(), {site, words.each[0] - first[0], words.each[1] - first[1], words.each[2] - first[2]});
        return std::exchange(results, results + form.results) + 1;
    }

    // The function's own access to UB. A store is left to the function; a load is noted, and then made as any other.
    bool TakesAccess(uint32_t size, bool isStore, uint64_t address, uint64_t value)
    {
        const char* types[] = {"", "uint8", "uint16", "", "uint32", "", "", "", "uint64"};
        void* user = nullptr;
        ForEachCaller([&](void* caller) { user = user != nullptr || !IsInBuild(caller) ? user : caller; });
        // One place may have accesses of several sizes, and a site has one form.
        const void* place = static_cast<char*>(user) - (size > 1) - (size > 2) - (size > 4);
        Add(place, reinterpret_cast<uintptr_t>(place), {isStore ? "store_scalar" : "load_scalar", types[size], "uint8", 0, 0, 0}, nullptr, {{address, value, 0}});
        ascend_sim_scalar_code = 0;
        if (!isStore) Tell("trace_reads");
        return isStore;
    }

    static bool IsInBuild(void* address)
    {
        Dl_info own, other;
        return dladdr(reinterpret_cast<void*>(&Exchange), &own) && dladdr(address, &other) && own.dli_fbase != other.dli_fbase;
    }
};
thread_local OpenTrace openTrace;

// The bytes are sent once, as a record of their own, whose number then stands for them.
uint32_t NumberBytes(std::string_view bytes)
{
    state.call.Clear();
    wire::Open("Bytes");
    state.call.Add(Tag::BYTES, bytes);
    wire::Close();
    return NumberRecord();
}

}  // namespace

__attribute__((noinline)) void wire::BeginTrace()
{
    OpenTrace& trace = openTrace;
    if (trace.depth++ > 0) return;
    trace.scalarCode = std::exchange(ascend_sim_scalar_code, 0);
    trace.frame = **static_cast<void***>(__builtin_frame_address(0));  // past that of forwarded::BeginTrace
    trace.begunAt.clear();
    ForEachCaller([&](void* address) { trace.begunAt.push_back(reinterpret_cast<uintptr_t>(address)); });
}

void wire::EndTrace()
{
    OpenTrace& trace = openTrace;
    if (--trace.depth > 0) return;
    ascend_sim_scalar_code = trace.scalarCode;
    if (trace.steps.empty()) return;
    ReportScalarCode();
    const uint32_t parts[] = {NumberBytes(trace.siteLines), NumberBytes(BytesOf(trace.steps)), NumberBytes(BytesOf(trace.firstWords)),
                              NumberBytes(BytesOf(trace.changes))};
    trace.sites.clear(), trace.siteLines.clear(), trace.steps.clear(), trace.firstWords.clear(), trace.changes.clear();
    trace.earlier = trace.results;
    Begin("trace_ended");
    for (const uint32_t part : parts) PutObject("Earlier", part);
    Put(Array{trace.begunAt.data(), trace.begunAt.size()});
    Send();
}

__attribute__((noinline)) uint32_t forwarded::Step(const char* name, const char* type, const char* sourceType, uint64_t modes, uint32_t counts,
                                                   const uint32_t* sources, uint64_t first, uint64_t second, uint64_t third) noexcept
{
    if (openTrace.depth == 0) ascend_sim::Ask("trace_missing", name);
    const StepForm form{name, type, sourceType, modes, counts & 0xFF, counts >> 8 & 0xFF};
    if (counts >> 16) third = openTrace.Own(third);
    return openTrace.Add(__builtin_return_address(0), openTrace.Path(__builtin_frame_address(0)), form, sources, {{first, second, third}});
}

}  // namespace ascend_sim
