"""Mmad and fixpipe of tiles, with the fields read off their layouts."""

from functools import lru_cache
from typing import Any

from ascend_sim.arch.a2.cube import fixpipe_calls, mmad_calls
from ascend_sim.arch.a2.cube.fixpipe import SOURCE_ROW_BYTES, Fixpipe, Matrices
from ascend_sim.arch.a2.cube.fixpipe_calls import empty_l0c, require_fixpipe_operands
from ascend_sim.arch.a2.cube.fixpipe_params import CFG_ROW_MAJOR, DataCopyCO12DstParams, FixpipeConfig
from ascend_sim.arch.a2.cube.mmad_calls import MmadParams
from ascend_sim.arch.a2.cube.quantisation import QuantMode_t, Scaling, word_of
from ascend_sim.arch.a2.table import call
from ascend_sim.hardware.units import BLOCK_BYTES, Space
from ascend_sim.instructions.issuer import Issuer
from ascend_sim.instructions.rows import rows_of, strip_bytes
from ascend_sim.instructions.rules import illegal, require_field, require_space, require_type
from ascend_sim.layout.dtypes import DType, dtype_name, float32, int8, int32, uint8, uint64
from ascend_sim.layout.layout import Format, c0_of, ceil_div
from ascend_sim.layout.tensor import Tensor


@call(takes_tiles=True)
def mmad(
    core: Issuer,
    c: Tensor,
    a: Tensor,
    b: Tensor,
    *ascend_c: Any,
    init: bool | None = None,
    m: int | None = None,
    n: int | None = None,
    k: int | None = None,
    bias: Tensor | None = None,
    unit_flag: int = 0,
) -> None:
    """C = A·B if `init`, else C += A·B; with `bias`, C = bias + A·B. Sizes default to the tensors'."""
    *biases, params = mmad_arguments(a, b, ascend_c, init, m, n, k, bias, unit_flag)
    if not ascend_c and params.m == 1 and a.layout.is_nested and params.k > c0_of(a.dtype):
        message = "with m = 1 the cube reads A as a plain vector, and this A is laid out in fractals"
        core.warn("fractal_stride", message, "give m=16 for a tile of one row, as catlass does")
    mmad_calls.mmad(core, c, a, b, *biases, params)


def mmad_arguments(
    a: Tensor,
    b: Tensor,
    ascend_c: tuple[Any, ...],
    init: bool | None,
    m: int | None,
    n: int | None,
    k: int | None,
    bias: Tensor | None,
    unit_flag: int,
) -> tuple[Any, ...]:
    """What Ascend C's Mmad takes after C, A and B."""
    if ascend_c:
        if unit_flag or any(option is not None for option in (init, m, n, k, bias)):
            raise illegal("mmad takes MmadParams or keywords, not both")
        return ascend_c
    if init is None:
        raise TypeError("mmad() needs init=True or init=False, or else MmadParams")
    m = a.shape[0] if m is None else m
    n = b.shape[1] if n is None else n
    k = a.shape[1] if k is None else k
    params = MmadParams(m, n, k, unit_flag=unit_flag, cmatrix_init_val=init and bias is None)
    if bias is None:
        return (params,)
    require_space("the bias", bias, Space.BT)
    return bias, params


