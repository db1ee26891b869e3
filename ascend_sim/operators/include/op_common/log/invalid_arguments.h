// The libraries' standard errors. Each names an argument, what it is, and what it should be or why it may not.
#pragma once

#include "ascend_sim/operator/logging.h"

namespace ascend_sim {

struct Word {
    std::string text;
    Word(const char* given) : text(given ? given : "null") {}
    Word(const std::string& given) : text(given) {}
    template <typename T, std::enable_if_t<std::is_arithmetic_v<T> || std::is_enum_v<T>, bool> = true>
    Word(T number) : text(std::to_string(+number)) {}
};

inline void LogInvalid(const char* format, Word first, Word second = "", Word third = "", Word fourth = "")
{
    Log(DLOG_ERROR, format, first.text.c_str(), second.text.c_str(), third.text.c_str(), fourth.text.c_str());
}

}  // namespace ascend_sim

#define ASCEND_SIM_UNWANTED(what, ...) ascend_sim::LogInvalid("the " what " of %s is %s, and should be %s", __VA_ARGS__)
#define ASCEND_SIM_INVALID(what, ...) ascend_sim::LogInvalid("the " what " of %s may not be %s: %s", __VA_ARGS__)

#define OP_LOGE_FOR_INVALID_SHAPE(who, ...) ASCEND_SIM_UNWANTED("shape", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPEDIM(who, ...) ASCEND_SIM_UNWANTED("rank", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPESIZE(who, ...) ASCEND_SIM_UNWANTED("size", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_FORMAT(who, ...) ASCEND_SIM_UNWANTED("format", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_DTYPE(who, ...) ASCEND_SIM_UNWANTED("type", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_TENSORNUM(who, ...) ASCEND_SIM_UNWANTED("number of tensors", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_VALUE(who, ...) ASCEND_SIM_UNWANTED("value", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_LISTSIZE(who, ...) ASCEND_SIM_UNWANTED("length", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_STRIDE(who, ...) ASCEND_SIM_UNWANTED("stride", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPE_WITH_REASON(who, ...) ASCEND_SIM_INVALID("shape", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPES_WITH_REASON(who, ...) ASCEND_SIM_INVALID("shapes", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPEDIM_WITH_REASON(who, ...) ASCEND_SIM_INVALID("rank", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPEDIMS_WITH_REASON(who, ...) ASCEND_SIM_INVALID("ranks", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPESIZE_WITH_REASON(who, ...) ASCEND_SIM_INVALID("size", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPESIZES_WITH_REASON(who, ...) ASCEND_SIM_INVALID("sizes", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_FORMAT_WITH_REASON(who, ...) ASCEND_SIM_INVALID("format", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_FORMATS_WITH_REASON(who, ...) ASCEND_SIM_INVALID("formats", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_DTYPE_WITH_REASON(who, ...) ASCEND_SIM_INVALID("type", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_DTYPES_WITH_REASON(who, ...) ASCEND_SIM_INVALID("types", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_TENSORNUMS_WITH_REASON(who, ...) ASCEND_SIM_INVALID("numbers of tensors", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_VALUE_WITH_REASON(who, ...) ASCEND_SIM_INVALID("value", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_VALUES_WITH_REASON(who, ...) ASCEND_SIM_INVALID("values", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_LISTSIZE_WITH_REASON(who, ...) ASCEND_SIM_INVALID("length", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_INPUT_SHAPE(who, ...) ASCEND_SIM_UNWANTED("shape", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_INPUT_SHAPESIZE(who, ...) ASCEND_SIM_UNWANTED("size", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_INPUT_FORMAT(who, ...) ASCEND_SIM_UNWANTED("format", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_INPUT_DTYPE(who, ...) ASCEND_SIM_UNWANTED("type", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_ATTR(who, ...) ASCEND_SIM_UNWANTED("value", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_ATTR_SIZE(who, ...) ASCEND_SIM_UNWANTED("length", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_INPUT(who, ...) ascend_sim::LogInvalid("%s is required, and is not given", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_ARGUMENT_WITH_REASON(who, ...) ascend_sim::LogInvalid("%s is invalid: %s", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_GRAPH_NODE(...) ascend_sim::LogInvalid("the node %s is invalid: %s", __VA_ARGS__)
#define OP_LOGE_FOR_FILE_PATH(who, ...) ascend_sim::LogInvalid("the path %s is invalid: %s", __VA_ARGS__)
#define OP_LOGE_FOR_FILE_OPEN(who, ...) ascend_sim::LogInvalid("cannot open %s: %s", __VA_ARGS__)
#define OP_LOGE_FOR_FILE_PARSE(who, ...) ascend_sim::LogInvalid("cannot parse %s: %s", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_CONFIG(who, ...) ascend_sim::LogInvalid("in %s, %s is %s, and should be %s", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_CONFIG_WITH_REASON(who, ...) ascend_sim::LogInvalid("in %s, %s may not be %s: %s", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_CONFIGS_WITH_REASON(...) OP_LOGE_FOR_INVALID_CONFIG_WITH_REASON(__VA_ARGS__)
