"""Laws that the time of a vector function obeys, whatever its constants are."""

import pytest
from support.adhoc import run_adhoc

from ascend_sim import load_soc
from ascend_sim.lang import float32

SOC = "Ascend950PR_9589"
LATENCY = load_soc(SOC).vector_function.latency


def cycles_a_round(body):
    """`body(vf, carried, mask, y, x)` returns what the next round gets as `carried`."""

    def cycles(rounds):
        async def aiv(core, gm):
            x, y = (core.ub.alloc(64 * 256, float32) for _ in range(2))
            with core.vector_function() as vf:
                mask, carried = vf.mask(float32), vf.fill(1, float32)
                for first in range(0, 64 * rounds, 64):
                    carried = body(vf, carried, mask, y[first:], x[first:]) or carried
                vf.store(x, carried, mask)

        return run_adhoc(aiv=aiv, soc=SOC, timing_only=True).cycles

    return (cycles(256) - cycles(128)) / 128


def test_a_chain_takes_its_latencies():
    assert cycles_a_round(lambda vf, x, mask, *_: vf.add(x, x, mask)) == LATENCY.add - LATENCY.bypass
    assert cycles_a_round(lambda vf, x, mask, *_: vf.exp(x, mask)) == LATENCY.exp - LATENCY.bypass


def test_independent_calls_take_their_ports():
    def four_adds(vf, x, mask, *_):
        for _ in range(4):
            vf.add(x, x, mask)

    assert cycles_a_round(four_adds) == pytest.approx(4 / 2, rel=0.05)


def test_loads_and_stores_share_the_ports_of_ub():
    def copy(vf, _, mask, y, x):
        vf.store(y, vf.load(x), mask)

    def add(vf, _, mask, y, x):
        vf.store(y, vf.add(vf.load(x), vf.load(x[8:]), mask), mask)

    assert 1 <= cycles_a_round(copy) < cycles_a_round(add) <= 2.2


def test_a_barrier_keeps_rounds_from_overlapping():
    def fenced(vf, _, mask, y, x):
        vf.store(y, vf.load(x), mask)
        vf.barrier()

    assert cycles_a_round(fenced) >= LATENCY.load - LATENCY.bypass + LATENCY.store


def test_steps_in_registers_beat_the_same_steps_as_basic_calls():
    async def fused(core, gm):
        x = core.ub.alloc(4096, float32)
        with core.vector_function() as vf:
            mask = vf.mask(float32)
            for first in range(0, 4096, 64):
                vf.store(
                    x[first:], vf.relu(vf.adds(vf.muls(vf.load(x[first:]), 2, mask), 1, mask), mask), mask
                )

    async def apart(core, gm):
        x = core.ub.alloc(4096, float32)
        core.muls(x, x, 2)
        core.adds(x, x, 1)
        core.relu(x, x)

    first, second = (run_adhoc(aiv=aiv, soc=SOC, timing_only=True).cycles for aiv in (fused, apart))
    assert first < second
