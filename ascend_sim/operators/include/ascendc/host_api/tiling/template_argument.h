// Template keys on the host: GET_TPL_TILING_KEY packs a kernel's template arguments, from the low bits up.
#pragma once

#include "ascend_sim/template_keys.h"
#include "ascend_sim/wire.h"
#include "graph/types.h"

namespace ascend_sim {

struct TemplateParameter {
    const char* name;
    unsigned bits;
    std::vector<uint64_t> choices;  // of an unsigned one, which is packed as its place among them
};

// `listed` has its form, and then: the values; or a count of ranges, their ends, and any further values.
inline TemplateParameter UnsignedParameter(const char* name, unsigned bits, const std::vector<uint64_t>& listed)
{
    TemplateParameter made{name, bits, {}};
    size_t next = 1;
    if (listed[0] != ASCENDC_TPL_UI_LIST) {
        for (next = 2; next < 2 + 2 * listed[1]; next += 2) {
            for (uint64_t value = listed[next]; value <= listed[next + 1]; ++value) made.choices.push_back(value);
        }
    }
    if (listed[0] != ASCENDC_TPL_UI_RANGE) made.choices.insert(made.choices.end(), listed.begin() + next, listed.end());
    return made;
}

inline uint64_t PackKey(const std::vector<TemplateParameter>& parameters, const std::vector<uint64_t>& arguments)
{
    uint64_t key = 0;
    for (size_t i = 0, used = 0; i < std::min(parameters.size(), arguments.size()); used += parameters[i++].bits) {
        const auto& choices = parameters[i].choices;
        const size_t place = std::find(choices.begin(), choices.end(), arguments[i]) - choices.begin();
        if (!choices.empty() && place == choices.size()) {
            const auto text = std::string(parameters[i].name) + " is not declared to take " + std::to_string(arguments[i]);
            return Tell("log", "ERROR", text.c_str()), INVALID_TILING_KEY;
        }
        key |= (choices.empty() ? arguments[i] : place) << used;
    }
    return key;
}

}  // namespace ascend_sim

#define ASCENDC_TPL_ARGS_DECL(Type, ...) static const std::vector<ascend_sim::TemplateParameter> ascendSimTemplate{__VA_ARGS__}
#define ASCENDC_TPL_UINT_DECL(name, bits, ...) ascend_sim::UnsignedParameter(#name, bits, {__VA_ARGS__})
#define ASCENDC_TPL_BOOL_DECL(name, ...) {#name, 1, {}}
#define ASCENDC_TPL_DTYPE_DECL(name, ...) {#name, 8, {}}
#define ASCENDC_TPL_DATATYPE_DECL(name, ...) {#name, 8, {}}
#define ASCENDC_TPL_FORMAT_DECL(name, ...) {#name, 8, {}}
#define ASCENDC_TPL_KERNEL_TYPE_DECL(name, ...) {#name, 8, {}}
#define ASCENDC_TPL_SEL(...)  // the kernel's build reads it
#define GET_TPL_TILING_KEY(...) ascend_sim::PackKey(ascendSimTemplate, {__VA_ARGS__})
#define ASCENDC_TPL_SEL_PARAM(context, ...) (context)->SetTilingKey(GET_TPL_TILING_KEY(__VA_ARGS__))