@call(streams=True, takes_tiles=True)
def fixpipe(
    core: Issuer,
    dst: Tensor,
    src: Tensor,
    *ascend_c: Any,
    relu: bool = False,
    scale: float | Tensor | None = None,
    offset: int = 0,
    unit_flag: int = 0,
    config: FixpipeConfig | None = None,
) -> None:
    """Store `dst`'s extent of the accumulator. The two types choose the conversion.

    `scale` is one number, or a 64-bit word for each column in the fixpipe buffer. `offset` goes with
    one scale and an 8-bit output. It leaves the fixpipe's registers alone, and adds no barrier.
    """
    if ascend_c or config:
        if relu or offset or unit_flag or scale is not None:
            raise illegal("fixpipe takes FixpipeParamsV220 or keywords, not both")
        fixpipe_calls.fixpipe(core, dst, src, *ascend_c, config=config or CFG_ROW_MAJOR)
        return
    require_fixpipe_operands(core, dst, src)
    _require_layouts(dst, src)
    mode, word, words = quantisation_for(core, dst, src, scale, offset, Fixpipe)
    as_rows = dst.layout.format is Format.ROW
    fields = DataCopyCO12DstParams(
        n_size=dst.shape[1],
        m_size=dst.shape[0],
        dst_stride=rows_of(dst).pitch // dst.dtype.itemsize if as_rows else strip_blocks(core, dst),
        src_stride=strip_bytes(src) // SOURCE_ROW_BYTES,
        unit_flag=unit_flag,
        quant_pre=mode,
        relu_pre=int(relu),
        channel_split=dst.dtype == float32 and dst.layout.format is Format.ZN,
        nz2nd_en=as_rows,
    )
    empty_l0c(core, dst, src, fields, Matrices() if as_rows else None, word, words)


def quantisation_for(
    core: Issuer, dst: Tensor, src: Tensor, scale: float | Tensor | None, offset: int, kind: type[Fixpipe]
) -> tuple[QuantMode_t, int, Tensor | None]:
    """The mode among those of this kind of instruction, its one word, and its words."""
    require_field("the quantisation offset", offset, 255, least=-256)
    scaling, word, words = Scaling.NONE, 0, None
    if isinstance(scale, Tensor):
        require_space("per-column scales", scale, Space.FB)
        require_type("per-column scales", scale.dtype, (uint64,))
        scaling, words = Scaling.COLUMNS, scale
    elif scale is not None:
        scaling, word = Scaling.SCALAR, word_of(scale, offset, dst.dtype == int8)
    if offset and (scaling is not Scaling.SCALAR or dst.dtype not in (int8, uint8)):
        core.warn("ignored_parameter", "the offset counts only with one scale and an 8-bit output")
    return _mode_for(src.dtype, dst.dtype, scaling, kind), word, words  # type: ignore[arg-type]


def strip_blocks(core: Issuer, dst: Tensor) -> int:
    """The dstStride for a fractal tile, with a warning where the chip's fractals are not the tile's."""
    blocks = strip_bytes(dst) // BLOCK_BYTES
    if dst.dtype == int32 and dst.layout.format is Format.ZN:
        message = "the fixpipe writes int32 in fractals of 16×16, and this zN tensor has them 16×8"
        core.warn("fractal_stride", message, "give the destination l0c_layout(m, n)")
        return 2 * blocks
    if dst.dtype.itemsize == 1 and ceil_div(dst.shape[1], 16) % 2 and dst.shape[0] > 1:
        message = "the fixpipe leaves the last 16 of these 8-bit columns 16 wide, and zN has them 32 wide"
        core.warn("fractal_stride", message, "store a multiple of 32 columns")
    return blocks


def _require_layouts(dst: Tensor, src: Tensor) -> None:
    formats = [Format.ROW, Format.ZN] if dst.space is Space.GM else [Format.ZN]
    if dst.dtype.itemsize == 4:
        formats.append(Format.L0C)
    if src.layout.format is not Format.L0C or dst.layout.format not in formats or len(dst.shape) != 2:
        raise illegal(
            f"fixpipe moves an l0c_layout tile to a {' or '.join(formats)} matrix, not {src!r} to {dst!r}"
        )


@lru_cache(maxsize=64)
def _mode_for(source: DType, target: DType, scaling: Scaling, kind: type[Fixpipe]) -> QuantMode_t:
    modes = {
        each: mode
        for mode, conversion in kind.conversions.items()
        if conversion.scaling is scaling
        for each in conversion.targets.get(source, ())
    }
    if target not in modes:
        names = ", ".join(map(dtype_name, modes))
        raise illegal(
            f"{scaling.value}, fixpipe turns {dtype_name(source)} into {names}, not {dtype_name(target)}"
        )
    return modes[target]
