"""Runs one raw load between buffers full of known bytes."""

import numpy as np

from ascend_sim.arch.a2.loads.sparse import indices_of
from ascend_sim.lang import HardEvent, LoadData2DParams, Pipe, int4, uint8
from support.adhoc import run_adhoc

BYTES = 32 * 1024
_SOURCE, _BEFORE = np.random.default_rng(0).integers(0, 256, (2, BYTES), uint8)


def bits(dtype):
    return 4 if dtype == int4 else 8 * dtype.itemsize


def elements(raw, dtype):
    """Bytes as a list of each element's bits."""
    if dtype == int4:
        return np.stack([raw & 15, raw >> 4], axis=-1).ravel().tolist()
    return raw.view(f"u{dtype.itemsize}").tolist()


def loaded(load, into, dtype, warns=None):
    """Call `load(core, dst, l1, gm)`. Return `dst` after it, `dst` before it, and what `l1` and `gm` hold."""

    async def aic(core, gm):
        l1, dst = (
            core.l1.alloc(BYTES, uint8),
            getattr(core, into.replace("indices", "l0b")).alloc(BYTES, uint8),
        )
        everything = LoadData2DParams(repeat_times=BYTES // 512, src_stride=1)
        core.load_data(l1, gm.source, everything)
        core.load_data(dst, gm.before, everything)
        core.signal(HardEvent.MTE2_MTE1)
        core.pipe_barrier(Pipe.MTE2)
        load(core, *(tensor.reinterpret_cast(dtype) for tensor in (dst, l1, gm.source)))
        await core.pipe_barrier(Pipe.ALL)
        core.dump(indices_of(dst, core.soc) if into == "indices" else dst, "dst")

    result = run_adhoc(aic, inputs={"source": _SOURCE, "before": _BEFORE})
    assert [(found.kind, found.severity) for found in result.diagnostics] == [(warns, "warning")] * bool(
        warns
    )
    (after,) = result.dumps["dst"]["aic0"]
    return elements(after, dtype), elements(_BEFORE, dtype), elements(_SOURCE, dtype)
