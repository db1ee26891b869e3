// The constants of template keys, which an operator's host part and its kernel share.
#pragma once

#include <cstdint>

#define ASCENDC_TPL_AIV_ONLY 0
#define ASCENDC_TPL_AIC_ONLY 1
#define ASCENDC_TPL_MIX_AIV_1_0 4
#define ASCENDC_TPL_MIX_AIC_1_0 5
#define ASCENDC_TPL_MIX_AIC_1_1 6
#define ASCENDC_TPL_MIX_AIC_1_2 7
#define ASCENDC_TPL_AICORE 8

#define ASCENDC_TPL_1_BW 1
#define ASCENDC_TPL_2_BW 2
#define ASCENDC_TPL_4_BW 4
#define ASCENDC_TPL_8_BW 8

#define ASCENDC_TPL_UI_RANGE 0
#define ASCENDC_TPL_UI_LIST 1
#define ASCENDC_TPL_UI_MIX 2

// In place of a list of types or formats: those of one of the operator's tensors.
#define ASCENDC_TPL_INPUT(place) (100000000 + (place))
#define ASCENDC_TPL_OUTPUT(place) (900000000 + (place))

constexpr uint64_t INVALID_TILING_KEY = ~uint64_t(0);

// The types of ASCENDC_TPL_DATATYPE_DECL, by the graph engine's numbers.
enum C_DataType {
    C_DT_FLOAT = 0, C_DT_FLOAT16 = 1, C_DT_INT8 = 2, C_DT_INT32 = 3, C_DT_UINT8 = 4, C_DT_INT16 = 6, C_DT_UINT16 = 7,
    C_DT_UINT32 = 8, C_DT_INT64 = 9, C_DT_UINT64 = 10, C_DT_DOUBLE = 11, C_DT_BOOL = 12, C_DT_BF16 = 27, C_DT_INT4 = 29,
    C_DT_COMPLEX64 = 16, C_DT_COMPLEX32 = 33, C_DT_HIFLOAT8 = 34, C_DT_FLOAT8_E5M2 = 35, C_DT_FLOAT8_E4M3FN = 36,
    C_DT_FLOAT8_E8M0 = 37, C_DT_FLOAT4_E2M1 = 40, C_DT_FLOAT4_E1M2 = 41,
};
