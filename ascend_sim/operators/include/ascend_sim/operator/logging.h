// The host part's log. As on a chip, ASCEND_GLOBAL_LOG_LEVEL says how much is kept: 0 for all, and by default errors.
#pragma once

#include <cstdarg>
#include <cstdlib>

#include "ascend_sim/wire.h"
#include "graph/types.h"

#define DLOG_DEBUG 0
#define DLOG_INFO 1
#define DLOG_WARN 2
#define DLOG_ERROR 3
#define DLOG_NULL 4
#define DLOG_EVENT 16

namespace ascend_sim {

constexpr int REPORTED = -1;  // the level of a message for the caller, which often repeats a line of the log

inline bool IsLogged(int level)
{
    const char* least = getenv("ASCEND_GLOBAL_LOG_LEVEL");
    return (level == DLOG_EVENT ? DLOG_INFO : level) >= (least ? std::min(atoi(least), DLOG_ERROR) : DLOG_ERROR);
}

inline void LogValues(int level, const char* format, va_list values)
{
    char text[1024];
    vsnprintf(text, sizeof text, format, values);
    const char* names[] = {"DEBUG", "INFO", "WARNING", "ERROR"};
    if (level == REPORTED) Tell("reported", static_cast<const char*>(text));
    else Tell("log", names[level >= 0 && level <= DLOG_ERROR ? level : DLOG_INFO], static_cast<const char*>(text));
}

inline int Log(int level, const char* format = "", ...)
{
    va_list values;
    va_start(values, format);
    LogValues(level, format, values);
    va_end(values);
    return 0;
}

}  // namespace ascend_sim

#define ASCEND_SIM_LOG(level, ...) do { if (ascend_sim::IsLogged(level)) ascend_sim::Log(level __VA_OPT__(,) __VA_ARGS__); } while (false)
