"""`ascend-sim tune` and `ascend-sim compare`."""

import re
import shlex
import sys

import click

from ascend_sim.cli.shared import (
    PASSES_KERNEL_WORDS,
    check_destinations,
    jobs_option,
    json_option,
    show,
    working,
)
from ascend_sim.common.errors import UsageError


def _listed(name: str, texts: list[str]) -> list[str]:
    """Commas separate alternatives, except inside a swizzle or a tile that is written with them."""
    values = []
    for text in texts:
        for item in text.split(";"):
            is_one = name == "swizzle" or (name in ("l1_tile", "l0_tile") and not re.search("[xX×]", item))
            values += [item] if is_one else item.split(",")
    return values


@click.command("tune", context_settings=PASSES_KERNEL_WORDS)
@click.argument(
    "words", nargs=-1, required=True, type=click.UNPROCESSED, metavar="KERNEL[,KERNEL...] ARGS..."
)
@click.option("--budget", type=int, help="Tilings to simulate. [default: 240, or fewer for a large problem]")
@click.option("--exhaustive", is_flag=True, help="Skip no tiling.")
@click.option("--no-checks", is_flag=True, help="Do not run the winner with values and checks.")
@click.option("--output", metavar="FILE.csv", help="Save the table, with mstuner_catlass's columns.")
@click.option("--plot", metavar="FILE.png", help="Draw where the time goes in the fastest.")
@click.option("--heatmap", metavar="FILE.png", help="Draw the best time for each tile M and N.")
@click.option("--journal", metavar="FILE", help="Keep each result here, and reuse those it has.")
@click.option("--scheduler", metavar="ADDRESS", help="Run on a Dask cluster.")
@jobs_option
@json_option
def tune_command(
    words: tuple[str, ...],
    budget: int | None,
    exhaustive: bool,
    no_checks: bool,
    output: str | None,
    plot: str | None,
    heatmap: str | None,
    journal: str | None,
    scheduler: str | None,
    jobs: int | None,
    as_json: bool,
) -> None:
    """Rank tilings by simulation. Run the same command again to resume it.

    It takes `run`'s --soc, --cores and --l2, and the kernel's options. Repeat an option, or give any
    argument as a list such as 1024,2048, to try each value. Tiles and swizzles that are not given
    are searched.
    """
    from ascend_sim.jobs.arguments import as_flag, split_tokens
    from ascend_sim.jobs.catalog import KernelLike, find_kernel
    from ascend_sim.tuning.tuner import tune

    check_destinations(output, journal, pictures=(plot, heatmap))
    with working("Tuning", as_json) as progress:
        kernels = [find_kernel(name) for name in words[0].split(",")]
        args, options = split_tokens(kernels, [word for word in words[1:] if word != "--timing-only"])
        for name in options.keys() & {"check", "progress"}:
            raise UsageError(f"tune has no option {as_flag(name)}")
        rivals: list[KernelLike] = list(kernels)
        sweep = tune(
            rivals,
            *(arg.split(",") for arg in args),
            budget=budget,
            exhaustive=exhaustive,
            check=not no_checks and "--timing-only" not in words,
            jobs=jobs,
            scheduler=scheduler,
            journal=journal,
            progress=progress,
            **{name: _listed(name, texts) for name, texts in options.items()},
        )
    show(sweep, as_json)
    for path, save in ((output, sweep.save_csv), (plot, sweep.plot_breakdown), (heatmap, sweep.plot_heatmap)):
        if path and sweep.ok:
            save(path)
    sys.exit(0 if sweep.ok else 1)


@click.command("compare")
@click.argument("first")
@click.argument("second")
@click.option("--plot", metavar="FILE.png", help="Draw the two as stacked bars.")
@json_option
def compare_command(first: str, second: str, plot: str | None, as_json: bool) -> None:
    """Show where the time goes in two runs. Each is the quoted words of a `run` command.

    \b
    ascend-sim compare "basic_matmul 512 511 512" "optimized_matmul 512 511 512"
    """
    from ascend_sim.analysis.comparison import compare
    from ascend_sim.analysis.result import Result
    from ascend_sim.jobs.job import Job

    check_destinations(pictures=(plot,))
    with working("Simulating", as_json):
        jobs = [Job.from_words(shlex.split(command)) for command in (first, second)]
        both = compare(*(Result(job, job.execute(timing_only=True), timing_only=True) for job in jobs))
        if plot:
            both.plot(plot)
    show(both, as_json)
