// It needs what only a later chip's toolkit has.
#include "atvoss/elewise/elewise_tiling.h"

ge::graphStatus TileInRegisters(gert::TilingContext* context) { return ElewiseBaseTiling(context).DoTiling(); }
