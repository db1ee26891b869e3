// The host's fp16: it converts to and from any number, and rounds the result of two of its own kind.
#pragma once

#include <cstdint>
#include <type_traits>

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

// Templates, so that they do not compete where only one operand is an fp16_t.
template <typename T>
using IfFp16 = std::enable_if_t<std::is_same_v<T, fp16_t>, T>;
template <typename T>
constexpr IfFp16<T> operator+(const T& a, const T& b) { return float(a) + float(b); }
template <typename T>
constexpr IfFp16<T> operator-(const T& a, const T& b) { return float(a) - float(b); }
template <typename T>
constexpr IfFp16<T> operator*(const T& a, const T& b) { return float(a) * float(b); }
template <typename T>
constexpr IfFp16<T> operator/(const T& a, const T& b) { return float(a) / float(b); }

}  // namespace op
