"""`main` runs once, whatever is asked of a run. A timing-only run starts again only if it needs values."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from ascend_sim.kernels.vector_add import VectorAdd

import ascend_sim as sim
from ascend_sim.cpp.running.input import RepeatableInput
from ascend_sim.lang import Kernel

PROGRAM = str(Path(__file__).parent / "programs" / "one_main.cpp")
LN = next(n for n, line in enumerate(Path(PROGRAM).read_text().splitlines(), 1) if line.endswith("// ln"))


def starts():
    """Since it was last asked."""
    count = len(Path("starts.txt").read_text().splitlines())
    os.unlink("starts.txt")
    return count


def run_command(*words, **streams):
    command = [sys.executable, "-m", "ascend_sim", "run", PROGRAM, "--json", *words]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, timeout=60, **streams).stdout)


def test_a_nan_is_traced_in_the_run_that_read_the_input():
    report = run_command("--", "compares", input=b"0.5")  # the second logarithm is of a negative number
    (found,) = report["diagnostics"]
    assert (found["kind"], found["locations"][0]["line"]) == ("not_finite", LN)
    assert "nan" in report["program"]["stdout"] and starts() == 1


@pytest.mark.parametrize("l2", ["cold", "warm"])
def test_a_result_answers_later_questions_as_a_run_that_was_asked_at_once(ascend_sim, l2):
    result = sim.run(PROGRAM, "compares", 100, l2=l2)
    assert result.program.stdout == f"{np.log(np.log(100)):.3f}\n" and not result.diagnostics
    assert result.l2_hit_rate == {"cold": 0.5, "warm": 1}[l2]
    late = [result.explain("gm0[4]").to_list(), result.memory_map().to_dict()]
    result.dump(f"one_main.cpp:{LN}")
    result.save_trace("late.json")
    sim.hints(result)
    assert starts() == 1
    options = ["--l2", l2, "--explain", "gm0[4]", "--trace", "early.json", "--json", "--memory-map"]
    early = json.loads(ascend_sim(["run", PROGRAM, *options, "--", "compares", "100"]).stdout)
    assert json.loads(json.dumps(late)) == [early["provenance"], early["memory_map"]]
    assert Path("late.json").read_text() == Path("early.json").read_text() and starts() == 1


def test_a_warm_run_names_its_faults():
    assert [found.kind for found in sim.run(PROGRAM, "stuck", l2="warm").diagnostics] == ["deadlock"]
    assert [found.count for found in sim.run(PROGRAM, "allowed", l2="warm").allowed] == [1]


@pytest.mark.parametrize(
    ("words", "expected"), [(["compares", 100], 1), (["sizes", 100], 2), (["counts"], 2)]
)
def test_timing_only_gives_the_true_time_and_starts_again_only_if_it_must(words, expected):
    quick = sim.run(PROGRAM, *words, timing_only=True)
    quick.save_trace("trace.json")
    assert starts() == expected and ("started again" in str(quick)) == (expected == 2)
    assert quick.cycles == sim.run(PROGRAM, *words).cycles


def test_a_second_start_reads_the_same_input_from_a_pipe_that_stays_open():
    theirs, ours = os.pipe()
    os.write(ours, b"100\n")
    report = run_command("--timing-only", "--", "sizes", stdin=theirs)
    assert report["restart"] and report["program"]["stdout"] == "1.527\n"


@pytest.mark.parametrize("kind", ["pipe", "socket", "terminal", "file"])
def test_input_is_repeated_and_no_more_is_taken_than_was_read(kind):
    Path("input").write_bytes(b"one\ntwo\n")
    theirs, ours = {
        "pipe": os.pipe,
        "socket": lambda: [end.detach() for end in socket.socketpair()],
        "terminal": lambda: os.openpty()[::-1],
        "file": lambda: (os.open("input", os.O_RDONLY), os.open(os.devnull, os.O_WRONLY)),
    }[kind]()
    os.write(ours, b"one\ntwo\n")
    own, given = os.dup(0), RepeatableInput()
    os.dup2(theirs, 0)
    try:
        for wanted in (b"", b"on", b"one\n"):
            with given.from_start() as source:
                assert b"".join(os.read(source or 0, 1) for _ in wanted) == wanted
        assert kind == "terminal" or os.read(0, 9) == b"two\n"
    finally:
        os.dup2(own, 0)


def test_a_python_host_that_reads_a_result_gets_its_true_time():
    class Host(Kernel):
        def setup(self, host):
            self.x = host.input("x", 64, np.float16, low=2, high=2)
            self.z = host.output("z", 64, np.float16)

        def launch(self, stream):
            stream.launch(VectorAdd(64), x=self.x, y=self.x, z=self.z)
            for _ in range(int(stream.device.copy_to_host(self.z)[0])):
                stream.launch(VectorAdd(64), x=self.x, y=self.x, z=self.z)

    quick = sim.run(Host, timing_only=True)
    assert len(quick.to_dict()["launches"]) == 5 and quick.cycles == sim.run(Host).cycles


def test_each_program_of_a_comparison_or_a_sweep_reads_the_same_input():
    def printed(*words):
        command = [sys.executable, "-m", "ascend_sim", *words, "--json"]
        return json.loads(subprocess.run(command, capture_output=True, input=b"100", timeout=60).stdout)

    both = printed("compare", *[f"'{PROGRAM}' -- sizes"] * 2)
    assert [run["program"]["stdout"] for run in both.values()] == ["1.527\n"] * 2
    Path("shapes.csv").write_text("args\nsizes\n")
    sweep = printed("tune", PROGRAM, "--shapes", "shapes.csv", "--seed", "1,2", "--jobs", "2")
    assert [row["time_us"] for row in sweep["results"]] == [both["a"]["time_us"]] * 2


@pytest.mark.parametrize("l2", ["cold", "warm"])
def test_a_python_host_runs_once_too(l2):
    runs = []

    class Host(Kernel):
        def setup(self, host):
            self.x = host.input("x", 64, np.float16, low=30000, high=30000)
            self.z = host.output("z", 64, np.float16)

        def launch(self, stream):
            runs.append(self)
            stream.launch(VectorAdd(64), x=self.x, y=self.x, z=self.z)
            stream.launch(VectorAdd(64), x=self.x, y=self.z, z=self.z)  # which overflows

    result = sim.run(Host, l2=l2)
    assert [found.kind for found in result.diagnostics] == ["not_finite"]
    assert (result.l2_hit_rate == 1) == (l2 == "warm") and result.explain("z[3]").value == "inf"
    result.save_trace("trace.json")
    assert result.memory_map().to_dict()["UB"]["touched"] and len(runs) == 1
