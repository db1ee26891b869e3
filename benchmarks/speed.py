"""Prints each speed figure beside its target. A time in seconds is of a whole process.

python benchmarks/speed.py [--tilesim PATH/TO/msopmodeling] [--quick] [tile_sweep.csv]
"""

import argparse
import compileall
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from importlib import import_module
from importlib.util import find_spec
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from ascend_sim.common.files import cache_folder

LARGE = "run optimized_matmul 4096 4096 4096"
PADDED_ROWS = str(Path(__file__).resolve().with_name("padded_rows.py"))
WITHOUT_ROUTINES = str(Path(__file__).resolve().with_name("without_routines.py"))
SCALAR_LOOPS = str(Path(__file__).resolve().with_name("scalar_loops.cpp"))
EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
TILESIM_INPUT = {
    "op_name": "MatMul",
    "backend_type": "eng",
    "input_shapes": [[4096, 4096], [4096, 4096]],
    "output_shapes": [[4096, 4096]],
    "input_precision": ["FLOAT16", "FLOAT16"],
    "output_precision": ["FLOAT16"],
    "core_num": 20,
    "aic_core_num": 20,
    "tiling_config": [[["catlass", 128, 256, 64, 256, 20, 3, 0]]],
}
NUMPY_PRODUCT = """
import os, timeit
os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1", MKL_NUM_THREADS="1")
import numpy as np
a, b = np.random.default_rng(0).random((2, 4096, 4096), np.float32)
print(min(timeit.repeat(lambda: a @ b, number=1, repeat=3)))
"""
STRAIGHT_LINE = """
import time, timeit
import ascend_sim
from ascend_sim.kernels.vector_add import VectorAdd
def run():
    return ascend_sim.run(VectorAdd(2**25), timing_only=True, exact=True)
print(min(timeit.repeat(run, timer=time.process_time, number=1, repeat=5)) / run().instructions)
"""


class Cost(NamedTuple):
    seconds: float
    mib: float


class Figure(NamedTuple):
    name: str
    value: float
    target: float | None = None  # the most that is allowed
    unit: str = "s"

    def __str__(self) -> str:
        line = f"{self.name:58} {self.value:8.2f} {self.unit:3}"
        if self.target is None:
            return line.rstrip()
        return f"{line}  at most {self.target:<5g} {'ok' if self.value <= self.target else 'MISSED'}"


def ours(words: str) -> list[str]:
    return [sys.executable, "-m", "ascend_sim", *words.split()]


def cost_of(command: list[str]) -> Cost:
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{' '.join(command)} failed")
    return Cost(time.perf_counter() - start, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))


def best_of(rounds: int, *commands: list[str]) -> list[Cost]:
    """The commands take turns, so that a slow spell of the machine falls on all of them."""
    turns = [[cost_of(command) for command in commands] for _ in range(rounds)]
    return [min(costs) for costs in zip(*turns, strict=True)]


def against_peers(tilesim: str | None) -> Iterator[Figure]:
    Path("in.json").write_text(json.dumps([TILESIM_INPUT]))
    peers = [[tilesim, "-i", "in.json", "-s", "910B1", "-o", "out.json"]] if tilesim else []
    timing, *theirs = best_of(5, ours(LARGE + " --timing-only"), *peers)
    yield Figure("4096³, timing only", timing.seconds)
    yield Figure("  its memory", timing.mib, 300, "MiB")
    for peer in theirs:
        yield Figure("  TileSim's command line", peer.seconds)
        yield Figure("  ours against TileSim's", timing.seconds / peer.seconds, 0.35, "×")
    (plain,) = best_of(3, [*ours("run"), WITHOUT_ROUTINES, *LARGE.split()[2:], "--timing-only"])
    yield Figure("  without routines, against with them", plain.seconds / timing.seconds, unit="×")
    (full,) = best_of(3, ours(LARGE))
    product = float(subprocess.check_output([sys.executable, "-c", NUMPY_PRODUCT]))
    yield Figure("4096³, with values, checks and verification", full.seconds)
    yield Figure("  NumPy's fp32 product on one thread", product)
    yield Figure("  ours against NumPy's", full.seconds / product, 4, "×")

    longer, plotted, traced = best_of(
        2,
        ours("run optimized_matmul 4096 40960 4096 --timing-only"),
        *(ours(f"{LARGE} --timing-only {option}") for option in ("--plot t.png", "--trace t.json")),
    )
    yield Figure("Ten times the work, against 4096³", longer.seconds / timing.seconds, 11, "×")
    yield Figure("  its memory", longer.mib, 300, "MiB")
    yield Figure("What a plot adds to 4096³", plotted.seconds - timing.seconds, 10)
    yield Figure("What a trace adds to 4096³", traced.seconds - timing.seconds)
    yield Figure("  its file", Path("t.json").stat().st_size / 2**20, unit="MiB")
    yield Figure("  the memory that it adds", traced.mib - timing.mib, unit="MiB")


def short_runs() -> Iterator[Figure]:
    helped, small = best_of(5, ours("--help"), ours("run optimized_matmul 256 512 1024"))
    yield Figure("ascend-sim --help", helped.seconds, 0.3)
    yield Figure("256×512×1024, with values and checks", small.seconds, 0.6)
    each = float(subprocess.check_output([sys.executable, "-c", STRAIGHT_LINE]))
    yield Figure("CPU time for an instruction of vector_add, exact", each * 1e6, 10, "µs")
    medium = "run optimized_matmul 2048 2048 2048"
    checked, unchecked = best_of(5, ours(medium), ours(medium + " --no-checks"))
    yield Figure("What checks add to 2048³", 100 * (checked.seconds / unchecked.seconds - 1), 50, "%")


