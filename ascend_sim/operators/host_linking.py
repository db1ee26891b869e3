"""What a host part uses and does not define. That need not stop its load, as most of it is never called."""

import json
import struct
from collections.abc import Iterator, Sequence
from pathlib import Path

from ascend_sim.common.errors import UsageError
from ascend_sim.cpp.building.mangling import demangled

_DYNAMIC_SYMBOLS, _VERSIONS = 11, 0x6FFFFFFF  # kinds of section, in ELF
_GLOBAL = 1
_TABLES = ("_ZTV", "_ZTI", "_ZTT")  # of a class whose first virtual function is defined elsewhere
_TABLE_WORDS = 512


def undefined_symbols(library: Path) -> list[str]:
    """Those that neither the system's libraries, whose symbols have versions, nor the runner will give."""
    image = library.read_bytes()
    start, count = struct.unpack_from("<Q12xH", image, 0x28)[0], struct.unpack_from("<H", image, 0x3C)[0]
    sections = [struct.unpack_from("<4xI16xQQI", image, start + 64 * place) for place in range(count)]
    by_kind = {kind: (image[offset : offset + size], link) for kind, offset, size, link in sections}
    symbols, strings = by_kind[_DYNAMIC_SYMBOLS]
    names = sections[strings][1]
    found = [
        image[names + name : image.index(0, names + name)].decode()
        for (name, info, section), (version,) in zip(
            struct.iter_unpack("<IBxH16x", symbols),
            struct.iter_unpack("<H", by_kind[_VERSIONS][0]),
            strict=True,
        )
        if section == 0 and info >> 4 == _GLOBAL and version < 2
    ]
    return [symbol for symbol in found if not symbol.startswith("_ZN10ascend_sim")]


def refusing_source(symbols: Sequence[str]) -> str:
    """C++ that defines each as a function which tells the simulator its name."""
    variables = [x for x in symbols if x.startswith("_Z") and not x.startswith(_TABLES)]
    if variables := [name for name in map(demangled, variables) if "(" not in name]:
        raise UsageError(
            f"the host part uses {', '.join(variables)}, which none of its sources defines; "
            "add the file that does with --source FILE"
        )
    return "\n".join(["namespace ascend_sim { void Undefined(const char*); }", *_definitions(symbols), ""])


def _definitions(symbols: Sequence[str]) -> Iterator[str]:
    for place, symbol in enumerate(symbols):
        name, label = demangled(symbol).partition("(")[0], f"asm({json.dumps(symbol)})"
        if symbol.startswith(_TABLES):
            name = f"a virtual function of {name.rpartition(' ')[2]}"
            yield f"void refuse{place}(); extern void (*table{place}[])() {label};"
            yield f"void (*table{place}[])() = {{{f'refuse{place},' * _TABLE_WORDS}}};"
        else:
            yield f"void refuse{place}() {label};"
        yield f"[[gnu::nodebug]] void refuse{place}() {{ ascend_sim::Undefined({json.dumps(name)}); }}"
