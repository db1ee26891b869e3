"""`ascend-sim validate` and `ascend-sim calibrate`."""

import click

from ascend_sim.cli.shared import check_destinations, jobs_option, json_option, show, soc_option, working

tables_argument = click.argument("tables", nargs=-1, required=True, metavar="FILE.csv...")
command_option = click.option(
    "--command",
    metavar='"KERNEL ARGS..."',
    help="What was run, if the files are msprof's OpBasicInfo.csv and PipeUtilization.csv, or their folder.",
)
plot_option = click.option("--plot", metavar="FILE.png", help="Draw predicted against measured times.")


@click.command("validate")
@tables_argument
@click.option(
    "--soc", metavar="NAME|FILE.toml", help="For rows that name no chip, or the one that this extends."
)
@command_option
@plot_option
@jobs_option
@json_option
def validate_command(
    tables: tuple[str, ...],
    soc: str | None,
    command: str | None,
    plot: str | None,
    jobs: int | None,
    as_json: bool,
) -> None:
    """Hold the model against measured launches, an mstuner_catlass table, or msprof's files."""
    from ascend_sim.calibration.validation import validate

    check_destinations(pictures=(plot,))
    with working("Validating", as_json) as progress:
        validation = validate(*tables, soc=soc, jobs=jobs, progress=progress, command=command)
    show(validation, as_json)
    if plot:
        validation.plot(plot)


@click.command("calibrate")
@tables_argument
@soc_option
@click.option("--output", required=True, metavar="FILE.toml", help="The SoC file to write.")
@click.option("--also", multiple=True, metavar="FILE.csv", help="A table to fit to, but not to score.")
@click.option(
    "--constants-only", is_flag=True, help="Write a file that extends nothing, as configs/fitted.toml."
)
@command_option
@plot_option
@jobs_option
@json_option
def calibrate_command(
    tables: tuple[str, ...],
    soc: str | None,
    output: str,
    also: tuple[str, ...],
    constants_only: bool,
    command: str | None,
    plot: str | None,
    jobs: int | None,
    as_json: bool,
) -> None:
    """Fit a chip's fitted constants to measured launches, and report the error on rows left out."""
    from ascend_sim.calibration.fitting import calibrate
    from ascend_sim.common.errors import UsageError

    if not output.lower().endswith(".toml"):
        raise UsageError(f"a SoC file's name ends in .toml, and {output} does not")
    check_destinations(output, pictures=(plot,))
    with working("Calibrating", as_json) as progress:
        calibration = calibrate(*tables, soc=soc, also=also, jobs=jobs, progress=progress, command=command)
        calibration.save(output, constants_only=constants_only)
    show(calibration, as_json)
    if plot:
        calibration.left_out.plot(plot)
