// How a call reaches the simulator: as a record of numbers, texts and named objects.
// The runner defines the functions that are only declared here, and running/wire.py reads what they write.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "ascend_sim/numbers.h"

// With these a call's location is its caller's line, and two calls never share one return address.
#define ASCEND_SIM_INLINE __attribute__((always_inline, nodebug)) inline
#define ASCEND_SIM_OUTLINE __attribute__((noinline, nomerge, nodebug))

namespace ascend_sim {

// One result of a call, in both of the forms that it may be wanted in.
struct Value {
    int64_t integer;
    double real;

    template <typename T>
    ASCEND_SIM_INLINE T As() const
    {
        if constexpr (std::is_pointer_v<T>) {
            return reinterpret_cast<T>(integer);
        } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T> || std::is_same_v<T, int4b_t>) {
            return static_cast<T>(integer);
        } else {
            return static_cast<T>(real);
        }
    }
};

namespace wire {
void Begin(const char* name);
void Open(const char* name);
void Close();
void Signed(int64_t number);
void Unsigned(uint64_t number);
void Relocate(uint64_t word);
void Truth(bool truth);
void Text(const char* text);
void Send();
const Value* SendAndWait();
const char* RepliedText();
bool IsOnCore();
}  // namespace wire

// A generation's own element type is a struct with the members ASCEND_SIM_NAME and ASCEND_SIM_BITS.
template <typename T, typename = void>
constexpr int OWN_BITS = 0;
template <typename T>
constexpr int OWN_BITS<T, std::void_t<decltype(T::ASCEND_SIM_BITS)>> = T::ASCEND_SIM_BITS;

// A tensor has two of these in each byte.
template <typename T>
constexpr bool HAS_FOUR_BITS = std::is_same_v<T, int4b_t> || OWN_BITS<T> == 4;

template <typename T>
constexpr const char* TypeName()
{
    constexpr const char* signedNames[] = {"", "int8", "int16", "", "int32", "", "", "", "int64"};
    constexpr const char* unsignedNames[] = {"", "uint8", "uint16", "", "uint32", "", "", "", "uint64"};
    using Plain = std::remove_cv_t<T>;
    if constexpr (std::is_same_v<Plain, half>) return "float16";
    else if constexpr (std::is_same_v<Plain, bfloat16_t>) return "bfloat16";
    else if constexpr (std::is_same_v<Plain, float>) return "float32";
    else if constexpr (std::is_same_v<Plain, double>) return "float64";
    else if constexpr (std::is_same_v<Plain, int4b_t>) return "int4";
    else if constexpr (OWN_BITS<Plain> != 0) return Plain::ASCEND_SIM_NAME;
    else if constexpr (std::is_integral_v<Plain>) return (std::is_signed_v<T> ? signedNames : unsignedNames)[sizeof(T)];
    else static_assert(sizeof(T) == 0, "this chip has no tensors of this element type");
}

template <typename T>
struct Type {};

template <typename T>
struct Keyword {
    const char* name;
    T value;
};
template <typename T>
Keyword(const char*, T) -> Keyword<T>;

template <typename T>
struct Array {
    const T* items;
    size_t count;
};
template <typename T>
Array(const T*, size_t) -> Array<T>;

// A word that a loop changes: a GM address, its count of elements, or a float's bits. It is sent beside the record.
struct Relocated {
    uint64_t word;
};
inline void PutForSimulator(const Relocated& relocated) { wire::Relocate(relocated.word); }

template <typename T>
void Put(const T& value);

template <typename... Fields>
void PutObject(const char* name, const Fields&... fields)
{
    wire::Open(name);
    (Put(fields), ...);
    wire::Close();
}

template <typename T>
void PutForSimulator(Type<T>) { PutObject("Type", TypeName<T>()); }

template <typename T>
void PutForSimulator(const Keyword<T>& keyword) { PutObject("Keyword", keyword.name, keyword.value); }

template <typename T>
void PutForSimulator(const Array<T>& array)
{
    wire::Open("Array");
    for (size_t i = 0; array.items != nullptr && i < array.count; ++i) Put(array.items[i]);
    wire::Close();
}

