"""Runs an operator's InferDataType, InferShape, TilingParse and tiling function for one call."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from ascend_sim.common.errors import UsageError
from ascend_sim.cpp.building.builder import Built
from ascend_sim.cpp.matmul_tiling.tilings import MatmulTilings
from ascend_sim.hardware.soc import Soc
from ascend_sim.operators.call import Call, operand_names
from ascend_sim.operators.columns import Column, matching_columns
from ascend_sim.operators.data_types import FRACTAL_NZ, ND, code_of, dtype_of
from ascend_sim.operators.definition import Port, Presence
from ascend_sim.operators.errors import RefusedCallError
from ascend_sim.operators.host_build import why_left_out
from ascend_sim.operators.host_part import HostPart
from ascend_sim.operators.operands import Operand
from ascend_sim.operators.platform_facts import operator_code
from ascend_sim.operators.tiling import Field, Tiling
from ascend_sim.runtime.device import MOST_BLOCKS

# Where the host sees the inputs that stay in GM. Nothing is mapped there.
_UNREADABLE, _UNREADABLE_STEP = 2**36, 2**28


class Plan(NamedTuple):
    call: Call  # with all its outputs, and every tensor's format
    column: Column
    tiling: Tiling
    log: str
    fills_outputs: bool  # those that have an InitValue

    def facts(self) -> dict[str, Any]:
        """As the JSON has them."""
        return {
            "name": self.call.definition.name,
            "tiling_key": self.tiling.key,
            "block_dim": self.tiling.block_dim,
            "workspace_bytes": self.tiling.workspace_bytes,
            "tiling": self.tiling.values(),
            "log": self.log,
        }


def plan_call(built: Built, soc: Soc, call: Call, matmul_tilings: MatmulTilings) -> Plan:
    """A step that fails or crashes raises UsageError."""
    name = call.definition.name
    if call.definition.uses_hccl:
        raise UsageError(f"{name} communicates with other chips by HCCL, which ascend-sim lacks")
    if not call.definition.has_tiling:
        raise UsageError(
            f"op_host/ registers no tiling function for {name}; add the file that does with --source FILE"
            + why_left_out(built, "IMPL_OP_OPTILING")
        )
    planner = _Planner(built, soc, call)
    planner.matmul_tilings = matmul_tilings
    planner.run("plan", name)
    if planner.tiling is None:
        raise UsageError(f"{planner.step} ended the process\n{planner.log}".rstrip())
    return Plan(planner.call, planner.column, planner.tiling, planner.log, planner.needs_atomic)


class _Planner(HostPart):
    """The other end of driver/read_node.h."""

    def __init__(self, built: Built, soc: Soc, call: Call) -> None:
        super().__init__(built, soc)
        self._given = call
        self._columns = matching_columns(call)
        self._stated = {port.name: self._stated_shapes(port) for port in call.definition.outputs}
        self._inferred: list[tuple[int, tuple[int, ...]]] = []
        self._fields: dict[str, Field] = {}
        self._choose(self._columns[0], self._stated)
        self.tiling: Tiling | None = None
        self.needs_atomic = False

    def _stated_shapes(self, port: Port) -> list[tuple[int, ...] | None]:
        """Of an output's tensors, with None for one that InferShape must give."""
        call, definition = self._given, self._given.definition
        is_inferred = definition.infers_shapes and operator_code(self._soc).infers_what_follows
        for source in (
            call.outputs.get(port.name),
            call.inputs.get(port.name),
            None if is_inferred else call.inputs.get(port.shape_follows),
        ):
            if source is not None:
                return [operand.shape for operand in source]
        if not definition.infers_shapes:
            if port.presence is Presence.OPTIONAL:
                return []
            raise UsageError(
                f"{definition.name} has no InferShape, so it needs --shape {port.name}=TYPE:SHAPE"
                + why_left_out(self.built, ".InferShape")
            )
        lists = (len(call.inputs[x.name]) for x in definition.inputs if x.presence is Presence.DYNAMIC)
        return [None] * (next(lists, 1) if port.presence is Presence.DYNAMIC else 1)

    def _choose(self, column: Column, shapes: dict[str, list[tuple[int, ...] | None]]) -> None:
        call, definition = self._given, self._given.definition
        inputs = {
            port.name: [
                replace(x, format=choice.format) if x.format is None else x for x in call.inputs[port.name]
            ]
            for port, choice in zip(definition.inputs, column, strict=False)
        }
        outputs = {
            port.name: [
                Operand(name, dtype_of(choice.type), shape or (), ND if shape is None else choice.format)
                for name, shape in zip(
                    operand_names(port, len(shapes[port.name])), shapes[port.name], strict=True
                )
            ]
            for port, choice in zip(definition.outputs, column[len(inputs) :], strict=True)
        }
        self.column, self.call = column, replace(call, inputs=inputs, outputs=outputs)
        self.call.require_types(self._soc)

    def on_operands(self, side: str) -> str:
        ports = self.call.inputs if side == "input" else self.call.outputs
        return " ".join(map(str, chain([len(ports)], *map(_numbers, ports.values()))))

    def on_attribute_value(self, place: int) -> str:
        return _counted(list(self.call.attributes.values())[place])

    def on_address_in_gm(self, place: int) -> int:
        """0 for an input whose values the host has."""
        ports = [port for port, operands in self.call.ports() for _ in operands]
        return 0 if ports[place].is_read else _UNREADABLE + place * _UNREADABLE_STEP

    def on_input_values(self, place: int) -> str:
        operand = self.call.input_operands[place]
        if operand.read is None:
            what = f"reads the values of '{operand.name}', and they are random"
            self.fail(
                what,
                self.session.site.location,
                f"give them, as --input {operand.name}=FILE or {operand.name}=TYPE:[1,2]",
            )
        return np.asarray(operand.read(operand), operand.dtype).tobytes().decode(errors="surrogateescape")

    def on_crashed(self, number: int, address: int) -> None:
        place, operands = (address - _UNREADABLE) // _UNREADABLE_STEP, self.call.input_operands
        if 0 <= place < len(operands):
            what = f"crashed: it reads the values of '{operands[place].name}', which are in GM"
            self.fail(what, self.session.site.location, "declare the input with ValueDepend(REQUIRED)")
        super().on_crashed(number, address)

    def on_step_begins(self, name: str) -> bool:
        """A caller who states every output never runs the inference, so it may well be wrong."""
        self.step = f"{name} of {self.call.definition.name}"
        return not name.startswith("Infer") or any(None in shapes for shapes in self._stated.values())

    def on_step_ended(self, status: int) -> None:
        if status:
            remedy = "if you call it without inference, describe each output with --shape NAME=TYPE:SHAPE"
            raise RefusedCallError(self.describe("failed", remedy=remedy * self.step.startswith("Infer")))

    def on_inferred(self, type_code: int, shape: tuple[int, ...]) -> None:
        self._inferred.append((type_code, shape))

    def on_inference_ended(self) -> None:
        """A type that no column has is dropped: msopgen's template gives every output its first input's."""
        inferred, types = iter(self._inferred), {}
        shapes: dict[str, list[tuple[int, ...] | None]] = {name: [] for name in self._stated}
        for place, (name, stated) in enumerate(self._stated.items(), len(self.call.inputs)):
            for known, (types[place], shape) in zip(stated, inferred, strict=False):
                if known is None and min(shape, default=0) < 0:
                    self.fail(
                        f"leaves the shape of '{name}' unknown: {shape}",
                        remedy=f"give --shape {name}=TYPE:SHAPE",
                    )
                shapes[name].append(shape if known is None else known)
        best = max(
            self._columns, key=lambda column: sum(column[at].type == code for at, code in types.items())
        )
        self._choose(best, shapes)
        if not self.call.launches:
            what = f"every output of {self.call.definition.name} is empty"
            raise RefusedCallError(f"{what}, so CANN would run neither its tiling nor its kernel")

    def on_field(self, name: str, dtype: str, offset: int, length: int) -> None:
        """A struct that is stored over another takes its place."""
        field = Field(np.dtype(dtype), offset, length)
        for other in [other for other, x in self._fields.items() if x.offset < field.end and offset < x.end]:
            del self._fields[other]
        self._fields[f"{name}@{offset}" if name in self._fields or not name else name] = field

    def on_tiled(
        self, key: int, blocks: int, ub_bytes: int, needs_atomic: bool, workspaces: Any, data: Any
    ) -> None:
        self.needs_atomic = needs_atomic
        if not 0 < blocks <= MOST_BLOCKS:
            what = f"asks for {blocks} blocks, and a launch has 1 to {MOST_BLOCKS}"
            self.fault("illegal_instruction", what, remedy="check SetBlockDim")
        self.tiling = Tiling(key, blocks, sum(workspaces), bytes(data), self._fields, ub_bytes)


def _numbers(operands: list[Operand]) -> Iterator[int]:
    yield len(operands)
    for operand in operands:
        stored = operand.format or 0
        yield from (code_of(operand.dtype), ND if stored == FRACTAL_NZ else stored, stored)
        yield from (len(operand.shape), *operand.shape, len(operand.storage_shape), *operand.storage_shape)


def _counted(value: object) -> str:
    """A list has its length before it."""
    if isinstance(value, tuple):
        return " ".join([str(len(value)), *map(_counted, value)])
    return str(int(value) if isinstance(value, bool) else value)
