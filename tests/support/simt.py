"""Runs the cases of the SIMT test programs, each of which has a sound twin and flawed ones."""

from pathlib import Path

import numpy as np

from ascend_sim import run
from support.adhoc import assert_silent

PROGRAMS = Path(__file__).parents[1] / "ascend950" / "programs"
IN = np.arange(4096)


class Program:
    def __init__(self, name):
        self.path = PROGRAMS / name

    def run(self, case, flaw=0, **options):
        return run(self.path, case, flaw, soc="Ascend950PR_9589", **options)

    def out(self, case, flaw=0, dtype=np.int32):
        """Of a run that finds nothing."""
        assert_silent(self.run(case, flaw))
        return np.fromfile("out.bin", dtype)

    def assert_reported(self, case, flaw, kind, *says, severity="error"):
        """Reports of this kind alone, whose lines in the kernel end in `// here`. One says these words."""
        found = self.run(case, flaw).diagnostics
        shown = "\n".join(map(str, found))
        assert {(each.kind, each.severity) for each in found} == {(kind, severity)}, shown
        assert all(each.locations[0].code.endswith("// here") for each in found), shown
        assert any(all(words in str(each) for words in says) for each in found), shown
