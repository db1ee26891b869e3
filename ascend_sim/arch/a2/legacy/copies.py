"""Copies in bursts and ND2NZ: the instructions behind `data_copy` and `data_copy_pad`."""

# mypy: ignore-errors
import numpy as np

from ascend_sim.arch.a2.legacy.base import (
    Action,
    Instruction,
    illegal,
    plan_load,
    plan_store,
    require_field,
    require_type,
)
from ascend_sim.hardware.soc import Soc
from ascend_sim.hardware.units import BLOCK_BYTES, Pipe, Space
from ascend_sim.instructions.costs import Cost, Part, constant
from ascend_sim.instructions.requests import Rows
from ascend_sim.layout.dtypes import FLOATS, DType, float16, float32, int8, int16, int32
from ascend_sim.layout.layout import ceil_div, round_up
from ascend_sim.layout.memory import Memory
from ascend_sim.layout.region import region
from ascend_sim.layout.tensor import Tensor

BLOCK = np.dtype(f"V{BLOCK_BYTES}")
COPY_ISSUE = constant(Part.SCALAR, "scalar.copy_issue_cycles")
STORE_LATENCY = constant(Part.STORES, "dma.store_latency_cycles")
_LOAD_LATENCY = constant(Part.L2_LOADS, "l2.latency_cycles")
_COMBINE = {"add": np.add, "max": np.maximum, "min": np.minimum}

_ROUTES = {
    (Space.GM, Space.UB): (Pipe.MTE2, "MOV_OUT_TO_UB"),
    (Space.GM, Space.L1): (Pipe.MTE2, "MOV_OUT_TO_L1"),
    (Space.GM, Space.L0A): (Pipe.MTE2, "MOV_OUT_TO_L0A"),
    (Space.GM, Space.L0B): (Pipe.MTE2, "MOV_OUT_TO_L0B"),
    (Space.UB, Space.GM): (Pipe.MTE3, "MOV_UB_TO_OUT"),
    (Space.L1, Space.GM): (Pipe.MTE3, "MOV_L1_TO_OUT"),
    (Space.UB, Space.UB): (Pipe.V, "MOV_UB_TO_UB"),
    (Space.L1, Space.BT): (Pipe.MTE1, "MOV_L1_TO_BT"),
    (Space.L1, Space.FB): (Pipe.FIX, "MOV_L1_TO_FB"),
}


def on_core_copy_cycles(soc: Soc, size: int, into: Space) -> float:
    if into is Space.UB:
        return max(soc.vector.least_cycles, size / 256 * soc.vector.repeat_cycles.simple)
    start = soc.fixpipe.parameter_load_cycles if into is Space.FB else 0
    return max(soc.vector.least_cycles, start + size / soc.mte1.table_bytes_per_cycle)


def rows_view(memory: Memory, tensor: Tensor, rows: Rows) -> np.ndarray:
    count, length, pitch = rows
    data, start = memory[tensor.allocation], tensor.address
    if count == 1:
        return data[None, start : start + length]
    return np.ndarray((count, length), np.uint8, data, start, (pitch, 1))


def store(target: np.ndarray, values: np.ndarray, atomic: str) -> None:
    """Write to GM, or combine with it when an atomic mode is on."""
    target[...] = _COMBINE[atomic](target, values) if atomic else values


def require_atomic_type(dtype: DType) -> None:
    require_type("an atomic store", dtype, (*FLOATS, int8, int16, int32))


class BurstCopy(Instruction):
    """Copies rows of bytes. With `pad`, inbound rows are filled up to whole 32 B blocks."""

    issue = COPY_ISSUE

    def __init__(
        self, dst: Tensor, src: Tensor, rows: Rows, dst_pitch: int, atomic: str, pad: "Padding | None" = None
    ) -> None:
        route = _ROUTES.get((src.space, dst.space))
        if route is None:
            raise illegal(
                f"no copy leads from {src.space} to {dst.space}", _other_route(src.space, dst.space)
            )
        self.pipe, self.name = route
        self.operands = (dst, src)
        self._from, self._pad = rows, pad
        self._to = Rows(rows.count, pad.filled(rows.length) if pad else rows.length, dst_pitch)
        self.reads = (region(src.allocation, src.address, rows.length, (rows.count, rows.pitch)),)
        self.writes = (region(dst.allocation, dst.address, self._to.length, (rows.count, dst_pitch)),)
        if src.space is Space.GM:
            self.action, self.latency = Action.TRANSFER, _LOAD_LATENCY
            self.work, self.transfer = plan_load(src, rows, dst.space)
        elif dst.space is Space.GM:
            self.action, self.latency, self.atomic = Action.TRANSFER, STORE_LATENCY, atomic
            self.work, self.transfer = plan_store(dst, self._to)
            if atomic:
                require_atomic_type(dst.dtype)
                self.reads += self.writes
        else:
            part, unit = (Part.VECTOR, "vector") if dst.space is Space.UB else (Part.L1_TO_L0, "fixpipe")
            self.work = Cost(part, on_core_copy_cycles, (rows.count * rows.length, dst.space))
            self.latency = constant(part, f"{unit}.latency_cycles")

    def execute(self, memory: Memory) -> None:
        dst, src = self.operands
        target, source = rows_view(memory, dst, self._to), rows_view(memory, src, self._from)
        if self.atomic:
            store(target.view(dst.dtype), source.view(dst.dtype), self.atomic)
        elif self._pad:
            self._pad.copy(target.view(dst.dtype), source.view(dst.dtype), self._pad.value)
        else:
            target[...] = source

    def spread(self, marks: Memory) -> None:
        dst, src = self.operands
        target, source = rows_view(marks, dst, self._to), rows_view(marks, src, self._from)
        if self._pad:
            self._pad.copy(
                target.view(dst.dtype), source.view(dst.dtype), None if self._pad.value is None else 0
            )
        else:
            store(target, source, self.atomic and "max")


