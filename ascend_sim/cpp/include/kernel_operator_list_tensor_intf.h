// Reads a list of tensors that the host has described in GM, in 64-bit words: the byte offset of the
// pointers; for each tensor its rank (with its index, or the count, in the upper half) and sizes; the pointers.
#pragma once

#include "kernel_operator.h"

namespace AscendC {

template <typename T>
class TensorDesc {
public:
    // Where ListTensorDesc::GetDesc is to put the sizes.
    void SetShapeAddr(uint64_t* sizes) { sizes_ = sizes; }
    uint64_t GetDim() const { return rank_; }
    uint64_t GetIndex() const { return index_; }
    uint64_t GetShape(uint32_t dim) const { return ascendc_assert(dim < rank_), sizes_[dim]; }
    T* GetDataPtr() const { return data_; }

    // As on the chip, its size counts bytes.
    GlobalTensor<T> GetDataObj() const
    {
        uint64_t bytes = sizeof(T);
        for (uint32_t dim = 0; dim < rank_; ++dim) bytes *= sizes_[dim];
        GlobalTensor<T> tensor;
        tensor.SetGlobalBuffer(data_, bytes);
        return tensor;
    }

private:
    friend class ListTensorDesc;
    uint32_t rank_ = 0;
    uint32_t index_ = 0;
    uint64_t* sizes_ = nullptr;
    T* data_ = nullptr;
};

class ListTensorDesc {
    static constexpr uint32_t UNKNOWN = 0xFFFFFFFF;

public:
    ListTensorDesc() = default;
    ListTensorDesc(void* list, uint32_t bytes = UNKNOWN, uint32_t count = UNKNOWN) { Init(list, bytes, count); }

    void Init(void* list, uint32_t bytes = UNKNOWN, uint32_t count = UNKNOWN)
    {
        words_.SetGlobalBuffer(static_cast<uint64_t*>(list));
        pointers_ = words_.GetValue(0) / sizeof(uint64_t);
        const uint64_t head = words_.GetValue(1);
        rank_ = uint32_t(head);
        count_ = head >> 32;
        if (count_ == 0) count_ = (words_.GetValue(pointers_ - 1 - std::max(rank_, 1u)) >> 32) + 1;
        if (bytes != UNKNOWN && count != UNKNOWN) {
            ascendc_assert(count == count_ && bytes == (pointers_ + count_) * sizeof(uint64_t),
                           "the list has %u tensors, whose pointers start at word %u", count_, pointers_);
        }
    }

    uint32_t GetSize() const { return count_; }

    template <typename T>
    T* GetDataPtr(uint32_t index) const
    {
        ascendc_assert(index < count_, "the list has %u tensors", count_);
        return reinterpret_cast<T*>(words_.GetValue(pointers_ + index));
    }

    template <typename T>
    void GetDesc(TensorDesc<T>& desc, uint32_t index) const
    {
        ascendc_assert(desc.sizes_ != nullptr, "call SetShapeAddr first");
        desc.data_ = GetDataPtr<T>(index);
        desc.rank_ = rank_;
        desc.index_ = index;
        const uint32_t head = 1 + index * (1 + rank_);
        for (uint32_t dim = 0; dim < rank_; ++dim) desc.sizes_[dim] = words_.GetValue(head + 1 + dim);
    }

private:
    GlobalTensor<uint64_t> words_;
    uint32_t pointers_ = 0;
    uint32_t rank_ = 0;
    uint32_t count_ = 0;
};

}  // namespace AscendC
