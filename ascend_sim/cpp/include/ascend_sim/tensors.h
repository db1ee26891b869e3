// LocalTensor and GlobalTensor: typed addresses. Their elements are in the simulator.
#pragma once

#include "ascend_sim/basics.h"
#include "ascend_sim/enums.h"
#include "ascend_sim/layouts.h"
#include "ascend_sim/wire.h"

namespace ascend_sim {

template <typename T>
constexpr uint64_t BytesOf(uint64_t count)
{
    return std::is_same_v<AscendC::PrimT<T>, int4b_t> ? count / 2 : count * sizeof(AscendC::PrimT<T>);
}

// What `tensor(index)` gives: it reads as GetValue does, and is assigned to as by SetValue.
template <typename Tensor>
struct Element {
    using T = typename Tensor::PrimType;
    Tensor tensor;
    uint64_t index;

    ASCEND_SIM_INLINE operator T() const { return tensor.GetValue(index); }
    ASCEND_SIM_INLINE void operator=(T value) { tensor.SetValue(index, value); }
    ASCEND_SIM_INLINE void operator=(const Element& other) { *this = T(other); }
    ASCEND_SIM_INLINE void operator+=(T value) { *this = T(T(*this) + value); }
    ASCEND_SIM_INLINE void operator-=(T value) { *this = T(T(*this) - value); }
    ASCEND_SIM_INLINE void operator*=(T value) { *this = T(T(*this) * value); }
    ASCEND_SIM_INLINE void operator/=(T value) { *this = T(T(*this) / value); }

    friend ASCEND_SIM_INLINE auto Promoted(const Element& element) { return Promoted(T(element)); }
    friend void PutForSimulator(const Element& element) = delete;  // read it into a variable first
};

}  // namespace ascend_sim

namespace AscendC {

enum class CacheRwMode { READ = 1, WRITE, RW };

struct TBuffAddr {
    uint32_t dataLen = 0;  // in bytes
    uint32_t bufferAddr = 0;
    uint8_t logicPos = 0;
    // The buffer that it lies in: one that the simulator numbered, or else these bytes, or else its whole memory.
    int32_t bufferNumber = 0;  // -1 if it is known by a plain pointer alone
    uint32_t bufferStart = 0;
    uint32_t bufferSize = 0;
};

template <typename T>
class LocalTensor : public ascend_sim::Shaped<T> {
public:
    using PrimType = PrimT<T>;

    LocalTensor() = default;
    explicit LocalTensor(const TBuffAddr& address) : address_(address) {}

    ASCEND_SIM_INLINE LocalTensor(TPosition position, uint32_t address, uint32_t count)
    {
        const auto size = static_cast<uint32_t>(ascend_sim::BytesOf<T>(count));
        address_ = {size, address, static_cast<uint8_t>(position), 0, address, size};
        ascend_sim::Tell("place", position, address, size);
    }

    // For a T that is a TensorTrait.
    template <typename Trait = T>
    ASCEND_SIM_INLINE LocalTensor(uint32_t address, const typename Trait::LiteLayoutType& layout = {})
        : LocalTensor(Trait::tPos, address, layout.GetSize())
    {
        this->SetTensorTrait(layout);
    }

    // Takes what operators.h makes of `a + b`.
    template <typename Operation, typename = decltype(&Operation::template Process<T>)>
    ASCEND_SIM_INLINE void operator=(const Operation& operation) { operation.Process(*this); }

    ASCEND_SIM_INLINE LocalTensor operator[](uint32_t offset) const
    {
        const auto bytes = static_cast<uint32_t>(ascend_sim::BytesOf<T>(offset));
        LocalTensor rest = *this;
        rest.address_.bufferAddr += bytes;
        rest.address_.dataLen -= bytes < address_.dataLen ? bytes : address_.dataLen;
        return rest;
    }

    template <typename U>
    ASCEND_SIM_INLINE LocalTensor<U> ReinterpretCast() const { return LocalTensor<U>(address_); }

    ASCEND_SIM_INLINE PrimType GetValue(uint32_t index) const
    {
        return ascend_sim::Ask("get_value", *this, index)->template As<PrimType>();
    }

    template <typename U>
    ASCEND_SIM_INLINE void SetValue(uint32_t index, U value) const
    {
        ascend_sim::Tell<ascend_sim::VectorWork>("set_value", *this, index, static_cast<PrimType>(value));
    }

    ascend_sim::Element<LocalTensor> operator()(uint32_t index) const { return {*this, index}; }

    uint64_t GetPhyAddr(uint32_t offset = 0) const { return address_.bufferAddr + ascend_sim::BytesOf<T>(offset); }
    int32_t GetPosition() const { return address_.logicPos; }
    uint32_t GetSize() const { return address_.dataLen * 8 / SizeOfBits<PrimType>::value; }
    uint32_t GetLength() const { return address_.dataLen; }
    void SetSize(uint32_t count) { address_.dataLen = ascend_sim::BytesOf<T>(count); }
    void SetBufferLen(uint32_t bytes) { address_.dataLen = bytes; }
    void SetAddr(const TBuffAddr& address) { address_ = address; }

    // A tag belongs to the buffer, so it travels through a queue.
    ASCEND_SIM_INLINE void SetUserTag(TTagType tag) { ascend_sim::Tell("set_user_tag", *this, tag); }
    ASCEND_SIM_INLINE TTagType GetUserTag() const { return ascend_sim::Ask("get_user_tag", *this)->template As<TTagType>(); }

