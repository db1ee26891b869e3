// The tiling for Atlas A2 and A3.
#include "../row_rms_norm_rows.h"

namespace optiling {

// The kernel works on three rows of floats.
static ge::graphStatus Tile(gert::TilingContext* context) { return TileRows(context, 3 * sizeof(float)); }

IMPL_OP_OPTILING(RowRmsNorm).Tiling(Tile);

}  // namespace optiling
