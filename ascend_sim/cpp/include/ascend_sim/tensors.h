// LocalTensor and GlobalTensor: typed addresses. Their elements are in the simulator.
#pragma once

#include "ascend_sim/accesses.h"
#include "ascend_sim/basics.h"
#include "ascend_sim/enums.h"
#include "ascend_sim/layouts.h"
#include "ascend_sim/wire.h"

namespace ascend_sim {

template <typename T>
constexpr uint64_t BytesOf(uint64_t count)
{
    return HAS_FOUR_BITS<AscendC::PrimT<T>> ? count / 2 : count * sizeof(AscendC::PrimT<T>);
}

namespace forwarded {

// These work out an element's address themselves, as that is part of an access's cost, and not of the code before it.
template <typename T, typename Tensor>
ASCEND_SIM_OUTLINE T Load(const Tensor& tensor, uint64_t index)
{
    return *static_cast<const T*>(wire::Load(TypeName<T>(), sizeof(T), tensor.Where(), tensor.address + index * sizeof(T)));
}

template <typename Work, typename Tensor, typename T>
ASCEND_SIM_OUTLINE void Store(const Tensor& tensor, uint64_t index, const T& value)
{
    wire::Store(TypeName<T>(), sizeof(T), tensor.Where(), tensor.address + index * sizeof(T), &value);
}

template <typename Work, typename T, typename Tensor>
ASCEND_SIM_OUTLINE void* PointerTo(const Tensor& tensor, uint32_t index)
{
    return wire::PointerTo(TypeName<T>(), sizeof(T), tensor.Where(), tensor.address + BytesOf<T>(index));
}

}  // namespace forwarded

// A namespace of its own keeps these from being found for a user's call on a tensor.
namespace element {

template <typename Tensor, typename Index, typename T = typename Tensor::PrimType>
ASCEND_SIM_INLINE T Get(const Tensor& tensor, const Index& index)
{
    if constexpr (std::is_same_v<T, int4b_t>) return Ask("get_value", tensor, index)->template As<T>();  // it has no address
    else return forwarded::Load<T>(Sent<Tensor>(tensor), index);
}

template <typename Work, typename Tensor, typename Index, typename T>
ASCEND_SIM_INLINE void Set(const Tensor& tensor, const Index& index, const T& value)
{
    if constexpr (std::is_same_v<T, int4b_t>) Tell<Work>("set_value", tensor, index, value);
    else forwarded::Store<Work>(Sent<Tensor>(tensor), index, T(value));
}

}  // namespace element

}  // namespace ascend_sim

namespace AscendC {

enum class CacheRwMode { READ = 1, WRITE, RW };

// The simulator keeps the buffers' records, so a handle to one is only a token.
using TBufHandle = uint8_t*;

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

    ASCEND_SIM_INLINE PrimType GetValue(uint32_t index) const { return ascend_sim::element::Get(*this, index); }

    template <typename U>
    ASCEND_SIM_INLINE void SetValue(uint32_t index, U value) const
    {
        ascend_sim::element::Set<ascend_sim::VectorWork>(*this, index, static_cast<PrimType>(value));
    }

    ASCEND_SIM_INLINE PrimType& operator()(uint32_t index) const
    {
        return *static_cast<PrimType*>(ascend_sim::forwarded::PointerTo<ascend_sim::VectorWork, PrimType>(SentAs(*this), index));
    }

    uint64_t GetPhyAddr(uint32_t offset = 0) const { return address_.bufferAddr + ascend_sim::BytesOf<T>(offset); }
    int32_t GetPosition() const { return address_.logicPos; }
    uint32_t GetSize() const { return address_.dataLen * 8 / SizeOfBits<PrimType>::value; }
    uint32_t GetLength() const { return address_.dataLen; }
    void SetSize(uint32_t count) { address_.dataLen = ascend_sim::BytesOf<T>(count); }
    void SetBufferLen(uint32_t bytes) { address_.dataLen = bytes; }
    void InitBuffer(uint32_t address, uint32_t count) { address_ = {uint32_t(ascend_sim::BytesOf<T>(count)), address, address_.logicPos}; }
    TBufHandle GetBufferHandle() const { return reinterpret_cast<TBufHandle>(uintptr_t(address_.bufferNumber)); }
    void SetAddr(const TBuffAddr& address) { address_ = address; }

    // A tag belongs to the buffer, so it travels through a queue.
    ASCEND_SIM_INLINE void SetUserTag(TTagType tag) { ascend_sim::Tell("set_user_tag", *this, tag); }
    ASCEND_SIM_INLINE TTagType GetUserTag() const { return ascend_sim::Ask("get_user_tag", *this)->template As<TTagType>(); }

