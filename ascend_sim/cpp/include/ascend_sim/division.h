// What building/division.py calls in place of a division by zero.
#pragma once

#include <cstdint>

#include "ascend_sim/wire.h"

extern "C" {

__attribute__((cold, used)) ASCEND_SIM_OUTLINE inline int ascend_sim_zero_divisor()
{
    constexpr int ARITHMETIC_SIGNAL = 8;
    if (ascend_sim::wire::IsOnCore()) ascend_sim::Tell("divided_by_zero");
    else ascend_sim::Ask("crashed", ARITHMETIC_SIGNAL, 0);
    return 1;
}

}
