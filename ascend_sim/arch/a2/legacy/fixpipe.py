"""L0C to GM or L1, with ReLU, narrowing and quantisation on the way."""

# mypy: ignore-errors
import numpy as np

from ascend_sim.arch.a2.legacy.base import (
    Action,
    Instruction,
    Issuer,
    as_elements,
    element_marks,
    illegal,
    plan_store,
    require_field,
    require_space,
    require_type,
)
from ascend_sim.arch.a2.legacy.copies import COPY_ISSUE, require_atomic_type, store
from ascend_sim.arch.a2.legacy.data_copy import rows_of, strip_bytes
from ascend_sim.arch.a2.legacy.load_data import Fractals
from ascend_sim.arch.a2.legacy.mmad import unit_flag_fractals
from ascend_sim.hardware.soc import Soc
from ascend_sim.hardware.units import BLOCK_BYTES, Pipe, Space
from ascend_sim.instructions.costs import Cost, Part, constant
from ascend_sim.instructions.requests import Rows
from ascend_sim.layout.dtypes import FLOATS, dtype_name, float16, float32, int8, int32, uint8, uint32, uint64
from ascend_sim.layout.layout import Format, c0_of, ceil_div
from ascend_sim.layout.memory import Memory
from ascend_sim.layout.region import region
from ascend_sim.layout.tensor import Tensor

_UNSCALED = {float32: FLOATS, int32: (int32,)}
_SCALED = {float32: (int8, uint8), int32: (float16, int8, uint8)}
# A quantisation parameter keeps only the top 19 bits of its fp32 scale.
_SCALE_BITS = 0xFFFFE000


def to_l1_cycles(soc: Soc, elements: int) -> float:
    return elements / soc.fixpipe.elements_per_cycle


class Fixpipe(Instruction):
    name = "FIX_L0C_TO_DST"
    pipe = Pipe.FIX
    issue = COPY_ISSUE
    latency = constant(Part.STORES, "fixpipe.latency_cycles")

    def __init__(
        self,
        dst: Tensor,
        src: Tensor,
        relu: bool,
        scale: float | Tensor | None,
        offset: int,
        unit_flag: int,
        atomic: str,
    ) -> None:
        _check_operands(dst, src, scale)
        require_field("the quantisation offset", offset, 255, least=-256)
        m, n = dst.shape
        self.operands = (dst, src)
        self._relu, self._offset = relu, offset
        self._scale = scale.with_layout(n) if isinstance(scale, Tensor) else scale
        self._from = Fractals(src[:m, :n])
        self.reads = (self._from.region,)
        if isinstance(self._scale, Tensor):
            self.reads += (self._scale.footprint(),)
        self.unit_flag, self.unit_fractals = unit_flag, unit_flag_fractals(unit_flag, self._from.region)

        if dst.layout.format is Format.ZN:
            rows = Rows(ceil_div(n, c0_of(dst.dtype)), m * BLOCK_BYTES, strip_bytes(dst))
        else:
            rows = rows_of(dst)
        stride = rows.pitch if dst.space is Space.L1 else 0
        self.writes = (region(dst.allocation, dst.address, rows.length, rows[::2], fractal_stride=stride),)
        if dst.space is Space.L1:
            self.work = Cost(Part.STORES, to_l1_cycles, (m * n,))
            return
        self.action, self.atomic = Action.TRANSFER, atomic
        self.work, self.transfer = plan_store(dst, rows, m * n)
        if atomic:
            require_atomic_type(dst.dtype)
            self.reads += self.writes

    def execute(self, memory: Memory) -> None:
        dst = self.operands[0]
        values = self._source(memory)
        if self._relu:
            values = np.maximum(values, 0)
        if self._scale is not None:
            scale, offset = self._parameters(memory)
            values = values.astype(float32) * scale
            if dst.dtype.itemsize == 1:
                bounds = np.iinfo(dst.dtype)
                values = (np.rint(values).clip(-256, 255) + offset).clip(bounds.min, bounds.max)
        self._store(memory, values.astype(dst.dtype), self.atomic)

    def spread(self, marks: Memory) -> None:
        dst = self.operands[0]
        carried = element_marks(self._source(marks))
        if isinstance(self._scale, Tensor):
            carried = np.maximum(carried, element_marks(self._scale.read(marks[self._scale.allocation])))
        if self.atomic:
            carried = np.maximum(carried, element_marks(dst.read(marks[dst.allocation])))
        self._store(marks, as_elements(carried, dst.dtype), "")

    def _source(self, memory: Memory) -> np.ndarray:
        m, n = self.operands[0].shape
        return self._from.matrix(memory)[:m, :n]

    def _parameters(self, memory: Memory) -> tuple[np.ndarray, np.ndarray | int]:
        if not isinstance(self._scale, Tensor):
            return (np.array([self._scale], float32).view(uint32) & _SCALE_BITS).view(float32), self._offset
        words = self._scale.read(memory[self._scale.allocation])
        nine_bits = ((words >> 37) & 0x1FF).astype(int32)
        return (words & _SCALE_BITS).astype(uint32).view(float32), (nine_bits ^ 0x100) - 0x100

    def _store(self, memory: Memory, values: np.ndarray, atomic: str) -> None:
        dst = self.operands[0]
        if atomic:
            held = dst.read(memory[dst.allocation])
            store(held, values, atomic)
            values = held
        dst.write(memory[dst.allocation], values)


def _check_operands(dst: Tensor, src: Tensor, scale: float | Tensor | None) -> None:
    require_space("the source of fixpipe", src, Space.L0C)
    require_space("the destination of fixpipe", dst, Space.GM, Space.L1)
    require_type("the source of fixpipe", src.dtype, (float32, int32))
    formats = (Format.ROW, Format.ZN) if dst.space is Space.GM else (Format.ZN,)
    if src.layout.format is not Format.L0C or dst.layout.format not in formats or len(dst.shape) != 2:
        raise illegal(
            f"fixpipe moves an l0c_layout tile to a {' or '.join(formats)} matrix, not {src!r} to {dst!r}"
        )
    allowed = (_UNSCALED if scale is None else _SCALED)[src.dtype]
    if dst.dtype not in allowed:
        how = "without" if scale is None else "with"
        names = ", ".join(map(dtype_name, allowed))
        raise illegal(
            f"{how} a scale, fixpipe turns {dtype_name(src.dtype)} into {names}, not {dtype_name(dst.dtype)}"
        )
    if isinstance(scale, Tensor):
        require_space("per-column scales", scale, Space.FB)
        require_type("per-column scales", scale.dtype, (uint64,))
    require_field("nSize", dst.shape[1], 4095)
    require_field("mSize", dst.shape[0], 8192 if dst.layout.format is Format.ROW else 65535)


class FixpipeOps(Issuer):
    def fixpipe(
        self,
        dst: Tensor,
        src: Tensor,
        *,
        relu: bool = False,
        scale: float | Tensor | None = None,
        offset: int = 0,
        unit_flag: int = 0,
    ) -> None:
        """Store `dst`'s extent of the accumulator. The two types choose the conversion.

        `scale` is one number, or a 64-bit parameter for each column in the fixpipe buffer.
        `offset` goes with one scale and an 8-bit output.
        """
        self._require_pipe(Pipe.FIX, "fixpipe")
        if dst.size:
            self._issue_old(Fixpipe(dst, src, relu, scale, offset, unit_flag, self._atomic))
