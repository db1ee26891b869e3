"""The core of a Python kernel: Ascend C's calls, their shorter tile forms, and its memories."""

from ascend_sim.arch.a2.core import Core as A2Core
from ascend_sim.arch.ascend950.calls import Calls
from ascend_sim.arch.ascend950.cube.calls import CubeTiles
from ascend_sim.arch.ascend950.memory.calls import CopyTiles
from ascend_sim.arch.ascend950.vector.calls import VectorTiles


class Core(CubeTiles, VectorTiles, CopyTiles, Calls, A2Core):  # type: ignore[misc]
    """A call of this generation's own hides Atlas A2's tile form of it, so that is listed here again."""