// A class or an enum is written by the PutForSimulator in its own namespace.
template <typename T>
void Put(const T& value)
{
    constexpr bool isReal = std::is_floating_point_v<T> || std::is_same_v<T, half> || std::is_same_v<T, bfloat16_t>;
    if constexpr (std::is_same_v<T, bool>) wire::Truth(value);
    else if constexpr (std::is_same_v<T, int4b_t>) wire::Signed(value);
    else if constexpr (std::is_integral_v<T> && std::is_signed_v<T>) wire::Signed(value);
    else if constexpr (std::is_integral_v<T>) wire::Unsigned(value);
    else if constexpr (isReal) PutObject("Real", Relocated{__builtin_bit_cast(uint64_t, static_cast<double>(value))});
    else if constexpr (std::is_convertible_v<T, const char*>) wire::Text(value);
    else if constexpr (std::is_array_v<T>) PutForSimulator(Array{value, std::extent_v<T>});
    else if constexpr (std::is_pointer_v<T>) wire::Unsigned(reinterpret_cast<uintptr_t>(value));
    else PutForSimulator(value);
}

// The build looks for these among the functions that a kernel reaches, to tell which cores it needs.
struct AnyWork;
struct CopyWork;
struct CubeWork;
struct VectorWork;

// A call is given copies of its arguments. An address would tie the object around it to memory, and the chip's
// compiler keeps that in registers. A class may name the type of its copy as `SentAs`. A volatile field of that is
// one that only the simulator needs, so building/counting.py leaves out the work that it takes.
template <typename T, typename = void>
struct Sending {
    using Type = std::conditional_t<std::is_trivially_copy_constructible_v<T> && !std::is_array_v<T>, T, const T&>;
};
template <typename T>
struct Sending<T, std::void_t<typename T::SentAs>> {
    using Type = typename T::SentAs;
};
template <typename T>
using Sent = typename Sending<T>::Type;

template <typename T>
struct SentKeyword {
    const char* name;
    Sent<T> value;

    template <typename Given>
    ASCEND_SIM_INLINE explicit SentKeyword(const Keyword<Given>& keyword) : name(keyword.name), value(keyword.value) {}
    friend void PutForSimulator(const SentKeyword& keyword) { PutObject("Keyword", keyword.name, keyword.value); }
};
template <typename T>
struct Sending<Keyword<T>> {
    using Type = SentKeyword<std::remove_cv_t<std::remove_reference_t<T>>>;
};

// These stand for the chip's instructions. The build knows them by their namespace.
namespace forwarded {

template <typename Work, bool isOnlyOnCore, typename... Arguments>
ASCEND_SIM_OUTLINE void Tell(const char* name, const Arguments&... arguments)
{
    if (isOnlyOnCore && !wire::IsOnCore()) return;
    wire::Begin(name);
    (Put(arguments), ...);
    wire::Send();
}

template <typename Work, typename... Arguments>
ASCEND_SIM_OUTLINE const Value* Ask(const char* name, const Arguments&... arguments)
{
    wire::Begin(name);
    (Put(arguments), ...);
    return wire::SendAndWait();
}

uint32_t NewHandle() noexcept;

}  // namespace forwarded

// For a call without a result. The core goes on at once, and the simulator hears of it with the next batch.
template <typename Work = AnyWork, bool isOnlyOnCore = false, typename... Arguments>
ASCEND_SIM_INLINE void Tell(const char* name, const Arguments&... arguments)
{
    forwarded::Tell<Work, isOnlyOnCore>(name, static_cast<Sent<Arguments>>(arguments)...);
}

// For a call with results, which stay valid until the next.
template <typename Work = AnyWork, typename... Arguments>
ASCEND_SIM_INLINE const Value* Ask(const char* name, const Arguments&... arguments)
{
    return forwarded::Ask<Work>(name, static_cast<Sent<Arguments>>(arguments)...);
}

}  // namespace ascend_sim
