"""Copies that leave their allocation of GM."""

import numpy as np
import pytest

from ascend_sim.instructions.footprint import span
from ascend_sim.instructions.overruns import _parts_within
from ascend_sim.lang import DataCopyParams, HardEvent, float32
from ascend_sim.layout.layout import packed
from ascend_sim.layout.region import run_starts
from ascend_sim.layout.tensor import Tensor
from tests.support.adhoc import assert_reported, assert_silent, run_adhoc

X = np.arange(13, dtype=float32)


def moved(load, store, outputs=13, **options):
    """`load` and `store` are each an offset in elements, and a count or the parameters of a copy."""

    async def aiv(core, gm):
        tile = core.ub.alloc(64, float32)
        core.data_copy(tile, shifted(gm.a, load[0]), load[1])  # here
        core.signal(HardEvent.MTE2_MTE3)
        core.data_copy(shifted(gm.out, store[0]), tile, store[1])  # here

    return run_adhoc(aiv=aiv, inputs={"a": X}, outputs={"out": (outputs, float32)}, **options)


def shifted(tensor, elements):
    return Tensor(tensor.allocation, tensor.dtype, tensor.layout, 4 * elements)


@pytest.mark.parametrize("options", [{}, {"checks": False}])
def test_a_tail_that_is_rounded_up_goes_on_with_a_warning_for_its_store(options):
    result = moved((0, 16), (0, 16), **options)
    assert_reported(result, "out_of_bounds", severity="warning", says=["'out'", "12 bytes past"])
    assert np.array_equal(result.outputs["out"], X) and result.time_us > 0


def test_a_load_of_the_padding_alone_is_no_fault():
    assert_silent(moved((0, 24), (0, 8), outputs=8))


@pytest.mark.parametrize("store", [(0, 24), (13, 8), (-1, 8)])
def test_any_other_store_outside_stops_the_launch(store):
    result = moved((0, 16), store)
    assert_reported(result, "out_of_bounds")
    assert result.time_us is None


@pytest.mark.parametrize(
    ("load", "expected"),
    [
        ((0, 64), [*range(8)]),
        ((-3, 8), [None] * 3 + [*range(5)]),
        ((1000, 8), [None] * 8),
        ((2, DataCopyParams(3, 1, 7, 0)), [*range(2, 10)]),
    ],
)
def test_a_load_outside_is_an_error_and_goes_on_with_poison(load, expected):
    result = moved(load, (0, 8), outputs=8)
    assert_reported(result, "out_of_bounds", says=["'a'", "poison"])
    assert np.array_equal(result.outputs["out"], np.array(expected, float32), equal_nan=True)
    assert result.time_us == moved(load, (0, 8), outputs=8, timing_only=True).time_us > 0


@pytest.mark.parametrize(("name", "severity"), [("a", "warning"), ("out", "error")])
def test_a_word_that_ends_in_the_padding_is_a_warning_unless_its_start_is_unwritten_too(name, severity):
    async def aiv(core, gm):
        await core.get_value(Tensor(getattr(gm, name).allocation, np.dtype(np.uint64), packed(1), 48))

    result = run_adhoc(aiv=aiv, inputs={"a": X}, outputs={"out": (13, float32)})
    (found,) = [found for found in result.diagnostics if "scalar unit" in found.message]
    assert (found.kind, found.severity) == ("uninitialised", severity)


def test_a_load_from_far_away_stops_the_launch():
    assert moved((2**20, 8), (0, 8), outputs=8).time_us is None


def test_the_clipped_parts_have_just_the_bytes_inside():
    def bytes_of(each):
        return {each.start + start + byte for start in run_starts(each.dims) for byte in range(each.run)}

    rng = np.random.default_rng(0)
    for _ in range(200):
        dims = rng.integers(1, [5, 30], (rng.integers(3), 2)).tolist()
        whole = span(int(rng.integers(1, 9)), *map(tuple, dims), start=int(rng.integers(-20, 20)))
        high = int(rng.integers(1, 80))
        inside = set().union(*map(bytes_of, _parts_within(whole, 0, high)))
        assert inside == bytes_of(whole) & set(range(high))
