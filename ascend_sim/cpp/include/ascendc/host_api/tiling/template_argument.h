// Template keys in a kernel. The declarations become lists in a string, which operators/template_keys.py reads.
#pragma once

#include "ascend_sim/template_keys.h"
#include "ascend_sim/type_codes.h"

#define ASCEND_SIM_QUOTED(...) #__VA_ARGS__
#define ASCEND_SIM_TEMPLATE(what, ...) static_assert(true, "ascend_sim_template_" #what ASCEND_SIM_QUOTED([__VA_ARGS__]))

#define ASCENDC_TPL_ARGS_DECL(Type, ...) ASCEND_SIM_TEMPLATE(parameters, __VA_ARGS__)
#define ASCENDC_TPL_UINT_DECL(name, ...) ["unsigned", #name, __VA_ARGS__]
#define ASCENDC_TPL_BOOL_DECL(name, ...) ["bool", #name, 1, __VA_ARGS__]
#define ASCENDC_TPL_DTYPE_DECL(name, ...) ["code", #name, 8, __VA_ARGS__]
#define ASCENDC_TPL_FORMAT_DECL(name, ...) ["code", #name, 8, __VA_ARGS__]
#define ASCENDC_TPL_DATATYPE_DECL(name, ...) ["type", #name, 8, __VA_ARGS__]
#define ASCENDC_TPL_KERNEL_TYPE_DECL(name, ...) ["cores", #name, 8, __VA_ARGS__]

#define ASCENDC_TPL_SEL(...) ASCEND_SIM_TEMPLATE(selections, __VA_ARGS__)
#define ASCENDC_TPL_ARGS_SEL(...) [__VA_ARGS__]
#define ASCENDC_TPL_UINT_SEL(name, ...) ["unsigned", #name, __VA_ARGS__]
#define ASCENDC_TPL_BOOL_SEL(name, ...) ["bool", #name, __VA_ARGS__]
#define ASCENDC_TPL_DTYPE_SEL(name, ...) ["code", #name, __VA_ARGS__]
#define ASCENDC_TPL_FORMAT_SEL(name, ...) ["code", #name, __VA_ARGS__]
#define ASCENDC_TPL_DATATYPE_SEL(name, ...) ["type", #name, __VA_ARGS__]
#define ASCENDC_TPL_SHARED_KERNEL_TYPE_SEL(name, ...) ["cores", #name, __VA_ARGS__]
#define ASCENDC_TPL_KERNEL_TYPE_SEL(cores) ["cores", "", cores]
#define ASCENDC_TPL_TILING_STRUCT_SEL(...) ["struct", "", #__VA_ARGS__]
#define ASCENDC_TPL_DETERMINISTIC_SEL(...) ["deterministic", "", __VA_ARGS__]
