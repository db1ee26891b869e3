// The tiling for the Ascend 950.
#include "../row_rms_norm_rows.h"

namespace optiling {

// The kernel's floats stay in registers, so it keeps only gamma as it is given.
static ge::graphStatus Tile(gert::TilingContext* context)
{
    return TileRows(context, ge::GetSizeByDataType(context->GetInputDesc(1)->GetDataType()));
}

IMPL_OP_OPTILING(RowRmsNorm).Tiling(Tile);

}  // namespace optiling
