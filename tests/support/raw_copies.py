"""Runs one copy between two memories whose bytes are known, and returns the destination."""

import numpy as np

from ascend_sim.lang import Pipe
from support.adhoc import run_adhoc

SIZE = 16384


def noise(dtype, seed):
    """Whole numbers that every type holds exactly, so that equal values mean equal bits."""
    return np.random.default_rng(seed).integers(1, 120, SIZE // np.dtype(dtype).itemsize).astype(dtype)


def run_copy(path, dtype, copy):
    """Call `copy(core, dst, src)` on a path such as "gm>ub", with `noise` 0 in src and `noise` 1 in dst."""
    spaces, length = path.split(">"), SIZE // np.dtype(dtype).itemsize

    async def body(core, gm):
        local = core.l1 if "l1" in spaces else core.ub
        src = gm.source if spaces[0] == "gm" else local.alloc(length, dtype)
        held = local.alloc(length, dtype)
        if spaces[0] != "gm":
            core.data_copy(src, gm.source)
        core.data_copy(held, gm.before)
        await core.pipe_barrier(Pipe.ALL)
        if spaces[1] != "gm":
            copy(core, held, src)
            await core.pipe_barrier(Pipe.ALL)
        core.data_copy(gm.out, held)
        await core.pipe_barrier(Pipe.ALL)
        if spaces[1] == "gm":
            copy(core, gm.out, src)

    inputs = {"source": noise(dtype, 0), "before": noise(dtype, 1)}
    on_core = {"aic" if "l1" in spaces else "aiv": body}
    return run_adhoc(**on_core, inputs=inputs, outputs={"out": (length, np.dtype(dtype))})


def assert_moves(path, dtype, copy, loop, warns=()):
    """The copy leaves what `loop(dst, src)` leaves in plain arrays, and draws only these warnings."""
    result, want = run_copy(path, dtype, copy), noise(dtype, 1)
    loop(want, noise(dtype, 0))
    if np.array_equal(want, noise(dtype, 1)):
        warns = warns or ["no_effect"]
    assert [(found.kind, found.severity) for found in result.diagnostics] == [(w, "warning") for w in warns]
    np.testing.assert_array_equal(result.outputs["out"], want)
    return result
