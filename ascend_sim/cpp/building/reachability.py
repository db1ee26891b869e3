"""Works out which cores a kernel needs from the calls that it reaches, as the vendor's compiler does."""

import re
from collections import defaultdict
from collections.abc import Iterable

SYMBOL = r'@("[^"]+"|[\w.$]+)'
FUNCTION = re.compile(rf"^define [^@\n]*{SYMBOL}(.*?)^}}", re.MULTILINE | re.DOTALL)
_PROBE = re.compile(rf"@ascend_sim_probe\([^@]*{SYMBOL}")


def kernels_reaching(marker: str, modules: Iterable[str]) -> set[str]:
    """The signatures of the kernels from which a function with `marker` in its name is called.

    `modules` are the LLVM IR of one build's source files.
    """
    callers: dict[str, set[str]] = defaultdict(set)
    signatures = {}
    for module in modules:
        for name, body in FUNCTION.findall(module):
            for callee in re.findall(SYMBOL, body):
                callers[callee].add(name)
            if probe := _PROBE.search(body):
                signatures[name] = _string_constant(module, probe[1])
    reached = {name for name in callers if marker in name}
    frontier = set(reached)
    while frontier:
        frontier = {caller for name in frontier for caller in callers[name]} - reached
        reached |= frontier
    return {signature for name, signature in signatures.items() if name in reached}


def _string_constant(module: str, name: str) -> str:
    start = module.index(' c"', module.index(f"\n@{name} = ")) + 3
    escaped = module[start : module.index('\\00"', start)]
    raw = re.sub(rb"\\([0-9A-F]{2})", lambda found: bytes.fromhex(found[1].decode()), escaped.encode())
    return raw.decode(errors="replace")
