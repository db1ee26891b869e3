"""Prints each speed figure beside its target. A time in seconds is of a whole process."""

import compileall
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import click

LARGE = "run optimized_matmul 4096 4096 4096"
HERE = Path(__file__).resolve().parent
EXAMPLES = HERE.with_name("examples")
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
    return ascend_sim.run(VectorAdd(2**25), timing_only=True)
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


class Setting(NamedTuple):
    """What the command line gives. A figure that needs a missing one is left out."""

    release: Path | None
    tilesim: Path | None
    sweep: Path | None


Group = Callable[[Setting], Iterator[Figure]]
GROUPS: dict[str, Group] = {}
NEED_A_COMPILER = {"add", "norm", "matmul", "gelu", "builds", "scalar"}


def group(figures: Group) -> Group:
    GROUPS[figures.__name__] = figures
    return figures


def ours(words: str, file: Path | None = None, python: Path | str = sys.executable) -> list[str]:
    """A command of this checkout. With a file, it is `run` of that file, and the words follow."""
    return [str(python), "-m", "ascend_sim", *(["run", str(file)] if file else []), *words.split()]


def python_of(release: Path) -> Path:
    return release / ".venv" / "bin" / "python"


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


def against_release(
    setting: Setting, name: str, target: float, rounds: int, words: str, file: Path | None = None
) -> Iterator[Figure]:
    pythons = [sys.executable, *([python_of(setting.release)] if setting.release else [])]
    if file:  # a tiny problem builds the same program
        best_of(1, *(ours(f"{words.rpartition(' ')[0]} 256", file, python) for python in pythons))
    new, *old = best_of(rounds, *(ours(words, file, python) for python in pythons))
    yield Figure(name, new.seconds)
    yield Figure("  its memory", new.mib, None if file else 300, "MiB")
    for released in old:
        yield Figure("  the release", released.seconds)
        yield Figure("  ours against the release's", new.seconds / released.seconds, target, "×")


@group
def add(setting: Setting) -> Iterator[Figure]:
    name, words = "scaled_add.cpp, 8,000,000 elements in tiles of 512", "-D TILE=512 -- 8000000"
    return against_release(setting, name, 0.25, 3, words, EXAMPLES / "scaled_add.cpp")


@group
def norm(setting: Setting) -> Iterator[Figure]:
    return against_release(setting, "row_norm.cpp, 2048×4096", 0.55, 3, "-- 2048", HERE / "row_norm.cpp")


@group
def matmul(setting: Setting) -> Iterator[Figure]:
    return against_release(setting, "tiled_matmul.cpp, 4096³", 0.35, 2, "-- 4096", HERE / "tiled_matmul.cpp")


@group
def gelu(_: Setting) -> Iterator[Figure]:
    def on_both(elements: int) -> list[list[str]]:
        chips = ("--soc Ascend950PR_9589", "")
        return [ours(f"{chip} -- {elements}", EXAMPLES / "gelu.cpp") for chip in chips]

    best_of(1, *on_both(256))
    in_registers, twin = best_of(3, *on_both(8 * 2**20))
    yield Figure("gelu.cpp, 8 Mi elements, in the Ascend 950's registers", in_registers.seconds)
    yield Figure("  its twin for Atlas A2", twin.seconds)
    yield Figure("  the first against its twin", in_registers.seconds / twin.seconds, 3, "×")


@group
def timing(setting: Setting) -> Iterator[Figure]:
    Path("in.json").write_text(json.dumps([TILESIM_INPUT]))
    tilesim = [str(setting.tilesim), "-i", "in.json", "-s", "910B1", "-o", "out.json"]
    own, *peers = best_of(5, ours(LARGE + " --timing-only"), *([tilesim] if setting.tilesim else []))
    yield Figure("4096³, timing only", own.seconds)
    yield Figure("  its memory", own.mib, 300, "MiB")
    for peer in peers:
        yield Figure("  TileSim's command line", peer.seconds)
        yield Figure("  ours against TileSim's", own.seconds / peer.seconds, 0.35, "×")


@group
def values(_: Setting) -> Iterator[Figure]:
    (full,) = best_of(3, ours(LARGE))
    product = float(subprocess.check_output([sys.executable, "-c", NUMPY_PRODUCT]))
    yield Figure("4096³, with values, checks and verification", full.seconds)
    yield Figure("  NumPy's fp32 product on one thread", product)
    yield Figure("  ours against NumPy's", full.seconds / product, 4.5, "×")


@group
def quant(setting: Setting) -> Iterator[Figure]:
    """The release steps over most of this launch, and we simulate all of it."""
    words = "run quant_matmul 18432 18432 18432 --timing-only"
    return against_release(setting, "quant_matmul 18432³, timing only", 0.6, 1, words)


@group
def short(_: Setting) -> Iterator[Figure]:
    helped, small = best_of(5, ours("--help"), ours("run optimized_matmul 256 512 1024"))
    yield Figure("ascend-sim --help", helped.seconds, 0.3)
    yield Figure("256×512×1024, with values and checks", small.seconds, 0.6)
    each = float(subprocess.check_output([sys.executable, "-c", STRAIGHT_LINE]))
    yield Figure("CPU time for an instruction of vector_add", each * 1e6, 10, "µs")
    medium = "run optimized_matmul 2048 2048 2048"
    checked, unchecked = best_of(5, ours(medium), ours(medium + " --no-checks"))
    yield Figure("What checks add to 2048³", 100 * (checked.seconds / unchecked.seconds - 1), 50, "%")


