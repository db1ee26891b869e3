"""An instruction whose data decides which bytes it writes still carries the marks of unwritten bytes."""

import numpy as np
import pytest
from support.adhoc import run_adhoc

from ascend_sim.hardware.units import Pipe, Space
from ascend_sim.instructions.base import Instruction
from ascend_sim.instructions.footprint import reads, span, writes
from ascend_sim.lang import HardEvent, int32


class PutBlock(Instruction):
    """Copies a block to the place that an index names."""

    name, pipe, has_stray_writes = "PUT_BLOCK", Pipe.V, True

    def footprint(self):
        return writes(Space.UB), reads(Space.UB, span(32)), reads(Space.UB, span(4))

    def execute(self, dst, src, index):
        dst[32 * index[0] :][:32] = src[:32]

    def spread(self, marks, operands):
        self.execute(marks[0], marks[1], operands[2])


@pytest.mark.parametrize(("filled", "is_defined"), [("src", True), ("dst", False)])
def test_marks_follow_a_stray_write(filled, is_defined):
    async def aiv(core, gm):
        tiles = {name: core.ub.alloc(16, int32) for name in ("dst", "src", "index")}
        core.duplicate(tiles["index"], 1)
        core.duplicate(tiles[filled][8:] if filled == "dst" else tiles[filled], 7)
        core.pipe_barrier(Pipe.V)
        core.emit(PutBlock(), *tiles.values())
        core.signal(HardEvent.V_MTE3)
        core.data_copy(gm.out, tiles["dst"][8:])

    result = run_adhoc(aiv=aiv, outputs={"out": (8, int32)})
    assert [found.kind for found in result.diagnostics] == ["uninitialised"] * (not is_defined)
    assert np.all(result.outputs["out"] == 7) == is_defined
