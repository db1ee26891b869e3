"""`ascend-sim build`."""

import os

import click

from ascend_sim.cli.shared import check_destinations, compiler_options
from ascend_sim.common.errors import UsageError
from ascend_sim.cpp.words import SUFFIXES, is_source


@click.command("build")
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@compiler_options
@click.option("-o", "output", required=True, metavar="PROGRAM", help="The executable to write.")
def build_command(
    files: tuple[str, ...], include: tuple[str, ...], define: tuple[str, ...], output: str
) -> None:
    """Compile a C++ program into an executable that runs on the simulator.

    Its output and exit status are the program's, and the report goes to standard error. It exits
    with 1 if the checks find a fault. $ASCEND_SIM_OPTIONS gives it options of `run`.
    """
    from ascend_sim.cpp.building.builder import Sources, build
    from ascend_sim.cpp.building.executable import write_executable
    from ascend_sim.cpp.program import Paths

    for file in files:
        if not is_source(file):
            raise UsageError(f"{file!r} is not a source file ({', '.join(SUFFIXES)})")
    if is_source(output) or any(os.path.realpath(output) == os.path.realpath(file) for file in files):
        raise UsageError(f"-o names {output}, which is a source file")
    check_destinations(output)
    sources = Sources(Paths.parse(files), Paths.parse(include), define)
    write_executable(build(sources), sources.files[0], output)
