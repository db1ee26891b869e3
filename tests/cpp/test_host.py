"""ACL's calls from a C++ program. programs/host_steps.cpp takes the steps that its arguments name."""

import json
import platform
import re
import shutil
import subprocess
import sys
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

from ascend_sim import load_soc
from ascend_sim.cpp.building.compiler import INCLUDE
from ascend_sim.cpp.running.acl.session import Status
from ascend_sim.cpp.running.addresses import Addresses
from ascend_sim.hardware.units import Space
from ascend_sim.layout.region import Allocation

SOURCE = Path(__file__).parent / "programs" / "host_steps.cpp"
M, N, K = 16, 32, 48
A, B, C = (
    (np.arange(rows * cols) % period - 2.0).reshape(rows, cols)
    for rows, cols, period in ((K, M, 5), (K, N, 7), (M, N, 3))
)


class Run:
    def __init__(self, report):
        self.report = report
        self.values = [float(line.split()[1]) for line in report["program"]["stdout"].splitlines()]
        self.kernels = [launch["kernel"] for launch in report["launches"]]
        # Each diagnostic as its severity, its kind, and the steps that it is at.
        self.found = [
            " ".join([found["severity"], found["kind"], *map(step_at, found["locations"])])
            for found in report["diagnostics"]
        ]


def step_at(location):
    lines = SOURCE.read_text().splitlines()
    frames = [frame.rpartition(":") for frame in location["stack"]]
    code = " ".join(lines[int(line) - 1] for file, _, line in frames if file == str(SOURCE))
    assert location["file"] == str(SOURCE)
    return re.search(r"STEP\((\w+)", code)[1]


@pytest.fixture
def take(ascend_sim):
    def run(steps, options="", status=0):
        return Run(json.loads(ascend_sim(f"run {SOURCE} --json {options} -- {steps}", status).stdout))

    return run


@pytest.mark.parametrize(
    "steps",
    [
        "left right_on_two",  # interleaved rows of one allocation, and both read x
        "add add_on_two",
        "left record wait left_on_two",
        "left record sync_event left_on_two sync_two copy_out",
        "left sync left_on_two sync_device copy_in free",
        "left copy_out_async copy_out_right destroy copy_out",
        "left copy_out_pageable left_on_two",  # that copy blocks
        "extended_event wait left record wait left_on_two",
        "left record poll_event left_on_two",
        "copy_out_async sync read_left write_left save_left free_host",
        "copy_out_async record wait copy_in_on_two sync_two write_left",
        "copy_in_async read_left save_left copy_in_on_two copy_in_pinned",  # all only read it
        "copy_in_staged write_left",
        "fetch_left write_right read_right load_right",  # in one page, and between the copy's rows
        "fresh_y left right_on_two sync_device copy_out",
        "fresh_y left sync copy_out_left",
        "padded left",  # which loads the block after x
        "threads",
        "fork_and_leave child_aborts left",
    ],
)
def test_ordered_or_disjoint_work_is_no_fault(take, steps):
    run = take(steps)
    assert run.found == [] and run.values == [0] * len(steps.split())


@pytest.mark.parametrize(
    ("steps", "found"),
    [
        ("left left_on_two", "error race left left_on_two"),
        ("record left wait left_on_two", "error race left left_on_two"),
        ("add left_on_default", "error race add left_on_default"),
        ("left clear_on_two", "error race left clear_on_two"),
        ("plan_matmul matmul plan_muls muls_on_two", "error race matmul muls_on_two"),
        ("left sync_two copy_out", "warning unsynchronised copy_out left"),
        ("left copy_in", "warning unsynchronised copy_in left"),
        ("left free", "warning unsynchronised free left"),
        ("left query left_on_two", "error race left left_on_two"),
        ("left record query_event left_on_two", "error race left left_on_two"),
        ("copy_out_async read_left", "error race read_left copy_out_async"),
        ("copy_out_async sync_two save_left", "error race save_left copy_out_async"),
        ("copy_in_async read_left write_left", "error race write_left copy_in_async"),
        ("copy_in_async record copy_in_async sync_event load_right", "error race load_right copy_in_async"),
        ("fetch_left load_right sync_two read_left", "error race read_left fetch_left"),
        ("copy_out_async copy_in_on_two", "error race copy_out_async copy_in_on_two"),
        ("copy_out_async copy_in_pinned", "warning unsynchronised copy_in_pinned copy_out_async"),
        ("copy_in_async free_host", "warning unsynchronised free_host copy_in_async"),
        ("thread_without_device", "warning acl_error thread_without_device"),
        ("child_calls", "error not_simulated child_calls"),
        ("wait", "warning unsynchronised wait"),
        ("record_start left record elapsed", "warning unsynchronised elapsed"),
        ("copy_past", "error out_of_bounds copy_past"),
        ("copy_rows_past", "error out_of_bounds copy_rows_past"),
        ("copy_past_pinned", "error out_of_bounds copy_past_pinned"),
        ("read_device", "error crash read_device"),
        ("print_device", "error crash print_device"),
        ("far_from_y", "error out_of_bounds far_from_y"),
        ("align32 left", "error out_of_bounds left"),
        ("wrong_kind", "warning copy_kind wrong_kind"),
        ("wrong_kind_async", "error copy_kind wrong_kind_async"),
        ("free free_again", "error double_free free_again"),
        ("free_host free_host", "error double_free free_host"),
        ("free copy_out", "error use_after_free copy_out"),
        ("free_inside", "error invalid_handle free_inside"),
        ("left_on_unknown", "error invalid_handle left_on_unknown"),
        ("destroy sync", "error invalid_handle sync"),
        ("plan_muls muls muls", "error invalid_handle muls"),
        ("reset malloc", "warning acl_error malloc"),
    ],
)
def test_a_host_fault_is_reported_at_its_line(take, steps, found):
    assert take(steps, status=int(found.startswith("error"))).found == [found]


