// The bytes that a tiling function leaves for the kernel.
#pragma once

#include "ascend_sim/operator/fields.h"
#include "graph/types.h"

namespace gert {

class TilingData {
public:
    size_t GetCapacity() const { return sizeof bytes_; }
    size_t GetDataSize() const { return size_; }
    void SetDataSize(size_t size) { size_ = size; }
    void* GetData() { return bytes_; }
    const void* GetData() const { return bytes_; }

    void* Expand(size_t more) { return more > GetCapacity() - size_ ? nullptr : bytes_ + (size_ += more) - more; }

    template <typename T>
    ge::graphStatus Append(const T& value) { return Append(&value, 1); }

    template <typename T>
    ge::graphStatus Append(const T* values, size_t count)
    {
        void* room = Expand(count * sizeof(T));
        if (room == nullptr) return ge::GRAPH_PARAM_INVALID;
        memcpy(room, values, count * sizeof(T));
        NoteStruct<T>(room);
        return ge::GRAPH_SUCCESS;
    }

    // Not the vendor's: how these headers learn what the bytes stand for.
    bool Holds(const void* at) const { return bytes_ <= at && at < bytes_ + sizeof bytes_; }

    // The build puts it for SetDataSize(sizeof(T)), which is all that shows of a struct stored through a cast.
    template <typename T>
    void SetDataSizeOf() { SetDataSize(sizeof(T)), NoteStruct<T>(bytes_); }

    template <typename T>
    void NoteStruct(const void* at) const
    {
        if (Holds(at)) ascend_sim::TellFields(*static_cast<const T*>(at), "", bytes_);
    }

private:
    size_t size_ = 0;
    alignas(64) char bytes_[1 << 20] = {};
};

}  // namespace gert

namespace ascend_sim {
inline gert::TilingData tilingData;
}
