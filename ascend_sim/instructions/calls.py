"""The table of Ascend C's names. Python's calls, the C++ headers and the reference page all come from it."""

import re
from collections.abc import Callable, Mapping, Sequence
from enum import Enum
from functools import wraps
from typing import Annotated, Any, NamedTuple, TypeVar, cast

from ascend_sim.hardware.units import Space
from ascend_sim.instructions.issuer import Issuer, Recording, remember
from ascend_sim.instructions.requests import LINE
from ascend_sim.instructions.template import Op
from ascend_sim.layout.tensor import Tensor

# The fields of parameter structs, with their C++ types.
U8 = Annotated[int, "uint8_t"]
U16 = Annotated[int, "uint16_t"]
U32 = Annotated[int, "uint32_t"]
U64 = Annotated[int, "uint64_t"]
I32 = Annotated[int, "int32_t"]

_GM = Space.GM
_DESTINATION = re.compile(r"\([^,]* dst\w*[,\[)]")

Method = TypeVar("Method", bound=Callable[..., Any])
Class = TypeVar("Class", bound=type)


class Call(NamedTuple):
    method: Callable[..., Any]
    declarations: Sequence[str]


class Struct(NamedTuple):
    python: type
    name: str
    template: str
    constructors: Sequence[str] | None
    names: Mapping[str, str]
    members: str


class Enumeration(NamedTuple):
    python: type[Enum]
    name: str
    is_scoped: bool
    prefix: str
    values: Mapping[str, int]


# In the order of their definition, which is the order that C++ needs too. A string is C++ as it stands.
TABLE: list[Call | Struct | Enumeration | str] = []


def call(
    *declarations: str, replays: bool = True, streams: bool = False, takes_tiles: bool = False
) -> Callable[[Method], Method]:
    """Make a method a call of the core. Each declaration is one C++ overload that forwards to it.

    C++ passes the parameters by position, and each template parameter whose name starts in lower
    case by that name; a type arrives as a dtype. `Local<T>` and `Global<T>` are tensors, and
    `Scalar<T>` is a T, or the element type if T is a TensorTrait. An array arrives as a tuple, and its
    length may be another parameter. A plain `&` reference is not passed: it takes a result.

    A call is lowered once for each line, arguments and state of the registers, and then replayed.
    Give `replays=False` if it does more than issue and write registers. Give `streams=True` to a
    copy `(dst, src, ...)`, as a loop gives it new addresses each time: see `_streamed`.

    A call whose first parameter is the tensor `dst` warns if it touches nothing of it. A tile call has no
    declaration to show that, and says `takes_tiles=True`.
    """

    def decorate(method: Method) -> Method:
        if takes_tiles or any(_DESTINATION.search(declaration) for declaration in declarations):
            method = _warning_if_empty(method, takes_tiles)
        lower = _streamed(method) if streams else method

        @wraps(method)
        def enter(self: Issuer, *args: Any, **options: Any) -> Any:
            if self._calling is not None:
                self._side_effects += not replays
                return lower(self, *args, **options)
            site, batch = self._site(), self._batch
            key: Any = (site, self._registers, method, args) if replays else None
            if options and replays:
                key += tuple(options.items())
            try:
                recording = self._calls.get(key)
            except TypeError:  # a list or an array among the arguments
                recording = key = None
            if recording is not None:
                batch.ops += recording[0]
                batch.instructions += recording[1]
                self._registers = recording[2]
                return None

            first, before = len(batch.ops), batch.instructions
            particulars = self._side_effects + self._identity_reads
            self._side_effects += not replays
            self._calling = site
            try:
                result = lower(self, *args, **options)
            finally:
                self._calling = None
            if result is None and key and particulars == self._side_effects + self._identity_reads:
                recording = Recording(batch.ops[first:], batch.instructions - before, self._registers)
                remember(self._calls, key, recording)
            return result

        if declarations:
            TABLE.append(Call(method, declarations))
        return cast(Method, _unrecorded_if_counted(lower, enter) if streams else enter)

    return decorate


