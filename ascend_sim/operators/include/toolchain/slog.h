// The runtime's log, under the macros that projects define for themselves. All modules share one level.
#pragma once

#include "ascend_sim/operator/logging.h"

#ifndef OP
enum { OP = 63 };
#endif
enum { DLOG_TYPE_DEBUG, DLOG_TYPE_RUN };
#define MSG_LENGTH 1024

// The vendor's build defines these.
#ifndef OPS_UTILS_LOG_SUB_MOD_NAME
#define OPS_UTILS_LOG_SUB_MOD_NAME "OP_HOST"
#endif
#ifndef OPS_UTILS_LOG_PACKAGE_TYPE
#define OPS_UTILS_LOG_PACKAGE_TYPE ""
#endif

// The driver defines them, since projects also declare them for themselves.
extern "C" {
int32_t CheckLogLevel(int32_t module, int32_t level);
int32_t AlogCheckDebugLevel(uint32_t module, int32_t level);
void DlogRecord(int32_t module, int32_t level, const char* format, ...);
int32_t AlogRecord(uint32_t module, uint32_t type, int32_t level, const char* format, ...);
}

#define dlog_debug(module, ...) ASCEND_SIM_LOG(DLOG_DEBUG, __VA_ARGS__)
#define dlog_info(module, ...) ASCEND_SIM_LOG(DLOG_INFO, __VA_ARGS__)
#define dlog_warn(module, ...) ASCEND_SIM_LOG(DLOG_WARN, __VA_ARGS__)
#define dlog_error(module, ...) ASCEND_SIM_LOG(DLOG_ERROR, __VA_ARGS__)
#define dlog_event(module, ...) ASCEND_SIM_LOG(DLOG_EVENT, __VA_ARGS__)
#define Dlog(module, level, ...) ASCEND_SIM_LOG(level, __VA_ARGS__)
#define DlogSub(module, part, level, ...) ASCEND_SIM_LOG(level, __VA_ARGS__)
