"""The table of Ascend C's names. Python's calls, the C++ headers and the reference page all come from it."""

import inspect
import re
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from enum import Enum
from functools import wraps
from importlib import import_module
from itertools import count
from typing import Annotated, Any, NamedTuple, TypeVar, cast

import numpy as np

from ascend_sim.instructions.issuer import Issuer
from ascend_sim.instructions.op import Op
from ascend_sim.instructions.sync import Letter
from ascend_sim.instructions.trace_cache import split_tiles
from ascend_sim.layout.tensor import Tensor

# The fields of parameter structs, with their C++ types.
U8 = Annotated[int, "uint8_t"]
U16 = Annotated[int, "uint16_t"]
U32 = Annotated[int, "uint32_t"]
U64 = Annotated[int, "uint64_t"]
I32 = Annotated[int, "int32_t"]

NO_MEMORY = object()  # a C++ tensor that was never allocated, as a high-level call or a struct gets it

_NUMBERS = (float, int, np.generic)
_DESTINATION = re.compile(r"\([^,]* dst\w*[,\[)]")

Method = TypeVar("Method", bound=Callable[..., Any])
Class = TypeVar("Class", bound=type)


class Call(NamedTuple):
    method: Callable[..., Any]
    declarations: Sequence[str]
    is_high_level: bool = False  # C++ then passes all parameters but the first by name
    scratch: str = ""  # the parameter that gets the stack buffer, in the overloads that lack it
    sends: Mapping[str, str] = {}  # C++ expressions that go in place of the parameters of these names


class HostFunction(NamedTuple):
    """A function of the tiling API, which the host's code calls."""

    function: Callable[..., Any]
    declarations: Sequence[str]


class Relocations(NamedTuple):
    """Which of a call's arguments the trace cache may relocate. Each call has it as `relocations`."""

    streams: bool  # its tensors in GM
    scalar_place: int | None


class Struct(NamedTuple):
    python: type
    name: str
    template: str
    constructors: Sequence[str] | None
    names: Mapping[str, str]
    members: str
    lacks: str = ""


class Enumeration(NamedTuple):
    python: type[Enum]
    name: str
    is_scoped: bool
    prefix: str
    values: Mapping[str, int]
    added: type[Enum] | None = None  # a later generation's further members


Entry = Call | HostFunction | Struct | Enumeration | str  # a string is C++ as it stands


class CallTable:
    """One generation's calls, structs and enums, in the order of their definition, which C++ needs too.

    With a `base`, it has that table's entries first. A struct or an enum of its own takes the place of the
    base's of the same C++ name. A call of its own adds overloads, and the core's class picks the lowering.
    A high-level call or a host function takes the place of the base's of the same name in Python.
    """

    def __init__(self, base: "CallTable | None" = None) -> None:
        self._base = base
        self._dropped: list[re.Pattern[str]] = []
        self._entries: list[Entry] = []
        self._deferred: list[str] = []

    def __iter__(self) -> Iterator[Entry]:
        while self._deferred:
            import_module(self._deferred.pop(0))
        return iter(self._entries) if self._base is None else self._on_top_of(self._base)

    def _on_top_of(self, base: "CallTable") -> Iterator[Entry]:
        own = {each.name: each for each in self._entries if isinstance(each, Struct | Enumeration)}
        replaced = set(map(_library_name, self._entries)) - {None}
        for entry in base:
            if _library_name(entry) in replaced:
                continue
            if isinstance(entry, Struct | Enumeration):
                yield own.pop(entry.name, entry)
            elif isinstance(entry, str):
                yield from filter(self._keeps, [entry])
            elif declarations := tuple(filter(self._keeps, entry.declarations)):
                yield entry._replace(declarations=declarations)
        yield from (x for x in self._entries if not isinstance(x, Struct | Enumeration) or x.name in own)

    def _keeps(self, text: str) -> bool:
        return not any(pattern.search(text) for pattern in self._dropped)

    def drop(self, pattern: str) -> None:
        """Leave out each declaration of the base in which this regular expression is found."""
        self._dropped.append(re.compile(pattern))

    def more_members(self, base: type[Enum]) -> Callable[[Class], Class]:
        """Enter an Enum whose members C++ has in an enum of the base. A lowering may get one of either."""

        def enter(python: Class) -> Class:
            assert self._base is not None and issubclass(python, Enum)
            old = next(x for x in self._base._entries if isinstance(x, Enumeration) and x.python is base)
            numbers = dict(zip(python.__members__, count(max(old.values.values()) + 1)))
            self._entries.append(old._replace(values={**old.values, **numbers}, added=python))
            return python

        return enter

    def defer(self, module: str) -> None:
        """Name a module with more entries. It is imported when the table is first read."""
        self._deferred.append(module)

    def enter(self, entry: Entry) -> None:
        self._entries.append(entry)

    def call(
        self,
        *declarations: str,
        replays: bool = True,
        streams: bool = False,
        scalar: str = "",
        takes_tiles: bool = False,
    ) -> Callable[[Method], Method]:
        """Make a lowering a call of the core. Each declaration is one C++ overload that forwards to it.

        C++ passes the parameters by position, and each template parameter whose name starts in lower
        case by that name; a type arrives as a dtype. `Local<T>` and `Global<T>` are tensors, and
        `Scalar<T>` is a T, or the element type if T is a TensorTrait. An array arrives as a tuple, and its
        length may be another parameter. A plain `&` reference is not passed: it takes a result.

        A call is lowered once for each line, arguments and state of the registers, and then replayed.
        Give `replays=False` if it does more than issue and write registers. The trace cache can relocate
        two kinds of argument. Give `streams=True` to a copy `(dst, src, extent, ...)`, which reads of a GM
        address only its place in a line, and no layout if it is told its extent. Give as `scalar` the name of
        a parameter whose only use is to be the one immediate of the call's instructions.

        A call whose first parameter is the tensor `dst` warns if it touches nothing of it. A tile call has no
        declaration to show that, and says `takes_tiles=True`.
        """

        def decorate(method: Method) -> Method:
            if takes_tiles or any(_DESTINATION.search(declaration) for declaration in declarations):
                method = _warning_if_empty(method, takes_tiles)
            if declarations:
                self._entries.append(Call(method, declarations))
            return _as_call(method, replays, streams, scalar)

        return decorate

    def struct(
        self,
        name: str = "",
        *,
        template: str = "",
        constructors: Sequence[str] | None = None,
        names: Mapping[str, str] = {},
        members: str = "",
        lacks: str = "",
    ) -> Callable[[Class], Class]:
        """Enter a NamedTuple as a parameter struct. Its fields are annotated as U16, bool, an enum and so on.

        A field's C++ name is its own in camel case, or those in `names`, where several are aliases.
        `constructors` lists the fields that each takes, beside the one that takes none; by default one
        takes them all, and with an empty list the struct is an aggregate. `lacks` names a last field that
        only Python has.
        """

        def enter(python: Class) -> Class:
            self._entries.append(
                Struct(python, name or python.__name__, template, constructors, names, members, lacks)
            )
            return python

        return enter

    def enumeration(
        self,
        name: str = "",
        *,
        is_scoped: bool = True,
        prefix: str = "",
        values: Mapping[str, int] = {},
        lacks: str = "",
    ) -> Callable[[Class], Class]:
        """Enter an Enum. Its C++ values are `values`, else its own if they are integers, else its order.

        One that is not scoped is the compiler's own, and stands outside the AscendC namespace.
        `lacks` names a member that only Python has.
        """

        def enter(python: Class) -> Class:
            members: Mapping[str, Enum] = python.__members__  # type: ignore[attr-defined]
            numbers = values or {
                key: member.value if isinstance(member.value, int) else place
                for place, (key, member) in enumerate(members.items())
                if key != lacks
            }
            self._entries.append(Enumeration(python, name or python.__name__, is_scoped, prefix, numbers))
            return python

        return enter

    def cpp(self, text: str) -> None:
        """Enter C++ that forwards nothing itself, such as a constant, or an old name for a call."""
        self._entries.append(text)


