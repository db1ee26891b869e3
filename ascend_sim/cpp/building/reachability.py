"""Works out which cores a kernel needs from the calls that it reaches, as the vendor's compiler does."""

import re
from collections import defaultdict
from collections.abc import Iterable

from ascend_sim.hardware.units import CoreKind

SYMBOL = r'@("[^"]+"|[\w.$]+)'
FUNCTION = re.compile(rf"^define [^@\n]*{SYMBOL}(.*?)^}}", re.MULTILINE | re.DOTALL)
_STORE_TO_UB = re.compile(r"\n  store .*, ptr addrspace\(6\) ")
_PROBE = re.compile(rf"@ascend_sim_probe\([^@]*{SYMBOL}")


def working_kernels(kind: CoreKind, modules: Iterable[str]) -> list[str]:
    """The signatures of the kernels that give this kind of core work. `modules` are its build's LLVM IR."""
    callers: dict[str, set[str]] = defaultdict(set)
    signatures = {}
    for module in modules:
        for name, body in FUNCTION.findall(module):
            for callee in re.findall(SYMBOL, body):
                callers[callee].add(name)
            if _STORE_TO_UB.search(body):
                callers["VectorWork"].add(name)
            if signature := signature_of(module, body):
                signatures[name] = signature
    cube, copy, vector = (_reaching(marker, callers) for marker in ("CubeWork", "CopyWork", "VectorWork"))
    # Copies beside cube calls are a cube kernel's, which no ASCEND_IS_AIC keeps out of the vector build.
    working = cube if kind is CoreKind.AIC else vector | (copy - cube)
    return sorted(signature for name, signature in signatures.items() if name in working)


def signature_of(module: str, function: str) -> str:
    """It is empty unless the function is a kernel."""
    probe = _PROBE.search(function)
    return _string_constant(module, probe[1]) if probe else ""


def _reaching(marker: str, callers: dict[str, set[str]]) -> set[str]:
    """The functions from which one with `marker` in its name is called."""
    reached = {name for name in callers if marker in name}
    frontier = set(reached)
    while frontier:
        frontier = {caller for name in frontier for caller in callers[name]} - reached
        reached |= frontier
    return reached


def _string_constant(module: str, name: str) -> str:
    start = module.index(' c"', module.index(f"\n@{name} = ")) + 3
    escaped = module[start : module.index('\\00"', start)]
    raw = re.sub(rb"\\([0-9A-F]{2})", lambda found: bytes.fromhex(found[1].decode()), escaped.encode())
    return raw.decode(errors="replace")
