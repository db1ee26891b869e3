// The element types that the Ascend 950 adds. A scalar of one holds its bits.
#pragma once

#include <cstdint>

#include "ascend_sim/numbers.h"
#include "ascend_sim/small_floats.h"

// From a float it rounds to the nearest, and does not saturate. Of two elements in a byte it converts the first.
#define ASCEND_SIM_SMALL_TYPE(Type, name, bits, Its)                                                                  \
    struct Type {                                                                                                     \
        static constexpr const char* ASCEND_SIM_NAME = name;                                                          \
        static constexpr int ASCEND_SIM_BITS = bits;                                                                  \
        using Format = ascend_sim::small_floats::Its;                                                                 \
        uint8_t code;                                                                                                 \
                                                                                                                      \
        Type() = default;                                                                                             \
        template <typename Lazy = Format>                                                                             \
        constexpr Type(float number) : code(ascend_sim::small_floats::Rounded<Lazy>(number)) {}                       \
        constexpr operator float() const { return ascend_sim::small_floats::Decoded<Format>(code % (1 << bits)); }    \
    };
ASCEND_SIM_SMALL_TYPE(float8_e4m3_t, "fp8_e4m3", 8, E4m3)
ASCEND_SIM_SMALL_TYPE(float8_e5m2_t, "fp8_e5m2", 8, E5m2)
ASCEND_SIM_SMALL_TYPE(float8_e8m0_t, "fp8_e8m0", 8, E8m0)
ASCEND_SIM_SMALL_TYPE(hifloat8_t, "hifloat8", 8, Hif8)
// A scalar of these holds two elements, and a tensor counts single ones.
ASCEND_SIM_SMALL_TYPE(float4_e2m1x2_t, "fp4_e2m1", 4, E2m1)
ASCEND_SIM_SMALL_TYPE(float4_e1m2x2_t, "fp4_e1m2", 4, E1m2)
// These hold fp8 too, and tell Mmad that it has scales.
ASCEND_SIM_SMALL_TYPE(mx_fp8_e4m3_t, "fp8_e4m3", 8, E4m3)
ASCEND_SIM_SMALL_TYPE(mx_fp8_e5m2_t, "fp8_e5m2", 8, E5m2)
#undef ASCEND_SIM_SMALL_TYPE

struct int4x2_t {
    static constexpr const char* ASCEND_SIM_NAME = "int4";
    static constexpr int ASCEND_SIM_BITS = 4;
    uint8_t code;
};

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
