"""Turns loads and stores through `__ubuf__` pointers into calls. It works on LLVM's text, unoptimised."""

import re

_SIZES = {"i8": 1, "i16": 2, "half": 2, "i32": 4, "float": 4, "i64": 8, "double": 8, "ptr": 8}
_POINTER = r"(?P<pointer>ptr addrspace\(6\) .+), align \d+(?P<location>, !dbg !\d+)?.*"
_TYPE = rf"(?:volatile )?(?P<type>{'|'.join(_SIZES)})"
_LOAD = re.compile(rf"\n  (?P<result>%\S+) = load {_TYPE}, {_POINTER}")
_STORE = re.compile(rf"\n  store {_TYPE} (?P<value>\S+), {_POINTER}")
_BYTES = "ptr @ascend_sim_ub_bytes"  # include/ascend_sim/pointers.h has this and the two functions


def with_ub_calls(module: str) -> str:
    """The same module, in which the simulator makes each access to UB."""
    return _STORE.sub(_store, _LOAD.sub(_load, module))


def _call(name: str, access: re.Match[str]) -> str:
    arguments = f"{access['pointer']}, i32 {_SIZES[access['type']]}"
    return f"\n  call void @ascend_sim_ub_{name}({arguments}){access['location'] or ''}"


def _load(access: re.Match[str]) -> str:
    return f"{_call('load', access)}\n  {access['result']} = load {access['type']}, {_BYTES}"


def _store(access: re.Match[str]) -> str:
    return f"\n  store {access['type']} {access['value']}, {_BYTES}{_call('store', access)}"
