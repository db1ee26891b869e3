// What the tilings of all chips share: whole rows go to the cores in tiles.
#pragma once

#include "log/log.h"
#include "register/op_impl_registry.h"
#include "row_rms_norm_tiling.h"
#include "tiling/platform/platform_ascendc.h"

namespace optiling {

// UB holds two tiles each of x and y, and `ownBytes` more for each column.
inline ge::graphStatus TileRows(gert::TilingContext* context, int64_t ownBytes)
{
    const gert::Shape& shape = context->GetInputShape(0)->GetStorageShape();
    const int64_t columns = context->GetInputShape(1)->GetStorageShape().GetShapeSize();
    OP_CHECK_IF(shape.IsScalar() || shape.GetShapeSize() == 0 || shape[shape.GetDimNum() - 1] != columns,
                OP_LOGE(context, "gamma has %ld elements, and the rows of x must have as many", columns), return ge::GRAPH_FAILED);
    const int64_t rows = shape.GetShapeSize() / columns;

    const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
    uint64_t ubBytes;
    platform.GetCoreMemSize(platform_ascendc::CoreMemType::UB, ubBytes);
    const int64_t pitch = (columns + 15) / 16 * 16, elementBytes = ge::GetSizeByDataType(context->GetInputDesc(0)->GetDataType());
    const int64_t rowsThatFit = (int64_t(ubBytes) - pitch * ownBytes) / (4 * pitch * elementBytes);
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
