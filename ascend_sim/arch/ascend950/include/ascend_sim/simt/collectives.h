// What SIMT threads do together: barriers, fences, atomics and the operations of a warp. Also their loads and stores by cache.
#pragma once

#include "ascend_sim/simt/halves.h"

// The runner calls these, on the bits of numbers.
namespace ascend_sim::combining {

template <typename T>
ASCEND_SIM_INLINE uint64_t BitsOf(T value)
{
    static_assert(sizeof(T) <= sizeof(uint64_t));
    uint64_t bits = 0;
    __builtin_memcpy(&bits, &value, sizeof value);
    return bits;
}

template <typename T>
ASCEND_SIM_INLINE T From(uint64_t bits)
{
    T value;
    __builtin_memcpy(static_cast<void*>(&value), &bits, sizeof value);
    return value;
}

// Integers wrap round.
template <typename T>
using Wrapping = std::conditional_t<std::is_integral_v<T>, uint64_t, T>;

#define ASCEND_SIM_COMBINE(Name, Type, result)                                                  \
    template <typename T>                                                                       \
    ASCEND_SIM_OUTLINE uint64_t Name(uint64_t first, uint64_t second, uint64_t third)           \
    {                                                                                           \
        [[maybe_unused]] const auto old = From<Type>(first), value = From<Type>(second);        \
        [[maybe_unused]] const bool isExpected = first == third;                                \
        return BitsOf(static_cast<T>(result));                                                  \
    }
ASCEND_SIM_COMBINE(Add, Wrapping<T>, old + value)
ASCEND_SIM_COMBINE(Sub, Wrapping<T>, old - value)
ASCEND_SIM_COMBINE(Max, T, simt::Larger(old, value))
ASCEND_SIM_COMBINE(Min, T, simt::Smaller(old, value))
ASCEND_SIM_COMBINE(And, T, old & value)
ASCEND_SIM_COMBINE(Or, T, old | value)
ASCEND_SIM_COMBINE(Xor, T, old ^ value)
ASCEND_SIM_COMBINE(Inc, T, old >= value ? 0 : old + 1)
ASCEND_SIM_COMBINE(Dec, T, old == 0 || old > value ? value : old - 1)
ASCEND_SIM_COMBINE(Exch, T, value)
ASCEND_SIM_COMBINE(Cas, T, isExpected ? value : old)
#undef ASCEND_SIM_COMBINE

}  // namespace ascend_sim::combining

namespace ascend_sim::simt {

template <typename T>
struct Unqualified { using Type = std::remove_cv_t<T>; };
template <typename T>
struct Unqualified<__ubuf__ T> : Unqualified<T> {};
template <typename T>
using Element = typename Unqualified<T>::Type;

template <typename T>
ASCEND_SIM_INLINE Element<T>* Plain(T* pointer)
{
    if constexpr (IS_IN_UB<T*>) return UbPointer(pointer);
    else return const_cast<Element<T>*>(pointer);
}

template <typename T>
ASCEND_SIM_INLINE T Update(T* address, Atomic kind, Combine combine, T value, T compared = {})
{
    static_assert(sizeof(T) >= 4 || IS_HALF<T>, "an atomic takes integers of 32 or 64 bits, or floats");
    using combining::BitsOf;
    return combining::From<T>(ascend_sim_simt_atomic(nullptr, address, sizeof(T), kind, combine, BitsOf(value), BitsOf(compared)));
}

template <typename Result, typename T>
ASCEND_SIM_INLINE Result Together(Collective kind, T value, uint32_t lane = 0, Combine combine = nullptr)
{
    const uint64_t bits = combining::BitsOf(value);
    return combining::From<Result>(ascend_sim_simt_collective(nullptr, kind, &bits, lane, combine));
}

ASCEND_SIM_INLINE uint32_t ThreadInBlock() { return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z); }
ASCEND_SIM_INLINE uint32_t Lane() { return ThreadInBlock() % WARP; }

template <size_t bytes>
using Word = std::conditional_t<bytes == 1, uint8_t, std::conditional_t<bytes == 2, uint16_t, std::conditional_t<bytes == 4, uint32_t, uint64_t>>>;

}  // namespace ascend_sim::simt