class Padding:
    """What DataCopyPad puts before and after each inbound row."""

    def __init__(self, left: int, right: int, value: float | None, dtype: DType) -> None:
        require_field("the left padding in bytes", left * dtype.itemsize, BLOCK_BYTES)
        require_field("the right padding in bytes", right * dtype.itemsize, BLOCK_BYTES)
        self.value = value
        self._left = left
        self._extra = (left + right) * dtype.itemsize

    def filled(self, length: int) -> int:
        return round_up(length + self._extra, BLOCK_BYTES)

    def copy(self, target: np.ndarray, source: np.ndarray, value: float | None) -> None:
        # With no value the chip repeats the row's first element.
        target[...] = source[:, :1] if value is None else value
        target[:, self._left : self._left + source.shape[1]] = source


class BiasCopy(BurstCopy):
    """L1 to the bias table, which widens fp16 on the way."""

    def __init__(self, dst: Tensor, src: Tensor, count: int) -> None:
        require_type("the bias copy", src.dtype, (float16, float32, int32))
        require_type("the bias table", dst.dtype, (int32,) if src.dtype == int32 else (float32,))
        super().__init__(dst, src, Rows(1, count * src.dtype.itemsize, 0), 0, "")
        self._to = Rows(1, count * dst.dtype.itemsize, 0)
        self.writes = (region(dst.allocation, dst.address, self._to.length),)

    def execute(self, memory: Memory) -> None:
        dst, src = self.operands
        rows_view(memory, dst, self._to).view(dst.dtype)[...] = rows_view(memory, src, self._from).view(
            src.dtype
        )

    def spread(self, marks: Memory) -> None:
        dst, src = self.operands
        widening = dst.dtype.itemsize // src.dtype.itemsize
        rows_view(marks, dst, self._to)[...] = rows_view(marks, src, self._from).repeat(widening, axis=1)


class Nd2Nz(Instruction):
    """Cuts GM rows into 32 B blocks and lays them in L1 as strips of fractals, `strip` bytes apart."""

    name = "MOV_OUT_TO_L1_MULTI_ND2NZ"
    pipe = Pipe.MTE2
    action = Action.TRANSFER
    issue = constant(Part.SCALAR, "scalar.tile_issue_cycles")
    latency = _LOAD_LATENCY

    def __init__(self, dst: Tensor, src: Tensor, rows: Rows, strip: int) -> None:
        width = src.dtype.itemsize
        require_field("nValue (rows)", rows.count, 16384)
        require_field("dValue (row length)", rows.length // width, 65535)
        require_field("dstNzC0Stride", strip // BLOCK_BYTES, 16384, least=1)
        if rows.count > 1:
            require_field("srcDValue (the pitch)", rows.pitch // width, 65535, 1, "copy the rows one by one")
        self.operands = (dst, src)
        self._rows, self._strip = rows, strip
        self.work, self.transfer = plan_load(src, rows, Space.L1, converts=True)
        strips = (ceil_div(rows.length, BLOCK_BYTES), strip)
        self.reads = (self.transfer.region,)
        self.writes = (
            region(dst.allocation, dst.address, rows.count * BLOCK_BYTES, strips, fractal_stride=strip),
        )

    def execute(self, memory: Memory) -> None:
        dst, src = self.operands
        count, length, _ = self._rows
        whole, tail = divmod(length, BLOCK_BYTES)
        shape, strides = (count, whole + bool(tail)), (BLOCK_BYTES, self._strip)
        # Gathering whole rows first spares the host's cache, and zero-fills each row's last block.
        rows = (np.zeros if tail else np.empty)(shape, BLOCK)
        rows.view(np.uint8)[:, :length] = rows_view(memory, src, self._rows)
        np.ndarray(shape, BLOCK, memory[dst.allocation], dst.address, strides)[...] = rows

    spread = execute  # type: ignore[assignment]


def _other_route(source: Space, destination: Space) -> str:
    if source is Space.L0C:
        return "use fixpipe"
    return (
        "use load_data" if source is Space.L1 and destination in (Space.L0A, Space.L0B) else "go through GM"
    )
