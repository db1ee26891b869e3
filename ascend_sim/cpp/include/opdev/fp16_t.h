// The host's fp16: it converts to and from any number, and computes as float.
#pragma once

#include <cstdint>

namespace op {

struct fp16_t {
    uint16_t val = 0;

    constexpr fp16_t() = default;
    template <typename T, typename = decltype(static_cast<float>(T()))>
    constexpr fp16_t(const T& number) : val(__builtin_bit_cast(uint16_t, static_cast<half>(static_cast<float>(number)))) {}
    constexpr operator float() const { return __builtin_bit_cast(half, val); }
    constexpr float toFloat() const { return *this; }

    constexpr fp16_t& operator+=(float other) { return *this = *this + other; }
    constexpr fp16_t& operator-=(float other) { return *this = *this - other; }
    constexpr fp16_t& operator*=(float other) { return *this = *this * other; }
    constexpr fp16_t& operator/=(float other) { return *this = *this / other; }
};

}  // namespace op
