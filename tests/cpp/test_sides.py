"""The host has a build of its own, and the kernels have theirs."""

from pathlib import Path

import ascend_sim

FILES = [Path(__file__).parent / "programs" / "sides" / f"{x}.cpp" for x in ("main", "by_name", "helper")]


def test_each_side_sees_its_own_macros_and_host_globals_are_constructed_once():
    result = ascend_sim.run(FILES[0], files=FILES)
    assert result.ok and not result.diagnostics
    assert sorted(result.program.stdout.splitlines()) == [
        "arch 2201, 5, 6",
        "by name 9",
        "constructed",
        "cube 2 3",
        "vector 5",
    ]
