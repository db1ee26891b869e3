"""The fixpipe: it has more conversions than Atlas A2's, writes columns too, and reaches UB."""

from collections.abc import Sequence

import numpy as np

from ascend_sim.arch.a2.cube import fixpipe as a2
from ascend_sim.arch.a2.cube.fixpipe import FIXPIPE_LATENCY, SOURCE_ROW_BYTES, Matrices, Placement
from ascend_sim.arch.a2.cube.quantisation import (
    CONVERSIONS,
    Conversion,
    QuantMode_t,
    Scaling,
    quantise,
    scaled_by,
)
from ascend_sim.arch.a2.cube.unit_flag import flagged_fractals
from ascend_sim.arch.a2.memory.transfers import COPY_ISSUE
from ascend_sim.arch.a2.vector.saturation import saturated
from ascend_sim.arch.ascend950.numerics import rounding
from ascend_sim.arch.ascend950.soc import Ascend950Soc
from ascend_sim.hardware.units import BLOCK_BYTES, Space
from ascend_sim.instructions.base import Timing
from ascend_sim.instructions.costs import Cost, Part
from ascend_sim.instructions.footprint import Bytes, Operand, strided
from ascend_sim.instructions.requests import Rows
from ascend_sim.instructions.rules import illegal, require_field
from ascend_sim.layout.dtypes import (
    SMALL_FLOATS,
    bfloat16,
    float16,
    float32,
    fp8_e4m3,
    hifloat8,
    int8,
    int32,
    uint8,
)

_SCALED = {
    "QF322FP8_PRE": (float32, fp8_e4m3),
    "QF322HIF8_PRE_HYBRID": (float32, hifloat8),
    "QF322HIF8_PRE": (float32, hifloat8),  # of two modes with the same types, a tile call takes the last
    "QS322BF16_PRE": (int32, bfloat16),
    "QF322F16_PRE": (float32, float16),
    "QF322BF16_PRE": (float32, bfloat16),
    "QF322F32_PRE": (float32, float32),
}
_CONVERSIONS = CONVERSIONS | {
    QuantMode_t[prefix + name]: Conversion(scaling, {source: (target,)})
    for name, (source, target) in _SCALED.items()
    for prefix, scaling in (("", Scaling.SCALAR), ("V", Scaling.COLUMNS))
}
_HYBRID = (QuantMode_t.QF322HIF8_PRE_HYBRID, QuantMode_t.VQF322HIF8_PRE_HYBRID)


def on_core_cycles(soc: Ascend950Soc, elements: int, size: int, is_strided: bool) -> float:
    """The time of writing L1 or one UB."""
    paths = soc.cube_paths
    moving = max(elements / soc.fixpipe.elements_per_cycle, size / paths.fixpipe_bytes_per_cycle)
    return paths.fixpipe_start_cycles + moving * (paths.strided_fixpipe_passes if is_strided else 1)


class Fixpipe(a2.Fixpipe):
    """`dst_stride` always counts elements. `nz2nd` has the matrices of NZ2DN too, with a stride in rows."""

    nz2dn_step: int = 0  # with NZ2DN, the rows of L0C from one that it reads to the next
    keeps_nan: bool = False  # in fp8 that saturates

    conversions = _CONVERSIONS
    matrix_unit = SOURCE_ROW_BYTES

    @property
    def row_step(self) -> int:
        return (self.nz2dn_step or 1) * SOURCE_ROW_BYTES

    @property
    def strip_pitch(self) -> int:
        return self.dst_stride * self.dst_type.itemsize

    @property
    def runs(self) -> Rows:
        size = self.dst_type.itemsize
        return Rows(self.n, self.m * size, self.dst_stride * size) if self.nz2dn_step else super().runs

    def check_layout(self) -> None:
        require_field("mSize", self.m, 32767 if self.nz2dn_step else 65535)
        require_field("srcNzC0Stride", self.nz2dn_step, 65535)
        if self.channel_split and self.into is not Space.GM:
            raise illegal("channel split is only for fp32 that goes to GM as fractals")
        if self.nz2dn_step > 1 and self.unit_flag:
            raise illegal("NZ2DN takes the unit flag only with srcNzC0Stride 1", "order it with events")

    def footprint(self) -> Sequence[Operand]:
        dst, *rest = super().footprint()
        return (dst if self.into is Space.GM else dst._replace(alignment=BLOCK_BYTES), *rest)

    def timing(self, placement: Placement) -> Timing:
        if self.into is Space.GM:
            return super().timing(placement)
        elements = (self.nz2nd or Matrices()).count * self.m * self.n
        sizes = (elements, elements * self.dst_type.itemsize, self.nz2dn_step > 1)
        fractals = flagged_fractals(self.source_span(), placement.flagged_source)
        return Timing(COPY_ISSUE, Cost(Part.STORES, on_core_cycles, sizes), FIXPIPE_LATENCY, None, fractals)

    def converted(self, values: np.ndarray, words: np.ndarray) -> np.ndarray:
        if self.dst_type in (int8, uint8):
            return quantise(values, words, self.dst_type, may_shift=False)
        if self.scaling is not Scaling.NONE:
            values = scaled_by(values, words)
        if self.dst_type in SMALL_FLOATS:
            mode = rounding.MoreRoundModes["CAST_HYBRID" if self.mode in _HYBRID else "CAST_EVEN"]
            return rounding.converted(values, self.dst_type, mode, self.saturates, self.keeps_nan)
        values = values.astype(self.dst_type, copy=False)
        return saturated(values) if self.saturates and not np.isfinite(values).all() else values

    def pair_up(self, data: Bytes, values: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
        if not (self.nz2nd and self.nz2dn_step):
            return super().pair_up(data, values)
        size = self.dst_type.itemsize
        matrices, columns = (self.nz2nd.count, self.nz2nd.dst_stride * size), (self.n, self.runs.pitch)
        target = strided(data, self.dst_type, matrices, columns, (self.m, size))
        return [(target, np.ascontiguousarray(values.swapaxes(1, 2)))]
