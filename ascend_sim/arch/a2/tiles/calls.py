"""The calls of a Python kernel: Ascend C's, and under the same names their shorter tile forms."""

from ascend_sim.arch.a2.tiles.copies import TileCopies
from ascend_sim.arch.a2.tiles.cube import TileCube
from ascend_sim.arch.a2.tiles.loads import TileLoads
from ascend_sim.arch.a2.tiles.selection import TileSelection


class TileCalls(TileCopies, TileLoads, TileCube, TileSelection):
    """A tile form reads its fields off layouts. Given Ascend C's own arguments, it passes them on."""
