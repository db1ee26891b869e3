// The host part's log. As on a chip, ASCEND_GLOBAL_LOG_LEVEL says how much is kept: 0 for all, and by default errors.
#pragma once

#include <cstdarg>
#include <cstdlib>

#include "exe_graph/runtime/infer_shape_context.h"
#include "exe_graph/runtime/tiling_context.h"

namespace ascend_sim {

inline bool IsLogged(int level)
{
    const char* least = getenv("ASCEND_GLOBAL_LOG_LEVEL");
    return level >= (least ? std::min(atoi(least), 3) : 3);
}

inline void Log(int level, const char* format, ...)
{
    char text[1024];
    va_list values;
    va_start(values, format);
    vsnprintf(text, sizeof text, format, values);
    va_end(values);
    Tell("log", std::array{"DEBUG", "INFO", "WARNING", "ERROR"}[level], static_cast<const char*>(text));
}

}  // namespace ascend_sim

// The first argument names the operator, which the report already does.
#define ASCEND_SIM_LOG(level, ...) do { if (ascend_sim::IsLogged(level)) ascend_sim::Log(level, __VA_ARGS__); } while (false)
#define OP_LOGD(who, ...) ASCEND_SIM_LOG(0, __VA_ARGS__)
#define OP_LOGI(who, ...) ASCEND_SIM_LOG(1, __VA_ARGS__)
#define OP_LOGW(who, ...) ASCEND_SIM_LOG(2, __VA_ARGS__)
#define OP_LOGE(who, ...) ASCEND_SIM_LOG(3, __VA_ARGS__)

#define OP_CHECK_IF(condition, log, leave) do { if (condition) { log; leave; } } while (false)
#define OP_CHECK_NULL_WITH_CONTEXT(context, pointer) OP_CHECK_IF((pointer) == nullptr, OP_LOGE(context, "%s is null", #pointer), return ge::GRAPH_FAILED)