#define ASCEND_SIM_ATOMIC(name, Name, kind)                                                                                   \
    template <typename T, typename U = ascend_sim::simt::Element<T>>                                                          \
    ASCEND_SIM_INLINE U asc_atomic_##name(T* address, ascend_sim::simt::Same<U> value)                                        \
    {                                                                                                                         \
        using namespace ascend_sim::simt;                                                                                     \
        return Update(Plain(address), Atomic::kind, ascend_sim::combining::Name<U>, value);                                   \
    }
ASCEND_SIM_ATOMIC(add, Add, ADD)
ASCEND_SIM_ATOMIC(sub, Sub, ADD)
ASCEND_SIM_ATOMIC(max, Max, UPDATE)
ASCEND_SIM_ATOMIC(min, Min, UPDATE)
ASCEND_SIM_ATOMIC(and, And, UPDATE)
ASCEND_SIM_ATOMIC(or, Or, UPDATE)
ASCEND_SIM_ATOMIC(xor, Xor, UPDATE)
ASCEND_SIM_ATOMIC(inc, Inc, UPDATE)
ASCEND_SIM_ATOMIC(dec, Dec, UPDATE)
ASCEND_SIM_ATOMIC(exch, Exch, SWAP)
#undef ASCEND_SIM_ATOMIC

template <typename T, typename U = ascend_sim::simt::Element<T>>
ASCEND_SIM_INLINE U asc_atomic_cas(T* address, ascend_sim::simt::Same<U> compared, ascend_sim::simt::Same<U> value)
{
    using namespace ascend_sim::simt;
    return Update(Plain(address), Atomic::COMPARE, ascend_sim::combining::Cas<U>, value, compared);
}

ASCEND_SIM_INLINE void asc_syncthreads() { ascend_sim_simt_barrier(nullptr); }
ASCEND_SIM_INLINE void asc_threadfence() { ascend_sim_simt_fence(true); }
ASCEND_SIM_INLINE void asc_threadfence_block() { ascend_sim_simt_fence(false); }
ASCEND_SIM_INLINE void __syncthreads() { asc_syncthreads(); }
ASCEND_SIM_INLINE void __threadfence() { asc_threadfence(); }
ASCEND_SIM_INLINE void __threadfence_block() { asc_threadfence_block(); }

ASCEND_SIM_INLINE int32_t laneid() { return ascend_sim::simt::Lane(); }
ASCEND_SIM_INLINE int32_t lanemask_eq() { return 1u << laneid(); }
ASCEND_SIM_INLINE int32_t lanemask_lt() { return (1u << laneid()) - 1; }
ASCEND_SIM_INLINE int32_t lanemask_le() { return lanemask_lt() | lanemask_eq(); }
ASCEND_SIM_INLINE int32_t lanemask_ge() { return ~lanemask_lt(); }
ASCEND_SIM_INLINE int32_t lanemask_gt() { return ~lanemask_le(); }

ASCEND_SIM_INLINE uint32_t asc_ballot(int32_t holds) { return ascend_sim::simt::Together<uint32_t>(ascend_sim::simt::Collective::BALLOT, holds); }
ASCEND_SIM_INLINE uint32_t asc_activemask() { return asc_ballot(1); }
ASCEND_SIM_INLINE int32_t asc_any(int32_t holds) { return asc_ballot(holds) != 0; }
ASCEND_SIM_INLINE int32_t asc_all(int32_t holds) { return asc_ballot(!holds) == 0; }

// Each lane says which it reads. `within` is its place in its group of `width`.
#define ASCEND_SIM_SHUFFLE(name, Operand, source)                                              \
    template <typename T>                                                                      \
    ASCEND_SIM_INLINE T asc_##name(T value, Operand given, int32_t width = warpSize)           \
    {                                                                                          \
        using namespace ascend_sim::simt;                                                      \
        const uint32_t lane = Lane(), size = width, within = lane & (size - 1), operand = given; \
        return Together<T>(Collective::SHUFFLE, value, source);                                \
    }                                                                                          \
    template <typename T>                                                                      \
    ASCEND_SIM_INLINE T __##name(T value, Operand given, int32_t width = warpSize) { return asc_##name(value, given, width); }