def growth(name: str, small: str, large: str, target: float, rounds: int) -> Iterator[Figure]:
    base, grown = best_of(rounds, *(ours(f"run {words} --timing-only") for words in (small, large)))
    yield Figure(f"{large}, timing only", grown.seconds)
    yield Figure(f"  against {name}", grown.seconds / base.seconds, target, "×")
    yield Figure("  its memory", grown.mib, 300, "MiB")


def cpp_runs() -> Iterator[Figure]:
    """The cache of builds starts empty."""
    cube, queued = ([*ours("run"), str(EXAMPLES / name)] for name in ("cube_matmul.cpp", "scaled_add.cpp"))
    yield Figure("cube_matmul.cpp, with its first build", cost_of(cube).seconds, 60)
    yield Figure("  once it is cached", best_of(5, cube)[0].seconds, 1.5)
    # Both move the same bytes in tiles of the same size. The best round leaves out the build.
    cpp, python = best_of(
        3,
        [*queued, "--timing-only", "--launches", "1", "--", str(2**24)],
        ours(f"run vector_add {2**25} --timing-only"),
    )
    yield Figure("scaled_add.cpp on 16 Mi elements, timing only", cpp.seconds)
    yield Figure("  against vector_add on as many bytes", cpp.seconds / python.seconds, 3, "×")
    yield Figure("  its memory, tensors included", cpp.mib, unit="MiB")


def operator_runs() -> Iterator[Figure]:
    """After `cpp_runs`, so that the runner is built. Nothing of an operator's is."""

    def command(rows: int) -> list[str]:
        inputs = f"--input x=fp16:{rows}x256 --input gamma=fp16:256"
        return [*ours("run"), str(EXAMPLES / "row_rms_norm"), *inputs.split()]

    yield Figure("The operator row_rms_norm, with its first builds", cost_of(command(8)).seconds, 30)
    yield Figure("  on another shape", min(cost_of(command(rows)) for rows in range(40, 45)).seconds, 1.5)


def scalar_code() -> Iterator[Figure]:
    forms = {"ub": "UB", "gm": "GM"}
    costs = best_of(3, *([*ours("run"), SCALAR_LOOPS, "--", form] for form in forms))
    for memory, cost in zip(forms.values(), costs, strict=True):
        yield Figure(f"scalar_loops.cpp on {memory}, with checks", cost.seconds, 1.2)


def long_runs(sweep: Path | None) -> Iterator[Figure]:
    yield from growth("4096³", "quant_matmul 4096 4096 4096", "quant_matmul 18432 18432 18432", 5, rounds=1)
    runs = [
        ("run matrix_inverse 512 --no-checks", 8),
        ("run flash_attention 1 2048 2048 32 32 128 --causal --timing-only", 20),
        ("run grouped_matmul 64 4096 2048 7168 --timing-only", 10),
        ("tune optimized_matmul 1024 576 6144 --layout-b col", 30),
        ("tune optimized_matmul 4096 4096 4096", 19),
    ]
    for words, target in runs:
        yield Figure(words, cost_of(ours(words)).seconds, target)
    few, many = best_of(2, *([*ours("run"), PADDED_ROWS, str(rows)] for rows in (13_000, 130_000)))
    yield Figure("Checks on 130,000 padded rows, against 13,000", many.seconds / few.seconds, 11, "×")
    if sweep:
        yield Figure(f"validate {sweep.name}", cost_of([*ours("validate"), str(sweep)]).seconds, 10)


def main() -> None:
    parser = argparse.ArgumentParser(description="Prints each speed figure beside its target.")
    parser.add_argument("sweep", nargs="?", type=os.path.abspath, help="a measurement table to time")
    parser.add_argument("--tilesim", default=shutil.which("msopmodeling"), type=os.path.abspath)
    parser.add_argument("--quick", action="store_true", help="leave out the long runs")
    args = parser.parse_args()
    if not args.tilesim:
        print(
            "For the ratio to TileSim, install msopmodeling in an environment of its own, and give --tilesim."
        )
    # An installed package has its bytecode ready, and a checkout may not.
    for package in ("ascend_sim", "ascend_sim.kernels"):
        compileall.compile_dir(import_module(package).__path__[0], quiet=1)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        # Our builds start afresh. The compiler's own library, which it makes once for a machine, does not.
        os.environ.setdefault("ZIG_GLOBAL_CACHE_DIR", str(cache_folder().with_name("zig")))
        os.environ["XDG_CACHE_HOME"] = folder
        later = [] if args.quick else long_runs(args.sweep and Path(args.sweep))
        added = growth("1 Mi elements", f"vector_add {2**20}", f"vector_add {2**26}", 3, rounds=3)
        cpp = (
            chain(cpp_runs(), operator_runs(), scalar_code())
            if find_spec("ziglang") or "CXX" in os.environ
            else []
        )
        for figures in (short_runs(), added, against_peers(args.tilesim), cpp, later):
            for figure in figures:
                print(figure, flush=True)


if __name__ == "__main__":
    main()
