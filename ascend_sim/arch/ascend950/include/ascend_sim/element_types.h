// The element types that the Ascend 950 adds. A scalar of one holds its bits.
#pragma once

#include <cstdint>

#include "ascend_sim/numbers.h"

#define ASCEND_SIM_SMALL_TYPE(Type, name, bits)              \
    struct Type {                                            \
        static constexpr const char* ASCEND_SIM_NAME = name; \
        static constexpr int ASCEND_SIM_BITS = bits;         \
        uint8_t code;                                        \
    };
ASCEND_SIM_SMALL_TYPE(float8_e4m3_t, "fp8_e4m3", 8)
ASCEND_SIM_SMALL_TYPE(float8_e5m2_t, "fp8_e5m2", 8)
ASCEND_SIM_SMALL_TYPE(float8_e8m0_t, "fp8_e8m0", 8)
ASCEND_SIM_SMALL_TYPE(hifloat8_t, "hifloat8", 8)
// A scalar of these holds two elements, and a tensor counts single ones.
ASCEND_SIM_SMALL_TYPE(float4_e2m1x2_t, "fp4_e2m1", 4)
ASCEND_SIM_SMALL_TYPE(float4_e1m2x2_t, "fp4_e1m2", 4)
ASCEND_SIM_SMALL_TYPE(int4x2_t, "int4", 4)
// These hold fp8 too, and tell Mmad that it has scales.
ASCEND_SIM_SMALL_TYPE(mx_fp8_e4m3_t, "fp8_e4m3", 8)
ASCEND_SIM_SMALL_TYPE(mx_fp8_e5m2_t, "fp8_e5m2", 8)
#undef ASCEND_SIM_SMALL_TYPE

using fp8_e4m3fn_t = float8_e4m3_t;
using fp8_e5m2_t = float8_e5m2_t;
using fp8_e8m0_t = float8_e8m0_t;
using fp4x2_e2m1_t = float4_e2m1x2_t;
using fp4x2_e1m2_t = float4_e1m2x2_t;

namespace AscendC {

using ::fp8_e8m0_t;
using ::mx_fp8_e4m3_t;
using ::mx_fp8_e5m2_t;

template <typename T>
struct Complex {
    static constexpr const char* ASCEND_SIM_NAME = sizeof(T) == 2 ? "complex32" : "complex64";
    static constexpr int ASCEND_SIM_BITS = 16 * sizeof(T);
    using EleType = T;

    T real = 0;
    T imag = 0;

    Complex() = default;
    constexpr Complex(T realPart, T imaginaryPart = 0) : real(realPart), imag(imaginaryPart) {}
    constexpr bool operator==(const Complex& other) const { return real == other.real && imag == other.imag; }
};

}  // namespace AscendC

using complex32 = AscendC::Complex<half>;
using complex64 = AscendC::Complex<float>;
