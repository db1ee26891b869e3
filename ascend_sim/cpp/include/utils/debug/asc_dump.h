// DumpTensor for plain pointers.
#pragma once

#include "kernel_operator.h"

#define ASCEND_SIM_DUMP(name, space) \
    template <typename T>            \
    ASCEND_SIM_INLINE void name(space T* address, uint32_t label, uint32_t count) { AscendC::DumpTensor(ascend_sim::At(address), label, count); }

ASCEND_SIM_DUMP(asc_dump_gm, __gm__)
ASCEND_SIM_DUMP(asc_dump_ubuf, __ubuf__)
ASCEND_SIM_DUMP(asc_dump_l1buf, __cbuf__)
ASCEND_SIM_DUMP(asc_dump_cbuf, __cc__)
ASCEND_SIM_DUMP(asc_dump, __gm__)
ASCEND_SIM_DUMP(asc_dump, __ubuf__)
ASCEND_SIM_DUMP(asc_dump, __cbuf__)
ASCEND_SIM_DUMP(asc_dump, __cc__)

#undef ASCEND_SIM_DUMP
