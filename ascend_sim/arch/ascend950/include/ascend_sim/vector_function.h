// What the vendor's compiler has built in for vector functions. A register holds only the number of the step
// that made it: the simulator works out the values, from the trace of the whole function.
#pragma once

#include <cstdint>

#include "ascend_sim/element_types.h"
#include "ascend_sim/traces.h"

#define __simd_callee__ __aicore__
#define __simd_vf__ __aicore__ __traced__
#define __VEC_SCOPE__ if (const ::ascend_sim::Trace ascendSimTrace; false) {} else

namespace ascend_sim {
template <typename T>
struct Vector {
    using ActualT = T;
    uint32_t number = 0;
};
}  // namespace ascend_sim

using vector_u8 = ascend_sim::Vector<uint8_t>;
using vector_s8 = ascend_sim::Vector<int8_t>;
using vector_u16 = ascend_sim::Vector<uint16_t>;
using vector_s16 = ascend_sim::Vector<int16_t>;
using vector_u32 = ascend_sim::Vector<uint32_t>;
using vector_s32 = ascend_sim::Vector<int32_t>;
using vector_u64 = ascend_sim::Vector<uint64_t>;
using vector_s64 = ascend_sim::Vector<int64_t>;
using vector_f16 = ascend_sim::Vector<half>;
using vector_bf16 = ascend_sim::Vector<bfloat16_t>;
using vector_f32 = ascend_sim::Vector<float>;
using vector_uint8_t = vector_u8;
using vector_int8_t = vector_s8;
using vector_uint16_t = vector_u16;
using vector_int16_t = vector_s16;
using vector_uint32_t = vector_u32;
using vector_int32_t = vector_s32;
using vector_half = vector_f16;
using vector_bfloat16_t = vector_bf16;
using vector_float = vector_f32;

struct vector_bool {
    using ActualT = uint8_t;
    uint32_t number = 0;
};

struct vector_address {
    uint32_t bytes = 0;
};

struct vector_align {
    uint32_t next = 0;  // 1 more than the address at which what it holds goes on, or 0
};

template <auto function, typename... Arguments>
ASCEND_SIM_INLINE void asc_vf_call([[maybe_unused]] Arguments&&... arguments)
{
#ifndef __DAV_CUBE__
    __VEC_SCOPE__ { function(arguments...); }
#endif
}
