// The context of a tiling function.
#pragma once

#include "exe_graph/runtime/extended_kernel_context.h"
#include "exe_graph/runtime/tiling_data.h"
#include "platform/platform_infos_def.h"

namespace ascend_sim {

// What the tiling decides, beside its bytes.
struct Decisions {
    static constexpr size_t MOST_WORKSPACES = 16;
    uint64_t key = 0;
    uint32_t blocks = 0;
    size_t workspaces[MOST_WORKSPACES] = {};
    size_t workspaceCount = 0;
    uint32_t scheduleMode = 0;
    uint32_t localMemory = 0;
    int32_t condition = 0;
    bool needsAtomic = false;
};

inline Decisions decisions;
inline void* compileInfo = nullptr;
inline fe::PlatFormInfos platformInfos;

}  // namespace ascend_sim

namespace gert {

class TilingContext : public ExtendedKernelContext {
public:
    const StorageShape* GetInputShape(size_t place) const { return ShapeOf(Inputs().At(place)); }
    const StorageShape* GetRequiredInputShape(size_t port) const { return ShapeOf(Inputs().Of(port)); }
    const StorageShape* GetOptionalInputShape(size_t port) const { return ShapeOf(Inputs().Of(port)); }
    const StorageShape* GetDynamicInputShape(size_t port, size_t item) const { return ShapeOf(Inputs().Of(port, item)); }
    const StorageShape* GetOutputShape(size_t place) const { return ShapeOf(Outputs().At(place)); }

    fe::PlatFormInfos* GetPlatformInfo() const { return &ascend_sim::platformInfos; }
    const void* GetCompileInfo() const { return ascend_sim::compileInfo; }
    template <typename T>
    const T* GetCompileInfo() const { return static_cast<const T*>(GetCompileInfo()); }
    int32_t GetDeterministic() const { return 0; }  // the runtime's default
    int32_t GetDeterministicLevel() const { return 0; }

    uint64_t GetTilingKey() const { return ascend_sim::decisions.key; }
    uint32_t GetBlockDim() const { return ascend_sim::decisions.blocks; }
    uint32_t GetScheduleMode() const { return ascend_sim::decisions.scheduleMode; }
    ge::graphStatus SetTilingKey(uint64_t key) { return Set(ascend_sim::decisions.key, key); }
    ge::graphStatus SetBlockDim(uint32_t blocks) { return Set(ascend_sim::decisions.blocks, blocks); }
    // In mode 1 all cores start together. The simulator runs one launch at a time, so they always do.
    ge::graphStatus SetScheduleMode(uint32_t mode) { return Set(ascend_sim::decisions.scheduleMode, mode); }
    uint32_t GetSimdNumBlocks() const { return GetBlockDim(); }
    ge::graphStatus SetSimdNumBlocks(uint32_t blocks) { return SetBlockDim(blocks); }
    // Whether the outputs that have an InitValue are filled before the launch.
    bool NeedAtomic() const { return ascend_sim::decisions.needsAtomic; }
    ge::graphStatus SetNeedAtomic(bool needs) { return Set(ascend_sim::decisions.needsAtomic, needs); }

    // Only later chips share UB with a cache, and only graphs use the condition.
    uint32_t GetLocalMemorySize() const { return ascend_sim::decisions.localMemory; }
    uint32_t GetDynUBufSize() const { return GetLocalMemorySize(); }
    int32_t GetTilingCond() const { return ascend_sim::decisions.condition; }
    ge::graphStatus SetLocalMemorySize(uint32_t size) { return Set(ascend_sim::decisions.localMemory, size); }
    ge::graphStatus SetDynUBufSize(uint32_t size) { return SetLocalMemorySize(size); }
    ge::graphStatus SetTilingCond(int32_t condition) { return Set(ascend_sim::decisions.condition, condition); }

    // Every tensor is contiguous here, and only a view has strides.
    bool InputIsView(size_t) const { return false; }
    bool OutputIsView(size_t) const { return false; }
    bool RequiredInputIsView(size_t) const { return false; }
    bool OptionalInputIsView(size_t) const { return false; }
    bool DynamicInputIsView(size_t, size_t) const { return false; }
    const Stride* GetInputStride(size_t) const { return nullptr; }
    const Stride* GetOutputStride(size_t) const { return nullptr; }
    const Stride* GetRequiredInputStride(size_t) const { return nullptr; }
    const Stride* GetOptionalInputStride(size_t) const { return nullptr; }
    const Stride* GetDynamicInputStride(size_t, size_t) const { return nullptr; }
    int64_t GetInputOffset(size_t) const { return -1; }
    int64_t GetOutputOffset(size_t) const { return -1; }

    size_t GetWorkspaceNum() const { return ascend_sim::decisions.workspaceCount; }
    size_t* GetWorkspaceSizes(size_t count)
    {
        if (count > ascend_sim::Decisions::MOST_WORKSPACES) return nullptr;
        ascend_sim::decisions.workspaceCount = count;
        return ascend_sim::decisions.workspaces;
    }

    TilingData* GetRawTilingData() { return &ascend_sim::tilingData; }

    template <typename T>
    T* GetTilingData()
    {
        TilingData* raw = GetRawTilingData();
        if (sizeof(T) > raw->GetCapacity()) return nullptr;
        raw->SetDataSize(sizeof(T));
        raw->NoteStruct<T>(raw->GetData());
        return static_cast<T*>(raw->GetData());
    }

private:
    static const StorageShape* ShapeOf(const Tensor* tensor) { return tensor ? &tensor->GetShape() : nullptr; }

    template <typename T>
    static ge::graphStatus Set(T& decision, T value) { return decision = value, ge::GRAPH_SUCCESS; }
};

}  // namespace gert
