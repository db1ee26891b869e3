"""What the vendor's build generates for `ACLRT_LAUNCH_KERNEL(name)`: a header and a launcher."""

import re
from collections.abc import Iterable
from pathlib import Path

_INCLUDE = re.compile(r'^\s*#\s*include\s*["<]aclrtlaunch_(\w+)\.h[">]', re.MULTILINE)
_LAUNCHER = 'extern "C" void ascend_sim_launch_{}(uint32_t blocks, void* stream, ascend_sim::Arguments given)'


def kernels_launched_by_name(files: Iterable[str]) -> set[str]:
    """Those whose header a source file includes."""
    return {name for file in files for name in _INCLUDE.findall(Path(file).read_text(errors="replace"))}


def launch_headers(kernels: Iterable[str]) -> dict[str, str]:
    """Their text, by name."""
    return {
        f"aclrtlaunch_{name}.h": f"""#pragma once
{_LAUNCHER.format(name)};
template <typename... Given>
ASCEND_SIM_INLINE uint32_t aclrtlaunch_{name}(uint32_t blocks, void* stream, const Given&... given)
{{ return ascend_sim_launch_{name}(blocks, stream, {{given...}}), 0; }}
"""
        for name in kernels
    }


def launcher(name: str, symbol: str) -> str:
    """The definition that follows the kernel's own."""
    launch = f"ascend_sim::LaunchNamed<{symbol}>({symbol}, blocks, stream, given);"
    return f"{_LAUNCHER.format(name)} {{ {launch} }}\n"
