"""What a host part declares: its operators' OpDefs, and its tiling structs."""

from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, NamedTuple

from ascend_sim.common.errors import UsageError, suggestion
from ascend_sim.cpp.building.builder import Built
from ascend_sim.hardware.soc import Soc
from ascend_sim.operators.host_part import HostPart
from ascend_sim.operators.platform_facts import operator_code, platform_fact
from ascend_sim.operators.project import plain_name


class Presence(IntEnum):
    """An OpDef's ParamType."""

    IGNORE = 0
    OPTIONAL = 1
    REQUIRED = 2
    DYNAMIC = 3  # a list of tensors
    VIRTUAL = 4


class Port(NamedTuple):
    """An input or an output. The n-th type and format of every port make the OpDef's n-th column."""

    name: str
    presence: Presence
    types: tuple[int, ...]
    takes_any_type: bool  # of its list, in every column
    formats: tuple[int, ...]
    takes_any_format: bool
    is_read: bool  # the host gets its values
    type_follows: str  # an input's name, or nothing
    format_follows: str
    shape_follows: str
    initial_value: tuple[float, ...]  # that an output is filled with: one, or one for each of its types
    is_scalar: bool  # the aclnn call takes it as an aclScalar
    is_scalar_list: bool
    is_array: bool  # or as an array, since it has ValueDepend
    shape_is_computed: bool  # the kernel writes it, and the planned one is only the room


class Attribute(NamedTuple):
    name: str
    kind: str  # bool, int, float, string, or one with list_ before it
    is_required: bool
    default: Any


class Member(NamedTuple):
    """Of a tiling struct."""

    type: str
    name: str
    length: int  # 0 if it is no array
    is_struct: bool


@dataclass
class Definition:
    """One operator, as it is declared for one chip."""

    name: str
    chips: tuple[str, ...]
    infers_shapes: bool
    has_tiling: bool
    uses_hccl: bool
    launches_if_empty: bool  # even if no output has an element
    settings: dict[str, str] = field(default_factory=dict)  # its ExtendCfgInfo
    inputs: list[Port] = field(default_factory=list)
    outputs: list[Port] = field(default_factory=list)
    attributes: list[Attribute] = field(default_factory=list)

    def is_for(self, soc: Soc) -> bool:
        return any(name in self.chips for name in chip_names(soc))

    @property
    def computes_shapes(self) -> bool:
        return any(port.shape_is_computed for port in self.outputs)


@dataclass
class Declarations:
    operators: list[Definition] = field(default_factory=list)
    structs: dict[str, list[Member]] = field(default_factory=dict)  # each after those inside it
    tilings: dict[str, str] = field(default_factory=dict)  # a struct's name, by Op or Op_KEY

    def operator(self, name: str | None) -> Definition:
        """The one of this name, in any spelling; or the only one."""
        names = [each.name for each in self.operators]
        found = [each for each in self.operators if not name or plain_name(each.name) == plain_name(name)]
        if len(found) == 1:
            return found[0]
        if not names:
            raise UsageError("op_host/ declares no operator: none of its files has an OpDef and OP_ADD")
        if name:
            raise UsageError(
                f"there is no operator {name!r}{suggestion(name, names)}; there is {', '.join(names)}"
            )
        raise UsageError(f"the project has several operators; choose one with --op, from {', '.join(names)}")


def chip_names(soc: Soc) -> tuple[str, ...]:
    """As AddConfig has it, and as it had it before."""
    name = str(platform_fact(soc, "version", "Short_SoC_version")).lower()
    return name, *operator_code(soc).older_names


def read_declarations(built: Built, soc: Soc) -> Declarations:
    reader = _Reader(built, soc)
    reader.run("describe", *chip_names(soc))
    return reader.found


class _Reader(HostPart):
    """The other end of driver/describe.h."""

    def __init__(self, built: Built, soc: Soc) -> None:
        super().__init__(built, soc)
        self.found = Declarations()

    def on_operator(self, *declared: Any) -> None:
        self.found.operators.append(Definition(*declared))

    def on_setting(self, key: str, value: str) -> None:
        self.found.operators[-1].settings[key] = value

    def on_port(self, side: str, name: str, presence: int, *rest: Any) -> None:
        definition = self.found.operators[-1]
        ports = definition.inputs if side == "input" else definition.outputs
        ports.append(Port(name, Presence(presence), *rest))

    def on_attribute(self, name: str, kind: str, is_required: bool, text: str, rows: Any, reals: Any) -> None:
        numbers = rows[0] if rows else reals
        default = {"string": text, "list_list_int": rows}.get(kind, numbers)
        if kind in ("bool", "int", "float"):
            (default,) = numbers
        self.found.operators[-1].attributes.append(Attribute(name, kind, is_required, default))

    def on_tiling_struct(self, name: str) -> None:
        self._members = self.found.structs[name] = []

    def on_member(self, *member: Any) -> None:
        self._members.append(Member(*member))

    def on_tiling_owner(self, owner: str, struct: str) -> None:
        self.found.tilings[owner] = struct
