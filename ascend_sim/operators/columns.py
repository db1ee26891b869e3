"""The combinations of types and formats that an OpDef allows. The vendor builds one kernel for each."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from ascend_sim.common.errors import UsageError
from ascend_sim.cpp.running.acl.tensors import PLAIN_FORMATS
from ascend_sim.operators.call import Call
from ascend_sim.operators.data_types import FRACTAL_NZ, ND, code_of, shown_format, shown_type
from ascend_sim.operators.definition import Port
from ascend_sim.operators.operands import Operand

_COLUMNS_SHOWN = 12


class Choice(NamedTuple):
    """One port's part of a column."""

    type: int
    format: int


Column = list[Choice]  # for the inputs, and then the outputs


def matching_columns(call: Call, *, exactly: bool = False) -> list[Column]:
    """Those that fit the call's tensors. Plain formats come first, unless the user names others."""
    ports = list(call.ports())
    count = _column_count([port for port, _ in ports])
    as_nd = [(port, list(map(_as_nd, operands))) for port, operands in ports]
    for given in (ports,) if exactly else (ports, as_nd):
        if found := [column for place in range(count) if (column := _fitted(given, place)) is not None]:
            break
    else:
        raise UsageError(_refusal(call, count))
    return sorted(
        found,
        key=lambda column: [sum(x.format == FRACTAL_NZ for x in column), sum(x.format != ND for x in column)],
    )


def _as_nd(operand: Operand) -> Operand:
    """ND also takes a format that only names the axes. The host part still sees that name."""
    return replace(operand, format=ND) if operand.format in PLAIN_FORMATS else operand


def types_by_column(ports: Sequence[Port]) -> list[list[tuple[int, ...]]]:
    """For each column, the types that each of these ports may have in it."""
    return [
        [_allowed(x.types, x.takes_any_type, place) for x in ports] for place in range(_column_count(ports))
    ]


def _column_count(ports: Sequence[Port]) -> int:
    return max((len(port.types) for port in ports if not port.takes_any_type), default=1) or 1


def _allowed(listed: tuple[int, ...], takes_any: bool, place: int) -> tuple[int, ...]:
    return listed if takes_any or len(listed) == 1 else listed[place : place + 1]


def _fitted(ports: Sequence[tuple[Port, list[Operand]]], place: int) -> Column | None:
    column: dict[int, Choice] = {}
    inputs: dict[str, Choice] = {}
    # A scalar may follow a later input.
    for at, (port, operands) in sorted(enumerate(ports), key=lambda x: bool(x[1][0].type_follows)):
        types = _allowed(port.types, port.takes_any_type, place)
        formats = _allowed(port.formats, port.takes_any_format, place) or (ND,)
        if port.type_follows in inputs:
            types = (inputs[port.type_follows].type,)
        if port.format_follows in inputs:
            formats = (inputs[port.format_follows].format,)
        given_types = [code_of(operand.dtype) for operand in operands]
        given_formats = [operand.format for operand in operands if operand.format is not None]
        if not types or not set(given_types) <= set(types) or not set(given_formats) <= set(formats):
            return None
        column[at] = Choice((given_types or types)[0], (given_formats or formats)[0])
        inputs.setdefault(port.name, column[at])
    return [column[at] for at in range(len(ports))]


def _refusal(call: Call, count: int) -> str:
    given = [(port, operands[0]) for port, operands in call.ports() if operands]
    with_formats = any(operand.format is not None for _, operand in given)

    def shown(port: Port, place: int) -> str:
        types = "|".join(map(shown_type, _allowed(port.types, port.takes_any_type, place)))
        formats = "|".join(map(shown_format, _allowed(port.formats, port.takes_any_format, place)))
        return f"{port.name}={types or f'as {port.type_follows}'}" + f":{formats or 'ND'}" * with_formats

    rows = list(dict.fromkeys(" ".join(shown(port, place) for port, _ in given) for place in range(count)))
    more = [f"and {len(rows) - _COLUMNS_SHOWN} more"] * (len(rows) > _COLUMNS_SHOWN)
    have = " ".join(
        f"{x.name}={shown_type(code_of(x.dtype))}{'' if x.format is None else f':{shown_format(x.format)}'}"
        for _, operands in call.ports()
        for x in operands
    )
    return "\n  ".join(
        [
            f"the OpDef of {call.definition.name} does not allow {have}; it allows",
            *rows[:_COLUMNS_SHOWN],
            *more,
        ]
    )
