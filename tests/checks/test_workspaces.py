"""The words of a soft synchronisation must start at zero."""

import numpy as np
import pytest
from support.adhoc import assert_reported, assert_silent, run_adhoc

from ascend_sim.lang import HardEvent, int32


async def barrier(core, words, scratch):
    await core.sync_all(words, scratch)  # here


async def flag(core, words, scratch):
    await (core.ib_wait if core.block_idx else core.ib_set)(words, scratch, 0, 0)  # here


@pytest.mark.parametrize("meet", [barrier, flag])
@pytest.mark.parametrize(("is_fresh", "kind"), [(False, "deadlock"), (True, "uninitialised")])
def test_a_workspace_that_nothing_clears(meet, is_fresh, kind):
    def run(clears):
        async def aiv(core, gm):
            words = gm.y[0].reinterpret_cast(int32) if is_fresh else gm.words
            scratch = core.ub.alloc(16, int32)
            core.scalar_work(1 + 3000 * core.block_idx)
            if clears:
                core.duplicate(scratch, 0)
                core.signal(HardEvent.V_MTE3)
                core.data_copy(words, scratch, 16)
            for _ in range(2):
                await meet(core, words, scratch)

        return run_adhoc(aiv=aiv, cores=2, inputs={"words": np.full(16, 3, int32)})

    assert_reported(run(False), kind, says=["zero the workspace"])
    assert_silent(run(True))
