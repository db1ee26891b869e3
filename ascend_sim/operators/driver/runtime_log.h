// The functions of toolchain/slog.h. They are weak, since a project may bring its own.
#pragma once

#include "toolchain/slog.h"

extern "C" {

[[gnu::weak]] int32_t CheckLogLevel(int32_t, int32_t level) { return ascend_sim::IsLogged(level); }
[[gnu::weak]] int32_t AlogCheckDebugLevel(uint32_t, int32_t level) { return ascend_sim::IsLogged(level); }

[[gnu::weak]] void DlogRecord(int32_t, int32_t level, const char* format, ...)
{
    va_list values;
    va_start(values, format);
    ascend_sim::LogValues(level, format, values);
    va_end(values);
}

[[gnu::weak]] int32_t AlogRecord(uint32_t, uint32_t, int32_t level, const char* format, ...)
{
    va_list values;
    va_start(values, format);
    ascend_sim::LogValues(level, format, values);
    va_end(values);
    return 0;
}

}
