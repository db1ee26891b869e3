"""The tile forms of the cube's calls, with the fields read off the tiles' layouts."""

from typing import Any

from ascend_sim.arch.a2.cube.fixpipe import SOURCE_ROW_BYTES, Matrices
from ascend_sim.arch.a2.cube.fixpipe_calls import require_fixpipe_operands
from ascend_sim.arch.a2.cube.fixpipe_params import CFG_ROW_MAJOR, DataCopyCO12DstParams, FixpipeConfig
from ascend_sim.arch.a2.loads.convolution_calls import SETS_BOTH
from ascend_sim.arch.a2.loads.fractal_calls import require_l1_to_l0
from ascend_sim.arch.a2.loads.fractals import FRACTAL, LINES
from ascend_sim.arch.a2.loads.params import IsResetLoad3dConfig
from ascend_sim.arch.a2.memory.params import DataCopyParams
from ascend_sim.arch.a2.tiles import copies as tile_copies
from ascend_sim.arch.a2.tiles.cube import mmad_arguments, quantisation_for, strip_blocks
from ascend_sim.arch.a2.tiles.loads import TransposeTile, grid_of, side_of_square
from ascend_sim.arch.ascend950.cube import copies, fixpipe_calls, load_calls, mmad_calls
from ascend_sim.arch.ascend950.cube.fixpipe import Fixpipe
from ascend_sim.arch.ascend950.cube.params import Dn2NzParams, LoadData2DParamsV2
from ascend_sim.arch.ascend950.cube.to_ub import BY_M, BY_N
from ascend_sim.arch.ascend950.lacking import only_on_a2
from ascend_sim.arch.ascend950.memory import tiles as other_tiles
from ascend_sim.arch.ascend950.table import call
from ascend_sim.hardware.units import BLOCK_BYTES, Space
from ascend_sim.instructions.issuer import Issuer
from ascend_sim.instructions.rows import rows_of, strip_bytes
from ascend_sim.instructions.rules import illegal, require_type
from ascend_sim.layout.dtypes import FOUR_BITS, bits_of, bytes_of, float32
from ascend_sim.layout.layout import Format, c0_of, ceil_div
from ascend_sim.layout.tensor import Tensor

_FRACTALS = (Format.ZN, Format.NZ)
_PLAIN = (Format.ROW, Format.COL)
_SPLITS = {None: 0, "m": BY_M, "n": BY_N}


class TurnTile(TransposeTile):
    """One transposing load, cut to the tile's own fractals where the chip would turn whole squares."""

    name = "LOAD_2D_V2"
    count = 1


@call(streams=True, takes_tiles=True)
def data_copy(core: Issuer, dst: Tensor, src: Tensor, count: Any = None, *more: Any, **options: Any) -> None:
    """As on Atlas A2. From a column-major matrix to zN, or from a row-major one to nZ, this is DN2NZ."""
    copies.refuse_dropped_path(dst, src)
    is_to_fractals = dst.space is Space.L1 and dst.layout.format in _FRACTALS and len(src.shape) == 2
    if more or options or not (count is None or hasattr(count, "__index__")):
        copies.data_copy(core, dst, src, count, *more, **options)
    elif (src.space, dst.space) == (Space.L1, Space.BT):
        size = bytes_of(src.size if count is None else count, src.dtype)
        unit = BLOCK_BYTES * (2 if src.dtype == dst.dtype else 1)
        blocks = ceil_div(size, unit) * unit // BLOCK_BYTES
        copies.copy_bias(core, dst, src, DataCopyParams(1, blocks), spare=-size % unit)
    elif count is None and src.space is Space.GM and is_to_fractals and src.layout.format in _PLAIN:
        _copy_to_fractals(core, dst, src)
    else:
        other_tiles.data_copy(core, dst, src, count)


def _copy_to_fractals(core: Issuer, dst: Tensor, src: Tensor) -> None:
    if not src.size:
        return
    params = tile_copies.nd2nz_params(dst, src)
    if src.layout.format.by_columns == dst.layout.format.by_columns:
        copies.copy_to_fractals(core, dst, src, params)
    elif src.dtype in FOUR_BITS:
        raise illegal("DN2NZ moves whole bytes, so it cannot turn a 4-bit matrix", "let load_data turn it")
    else:
        turned = params._replace(n_value=params.d_value, d_value=params.n_value)
        copies.copy_to_fractals(core, dst, src, Dn2NzParams(*turned))


@call(takes_tiles=True)
def load_data(
    core: Issuer,
    dst: Tensor,
    src: Tensor,
    *ascend_c: Any,
    config: IsResetLoad3dConfig = SETS_BOTH,
) -> None:
    """Move the whole fractals of `src` from L1 to L0A (as zN) or L0B (as nZ) in one load, turned if need be.

    With further arguments it is Ascend C's LoadData, which can bring scales too.
    """
    if ascend_c and isinstance(ascend_c[-1], IsResetLoad3dConfig):
        ascend_c, config = ascend_c[:-1], ascend_c[-1]
    if ascend_c or config != SETS_BOTH:
        load_calls.load_data(core, dst, src, *ascend_c, config=config)
    elif src.size:
        _load_tile(core, dst, src)


