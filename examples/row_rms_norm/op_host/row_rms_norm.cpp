// y = x / sqrt(mean(x * x) + epsilon) * gamma, along the last dimension.
#include "log/log.h"
#include "register/op_def_registry.h"
#include "row_rms_norm_tiling.h"
#include "tiling/platform/platform_ascendc.h"

namespace optiling {

static ge::graphStatus Tile(gert::TilingContext* context)
{
    const gert::Shape& shape = context->GetInputShape(0)->GetStorageShape();
    const int64_t columns = context->GetInputShape(1)->GetStorageShape().GetShapeSize();
    OP_CHECK_IF(shape.IsScalar() || shape.GetShapeSize() == 0 || shape[shape.GetDimNum() - 1] != columns,
                OP_LOGE(context, "gamma has %ld elements, and the rows of x must have as many", columns), return ge::GRAPH_FAILED);
    const int64_t rows = shape.GetShapeSize() / columns;

    const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
    uint64_t ubBytes;
    platform.GetCoreMemSize(platform_ascendc::CoreMemType::UB, ubBytes);
    // UB holds three rows of floats, and two tiles each of x and y.
    const int64_t pitch = (columns + 15) / 16 * 16, elementBytes = ge::GetSizeByDataType(context->GetInputDesc(0)->GetDataType());
    const int64_t rowsThatFit = (int64_t(ubBytes) - 3 * pitch * 4) / (4 * pitch * elementBytes);
    OP_CHECK_IF(rowsThatFit < 1, OP_LOGE(context, "a row of %ld elements does not fit in UB", columns), return ge::GRAPH_FAILED);
    const int64_t cores = std::min<int64_t>(rows, platform.GetCoreNumAiv());

    RowRmsNormTiling tiling;
    tiling.set_rows(rows);
    tiling.set_columns(columns);
    tiling.set_tileRows(std::min(rowsThatFit, (rows + cores - 1) / cores));
    tiling.set_epsilon(*context->GetAttrs()->GetFloat(0));
    tiling.SaveToBuffer(context->GetRawTilingData()->GetData(), context->GetRawTilingData()->GetCapacity());
    context->GetRawTilingData()->SetDataSize(tiling.GetDataSize());
    return context->SetBlockDim(cores);
}

}  // namespace optiling

namespace ops {

static ge::graphStatus InferShape(gert::InferShapeContext* context)
{
    *context->GetOutputShape(0) = *context->GetInputShape(0);
    return ge::GRAPH_SUCCESS;
}

class RowRmsNorm : public OpDef {
public:
    explicit RowRmsNorm(const char* name) : OpDef(name)
    {
        Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT16, ge::DT_BF16}).Format({ge::FORMAT_ND, ge::FORMAT_ND});
        Input("gamma").ParamType(REQUIRED).DataType({ge::DT_FLOAT16, ge::DT_BF16}).Format({ge::FORMAT_ND, ge::FORMAT_ND});
        Output("y").ParamType(REQUIRED).DataType({ge::DT_FLOAT16, ge::DT_BF16}).Format({ge::FORMAT_ND, ge::FORMAT_ND});
        Attr("epsilon").AttrType(OPTIONAL).Float(1e-6f);
        SetInferShape(InferShape);
        AICore().SetTiling(optiling::Tile).AddConfig("ascend910b").AddConfig("ascend910_93");
    }
};

OP_ADD(RowRmsNorm);

}  // namespace ops
