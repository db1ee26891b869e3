// The scalars of the Ascend 950's own types as a call's arguments.
#pragma once

#include "ascend_sim/calls.h"

namespace AscendC {

template <typename T>
void PutForSimulator(const Complex<T>& number)
{
    ascend_sim::PutObject("Array", float(number.real), float(number.imag));
}

template <typename T>
DataCopyPadExtParams(bool, uint8_t, uint8_t, T) -> DataCopyPadExtParams<T>;

}  // namespace AscendC

template <typename T, std::enable_if_t<ascend_sim::OWN_BITS<T> != 0 && sizeof(T) == 1, bool> = true>
void PutForSimulator(const T& small)
{
    ascend_sim::PutObject("Array", __builtin_bit_cast(uint8_t, small));
}
