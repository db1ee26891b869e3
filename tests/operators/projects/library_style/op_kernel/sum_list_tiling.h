#pragma once

#include "ascendc/host_api/tiling/template_argument.h"

ASCENDC_TPL_ARGS_DECL(SumList,
    ASCENDC_TPL_DATATYPE_DECL(T, C_DT_FLOAT, C_DT_INT32),
    ASCENDC_TPL_UINT_DECL(step, ASCENDC_TPL_4_BW, ASCENDC_TPL_UI_MIX, 1, 2, 4, 8, 64),
    ASCENDC_TPL_BOOL_DECL(throughWorkspace, 0, 1));

ASCENDC_TPL_SEL(ASCENDC_TPL_ARGS_SEL(
    ASCENDC_TPL_KERNEL_TYPE_SEL(ASCENDC_TPL_AIV_ONLY),
    ASCENDC_TPL_DATATYPE_SEL(T, C_DT_FLOAT, C_DT_INT32),
    ASCENDC_TPL_UINT_SEL(step, ASCENDC_TPL_UI_LIST, 8, 64),
    ASCENDC_TPL_BOOL_SEL(throughWorkspace, 0, 1)));

struct Span {
    int64_t first;
    int32_t length;
};

struct SumListTiling {
    bool isNarrow;
    Span span;
    Span unused[2];
    int16_t signs[3];
};
