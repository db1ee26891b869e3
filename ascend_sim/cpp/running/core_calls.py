"""What a core's thread can call: Ascend C's calls, the queues' steps, and a few of the headers' own."""

import inspect
from collections.abc import Callable
from contextlib import nullcontext
from functools import cache
from typing import Any

from ascend_sim.common.errors import KernelError
from ascend_sim.common.sites import Site
from ascend_sim.cpp.running.link import crash, failed_assertion
from ascend_sim.cpp.running.notices import warning_of
from ascend_sim.cpp.running.operands import Operands
from ascend_sim.cpp.running.replay import Moves
from ascend_sim.cpp.running.symbols import Stack
from ascend_sim.cpp.running.wire import Call, Local, Record
from ascend_sim.instructions.calls import Relocations
from ascend_sim.instructions.core import BaseCore
from ascend_sim.instructions.rules import illegal

_NOTHING_MOVES = Relocations(streams=False, scalar_place=None)


@cache
def _parameter_names(method: Callable[..., Any]) -> list[str]:
    """Of those that can be given by position."""
    _, *parameters = inspect.signature(method).parameters.values()
    return [each.name for each in parameters if each.kind is each.POSITIONAL_OR_KEYWORD]


def _merged(method: Callable[..., Any], arguments: list[Any], keywords: dict[str, Any]) -> list[Any]:
    """Move the template parameters that Python takes before some of `arguments` in among them."""
    for place, name in enumerate(_parameter_names(method) if keywords else ()):
        if name in keywords and place < len(arguments):
            arguments.insert(place, keywords.pop(name))
    return arguments


class CoreCalls:
    """A method here whose name starts with `on_` takes the call of that name before the core does."""

    def __init__(self, core: BaseCore, operands: Operands, site_of: Callable[[Stack], Site]) -> None:
        self._core = core
        self._operands = operands
        self._target = operands.target
        self._queues = self._target.queues(core, operands.numbered, site_of)
        self._site_of = site_of
        self._handlers: dict[str, Any] = {}  # each is made at its first call

    def make(self, call: Call, record: Record | None = None) -> Any:
        """If it is given the call's record, it also finds which of the relocations may move."""
        core = self._core
        arguments = [self._operands.resolve(value, core) for value in call.arguments]
        own = self._own(call.name)
        intrinsic = self._target.intrinsics().find(call.name)
        method = own or intrinsic or getattr(self._target.calls, call.name, None)
        if method is None:
            raise illegal(f"{call.name} is for the host, and a kernel cannot call it")
        keywords = {name: self._operands.resolve_named(value, core) for name, value in call.keywords.items()}
        arguments = arguments if own else _merged(method, arguments, keywords)
        if record and record.size and record.moves is None:
            sent = list(record.call.arguments)
            sent = sent if own else _merged(method, sent, dict(record.call.keywords))
            record.moves = Moves(record.size, getattr(method, "relocations", _NOTHING_MOVES), sent, arguments)
        if own:
            return own(*arguments, **keywords)
        on_pointers = any(type(value) is Local and value.is_plain_pointer for value in call.arguments)
        with core.raw_pointers() if intrinsic or on_pointers else nullcontext():
            return method(core, *arguments, **keywords)

    def _own(self, name: str) -> Callable[..., Any] | None:
        if (word := name.partition("_")[0]) in self._target.handlers:
            if word not in self._handlers:
                self._handlers[word] = self._target.handlers[word](self._core, self._site_of)
            return getattr(self._handlers[word], f"on_{name}", None)
        return getattr(self, f"on_{name}", None) or getattr(self._queues, f"on_{name}", None)

    def on_size_never_given(self) -> None:
        message = "GetSize() of a GlobalTensor that was given no size is undefined on the chip; here it is 0"
        self._core.warn("uninitialised", message, "give SetGlobalBuffer the number of elements")

    def on_shared_with_host(self, key: str, is_store: bool) -> None:
        name = key.partition("/")[0]
        if is_store:
            message = f"the kernel writes the global variable {name}, and the host uses a copy of its own"
            raise KernelError("shared_global", message, "store the value in GM, and copy it back from there")
        message = f"the host has set the global variable {name}, and the kernel reads a copy of its own"
        raise KernelError("shared_global", message, "pass the value as an argument of the kernel")

    def on_place(self, position: int, address: int, size: int) -> None:
        """A LocalTensor is made over these bytes."""
        if size:
            self._operands.note_placed(
                self._core.set_aside(self._target.space_of(position), address, size, is_exclusive=False)
            )

    def on_divided_by_zero(self) -> None:
        message = "an integer is divided by zero; the chip does not stop, and its result is undefined"
        self._core.warn(
            "division_by_zero", message, "harmless if the result is not used; here the divisor is 1"
        )

    def on_notice(self, name: str, *details: Any) -> None:
        core = self._core
        found = warning_of(name, core.site().location, *details)
        found.cores.append(core.name)
        core.find(found, variant=name)

    def on_other_chip(self, name: str) -> None:
        raise illegal(f"{name} {self._target.lacks_it}")

    def on_crashed(self, number: int, address: int) -> None:
        raise crash(number, address)

    def on_assertion_failed(self, condition: str, message: str) -> None:
        raise failed_assertion(condition, message)
