"""The command line. It parses and prints; each command imports what it needs only when it runs."""

import os
import sys

import click

from ascend_sim.cli.catalog import list_command
from ascend_sim.cli.run import run_command
from ascend_sim.cli.shared import Commands


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="ascend-sim")
def cli() -> None:
    """Simulate Ascend NPU kernels: values, time and races from one run.

    Exit status: 0 fine, 1 the kernel is at fault, 2 bad usage or input.
    """


for command in (run_command, list_command):
    cli.add_command(command)


def main() -> None:
    # Idle BLAS threads spin, and a tile is too small to share among them.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    cli(prog_name="ascend-sim")