ASCEND_SIM_SHUFFLE(shfl, int32_t, lane - within + (operand & (size - 1)))
ASCEND_SIM_SHUFFLE(shfl_up, uint32_t, operand <= within ? lane - operand : lane)
ASCEND_SIM_SHUFFLE(shfl_down, uint32_t, operand < size - within ? lane + operand : lane)
ASCEND_SIM_SHUFFLE(shfl_xor, int32_t, (lane ^ operand) < lane - within + size ? lane ^ operand : lane)
#undef ASCEND_SIM_SHUFFLE

#define ASCEND_SIM_REDUCE(name, Name)                                                                                       \
    template <typename T>                                                                                                   \
    ASCEND_SIM_INLINE T asc_reduce_##name(T value)                                                                          \
    {                                                                                                                       \
        return ascend_sim::simt::Together<T>(ascend_sim::simt::Collective::REDUCE, value, 0, ascend_sim::combining::Name<T>); \
    }
ASCEND_SIM_REDUCE(add, Add)
ASCEND_SIM_REDUCE(max, Max)
ASCEND_SIM_REDUCE(min, Min)
#undef ASCEND_SIM_REDUCE

// The build takes an atomic load for one that goes past the data cache.
template <typename T>
ASCEND_SIM_INLINE std::remove_cv_t<T> asc_ldcg(T* address)
{
    using Word = ascend_sim::simt::Word<sizeof(T)>;
    struct { Word each[sizeof(T) / sizeof(Word)]; } words;
    for (size_t place = 0; place < sizeof(T) / sizeof(Word); ++place) words.each[place] = __atomic_load_n((const Word*)address + place, __ATOMIC_RELAXED);
    return __builtin_bit_cast(std::remove_cv_t<T>, words);
}

// Every store writes through to GM, and the model's data cache takes in none.
template <typename T>
ASCEND_SIM_INLINE std::remove_cv_t<T> asc_ldca(T* address) { return *address; }
template <typename T>
ASCEND_SIM_INLINE void asc_stcg(T* address, ascend_sim::simt::Same<std::remove_cv_t<T>> value) { *address = value; }
template <typename T>
ASCEND_SIM_INLINE void asc_stwt(T* address, ascend_sim::simt::Same<std::remove_cv_t<T>> value) { *address = value; }

template <typename = void>
ASCEND_SIM_INLINE void asc_dcci_single(const volatile void* address) { ascend_sim_simt_invalidate(address, false); }
template <typename = void>
ASCEND_SIM_INLINE void asc_dcci_entire(const volatile void* address) { ascend_sim_simt_invalidate(address, true); }
ASCEND_SIM_INLINE void __builtin_cce_dcci(const volatile void* address, int isEntire, int) { ascend_sim_simt_invalidate(address, isEntire); }
template <typename = void>
ASCEND_SIM_INLINE void asc_nop() { ascend_sim_simt_idle(15); }

ASCEND_SIM_INLINE uint32_t __isLocal(const void* pointer) { return ascend_sim_simt_memory_of(pointer) == 0; }
ASCEND_SIM_INLINE uint32_t __isGlobal(const void* pointer) { return ascend_sim_simt_memory_of(pointer) == 1; }
ASCEND_SIM_INLINE uint32_t __isUbuf(const void* pointer) { return ascend_sim_simt_memory_of(pointer) == 2; }
ASCEND_SIM_INLINE size_t __cvta_generic_to_local(const void* pointer) { return reinterpret_cast<size_t>(pointer); }
ASCEND_SIM_INLINE size_t __cvta_generic_to_global(const void* pointer) { return reinterpret_cast<size_t>(pointer); }
ASCEND_SIM_INLINE size_t __cvta_generic_to_ubuf(const void* pointer) { return uint32_t(reinterpret_cast<size_t>(pointer)); }
ASCEND_SIM_INLINE void* __cvta_local_to_generic(size_t bits) { return reinterpret_cast<void*>(bits); }
ASCEND_SIM_INLINE void* __cvta_global_to_generic(size_t bits) { return reinterpret_cast<void*>(bits); }
ASCEND_SIM_INLINE void* __cvta_ubuf_to_generic(size_t bits) { return ascend_sim::simt::UbPointer(bits); }
