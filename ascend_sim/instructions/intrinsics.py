"""The table of the compiler's intrinsics. Their C++ definitions and their reference page come from it."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any, NamedTuple, TypeVar

from ascend_sim.hardware.units import Space
from ascend_sim.instructions.calls import Relocations
from ascend_sim.instructions.issuer import Issuer
from ascend_sim.instructions.rules import illegal
from ascend_sim.layout.dtypes import DType
from ascend_sim.layout.layout import packed
from ascend_sim.layout.region import Allocation
from ascend_sim.layout.tensor import Tensor

Lowering = TypeVar("Lowering", bound=Callable[..., Any])

_PARAMETER = re.compile(r"(.*?) ?(\w+)(\[\d+\])?(?: = (.*))?")


class Parameter(NamedTuple):
    type: str
    name: str
    extent: str  # "[4]", or nothing
    default: str


@dataclass(eq=False)
class Intrinsic:
    """One overload. It has a lowering, or a body of plain C++, or a reason to be refused."""

    declaration: str
    summary: str
    key: str  # what its calls are sent as
    lowering: Callable[..., Any] | None = None
    derived: Mapping[str, str] = field(default_factory=dict)
    body: str | None = None
    refusal: str = ""
    uses: str = ""

    @property
    def name(self) -> str:
        return self.key.partition("/")[0]

    @property
    def result(self) -> str:
        return self.declaration.partition(f" {self.name}(")[0]

    @cached_property
    def parameters(self) -> list[Parameter]:
        listed = self.declaration.partition("(")[2].removesuffix(")").split(", ")
        return [Parameter(*found.groups("")) for found in map(_PARAMETER.fullmatch, listed) if found]

    @cached_property
    def sent(self) -> list[str]:
        """The names of the lowering's arguments, in the order in which C++ gives them."""
        own = [each.name for each in self.parameters if not each.name.startswith("unused_")]
        return [] if self.refusal else list(dict.fromkeys([*own, *self.derived]))

    @cached_property
    def relocations(self) -> Relocations:
        streams = self.name.startswith("copy_") and "__gm__" in self.declaration
        return Relocations(streams, self.sent.index("scalar") if "scalar" in self.sent else None)

    def __call__(self, core: Issuer, *arguments: Any) -> Any:
        if self.lowering is None:
            raise illegal(f"{self.name} cannot be simulated: {self.refusal}")
        return self.lowering(core, **dict(zip(self.sent, arguments, strict=True)))


class IntrinsicTable:
    """One generation's intrinsics, with the compiler's types that they take.

    A declaration is C++ without a template head: a type of one capital letter is a template parameter.
    """

    def __init__(self) -> None:
        self.overloads: dict[str, list[Intrinsic]] = {}
        self.types: dict[str, str] = {}  # the definition of each, by its name
        self._by_key: dict[str, Intrinsic] = {}

    def __iter__(self) -> Iterator[Intrinsic]:
        return iter(self._by_key.values())

    def take_from(self, base: "IntrinsicTable", but_not: str = "") -> None:
        """Add those of another generation that this one has not declared, nor matches with the pattern."""
        self.types = base.types | self.types
        for name, overloads in base.overloads.items():
            if name not in self.overloads and not re.fullmatch(but_not, name):
                self.overloads[name] = overloads
                self._by_key |= {entry.key: entry for entry in overloads}

    def contents(self) -> list[object]:
        """All that their C++ is generated from."""
        entries = [(x.key, x.declaration, x.derived, x.body, x.uses, bool(x.refusal)) for x in self]
        return [sorted(entries), sorted(self.types.items())]

    def find(self, key: str) -> Intrinsic | None:
        return self._by_key.get(key)

    def intrinsic(
        self, *declarations: str, summary: str = "", derived: Mapping[str, str] = {}, uses: str = ""
    ) -> Callable[[Lowering], Lowering]:
        """Enter overloads that share a lowering. Without a `summary`, they have its docstring.

        The lowering gets each parameter by name, but not those whose names start with `unused_`. A pointer
        arrives as a tensor that reaches to the end of its memory, and a `void*` as one of bytes. An array
        arrives as a tuple of numbers. `derived` adds or replaces arguments, by calls of intrinsics.h.
        `uses` names the enums whose members callers give, if the declaration does not.
        """

        def enter(lowering: Lowering) -> Lowering:
            for declaration in declarations:
                text = summary or lowering.__doc__ or ""
                self._add(declaration, text, lowering=lowering, derived=derived, uses=uses)
            return lowering

        return enter

    def inline(self, declaration: str, summary: str, body: str) -> None:
        """Enter one that is plain C++, and so is counted as scalar code."""
        self._add(declaration, summary, body=body)

    def refuse(self, *declarations: str, because: str) -> None:
        """Enter ones that compile, and stop the core that calls them."""
        for declaration in declarations:
            self._add(declaration, "", refusal=because)

    def enum(self, name: str, members: str) -> None:
        """Enter one of the compiler's enums. It reaches a lowering as its number."""
        self.types[name] = f"enum {name} {{ {', '.join(members.split())} }};"

    def _add(self, declaration: str, summary: str, **rest: Any) -> None:
        name = declaration.partition("(")[0].rpartition(" ")[2]
        overloads = self.overloads.setdefault(name, [])
        entry = Intrinsic(declaration, summary, f"{name}/{len(overloads)}", **rest)
        overloads.append(entry)
        self._by_key[entry.key] = entry


def bit_fields(word: int, *widths: int) -> list[int]:
    """Cut a packed word into fields of these widths, from its lowest bit on."""
    fields = []
    for width in widths:
        fields.append(word & (1 << width) - 1)
        word >>= width
    return fields


def at_address(core: Issuer, space: Space, address: int, dtype: DType) -> Tensor:
    """An operand that is given as a number."""
    return Tensor(_whole_memory(space, core.soc.capacity(space)), dtype, packed(1), address)


def has_repeats(core: Issuer, repeat: int) -> bool:
    """Warn of an intrinsic without any, as the basic API's calls do."""
    if not repeat:
        message = "this call has no elements; an empty call is reported to have stopped a chip"
        core.warn("no_effect", message, "skip the call when its repeats are 0")
    return bool(repeat)


@lru_cache(maxsize=64)
def _whole_memory(space: Space, capacity: int) -> Allocation:
    return Allocation(space, 0, capacity)