@pytest.mark.skipif(platform.machine() != "x86_64", reason="only there can a program step itself")
def test_a_use_beside_a_copy_does_not_hide_one_inside_it(take):
    assert take("fetch_left write_right read_left", status=1).found == ["error race read_left fetch_left"]


@pytest.mark.parametrize(
    ("stores", "ending"),
    [
        ("left left", ""),  # a launch that is repeated is no sign of a wrong offset
        ("left_twice", "; bytes 0..32, 64..96, 128..160 and 1 more were stored more than once"),
    ],
)
def test_bytes_that_nothing_wrote_are_named_when_they_are_copied_back(take, stores, ending):
    run = take(f"fresh_y {stores} sync copy_out")
    assert run.found[0].startswith("warning uninitialised copy_out left") and len(run.found) == 1
    ranges = "32..64, 96..128, 160..192 and 1 more"
    assert run.report["diagnostics"][0]["message"].endswith(f"that nothing wrote: {ranges}{ending}")


def test_the_host_is_told_which_allocation_its_pointer_leads_into(take):
    (found,) = take("read_device", status=1).report["diagnostics"]
    assert "byte 5 of GM 'gm1'" in found["message"] and "aclrtMemcpy" in found["remedy"]


def test_a_run_needs_few_files_and_little_address_space(take):
    take("left")  # the compiler may need more
    limited = 'ulimit -n 64 -v 8000000; exec "$0" -m ascend_sim run "$1" -- many left save_y'
    done = subprocess.run(["bash", "-c", limited, sys.executable, SOURCE], capture_output=True, text=True)
    assert done.returncode == 0 and "no faults found" in done.stdout, done.stderr


def test_no_index_leads_from_one_allocation_into_another():
    addresses = Addresses()
    starts = np.array([addresses.add(Allocation(Space.GM, 0, 32)) for _ in range(20_000)])
    gaps = np.diff(starts)
    assert gaps[:8].min() > 8 * 2**32 and not (gaps[:1000] & (gaps[:1000] - 1) == 0).any()
    assert len(set(gaps[:100])) == 100
    for number in (0, 7, 19_000):
        for offset in (-(2**22), 0, 2**22):
            place = addresses.nearest(starts[number] + offset)
            assert (addresses.start_of[place.allocation], place.offset) == (starts[number], offset)


def test_a_stream_cannot_wait_for_an_event_that_only_times(take):
    run = take("timing_event left record wait left_on_two", status=1)
    assert run.values[3] == Status.ACL_ERROR_RT_FEATURE_NOT_SUPPORT
    assert run.found == ["error race left left_on_two", "warning acl_error wait"]


@pytest.mark.parametrize("options", ["", "--timing-only"])
def test_work_is_complete_once_it_is_polled_for(take, options):
    run = take("query left query poll query left_on_two", options)
    assert run.found == [] and run.values == [0, 0, 1, 1, 0, 0]


def test_a_refused_call_returns_its_status_and_the_program_goes_on(take):
    steps = (
        "init_again other_device malloc_nothing malloc_too_much no_room free_pinned null_result unrecorded "
        "no_model null_tensor bad_shapes free_null host_to_host rows_across no_time no_memory_type "
        "reset_extended"
    )
    run = take(f"{steps} has_message has_message save_y")
    assert run.found == [f"warning acl_error {step}" for step in steps.split()]
    assert run.values == [1] * len(steps.split()) + [1, 0, 0]
    assert not np.fromfile("y.bin", np.uint8).any()


