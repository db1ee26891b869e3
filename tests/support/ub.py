"""Runs calls on arrays in UB, for tests that need to await, or to look at the diagnostics."""

import inspect

import numpy as np

from ascend_sim.lang import Pipe
from support.adhoc import faults_of, run_adhoc


def run_in_ub(operation, fill, *arrays, **options):
    """Call `operation(core, dst, *sources)`. `dst` starts as `fill`, and is the output "out"."""
    inputs = {f"in{place}": array for place, array in enumerate((fill, *arrays))}

    async def aiv(core, gm):
        tensors = [core.ub.alloc(array.size, array.dtype) for array in inputs.values()]
        for tensor, name in zip(tensors, inputs, strict=True):
            core.data_copy_pad(tensor, getattr(gm, name))
        await core.pipe_barrier(Pipe.ALL)
        if inspect.isawaitable(started := operation(core, *tensors)):
            await started
        await core.pipe_barrier(Pipe.ALL)
        core.data_copy_pad(gm.out, tensors[0])

    return run_adhoc(aiv=aiv, inputs=inputs, outputs={"out": (fill.size, fill.dtype)}, **options)


def in_ub(operation, fill, *arrays):
    """As `run_in_ub`, for a run that must be free of diagnostics. It returns `dst`."""
    result = run_in_ub(operation, fill, *arrays)
    assert not faults_of(result), "\n".join(map(str, result.diagnostics))
    return result.outputs["out"]


def kinds(result):
    return [(found.kind, found.severity) for found in result.diagnostics]


def numbers(count, dtype, seed=0, most=40):
    """Small whole numbers, with many ties, whose sums are exact."""
    return np.random.default_rng(seed).integers(-most, most, count).astype(dtype)


def active_lanes(mask, lanes):
    if isinstance(mask, int):
        return list(range(mask))
    return [lane for lane in range(lanes) if mask[lane // 64] >> lane % 64 & 1]


def place(dtype, repeat, lane, block_stride, repeat_stride):
    """The manual's address of a lane, in elements."""
    per_block = 32 // np.dtype(dtype).itemsize
    return (repeat * repeat_stride + lane // per_block * block_stride) * per_block + lane % per_block
