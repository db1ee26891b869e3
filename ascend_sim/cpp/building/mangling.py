"""From a symbol to the C++ that it stands for."""

import ctypes


def demangled(symbol: str) -> str:
    """A name that is not mangled stays as it is."""
    demangle = ctypes.CDLL("libstdc++.so.6")["__cxa_demangle"]
    demangle.restype = ctypes.c_char_p
    # Older libraries know a 16-bit float only as `half`.
    spelled = symbol.replace("DF16_", "Dh").encode()
    name = demangle(spelled, None, None, None) if symbol.startswith("_Z") else None
    return name.decode() if name else symbol
