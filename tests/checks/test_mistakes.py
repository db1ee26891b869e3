"""Slips that are easy to make in Python get a report that names them."""

import pytest
from support.adhoc import assert_reported, assert_silent, run_adhoc, stage_operands

from ascend_sim import UsageError, run
from ascend_sim.lang import HardEvent, Kernel, Pipe, float32


@pytest.mark.parametrize(
    ("slip", "kind", "says"),
    [
        (lambda core, x: core.muls(x[:-8], x, 2), "out_of_bounds", "below 0"),
        (lambda core, x: core.muls(x[-8:], x, 2), "out_of_bounds", "below 0"),
        (lambda core, x: core.muls(x, x, 2, 63.5), "exception", "integer"),
        (lambda core, x: core.muls(x, x, None), "illegal_instruction", "a number is needed"),
        (lambda core, x: core.add(x, x, 2.0), "illegal_instruction", "adds"),
        (lambda core, x: core.pipe_barrier("V"), "illegal_instruction", "Pipe.V"),
    ],
)
def test_arguments_of_the_wrong_sort(slip, kind, says):
    async def aiv(core, gm):
        slip(core, core.ub.alloc(64, float32))

    assert_reported(run_adhoc(aiv=aiv), kind, says=[says], marks=0)


def test_a_forgotten_dataclass():
    class Plain(Kernel):
        length: int

    with pytest.raises(UsageError, match="lacks @dataclass"):
        run(Plain, 64)


def test_one_row_of_fractals_in_gemv_mode():
    def run_with(m):
        async def aic(core, gm):
            a, b, c = stage_operands(core, gm.h[:16, :64], gm.h[:64, :16])
            core.mmad(c, a, b, init=True, m=m)  # here

        return run_adhoc(aic)

    assert_reported(run_with(1), "fractal_stride", says=["m=16"], severity="warning")
    assert_silent(run_with(16))


def test_a_reversed_event_is_reported_by_the_one_that_is_missing():
    async def aiv(core, gm):
        x, y = (core.ub.alloc(256, float32) for _ in range(2))
        for row in range(4):
            core.data_copy(x, gm.x[row])
            core.signal(HardEvent.V_MTE2)
            core.muls(y, x, 2)
            core.signal(HardEvent.V_MTE3)
            core.data_copy(gm.out[row], y)
            core.signal(HardEvent.MTE3_V)
            core.pipe_barrier(Pipe.V)

    found = run_adhoc(aiv=aiv, outputs={"out": ((4, 256), float32)}).diagnostics
    assert {each.kind for each in found} == {"race"} and any("no MTE2_V" in each.remedy for each in found)
