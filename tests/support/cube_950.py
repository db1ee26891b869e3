"""Small cube kernels for the Ascend 950."""

import numpy as np

from ascend_sim.lang import HardEvent, encoded, float32, int8, int32, l0c_layout, nZ, round_up, zN
from ascend_sim.layout.dtypes import SMALL_FLOATS
from support.adhoc import run_adhoc

SOC = "Ascend950PR_9589"


def run_cube(aic, inputs, outputs=None, aiv=None, **options):
    return run_adhoc(aic, aiv, inputs=inputs, outputs=outputs, **{"soc": SOC} | options)


def whole_numbers(shape, seed=0, most=3):
    return np.random.default_rng(seed).integers(-most, most + 1, shape).astype(np.float64)


def typed(values, dtype):
    return encoded(values, dtype) if dtype in SMALL_FLOATS else values.astype(dtype)


def _in_squares(core, layout, like):
    """A load that turns a tile reads whole squares of it."""
    whole = layout(*(round_up(size, 32) for size in like.shape), like.dtype)
    return core.l1.alloc(whole, like.dtype).get_tile((0, 0), like.shape)


def staged(core, gm_a, gm_b, in_l1=(zN, zN)):
    """A in L0A and B in L0B, and an accumulator."""
    (m, k), n = gm_a.shape, gm_b.shape[1]
    l1a, l1b = (_in_squares(core, *each) for each in zip(in_l1, (gm_a, gm_b), strict=True))
    a = core.l0a.alloc(zN(m, k, gm_a.dtype), gm_a.dtype)
    b = core.l0b.alloc(nZ(k, n, gm_b.dtype), gm_b.dtype)
    core.data_copy(l1a, gm_a)
    core.data_copy(l1b, gm_b)
    core.signal(HardEvent.MTE2_MTE1)
    core.load_data(a, l1a)
    core.load_data(b, l1b)
    core.signal(HardEvent.MTE1_M)
    return a, b, core.l0c.alloc(l0c_layout(m, n), int32 if gm_a.dtype == int8 else float32)


def product_in_l0c(core, gm_a, gm_b, in_l1=(zN, zN)):
    a, b, c = staged(core, gm_a, gm_b, in_l1)
    core.mmad(c, a, b, init=True)
    core.signal(HardEvent.M_FIX)
    return c


def assert_refused(result, *words):
    assert not result.ok
    assert all(each in str(result.diagnostics[0]) for each in words), result.diagnostics[0]
