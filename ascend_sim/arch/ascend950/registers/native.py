"""Takes the traces of a C++ program's vector functions. cpp/runner/traces.h is the other end."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from ascend_sim.arch.a2.selection.forms import await_register
from ascend_sim.arch.ascend950.registers.function import Trace, issue_function
from ascend_sim.arch.ascend950.registers.operation import Element, Form
from ascend_sim.arch.ascend950.registers.program import Structure
from ascend_sim.common.sites import Site
from ascend_sim.instructions.issuer import Issuer
from ascend_sim.instructions.rules import illegal
from ascend_sim.layout.dtypes import dtype_named

Stack = tuple[int, ...]


class NativeFunctions:
    """One core's."""

    def __init__(self, core: Issuer, site_of: Callable[[Stack], Site]) -> None:
        self._core, self._site_of = core, site_of

    def on_trace_ended(
        self, sites: bytes, steps: bytes, firsts: bytes, changes: bytes, begun_at: Stack
    ) -> None:
        """A step's words are its site's first ones, and its own changes to those."""
        forms, addresses = _sites(sites)
        words = (
            _words(changes)[:, 1:] + np.frombuffer(firsts, np.uint64).reshape(-1, 3)[_words(changes)[:, 0]]
        )
        lines = tuple(self._site_of((address,)) for address in addresses)
        with self._core.at(self._site_of(begun_at)):
            issue_function(self._core, Trace(Structure(forms, steps), words, lines.__getitem__, lines))

    def on_trace_reads(self) -> None:
        """The function's scalar code is about to read UB. The chip does so once PIPE_V has come to it."""
        await_register(self._core)

    def on_trace_missing(self, name: str) -> None:
        remedy = "put it in a __simd_vf__ function, or in a __VEC_SCOPE__ block"
        raise illegal(f"the register call {name} is made outside a vector function", remedy)


def _words(changes: bytes) -> np.ndarray:
    return np.frombuffer(changes, np.uint64).reshape(-1, 4)


@lru_cache(maxsize=1024)
def _sites(text: bytes) -> tuple[tuple[Form, ...], list[int]]:
    """A line has a return address, a name, two types, and bytes for two register counts and three modes."""
    forms, addresses = [], []
    for line in text.decode().splitlines():
        address, name, *types, packed = line.split()
        numbers = np.array([int(packed)], np.uint64).view(np.int8).tolist()
        element, source = (
            Element(dtype_named(each), count or 1) for each, count in zip(types, numbers, strict=False)
        )
        forms.append(Form(name, element, source, tuple(numbers[2:5])))
        addresses.append(int(address))
    return tuple(forms), addresses