def _load_tile(core: Issuer, dst: Tensor, src: Tensor) -> None:
    require_l1_to_l0("load_data", dst, src)
    wanted, found = Format.ZN if dst.space is Space.L0A else Format.NZ, src.layout.format
    if dst.space is Space.L0A and dst.layout.format is Format.ZZ:
        raise only_on_a2("a zZ tile in L0A", "lay A out as zN, which `architecture.l0a_format` names")
    if dst.layout.format is not wanted or found not in _FRACTALS:
        formats = f"{found} to {dst.layout.format}"
        raise illegal(f"load_data moves a zN or nZ tile to {wanted} in {dst.space}, not {formats}")
    bits, c0 = bits_of(dst.dtype), c0_of(dst.dtype)
    to = grid_of(dst, src.shape)
    covered = (to.down * c0, to.across * LINES) if wanted.by_columns else (to.down * LINES, to.across * c0)
    source = grid_of(src, covered)
    if found is not wanted and bits != 16:
        require_type("load_data", src.dtype, load_calls.LOADED_TYPES)
        down, across = (ceil_div(size, side_of_square(bits)) for size in src.shape)
        core.emit(TurnTile(dst.space, bits, to, source, (down, across)), dst, src)
        return
    steps = (source.across, source.down) if found.by_columns else (source.down, source.across)
    params = LoadData2DParamsV2(
        0, 0, *steps, source.strip // FRACTAL, to.strip // FRACTAL, found is not wanted
    )
    load_calls.load_rectangle(core, dst, src, params)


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
    has_scales: bool = False,
) -> None:
    """As on Atlas A2, with A as zN. One row in fractals needs no GEMV mode. `has_scales` makes it MmadMx."""
    *biases, params = mmad_arguments(a, b, ascend_c, init, m, n, k, bias, unit_flag)
    if a.layout.format is Format.ZZ:
        raise only_on_a2("a zZ tile in L0A", "lay A out as zN, which `architecture.l0a_format` names")
    if not ascend_c:
        params = params._replace(disable_gemv=a.layout.is_nested)
    mmad_calls.mmad(core, c, a, b, *biases, params, has_scales=has_scales)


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
    sub_block: int = 0,
    split: str | None = None,
) -> None:
    """As on Atlas A2, and also to a column-major matrix, to rows or columns in L1, and to UB.

    That is the UB of the vector core `sub_block`. With `split` as "m" or "n" both get a tile like `dst`: the
    first the upper or the left half of the accumulator, and the second the other half.
    """
    if ascend_c or config:
        if relu or offset or unit_flag or sub_block or split or scale is not None:
            raise illegal("fixpipe takes FixpipeParamsArch3510 or keywords, not both")
        fixpipe_calls.fixpipe(core, dst, src, *ascend_c, config=config or CFG_ROW_MAJOR)
        return
    require_fixpipe_operands(core, dst, src)
    to, size = dst.layout.format, dst.dtype.itemsize
    formats = [*_PLAIN, Format.ZN, *[Format.L0C] * (size == 4)]
    if src.layout.format is not Format.L0C or to not in formats or len(dst.shape) != 2:
        allowed = " or ".join(formats)
        raise illegal(f"fixpipe moves an l0c_layout tile to a {allowed} matrix, not {src!r} to {dst!r}")
    if split not in _SPLITS or ((split or sub_block) and dst.space is not Space.UB):
        raise illegal('fixpipe takes `sub_block`, or `split` as "m" or "n", and only into UB')
    mode, word, words = quantisation_for(core, dst, src, scale, offset, Fixpipe)
    is_plain = to in _PLAIN
    fields = DataCopyCO12DstParams(
        n_size=dst.shape[1] * (2 if split == "n" else 1),
        m_size=dst.shape[0] * (2 if split == "m" else 1),
        dst_stride=(rows_of(dst).pitch if is_plain else strip_blocks(core, dst) * BLOCK_BYTES) // size,
        src_stride=strip_bytes(src) // SOURCE_ROW_BYTES,
        unit_flag=unit_flag,
        quant_pre=mode,
        relu_pre=int(relu),
        channel_split=dst.dtype == float32 and to is Format.ZN,
        nz2nd_en=is_plain,
    )
    route = fixpipe_calls.Route(int(to is Format.COL), _SPLITS[split], sub_block)
    fixpipe_calls.empty_l0c(core, dst, src, fields, route, Matrices() if is_plain else None, word, words)