    template <typename U>
    void SetAddrWithOffset(LocalTensor<U>& source, uint32_t offset) { address_ = source[offset].address_; }

    struct SentAs {
        uint32_t address;
        volatile uint32_t position, length, start, size;
        volatile int32_t number;

        ASCEND_SIM_INLINE explicit SentAs(const LocalTensor& tensor) : SentAs(tensor.address_) {}
        ASCEND_SIM_INLINE explicit SentAs(const TBuffAddr& at)
            : address(at.bufferAddr), position(at.logicPos), length(at.dataLen), start(at.bufferStart), size(at.bufferSize), number(at.bufferNumber)
        {
        }
        ascend_sim::Buffer Where() const { return {true, position, number, start, size}; }
        friend void PutForSimulator(const SentAs& x)
        {
            ascend_sim::PutObject("Local", ascend_sim::Type<PrimType>{}, x.position, x.address, x.length, x.number, x.start, x.size);
        }
    };
    friend void PutForSimulator(const LocalTensor& tensor) { ascend_sim::Put(SentAs(tensor)); }

    TBuffAddr address_;
};

template <typename T>
class GlobalTensor : public ascend_sim::Shaped<T> {
public:
    using PrimType = PrimT<T>;

    void SetGlobalBuffer(PrimType* buffer, uint64_t count) { address_ = buffer, bufferSize_ = count, hasSize_ = true; }
    void SetGlobalBuffer(PrimType* buffer) { address_ = buffer, bufferSize_ = 0, hasSize_ = false; }

    ASCEND_SIM_INLINE GlobalTensor operator[](uint64_t offset) const
    {
        GlobalTensor rest = *this;
        rest.address_ = GetPhyAddr(offset), rest.bufferSize_ = bufferSize_ > offset ? bufferSize_ - offset : 0;
        return rest;
    }

    ASCEND_SIM_INLINE PrimType GetValue(uint64_t index) const { return ascend_sim::element::Get(*this, index); }

    ASCEND_SIM_INLINE void SetValue(uint64_t index, PrimType value) const
    {
        ascend_sim::element::Set<ascend_sim::CopyWork>(*this, index, value);
    }

    ASCEND_SIM_INLINE PrimType& operator()(uint64_t index) const { return address_[index]; }

    const PrimType* GetPhyAddr() const { return address_; }
    ASCEND_SIM_INLINE PrimType* GetPhyAddr(uint64_t offset) const
    {
        return reinterpret_cast<PrimType*>(reinterpret_cast<uintptr_t>(address_) + ascend_sim::BytesOf<T>(offset));
    }

    ASCEND_SIM_INLINE uint64_t GetSize() const
    {
        if (!hasSize_) ascend_sim::Tell("size_never_given");
        return bufferSize_;
    }

    template <typename U>
    ASCEND_SIM_INLINE GlobalTensor<U> ReinterpretCast() const
    {
        GlobalTensor<U> view;
        view.address_ = reinterpret_cast<PrimT<U>*>(address_), view.cacheMode_ = cacheMode_, view.hasSize_ = hasSize_;
        view.bufferSize_ = bufferSize_ * SizeOfBits<PrimType>::value / SizeOfBits<PrimT<U>>::value;
        return view;
    }

    // The chip keeps the hint in the address, so it holds for reads and writes alike.
    template <CacheRwMode = CacheRwMode::RW>
    void SetL2CacheHint(CacheMode mode) { cacheMode_ = mode; }

    struct SentAs {
        uintptr_t address;
        volatile uint64_t count;
        volatile CacheMode mode;

        ASCEND_SIM_INLINE explicit SentAs(const GlobalTensor& tensor)
            : address(reinterpret_cast<uintptr_t>(tensor.address_)), count(tensor.bufferSize_), mode(tensor.cacheMode_)
        {
        }
        ascend_sim::Buffer Where() const { return {}; }
        friend void PutForSimulator(const SentAs& x)
        {
            using ascend_sim::Relocated;
            ascend_sim::PutObject("Global", ascend_sim::Type<PrimType>{}, Relocated{x.address}, Relocated{x.count}, CacheMode(x.mode));
        }
    };
    friend void PutForSimulator(const GlobalTensor& tensor) { ascend_sim::Put(SentAs(tensor)); }

    PrimType* address_ = nullptr;
    uint64_t bufferSize_ = 0;
    CacheMode cacheMode_ = CacheMode::CACHE_MODE_NORMAL;
    bool hasSize_ = false;
};

// Hands out one memory from address 0, for kernels without a TPipe.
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
