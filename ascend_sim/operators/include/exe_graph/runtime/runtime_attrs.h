// The values of an operator's attributes, in the order of its OpDef.
#pragma once

#include "graph/types.h"

namespace gert {

class ContinuousVector {
public:
    ContinuousVector() = default;
    ContinuousVector(void* items, size_t size) : items_(items), size_(size), capacity_(size) {}

    size_t GetSize() const { return size_; }
    size_t GetCapacity() const { return capacity_; }
    const void* GetData() const { return items_; }
    void* MutableData() { return items_; }
    ge::graphStatus SetSize(size_t size) { return size > capacity_ ? ge::GRAPH_FAILED : (size_ = size, ge::GRAPH_SUCCESS); }

private:
    void* items_ = nullptr;
    size_t size_ = 0;
    size_t capacity_ = 0;
};

template <typename T>
class TypedContinuousVector : public ContinuousVector {
public:
    const T* GetData() const { return static_cast<const T*>(ContinuousVector::GetData()); }
    T* MutableData() { return static_cast<T*>(ContinuousVector::MutableData()); }
};

class ContinuousVectorVector : private TypedContinuousVector<ContinuousVector> {
public:
    using ContinuousVector::GetSize;
    const ContinuousVector* Get(size_t index) const { return GetData() + index; }
};

// As on a chip, a value is read as whatever type is asked for. An integer has 64 bits, and a float 32.
struct RuntimeAttrs {
    std::vector<const void*> values;

    template <typename T>
    const T* GetAttrPointer(size_t index) const { return index < values.size() ? static_cast<const T*>(values[index]) : nullptr; }

    size_t GetAttrNum() const { return values.size(); }
    const int64_t* GetInt(size_t index) const { return GetAttrPointer<int64_t>(index); }
    const float* GetFloat(size_t index) const { return GetAttrPointer<float>(index); }
    const bool* GetBool(size_t index) const { return GetAttrPointer<bool>(index); }
    const char* GetStr(size_t index) const { return GetAttrPointer<char>(index); }
    auto* GetListInt(size_t index) const { return GetAttrPointer<TypedContinuousVector<int64_t>>(index); }
    auto* GetListFloat(size_t index) const { return GetAttrPointer<TypedContinuousVector<float>>(index); }
    auto* GetListListInt(size_t index) const { return GetAttrPointer<ContinuousVectorVector>(index); }
    auto* GetListListFloat(size_t index) const { return GetAttrPointer<ContinuousVectorVector>(index); }
};

}  // namespace gert
