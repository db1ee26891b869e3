// What building/division.py puts before each integer division.
#pragma once

#include <cstdint>

#include "ascend_sim/wire.h"

extern "C" {

__attribute__((cold)) ASCEND_SIM_OUTLINE inline int ascend_sim_zero_divisor()
{
    constexpr int ARITHMETIC_SIGNAL = 8;
    if (ascend_sim::wire::IsOnCore()) ascend_sim::Tell("divided_by_zero");
    else ascend_sim::Ask("crashed", ARITHMETIC_SIGNAL, 0);
    return 1;
}

__attribute__((used)) ASCEND_SIM_INLINE int32_t ascend_sim_divisor_i32(int32_t x) { return x ? x : ascend_sim_zero_divisor(); }
__attribute__((used)) ASCEND_SIM_INLINE int64_t ascend_sim_divisor_i64(int64_t x) { return x ? x : ascend_sim_zero_divisor(); }

}
