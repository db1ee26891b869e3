// Messages for an operator's caller. Here they join its log.
#pragma once

#include "ascend_sim/operator/logging.h"

namespace ascend_sim {

inline int ReportFacts(const char* code, const std::vector<const char*>& keys = {}, const std::vector<const char*>& values = {})
{
    std::string text = code;
    for (size_t i = 0; i < std::min(keys.size(), values.size()); ++i) text += std::string(i ? ", " : ": ") + keys[i] + "=" + values[i];
    return Log(REPORTED, "%s", text.c_str());
}

}  // namespace ascend_sim

#define REPORT_INNER_ERR_MSG(code, ...) (void)ascend_sim::Log(ascend_sim::REPORTED, __VA_ARGS__)
#define REPORT_USER_DEFINED_ERR_MSG(code, ...) REPORT_INNER_ERR_MSG(code, __VA_ARGS__)
#define REPORT_INNER_ERROR(code, ...) REPORT_INNER_ERR_MSG(code, __VA_ARGS__)
#define REPORT_CALL_ERROR(code, ...) REPORT_INNER_ERR_MSG(code, __VA_ARGS__)
#define REPORT_PREDEFINED_ERR_MSG(...) ascend_sim::ReportFacts(__VA_ARGS__)
