"""One call of an operator: the user's tensors and attributes, held to the OpDef."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

from ascend_sim.arch import generation_of
from ascend_sim.common.errors import UsageError, suggestion
from ascend_sim.hardware.soc import Soc
from ascend_sim.operators.attributes import attribute_values
from ascend_sim.operators.data_types import require_type
from ascend_sim.operators.definition import Definition, Port, Presence
from ascend_sim.operators.operands import Operand, described, input_operand

Given = Mapping[str, Sequence[Any]]  # by port; a list of tensors has several


@dataclass
class Call:
    """Each port has a list of tensors, which is empty if it is left out."""

    definition: Definition
    inputs: dict[str, list[Operand]]
    outputs: dict[str, list[Operand]]  # until it is planned, only those that the user describes
    attributes: dict[str, Any]
    in_place: dict[str, str] = field(default_factory=dict)  # for an output's tensor, the input's that it is

    def ports(self) -> Iterator[tuple[Port, list[Operand]]]:
        """The inputs, and then the outputs."""
        yield from ((port, self.inputs[port.name]) for port in self.definition.inputs)
        yield from ((port, self.outputs.get(port.name, [])) for port in self.definition.outputs)

    def require_types(self, soc: Soc) -> None:
        for _, operands in self.ports():
            for operand in operands:
                require_type(operand.dtype, generation_of(soc))

    @property
    def launches(self) -> bool:
        """CANN does nothing for a call whose outputs are all empty, unless the OpDef asks it to."""
        sizes = [operand.size for operands in self.outputs.values() for operand in operands]
        return self.definition.launches_if_empty or not sizes or any(sizes)

    @property
    def computed_outputs(self) -> list[Operand]:
        """Those whose shapes the kernel writes, through one more pointer."""
        return [x for port, operands in self.ports() if port.shape_is_computed for x in operands]

    @property
    def input_operands(self) -> list[Operand]:
        return list(chain.from_iterable(self.inputs.values()))


def operand_names(port: Port, count: int) -> list[str]:
    if port.presence is Presence.DYNAMIC:
        return [f"{port.name}.{place}" for place in range(count)]
    if count > 1:
        raise UsageError(f"'{port.name}' is one tensor, and is given {count}")
    return [port.name] * count


def bind_call(definition: Definition, inputs: Given, shapes: Given, attributes: Mapping[str, Any]) -> Call:
    _require_known(definition, inputs, definition.inputs, "input")
    _require_known(definition, shapes, [*definition.inputs, *definition.outputs], "input or output")
    lacking = [
        x.name for x in definition.inputs if x.presence is Presence.REQUIRED and not inputs.get(x.name)
    ]
    if lacking:
        raise UsageError(
            f"{definition.name} needs the input{'s' * (len(lacking) > 1)} {', '.join(lacking)}, "
            f"as in --input {lacking[0]}=TYPE:SHAPE; its inputs are {_listed(definition.inputs)}"
        )
    bound = {
        port.name: _inputs(port, inputs.get(port.name, ()), shapes.get(port.name))
        for port in definition.inputs
    }
    call = Call(definition, bound, {}, attribute_values(definition, attributes))
    for port in definition.outputs:
        if port.name in shapes and port.name not in bound:
            _describe_output(call, port, shapes[port.name])
    return call


def _describe_output(call: Call, port: Port, given: Sequence[Any]) -> None:
    """An input's name in place of TYPE:SHAPE gives the kernel the same memory for both."""
    if len(given) == 1 and isinstance(given[0], str) and (shared := call.inputs.get(given[0])):
        operands = dict(zip(operand_names(port, len(shared)), shared, strict=True))
        call.outputs[port.name] = [replace(x, name=name, read=None) for name, x in operands.items()]
        call.in_place |= {name: x.name for name, x in operands.items()}
    else:
        call.outputs[port.name] = list(map(described, operand_names(port, len(given)), given))


def _inputs(port: Port, given: Sequence[Any], shapes: Sequence[Any] | None) -> list[Operand]:
    if shapes and len(shapes) != len(given):
        raise UsageError(f"'{port.name}' has {len(given)} tensors, and --shape describes {len(shapes)}")
    return list(map(input_operand, operand_names(port, len(given)), given, shapes or [None] * len(given)))


def _require_known(definition: Definition, given: Given, ports: Sequence[Port], what: str) -> None:
    names = [port.name for port in ports]
    for name in given:
        if name not in names:
            raise UsageError(
                f"{definition.name} has no {what} {name!r}{suggestion(name, names)}; it has {_listed(ports)}"
            )


def _listed(ports: Sequence[Port]) -> str:
    notes = {Presence.OPTIONAL: " (optional)", Presence.DYNAMIC: " (a list)"}
    return ", ".join(port.name + notes.get(port.presence, "") for port in ports) or "none"