@group
def growth(_: Setting) -> Iterator[Figure]:
    base, plain, longer, plotted, traced = best_of(
        2,
        ours(f"{LARGE} --timing-only"),
        ours("4096 4096 4096 --timing-only", HERE / "without_routines.py"),
        ours("run optimized_matmul 4096 40960 4096 --timing-only"),
        *(ours(f"{LARGE} --timing-only {option}") for option in ("--plot t.png", "--trace t.json")),
    )
    yield Figure("4096³ without routines, against with them", plain.seconds / base.seconds, unit="×")
    yield Figure("Ten times the work, against 4096³", longer.seconds / base.seconds, 11, "×")
    yield Figure("  its memory", longer.mib, 300, "MiB")
    yield Figure("What a plot adds to 4096³", plotted.seconds - base.seconds, 10)
    yield Figure("What a trace adds to 4096³", traced.seconds - base.seconds)
    yield Figure("  its file", Path("t.json").stat().st_size / 2**20, unit="MiB")
    yield Figure("  the memory that it adds", traced.mib - base.mib, unit="MiB")
    few, many = best_of(2, *(ours(str(rows), HERE / "padded_rows.py") for rows in (13_000, 130_000)))
    yield Figure("Checks on 130,000 padded rows, against 13,000", many.seconds / few.seconds, 11, "×")


@group
def builds(_: Setting) -> Iterator[Figure]:
    """Every cache starts empty, as on a new machine."""
    empty = ["env", f"XDG_CACHE_HOME={Path.cwd()}", f"ZIG_GLOBAL_CACHE_DIR={Path.cwd() / 'zig'}"]

    def example(name: str, words: str = "") -> list[str]:
        return empty + ours(words, EXAMPLES / name)

    def operator(rows: int) -> list[str]:
        return example("row_rms_norm", f"--input x=fp16:{rows}x256 --input gamma=fp16:256")

    yield Figure(
        "The first C++ run on a machine, of scaled_add.cpp", cost_of(example("scaled_add.cpp")).seconds
    )
    yield Figure("cube_matmul.cpp, with its first build", cost_of(example("cube_matmul.cpp")).seconds, 60)
    yield Figure("  once it is cached", best_of(5, example("cube_matmul.cpp"))[0].seconds, 1.5)
    yield Figure("The operator row_rms_norm, with its first builds", cost_of(operator(8)).seconds, 30)
    yield Figure("  on another shape", min(cost_of(operator(rows)) for rows in range(40, 45)).seconds, 1.5)


@group
def scalar(_: Setting) -> Iterator[Figure]:
    costs = best_of(3, *(ours(f"-- {form}", HERE / "scalar_loops.cpp") for form in ("ub", "gm")))
    for memory, cost in zip(("UB", "GM"), costs, strict=True):
        yield Figure(f"scalar_loops.cpp on {memory}, with checks", cost.seconds, 1.2)


@group
def long(setting: Setting) -> Iterator[Figure]:
    runs = [
        ("run matrix_inverse 512 --no-checks", 8),
        ("run flash_attention 1 2048 2048 32 32 128 --causal --timing-only", 20),
        ("run grouped_matmul 64 4096 2048 7168 --timing-only", 10),
        ("tune optimized_matmul 1024 576 6144 --layout-b col", 30),
        ("tune optimized_matmul 4096 4096 4096", 19),
    ]
    for words, target in runs:
        yield Figure(words, cost_of(ours(words)).seconds, target)
    if sweep := setting.sweep:
        yield Figure(f"validate {sweep.name}", cost_of([*ours("validate"), str(sweep)]).seconds, 10)


EXISTING = click.Path(exists=True, resolve_path=True, path_type=Path)


@click.command(help=f"{__doc__} Name the groups of figures that you want; the default is all.")
@click.argument("groups", nargs=-1, type=click.Choice(GROUPS))
@click.option("--release", type=EXISTING, help="A checkout of the release, after `make demo` there.")
@click.option("--tilesim", type=EXISTING, default=shutil.which("msopmodeling"), help="TileSim's command.")
@click.option("--sweep", type=EXISTING, help="A measurement table, to time `validate`.")
def main(groups: tuple[str, ...], release: Path | None, tilesim: Path | None, sweep: Path | None) -> None:
    if release and not python_of(release).exists():
        raise click.UsageError(f"{release} has no .venv; run `make demo` there")
    if not groups:
        has_compiler = find_spec("ziglang") or "CXX" in os.environ
        groups = tuple(name for name in GROUPS if has_compiler or name not in NEED_A_COMPILER)
    if "timing" in groups and not tilesim:
        print("For the ratio to TileSim, install msopmodeling in its own environment, and give --tilesim.")
    # An installed package has its bytecode ready, and a checkout may not.
    for checkout in filter(None, (HERE.parent, release)):
        for package in ("ascend_sim", "kernels"):
            compileall.compile_dir(checkout / package, quiet=1)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for name in groups:
            for figure in GROUPS[name](Setting(release, tilesim, sweep)):
                print(figure, flush=True)


if __name__ == "__main__":
    main()
