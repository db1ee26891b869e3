// The steps that the loads and stores of the Reg API are made of.
#pragma once

#include "ascend_sim/reg/registers.h"

namespace ascend_sim::reg {

constexpr uint32_t SOMEWHERE = (1u << 31) + 2;  // as in registers/hazards.py

// The address of an access whose pointer then moves on. Without that, the stride is an offset.
template <AscendC::Reg::PostLiteral post, typename T>
ASCEND_SIM_INLINE uint32_t Stepped(__ubuf__ T*& pointer, uint32_t bytes)
{
    const uint32_t address = AddressOf(pointer);
    if constexpr (post == AscendC::Reg::PostLiteral::POST_MODE_NORMAL) return address + bytes;
    pointer = reinterpret_cast<__ubuf__ T*>(reinterpret_cast<uintptr_t>(pointer) + int32_t(bytes));
    return address;
}

template <auto dist, typename U, typename... Second>
ASCEND_SIM_INLINE void Load(uint32_t address, U& dst, Second&... second)
{
    constexpr uint32_t results = COUNT<U> + sizeof...(Second);
    Give(Note<U, U, dist, results>("load", results, {address, 0, NumberOf(dst), true}), dst, second...);
}

template <auto dist, typename U, typename... Second>
ASCEND_SIM_INLINE void Store(uint32_t address, const vector_bool& mask, const U& src, const Second&... second)
{
    Note<U, U, dist, COUNT<U> + sizeof...(Second)>("store", 0, {address}, src, second..., mask);
}

template <auto dist>
ASCEND_SIM_INLINE void LoadMask(uint32_t address, vector_bool& mask) { Make<vector_bool, dist>("load_mask", mask, {address, 0, mask.number, true}); }

template <auto dist>
ASCEND_SIM_INLINE void StoreMask(uint32_t address, const vector_bool& mask) { Note<vector_bool, vector_bool, dist>("store_mask", 0, {address}, mask); }

ASCEND_SIM_INLINE void Prime(uint32_t address, vector_align& held)
{
    Note<vector_bool>("load_unaligned_pre", 0, {address});
    held.next = address + 1;
}

template <typename U>
ASCEND_SIM_INLINE void LoadUnaligned(uint32_t address, uint32_t stride, vector_align& held, U& dst)
{
    Make<U>("load_unaligned", dst, {address, 0, held.next});
    held.next = address + stride + 1;
}

template <typename Type, typename U>
ASCEND_SIM_INLINE void StoreUnaligned(const char* name, uint32_t address, uint32_t bytes, vector_align& held, const U& src)
{
    Note<Type>(name, 0, {address, bytes, held.next}, src);
    held.next = address + bytes + 1;
}

ASCEND_SIM_INLINE void Post(uint32_t address, vector_align& held)
{
    Note<vector_bool>("store_post", 0, {address, 0, held.next});
    held.next = 0;
}

}  // namespace ascend_sim::reg
