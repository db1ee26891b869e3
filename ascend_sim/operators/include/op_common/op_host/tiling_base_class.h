// The base of a tiling in steps. An operator tries several such classes, until one is capable of its shapes.
#pragma once

#include "op_common/log/log.h"
#include "register/op_impl_registry.h"

#define ASCENDC_EXTERN_C

namespace Ops::Base {

struct AiCoreParams {
    uint64_t ubSize = 0, numBlocks = 0, aicNum = 0, l1Size = 0, l0aSize = 0, l0bSize = 0, l0cSize = 0;
};

struct CompileInfoCommon {
    uint32_t aivNum, aicNum;
    uint64_t ubSize, l1Size, l0aSize, l0bSize, l0cSize, l2CacheSize;
    int64_t coreNum;
    int32_t socVersion;
    uint32_t rsvd;
};

class TilingBaseClass {
public:
    explicit TilingBaseClass(gert::TilingContext* context) : context_(context) {}
    virtual ~TilingBaseClass() = default;
    virtual void Reset(gert::TilingContext* context) { context_ = context; }

    // GRAPH_PARAM_INVALID passes the turn to the next class.
    ge::graphStatus DoTiling()
    {
        using Own = TilingBaseClass;
        for (const auto step : {&Own::GetShapeAttrsInfo, &Own::GetPlatformInfo, &Own::AscendSimCapability, &Own::DoOpTiling,
                                &Own::DoLibApiTiling, &Own::GetWorkspaceSize, &Own::PostTiling}) {
            if (const ge::graphStatus status = (this->*step)()) return status;
        }
        context_->SetTilingKey(GetTilingKey());
        DumpTilingInfo();
        return ge::GRAPH_SUCCESS;
    }

protected:
    virtual ge::graphStatus GetShapeAttrsInfo() = 0;
    virtual ge::graphStatus GetPlatformInfo() = 0;
    virtual bool IsCapable() = 0;
    virtual ge::graphStatus DoOpTiling() = 0;
    virtual ge::graphStatus DoLibApiTiling() = 0;
    virtual ge::graphStatus GetWorkspaceSize() = 0;
    virtual ge::graphStatus PostTiling() = 0;
    virtual uint64_t GetTilingKey() const = 0;
    virtual void DumpTilingInfo() { DefaultTilingInfoDump(); }

    static uint32_t CalcTschBlockDim(uint32_t slices, uint32_t cubes, uint32_t vectors)
    {
        const uint32_t inBlock = cubes && cubes <= vectors ? vectors / cubes : 1;
        return (slices + inBlock - 1) / inBlock;
    }

    int64_t DefaultTilingInfoDump()
    {
        ASCEND_SIM_LOG(DLOG_DEBUG, "key %lu: %s", context_->GetTilingKey(), GetTilingDataDebugStr().c_str());
        return 0;
    }

    template <typename Shape>
    std::string GetShapeDebugStr(const Shape& shape) const
    {
        gert::Shape plain;
        for (size_t axis = 0; axis < shape.GetDimNum(); ++axis) plain.AppendDim(shape.GetDim(axis));
        return ToString(plain);
    }

    std::string GetTensorDebugStr(const gert::StorageShape* shape, const gert::CompileTimeTensorDesc* tensor) const
    {
        if (!shape || !tensor) return "none; ";
        return ToString(tensor->GetDataType()) + ToString(shape->GetStorageShape()) + " " + ToString(tensor->GetStorageFormat()) + "; ";
    }

    std::string GetTilingContextDebugStr() const
    {
        std::string text = "inputs: ";
        for (size_t i = 0; context_->GetInputDesc(i); ++i) text += GetTensorDebugStr(context_->GetInputShape(i), context_->GetInputDesc(i));
        text += "outputs: ";
        for (size_t i = 0; context_->GetOutputDesc(i); ++i) text += GetTensorDebugStr(context_->GetOutputShape(i), context_->GetOutputDesc(i));
        return text;
    }

    std::string GetTilingDataDebugStr() const
    {
        const gert::TilingData* raw = context_->GetRawTilingData();
        std::string text;
        for (size_t i = 0; i < raw->GetDataSize() / 4; ++i) text += std::to_string(static_cast<const int32_t*>(raw->GetData())[i]) + " ";
        return text;
    }

    gert::TilingContext* context_;
    std::unique_ptr<platform_ascendc::PlatformAscendC> ascendcPlatform_;
    uint32_t blockDim_ = 0;
    uint64_t workspaceSize_ = 0;
    uint64_t tilingKey_ = 0;
    AiCoreParams aicoreParams_;

private:
    ge::graphStatus AscendSimCapability() { return IsCapable() ? ge::GRAPH_SUCCESS : ge::GRAPH_PARAM_INVALID; }
};

}  // namespace Ops::Base