    template <typename U>
    void SetAddrWithOffset(LocalTensor<U>& source, uint32_t offset) { address_ = source[offset].address_; }

    friend void PutForSimulator(const LocalTensor& tensor)
    {
        const TBuffAddr& at = tensor.address_;
        ascend_sim::PutObject("Local", ascend_sim::Type<PrimType>{}, at.logicPos, at.bufferAddr, at.dataLen,
                              at.bufferNumber, at.bufferStart, at.bufferSize);
    }

    TBuffAddr address_;
};

template <typename T>
class GlobalTensor : public ascend_sim::Shaped<T> {
public:
    using PrimType = PrimT<T>;

    void SetGlobalBuffer(PrimType* buffer, uint64_t count = 0) { address_ = buffer, bufferSize_ = count; }

    ASCEND_SIM_INLINE GlobalTensor operator[](uint64_t offset) const
    {
        GlobalTensor rest = *this;
        rest.SetGlobalBuffer(GetPhyAddr(offset), bufferSize_ > offset ? bufferSize_ - offset : 0);
        return rest;
    }

    ASCEND_SIM_INLINE PrimType GetValue(uint64_t index) const
    {
        return ascend_sim::Ask("get_value", *this, index)->template As<PrimType>();
    }

    ASCEND_SIM_INLINE void SetValue(uint64_t index, PrimType value) const
    {
        ascend_sim::Tell<ascend_sim::CopyWork>("set_value", *this, index, value);
    }

    ascend_sim::Element<GlobalTensor> operator()(uint64_t index) const { return {*this, index}; }

    const PrimType* GetPhyAddr() const { return address_; }
    ASCEND_SIM_INLINE PrimType* GetPhyAddr(uint64_t offset) const
    {
        return reinterpret_cast<PrimType*>(reinterpret_cast<uintptr_t>(address_) + ascend_sim::BytesOf<T>(offset));
    }
    uint64_t GetSize() const { return bufferSize_; }

    // Atlas A2 keeps the hint in the address, so it holds for reads and writes alike.
    template <CacheRwMode = CacheRwMode::RW>
    void SetL2CacheHint(CacheMode mode) { cacheMode_ = mode; }

    friend void PutForSimulator(const GlobalTensor& tensor)
    {
        ascend_sim::PutObject("Global", ascend_sim::Type<PrimType>{}, reinterpret_cast<uintptr_t>(tensor.address_),
                              tensor.bufferSize_, tensor.cacheMode_);
    }

    PrimType* address_ = nullptr;
    uint64_t bufferSize_ = 0;
    CacheMode cacheMode_ = CacheMode::CACHE_MODE_NORMAL;
};

// Deals out one memory from address 0, for kernels without a TPipe.
template <Hardware memory = Hardware::UB>
class LocalMemAllocator {
public:
    uint32_t GetCurAddr() const { return top; }

    template <TPosition position, typename T>
    ASCEND_SIM_INLINE LocalTensor<T> Alloc(uint32_t count)
    {
        const LocalTensor<T> tensor(position, top, count);
        top += tensor.GetLength();
        return tensor;
    }

    template <TPosition position, typename T, uint32_t count>
    ASCEND_SIM_INLINE LocalTensor<T> Alloc() { return Alloc<position, T>(count); }
    template <typename T>
    ASCEND_SIM_INLINE LocalTensor<T> Alloc(uint32_t count) { return Alloc<POSITIONS[int(memory)], T>(count); }
    template <typename T, uint32_t count>
    ASCEND_SIM_INLINE LocalTensor<T> Alloc() { return Alloc<T>(count); }

    template <typename Trait>
    ASCEND_SIM_INLINE LocalTensor<Trait> Alloc(const typename Trait::LiteLayoutType& layout = {})
    {
        const LocalTensor<Trait> tensor(top, layout);
        top += tensor.GetLength();
        return tensor;
    }

private:
    static constexpr TPosition POSITIONS[] = {TPosition::GM, TPosition::VECCALC, TPosition::A1, TPosition::A2,
                                              TPosition::B2, TPosition::CO1,     TPosition::C2, TPosition::C2PIPE2GM};
    uint32_t top = 0;
};

}  // namespace AscendC

namespace ascend_sim {

// The tensor that starts at a plain pointer.
template <typename T>
ASCEND_SIM_INLINE AscendC::GlobalTensor<T> At(__gm__ T* address)
{
    AscendC::GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(address);
    return tensor;
}

#define ASCEND_SIM_AT(space, position)                                                                              \
    template <typename T>                                                                                           \
    ASCEND_SIM_INLINE AscendC::LocalTensor<T> At(space T* address)                                                  \
    {                                                                                                               \
        const auto offset = uint32_t(reinterpret_cast<uintptr_t>(address));                                         \
        return AscendC::LocalTensor<T>(AscendC::TBuffAddr{0, offset, uint8_t(AscendC::TPosition::position), -1});   \
    }
ASCEND_SIM_AT(__ubuf__, VECCALC)
ASCEND_SIM_AT(__cbuf__, A1)
ASCEND_SIM_AT(__ca__, A2)
ASCEND_SIM_AT(__cb__, B2)
ASCEND_SIM_AT(__cc__, CO1)
#undef ASCEND_SIM_AT

}  // namespace ascend_sim
