"""What a program finds around it where CANN is installed: the chip's name, and `atc` on its PATH."""

import os
import pickle
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from ascend_sim.hardware.soc import Soc


@contextmanager
def environment_for(soc: Soc) -> Iterator[dict[str, str]]:
    """The variables for one run. Our `atc` lasts only as long, so it never hides a real one from the user."""
    with TemporaryDirectory(prefix="ascend-sim-") as folder:
        chip, atc = Path(folder, "soc.pickle"), Path(folder, "atc")
        chip.write_bytes(pickle.dumps(soc))
        # With -P, no file in the program's directory is taken for a module.
        command = shlex.join([sys.executable, "-P", "-m", "ascend_sim.acl.atc", str(chip)])
        atc.write_bytes(os.fsencode(f'#!/bin/sh\nexec {command} "$@"\n'))
        atc.chmod(0o700)
        path = os.pathsep.join([folder, *os.get_exec_path()])
        yield os.environ | {"SOC_VERSION": soc.name, "PATH": path}