def _warning_if_empty(method: Method, takes_tiles: bool) -> Method:
    """Only the outermost call is judged, as one that is made of others may have an empty part."""

    @wraps(method)
    def lower(self: Issuer, *args: Any, **options: Any) -> Any:
        if self._is_working:
            return method(self, *args, **options)
        ops, warnings = self._batch.ops, self._warnings
        first, self._is_working = len(ops), True
        try:
            result = method(self, *args, **options)
        finally:
            self._is_working = False
        dst = args[0] if args else None
        # Given only tiles, a call works out its own instructions, and an empty tile needs none.
        is_spared = takes_tiles and len(ops) == first and all(isinstance(x, Tensor) for x in args)
        if warnings == self._warnings and not (is_spared or any(_touches(op, dst) for op in ops[first:])):
            message = (
                f"this {method.__name__} has no elements; an empty call is reported to have stopped a chip"
            )
            self._warn("no_effect", message, "skip the call when its count, repeats or mask are 0")
        return result

    return cast(Method, lower)


def _touches(op: Op, dst: Any) -> bool:
    for tensor, operand in zip(op.tensors, op.template.operands, strict=True):
        is_dst = not isinstance(dst, Tensor) or tensor.allocation is dst.allocation
        if is_dst and (operand.read or operand.written):
            return True
    return False


def _streamed(method: Callable[..., None]) -> Callable[..., None]:
    """Of a GM address, a copy reads only its place in a line. If it is told its extent, it reads no layout.

    If that lowering is one instruction, perhaps after register writes, later calls only place its template.
    """

    def lower(self: Issuer, dst: Any, src: Any, *rest: Any, **options: Any) -> None:
        if dst.coord or src.coord:
            return method(self, dst, src, *rest, **options)
        batch, target, source = self._batch, dst.allocation.space, src.allocation.space
        key: Any = (
            self._calling, self._registers, method, rest,
            target, dst.dtype, dst.base % LINE if target is _GM else dst.base,
            source, src.dtype, src.base % LINE if source is _GM else src.base,
        )  # fmt: skip
        if options or not rest or rest[0] is None:
            key += (dst.layout, src.layout, *options.items())
        try:
            recording = self._calls.get(key)
        except TypeError:  # a list among the arguments
            recording = key = None
        if recording is not None:
            ops, instructions, self._registers = recording
            if len(ops) > 1:
                batch.ops += ops[:-1]
                batch.instructions += instructions
            self._issue_at(ops[-1].template, (dst, src), ())
            return None
        first, side_effects = len(batch.ops), self._side_effects
        method(self, dst, src, *rest, **options)
        ops = batch.ops[first:]
        operands = [[*map(id, op.tensors)] for op in ops]
        is_single = operands[-1:] == [[id(dst), id(src)]] and not any(operands[:-1])
        if key and is_single and side_effects == self._side_effects and not ops[-1].immediates:
            writes = sum(op.template.count for op in ops[:-1])
            remember(self._calls, key, Recording(ops, writes, self._registers))
        return None

    return lower


def _unrecorded_if_counted(lower: Callable[..., None], replayed: Callable[..., None]) -> Callable[..., None]:
    """A copy that is told its extent seldom comes back to an address, so its ops are not worth keeping."""

    @wraps(replayed)
    def enter(self: Issuer, dst: Any, src: Any, *rest: Any, **options: Any) -> None:
        if options or not rest or rest[0] is None or self._calling is not None:
            return replayed(self, dst, src, *rest, **options)
        self._calling = self._site()
        try:
            return lower(self, dst, src, *rest)
        finally:
            self._calling = None

    return enter


def struct(
    name: str = "",
    *,
    template: str = "",
    constructors: Sequence[str] | None = None,
    names: Mapping[str, str] = {},
    members: str = "",
) -> Callable[[Class], Class]:
    """Enter a NamedTuple as a parameter struct. Its fields are annotated as U16, bool, an enum and so on.

    A field's C++ name is its own in camel case, or those in `names`, where several are aliases.
    `constructors` lists the fields that each takes, beside the one that takes none; by default one
    takes them all, and with an empty list the struct is an aggregate.
    """

    def enter(python: Class) -> Class:
        TABLE.append(Struct(python, name or python.__name__, template, constructors, names, members))
        return python

    return enter


def enumeration(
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
        TABLE.append(Enumeration(python, name or python.__name__, is_scoped, prefix, numbers))
        return python

    return enter


def cpp(text: str) -> None:
    """Enter C++ that forwards nothing itself, such as a constant, or an old name for a call."""
    TABLE.append(text)
