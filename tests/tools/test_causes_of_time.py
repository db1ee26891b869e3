"""Each cause that a report names is held against a run without it."""

import numpy as np
import pytest
from matplotlib.colors import to_rgb
from support.adhoc import run_adhoc

from ascend_sim import hints, run
from ascend_sim.analysis.figures import PIPE_COLOURS
from ascend_sim.lang import HardEvent, Pipe, float32


def test_a_bank_conflict_is_named_with_what_moving_an_operand_saves():
    def run_with(offset):
        async def aiv(core, gm):
            total, x, y = (core.ub.at(at, 4096, float32) for at in (131072, 0, offset))
            for _ in range(10):
                core.add(total, x, y)
                core.pipe_barrier(Pipe.V)

        return run_adhoc(aiv=aiv, timing_only=True)

    slow, fast = run_with(65536), run_with(65536 + 256)
    (conflict,) = slow.explanation.bank_conflicts
    assert conflict.cycles_lost == pytest.approx(slow.cycles - fast.cycles, abs=1)
    assert "src0 at UB offset 0" in str(slow) and "src1 at UB offset 65536" in str(slow)
    assert "core.add" in conflict.code and "Bank conflict" not in str(fast)


def test_a_scalar_loop_is_named_with_its_turns():
    def run_with(turns):
        async def aiv(core, gm):
            x = core.ub.alloc(1024, float32)
            for index in range(turns):
                core.set_value(x, index, 1)

        return run_adhoc(aiv=aiv, timing_only=True)

    long, short = run_with(1000), run_with(1)
    (line,) = long.explanation.scalar_lines
    assert line.time_us == pytest.approx(long.time_us - short.time_us, rel=0.01)
    assert f"{line.location} (a loop of 1,000 turns" in str(long) and "Scalar-bound" not in str(short)


@pytest.mark.parametrize(("m", "n", "larger"), [(16, 256, "b"), (256, 16, "a")])
def test_the_larger_operands_load_leads_the_path_at_a_line_of_its_own(m, n, larger):
    why = run("basic_matmul", m, n, 4096, l1_tile=(m, n, 256), timing_only=True).explanation
    lines = {line.operand: line.location for line in reversed(why.lines)}
    assert next(iter(why.loads)) == larger and lines["a"] != lines["b"]


def test_balance_never_promises_more_than_hbm_allows():
    result = run("basic_matmul", 16, 2048, 7168, layout_b="col", timing_only=True)
    why = result.explanation
    least_us = why.parts["launch"] + why.hbm_bytes / why.roofline.hbm_tb_per_s * 1e-6
    assert why.imbalance_us > 0 and result.time_us - why.imbalance_us >= least_us - 1e-6
    assert "at most" in str(result)


def test_equal_tasks_that_queue_for_memory_are_balanced():
    async def aiv(core, gm):
        x = core.ub.alloc(32768, float32)
        for task in core.tasks(40):
            core.data_copy(x, gm.big[task])

    result = run_adhoc(aiv=aiv, inputs={"big": np.zeros((40, 32768), float32)}, cores=40, timing_only=True)
    assert result.explanation.imbalance_us == pytest.approx(0) and "Balance" not in str(result)


def test_a_kernel_without_flags_waits_on_no_core():
    result = run("basic_matmul", 64, 2048, 2048, layout_b="col", l1_tile="64x64x1024", timing_only=True)
    assert result.explanation.parts["other_cores"] == 0 < result.explanation.shared_lines_us


def test_only_the_input_that_is_read_counts_and_only_once():
    async def aiv(core, gm):
        core.data_copy(core.ub.alloc((8, 64), float32), gm.x[:8, :64])
        core.data_copy(core.ub.alloc(256, float32), gm.x[0])

    result = run_adhoc(aiv=aiv, cores=3, timing_only=True)
    assert result.explanation.least_bytes == 4 * (7 * 64 + 256)


def test_hints_say_when_nothing_was_tried():
    async def aiv(core, gm):
        core.signal(HardEvent.MTE2_V)

    assert "No change was simulated" in str(hints(run_adhoc(aiv=aiv, cores=None, timing_only=True)))
    assert "(1 simulated)" in str(hints(run_adhoc(aiv=aiv, cores=40, timing_only=True)))


def test_the_scalar_lane_is_as_busy_as_the_table_says():
    result = run("basic_matmul", 16, 256, 2048, cores=1, timing_only=True)
    ax = result.plot().axes[0]
    assert ax.get_yticklabels()[0].get_text() == "aic0 scalar"
    # Red and blue have no other source than the lane's colour and grey, so their gap measures the work.
    red, _, blue = to_rgb(PIPE_COLOURS[Pipe.S])
    lane = ax.images[0].get_array()[0]
    drawn = (lane[:, 2] - lane[:, 0]).mean() / (blue - red)
    assert drawn == pytest.approx(result.pipes["aic_scalar"] / result.time_us, rel=0.02)
