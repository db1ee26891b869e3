// The values of the 8-bit and 4-bit floats, and rounding to them, for scalars. layout/small_floats.py does so for tensors.
#pragma once

#include <cstdint>

namespace ascend_sim::small_floats {

constexpr float Power(int exponent) { return __builtin_bit_cast(float, uint32_t(exponent + 127) << 23); }

// `overflow` is the first code past the largest number, if there is one. `Size` gives it the value that it would have.
template <int exponentBits, int fractionBits, int bias, uint8_t overflow, bool hasInfinity>
struct Plain {
    static constexpr uint8_t SIGN = 1 << (exponentBits + fractionBits), OVERFLOW_CODE = overflow, NAN_CODE = overflow ? 0x7F : 0;
    static constexpr int LEVELS = overflow ? overflow + 1 : SIGN;
    static constexpr bool HAS_INFINITY = hasInfinity, HAS_NEGATIVE_ZERO = true;

    static constexpr float Size(int code)
    {
        const int exponent = code >> fractionBits, fraction = code % (1 << fractionBits);
        return exponent == 0 ? fraction * Power(1 - bias - fractionBits) : (fraction + (1 << fractionBits)) * Power(exponent - bias - fractionBits);
    }

    static constexpr bool Rises(float part, bool isOdd) { return part > 0.5f || (part == 0.5f && isOdd); }
};

using E4m3 = Plain<4, 3, 7, 0x7F, false>;
using E5m2 = Plain<5, 2, 15, 0x7C, true>;
using E2m1 = Plain<2, 1, 1, 0, false>;
using E1m2 = Plain<1, 2, 1, 0, false>;

struct Hif8 {
    static constexpr uint8_t SIGN = 0x80, OVERFLOW_CODE = 0x6F, NAN_CODE = 0x80;
    static constexpr int LEVELS = SIGN;
    static constexpr bool HAS_INFINITY = true, HAS_NEGATIVE_ZERO = false;

    // A prefix says how wide the exponent is. That has a sign bit, and a leading 1 that is not stored.
    static constexpr float Size(int code)
    {
        if (code < 8) return code == 0 ? 0 : Power(code - 23);
        const int width = code >= 0x60 ? 4 : code >= 0x40 ? 3 : code >= 0x20 ? 2 : code >= 0x10, fractionBits = width > 2 ? 5 - width : 3;
        const int field = (code >> fractionBits) % (1 << width), leading = 1 << width >> 1;
        const int exponent = width == 0 ? 0 : field >= leading ? -field : field + leading;
        return (code % (1 << fractionBits) + (1 << fractionBits)) * Power(exponent - fractionBits);
    }

    static constexpr bool Rises(float part, bool) { return part >= 0.5f; }
};

template <typename Format>
constexpr float Decoded(uint8_t code)
{
    const int plain = code % Format::SIGN;
    const bool overflows = Format::OVERFLOW_CODE != 0 && plain == Format::OVERFLOW_CODE;
    if (plain >= Format::LEVELS || (overflows && !Format::HAS_INFINITY) || (code == Format::SIGN && !Format::HAS_NEGATIVE_ZERO)) return __builtin_nanf("");
    const float size = overflows ? __builtin_inff() : Format::Size(plain);
    return code & Format::SIGN ? -size : size;
}

// The codes without a sign, from zero up.
template <typename Format>
struct Levels {
    uint8_t codes[Format::LEVELS] = {};
    float sizes[Format::LEVELS] = {};

    constexpr Levels()
    {
        for (int code = 0; code < Format::LEVELS; ++code) {
            const float size = Format::Size(code);
            int place = code;
            for (; place > 0 && sizes[place - 1] > size; --place) codes[place] = codes[place - 1], sizes[place] = sizes[place - 1];
            codes[place] = code, sizes[place] = size;
        }
    }
};
template <typename Format>
inline constexpr Levels<Format> LEVELS_OF;

// `rises` gets how far the number lies from the code nearer to zero towards the next, and whether that code is odd.
template <typename Format, typename Rises>
constexpr uint8_t Encoded(float number, bool saturates, Rises rises)
{
    if (number != number) return saturates ? 0 : Format::NAN_CODE;
    const auto& levels = LEVELS_OF<Format>;
    const bool isNegative = __builtin_bit_cast(int32_t, number) < 0;
    const float size = isNegative ? -number : number;
    const int last = Format::LEVELS - 1 - (saturates && Format::OVERFLOW_CODE != 0);
    int place = 0;
    for (int step = 64; step > 0; step /= 2) place += place + step <= last && levels.sizes[place + step] <= size ? step : 0;
    if (place < last) place += rises((size - levels.sizes[place]) / (levels.sizes[place + 1] - levels.sizes[place]), levels.codes[place] % 2 == 1);
    return levels.codes[place] | (isNegative && (place != 0 || Format::HAS_NEGATIVE_ZERO) ? Format::SIGN : 0);
}

template <typename Format>
constexpr uint8_t Rounded(float number) { return Encoded<Format>(number, false, Format::Rises); }

// A scale, which is only a float's exponent.
struct E8m0;
template <>
constexpr float Decoded<E8m0>(uint8_t code) { return code == 0xFF ? __builtin_nanf("") : code == 0 ? 0x1p-127f : Power(code - 127); }
template <>
constexpr uint8_t Rounded<E8m0>(float number) { return __builtin_bit_cast(uint32_t, number) >> 23 & 0xFF; }

}  // namespace ascend_sim::small_floats
