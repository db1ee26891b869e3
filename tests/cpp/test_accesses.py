"""Plain pointers, globals and loops of scalar accesses, each beside its faulty twin."""

from pathlib import Path

import numpy as np
import pytest

import ascend_sim as sim
from ascend_sim.cpp.running.scalar_log import ScalarLog

SOURCE = Path(__file__).parent / "programs" / "accesses.cpp"


def run(case, number=0, blocks=1, **options):
    return sim.run(SOURCE, case, number, blocks, **options)


def printed(result):
    return [int(word) for word in result.program.stdout.split()]


def one_by_one(monkeypatch):
    monkeypatch.setattr(ScalarLog, "_borrow", lambda *_: None)


@pytest.mark.parametrize(
    ("case", "number", "blocks", "wanted"),
    [
        ("after_store", 0, 1, [7]),
        ("before_load", 0, 1, [16]),
        ("add", 16, 4, [5]),
        ("zeros", 8, 1, [0] * 5),
        ("past_end", 22, 1, [0]),
        ("on_host", 0, 1, [9]),
        ("structs", 6, 1, [6, np.float32(2.5).view(np.int32), 0x20001]),
        ("swap", 0, 1, [1, 0, 3, 6, 4]),
        ("size", 12, 1, [12]),
        ("stale", 520, 1, [140]),
        ("lines", 40, 1, [40, 41]),
        ("equal", 0, 3, [3]),
        ("scaled", 0, 1, [1]),
        ("tabled", 1, 2, [20]),
        ("totalled", 4, 1, [4]),
        ("owned", 4, 2, [4]),
        ("in_turn", 2, 3, [3, 4]),
    ],
)
def test_a_sound_kernel_is_right_and_silent(case, number, blocks, wanted):
    result = run(case, number, blocks)
    assert result.ok and not result.diagnostics
    assert printed(result)[: len(wanted)] == wanted


@pytest.mark.parametrize(
    ("case", "number", "blocks", "kind"),
    [
        ("add", 0, 4, "race"),
        ("add", 1, 4, "false_sharing"),
        ("zeros", 0, 1, "uninitialised"),
        ("past_end", 40, 1, "out_of_bounds"),
        ("on_host", 1, 1, "out_of_bounds"),
        ("size", 0, 1, "uninitialised"),
        ("stale", 100, 1, "stale_scalar"),
        ("lines", 48, 1, "stale_scalar"),
        ("equal", 1, 3, "race"),
        ("scaled", 5, 1, "shared_global"),
        ("reported", 0, 1, "shared_global"),
        ("totalled", 4, 2, "race"),
        ("cached_turn", 2, 3, "race"),
    ],
)
def test_a_fault_is_named_at_its_line(case, number, blocks, kind):
    named = [
        at.code
        for found in run(case, number, blocks).diagnostics
        if found.kind == kind
        for at in found.locations
    ]
    assert any(code.endswith(f"// {case}") for code in named)


def test_a_stale_line_gives_its_old_values():
    assert printed(run("stale", 100))[0] == sum(16 + i % 8 for i in range(20))


def test_a_pointer_takes_as_long_as_a_tensor():
    by_tensor, by_pointer = (run(case, 120) for case in ("by_tensor", "by_pointer"))
    assert printed(by_tensor) == printed(by_pointer)
    assert by_pointer.cycles == pytest.approx(by_tensor.cycles, rel=0.01)
    assert by_pointer.cycles > 120 * by_pointer.soc.hbm.latency_cycles


def test_timing_only_computes_what_a_pointer_reads():
    assert run("after_store", timing_only=True).cycles == run("after_store").cycles


@pytest.mark.parametrize("seed", (0, 3))
def test_lent_pages_change_no_value_and_no_time(monkeypatch, seed):
    quick = run("walk", seed, 2)
    assert quick.ok and not quick.diagnostics  # the program compares with the same walk on the host
    one_by_one(monkeypatch)
    slow = run("walk", seed, 2, checks=False)
    assert slow.ok
    assert (quick.cycles, quick.pipes, quick.instructions) == (slow.cycles, slow.pipes, slow.instructions)


@pytest.mark.parametrize("seed", range(3))
def test_lent_pages_hide_no_kind_of_fault(monkeypatch, seed):
    quick = run("unflushed", seed)
    one_by_one(monkeypatch)
    slow = run("unflushed", seed)
    assert {found.kind for found in quick.diagnostics} == {found.kind for found in slow.diagnostics} != set()
    assert (quick.cycles, printed(quick)) == (slow.cycles, printed(slow))


def test_an_element_that_a_loop_stored_can_be_explained(ascend_sim):
    output = ascend_sim(["run", str(SOURCE), "--explain", "gm0[50]", "--", "equal", "0", "1"]).stdout
    assert "SCALAR_STORE" in output and "Gm(y).SetValue(i," in output and "writes 3 to GM" in output


@pytest.mark.parametrize(
    ("access", "said"),
    [("*y = *(__cbuf__ int*)64;", "cannot reach L1"), ("__atomic_fetch_add(y, 1, 0);", "no atomic")],
)
def test_an_access_that_cannot_be_forwarded_is_a_build_error(ascend_sim, access, said):
    Path("bad.cpp").write_text(f"__global__ __vector__ void k(int* y) {{\n{access}\n}}\nint main() {{}}")
    error = ascend_sim(["run", "bad.cpp"], 2).stderr
    assert "bad.cpp:2: " in error and said in error