def _library_name(entry: Entry) -> str | None:
    if isinstance(entry, HostFunction) or (isinstance(entry, Call) and entry.is_high_level):
        return entry[0].__name__
    return None


def _as_call(method: Method, replays: bool, streams: bool, scalar: str) -> Method:
    scalar_place = list(inspect.signature(method).parameters).index(scalar) - 1 if scalar else None
    relocations = Relocations(streams, scalar_place)

    @wraps(method)
    def enter(core: Issuer, *args: Any, **options: Any) -> Any:
        if not replays:
            core.do_not_record()
        if core.calling is not None:
            return method(core, *args, **options)
        site, tiles = core.site(), cast(list[Tensor], [])
        rest, value = args, None
        if streams:
            rest = split_tiles(args, tiles, bool(options) or len(args) < 3 or args[2] is None)
        elif scalar_place is not None and len(args) > scalar_place and is_number(args[scalar_place]):
            value = args[scalar_place]
            rest = (*args[:scalar_place], type(value), *args[scalar_place + 1 :])
        key: Hashable = (site, method, rest, *options.items()) if replays else None
        try:
            if key and core.replay(key, tiles, value):
                return None
        except TypeError:  # a list or an array among the arguments
            key = None
        since, core.calling = core.mark(), site
        try:
            result = method(core, *args, **options)
        finally:
            core.calling = None
        if key and result is None:
            core.record(since, key, tiles, has_scalar=value is not None)
        return result

    enter.relocations = relocations  # type: ignore[attr-defined]
    return cast(Method, enter)


def is_number(value: Any) -> bool:
    """Whether the trace cache could relocate it as a call's scalar."""
    return isinstance(value, _NUMBERS)


def _warning_if_empty(method: Method, takes_tiles: bool) -> Method:
    """Only the outermost call is judged, as one that is made of others may have an empty part."""

    @wraps(method)
    def lower(core: Issuer, *args: Any, **options: Any) -> Any:
        if core.is_in_call_with_dst:
            return method(core, *args, **options)
        ops, warnings = core.batch.ops, core.warnings
        first, core.is_in_call_with_dst = len(ops), True
        try:
            result = method(core, *args, **options)
        finally:
            core.is_in_call_with_dst = False
        dst = args[0] if args else None
        # Given only tiles, a call works out its own instructions, and an empty tile needs none.
        is_spared = takes_tiles and len(ops) == first and all(isinstance(x, Tensor) for x in args)
        if warnings == core.warnings and not (is_spared or any(_touches(op, dst) for op in ops[first:])):
            message = (
                f"this {method.__name__} has no elements; an empty call is reported to have stopped a chip"
            )
            core.warn("no_effect", message, "skip the call when its count, repeats or mask are 0")
        return result

    return cast(Method, lower)


def _touches(op: Op, dst: Any) -> bool:
    if isinstance(op.instruction, Letter):  # it asks another core to do so
        return True
    for tensor, operand in zip(op.tensors, op.template.operands, strict=True):
        is_dst = not isinstance(dst, Tensor) or tensor.allocation is dst.allocation
        is_dst = is_dst or tensor.allocation.owner is not None
        if is_dst and (operand.read or operand.written):
            return True
    return False
