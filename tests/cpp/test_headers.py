"""The headers that no other test's program happens to include."""

from pathlib import Path

import ascend_sim
from ascend_sim.cpp.building.compiler import INCLUDE


def test_every_header_compiles_beside_the_others():
    public = [path.relative_to(INCLUDE) for path in INCLUDE.rglob("*.h") if path.parent.name != "ascend_sim"]
    lines = [f'#include "{name}"' for name in sorted(public)]
    Path("all.cpp").write_text("\n".join([*lines, "int main() { return 7; }"]))
    assert len(public) > 10 and ascend_sim.run("all.cpp").program.exit_status == 7