def test_statuses_have_the_headers_numbers():
    text = (INCLUDE / "acl/acl_base.h").read_text() + (INCLUDE / "aclnn/acl_meta.h").read_text()
    stated = {name: int(number) for name, number in re.findall(r"(ACL\w+) (?:= )?(\d{6})", text)}
    assert {status.name: status.value for status in Status}.items() <= stated.items()


def test_copies_and_memsets_move_just_their_bytes(take):
    assert take("right_on_two sync_two copy_rows sync fill save_y").found == []
    x, y = np.arange(256).reshape(4, 64), np.zeros(256, int)
    y.reshape(4, 64)[:, 32:] = x[:, 32:]
    y[3:153].reshape(3, 50)[:, :5] = x[:3, 1:6]
    y[200:210] = 7
    assert np.fromfile("y.bin", np.uint8).tolist() == y.tolist()


def test_a_copy_may_overlap_itself(take):
    take("shift save_y")
    assert np.fromfile("y.bin", np.uint8).tolist() == [0, *range(255)]


@pytest.mark.parametrize(
    ("steps", "combine"),
    [
        ("add add_on_two", lambda ours, theirs: ours),
        ("add all_cores_on_two sync_two", max),
        ("all_cores all_cores_on_two sync_two", lambda ours, theirs: ours + theirs),
    ],
)
def test_an_events_time_has_only_what_it_waits_for_and_streams_share_the_cores(take, steps, combine):
    run = take(f"record_start {steps} record sync_device elapsed", "--timing-only")
    expected = combine(*(launch["time_us"] for launch in run.report["launches"]))
    assert run.values[-1] * 1000 == pytest.approx(expected, rel=0.03)


@pytest.mark.parametrize("options", ["", "--timing-only"])
def test_events_read_the_simulated_clock(take, options):
    run = take("left record_start add left record left sync elapsed", options)
    between = sum(launch["time_us"] for launch in run.report["launches"][1:3])
    assert run.found == [] and run.values[-1] * 1000 == pytest.approx(between, abs=0.01)


def test_queries_describe_the_simulated_chip(take):
    soc = load_soc("Ascend910B1")
    ub = soc.buffers.ub_kib * 1024 - 256
    allocated = 2 * 256 + 2 * (K * M + K * N + M * N + 2)
    expected = [
        ("is_b1", 1), ("cubes", soc.chip.cube_cores), ("vectors", soc.vector_cores), ("l0c", 128 * 1024),
        ("ub", ub), ("reserve", 0), ("ub", ub - 8192), ("blocks", 4), ("sync_address", 1),
        ("used", allocated), ("malloc", 0), ("used", allocated + 1000),
        ("architecture", 2201), ("any_priority", 0), ("create_context", 0), ("get_context", 1),
        ("fp16", float(np.float16(0.1))), ("bf16", float(ml_dtypes.bfloat16(0.1))),
        ("memcpy_s", 1), ("memcpy_s_past", 1),
    ]  # fmt: skip
    steps = [step for step, _ in expected]
    run = take(" ".join(steps), "--soc Ascend910B1")
    assert run.found == [] and list(zip(steps, run.values, strict=True)) == expected


def test_the_platform_describes_the_chip_that_it_is_first_asked_about(take):
    assert take("cubes_of_b1 cubes vectors", "--soc Ascend910B3").values == [24, 24, 40]


def test_single_operators_are_compiled_by_the_programs_own_atc(take):
    a, b, c, scalar = ({"shape": shape, "type": "float16"} for shape in ([K, M], [K, N], [M, N], []))
    transposed = [{"name": "transpose_a", "value": True}]
    gemm = {"op": "GEMM", "input_desc": [a, b, c, scalar, scalar], "output_desc": [c], "attr": transposed}
    Path("gemm.json").write_text(json.dumps([gemm]))
    Path("mine.toml").write_text('format = 1\nname = "Mine"\nextends = "Ascend910B4"\n')
    users_own = shutil.which("atc")

    run = take("atc load gemm execute other_gemm save_c", "--soc mine.toml")
    assert run.values == [0, 0, 0, 0, 1, 0] and run.found == ["warning acl_error other_gemm"]
    assert run.kernels == ["gemm", "gemm"] and shutil.which("atc") == users_own
    once = 2 * A.T @ B + 3 * C
    assert np.array_equal(np.fromfile("c.bin", np.float16).reshape(M, N), 2 * A.T @ B + 3 * once)


def test_aclnn_operators_are_launches(take):
    run = take("plan_matmul matmul plan_muls muls plan_sum sum save_c")
    assert run.found == [] and run.kernels == ["basic_matmul", "muls", "add"]
    assert np.array_equal(np.fromfile("c.bin", np.float16).reshape(M, N), A.T @ B / 2 + 3 * B[:M])
