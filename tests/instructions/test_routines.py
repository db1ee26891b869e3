"""A routine's replay must do what a call of its function would."""

import numpy as np
import pytest
from support.adhoc import assert_silent, run_adhoc

from ascend_sim.lang import HardEvent, float32


def fill_with_index(core, tile):
    core.duplicate(tile, core.block_idx)


def fill_through_another_routine(core, tile):
    core.routine(fill_with_index)(tile)


@pytest.mark.parametrize("function", [fill_with_index, fill_through_another_routine])
def test_each_core_has_its_own_block_idx(function):
    async def aiv(core, gm):
        tile, fill = core.ub.alloc(16, float32), core.routine(function)
        for turn in range(3):
            fill(tile)
            core.signal(HardEvent.V_MTE3)
            core.data_copy(gm.out[core.block_idx, turn], tile)
            core.signal(HardEvent.MTE3_V)

    result = run_adhoc(aiv=aiv, outputs={"out": ((4, 3, 16), float32)}, cores=4)
    assert_silent(result)
    np.testing.assert_array_equal(
        result.outputs["out"], np.broadcast_to(np.arange(4)[:, None, None], (4, 3, 16))
    )
