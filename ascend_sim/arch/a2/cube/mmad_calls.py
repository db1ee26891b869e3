"""Mmad, and the modes that it reads."""

from enum import Enum
from typing import NamedTuple

from ascend_sim.arch.a2.architecture import A2
from ascend_sim.arch.a2.cube.mmad import HF32TransMode, Mmad, Start
from ascend_sim.arch.a2.cube.sparse import SparseMmad
from ascend_sim.arch.a2.cube.tables import table_at
from ascend_sim.arch.a2.cube.unit_flag import track_unit_flag
from ascend_sim.arch.a2.hardware_flags import emit_between_flags
from ascend_sim.arch.a2.lacking import LACKS_IT
from ascend_sim.arch.a2.loads.sparse import indices_of
from ascend_sim.arch.a2.table import call, enumeration, struct
from ascend_sim.arch.a2.vector.saturation import RESULTS_SATURATE
from ascend_sim.hardware.units import Pipe, Space
from ascend_sim.instructions.calls import I32, U8, U16
from ascend_sim.instructions.issuer import Issuer
from ascend_sim.instructions.registers import Register
from ascend_sim.instructions.rules import illegal, require_same_type, require_space, require_type
from ascend_sim.layout.dtypes import SMALL_FLOATS, accumulator_type, dtype_name, float32, int4, int8
from ascend_sim.layout.tensor import Tensor

HF32 = Register("HF32", False, Pipe.M, "set_hf32_mode(False)", always_harms=True)
HF32_TIES = Register("HF32 rounding", HF32TransMode.NEAREST_EVEN, Pipe.M)
ROW_MAJOR = Register("row-major mmad", False, Pipe.M)
_OF_OLDER_CHIPS = ("fm_offset", "en_ssparse", "en_winograd_a", "en_winograd_b")


@enumeration()
class HF32Mode(Enum):
    """The argument of `set_hf32_mode`."""

    ENABLE = 0
    DISABLE = 1


MMAD_CONSTRUCTORS = [
    "m n k is_bias fm_offset en_ssparse en_winograd_a en_winograd_b",
    "m n k unit_flag cmatrix_source cmatrix_init_val",
]


@struct(constructors=MMAD_CONSTRUCTORS, lacks="disable_gemv")
class MmadParams(NamedTuple):
    """The sizes of an mmad, and what C starts from.

    That is zero with `cmatrix_init_val`, else the bias table with `cmatrix_source`, else C itself.
    `is_bias` is an old way to turn `cmatrix_init_val` off. With `k_direction_align` an fp32 A is
    laid out for k rounded up to 16, as a transposing load leaves it. `disable_gemv` is for Ascend 950.
    """

    m: U16 = 0
    n: U16 = 0
    k: U16 = 0
    is_bias: bool = False
    fm_offset: I32 = 0
    en_ssparse: bool = False
    en_winograd_a: bool = False
    en_winograd_b: bool = False
    unit_flag: U8 = 0
    k_direction_align: bool = False
    cmatrix_source: bool = False
    cmatrix_init_val: bool = True
    disable_gemv: bool = False


@call(
    "template <typename T, typename U, typename S> "
    "void Mmad(Local<T> dst, Local<U> fm, Local<S> filter, const MmadParams& params)",
    "template <typename T, typename U, typename S, typename V> "
    "void Mmad(Local<T> dst, Local<U> fm, Local<S> filter, Local<V> bias, const MmadParams& params)",
)
def mmad(core: Issuer, c: Tensor, a: Tensor, b: Tensor, *rest: Tensor | MmadParams) -> None:
    """`mmad(c, a, b, params)` or `mmad(c, a, b, bias, params)`: add A·B to zero, to C or to a bias row.

    A is zZ and B is nZ, packed to the sizes in `params`. With m = 1, A is a plain vector.
    """
    _require_operands(core, c, a, b)
    params, start, bias = read_arguments(core, c, a, rest)
    if params.disable_gemv:
        raise illegal(f"MmadParams.disable_gemv {LACKS_IT}", "give m=16 for a tile of one row")
    is_fp32 = a.dtype == float32
    pads_k = is_fp32 and params.k_direction_align
    hf32 = core.register(HF32_TIES) if is_fp32 and core.register(HF32) else None
    order = core.register(ROW_MAJOR)
    saturates = c.dtype == float32 and core.register(RESULTS_SATURATE)
    sizes = (params.m, params.n, params.k)
    mmad = Mmad(a.dtype, *sizes, start, params.unit_flag, pads_k, hf32, order, saturates)
    multiply(core, mmad, params, c, a, b, *bias)


@call(
    "template <typename T = int32_t, typename U = int8_t> "
    "void MmadWithSparse(Local<T> dst, Local<U> fm, Local<U> filter, const MmadParams& params)"
)
def mmad_with_sparse(core: Issuer, c: Tensor, a: Tensor, b: Tensor, params: MmadParams) -> None:
    """As `mmad` for int8, with the k/2 × n weights and the indices that `load_data_with_sparse` brought.

    Two weights meet each four elements of A's row: the first that at its index, and the second that
    at its index plus one. The time is assumed: that of a dense mmad with half the k.
    """
    _require_operands(core, c, a, b)
    require_type("mmad_with_sparse", a.dtype, (int8,))
    if params.k_direction_align:
        raise illegal("a sparse mmad needs kDirectionAlign to be false")
    if params.is_bias:
        core.warn("ignored_parameter", "a sparse mmad does not read isBias", "clear cmatrixInitVal")
    start = _start(params.cmatrix_init_val, params.cmatrix_source)
    order = core.register(ROW_MAJOR)
    mmad = SparseMmad(int8, params.m, params.n, params.k, start, params.unit_flag, False, None, order)
    multiply(core, mmad, params, c, a, b, *_first_bias(core, c, params, start), indices_of(b, core.soc))


@call("void SetHF32Mode(HF32Mode mode)", "void SetHF32Mode(bool on)")
def set_hf32_mode(core: Issuer, on: bool | HF32Mode) -> None:
    """Make fp32 mmads twice as fast by rounding their inputs to 11 fraction bits."""
    core.set_register(HF32, on is HF32Mode.ENABLE if isinstance(on, HF32Mode) else bool(on))


@call("void SetHF32TransMode(HF32TransMode mode)", "void SetHF32TransMode(bool mode)")
def set_hf32_trans_mode(core: Issuer, mode: bool | HF32TransMode) -> None:
    """Choose how HF32 rounds ties. True is NEAREST_ZERO; a core starts with NEAREST_EVEN."""
    if not isinstance(mode, HF32TransMode):
        mode = HF32TransMode.NEAREST_ZERO if mode else HF32TransMode.NEAREST_EVEN
    core.set_register(HF32_TIES, mode)


@call("void SetMMLayoutTransform(bool row_major)")
def set_mm_layout_transform(core: Issuer, row_major: bool) -> None:
    """Make later mmads finish their result fractals along N first, or else along M first.

    The order shows in the trace and changes no value. On a chip it decides how closely a fixpipe
    with the unit flag can follow; no measurement of that exists, so both orders take the same time.
    """
    core.set_register(ROW_MAJOR, bool(row_major))


@call("void SetMMRowMajor()")
def set_mm_row_major(core: Issuer) -> None:
    """`set_mm_layout_transform(True)`, which suits a fixpipe that writes plain rows."""
    set_mm_layout_transform(core, True)


@call("void SetMMColumnMajor()")
def set_mm_column_major(core: Issuer) -> None:
    """`set_mm_layout_transform(False)`, which suits a fixpipe that writes fractals."""
    set_mm_layout_transform(core, False)


def read_arguments(
    core: Issuer, c: Tensor, a: Tensor, rest: tuple[Tensor | MmadParams, ...]
) -> tuple[MmadParams, Start, list[Tensor]]:
    """Those after C, A and B: the parameters, what C starts from, and the bias if that is read."""
    match rest:
        case (MmadParams() as params,):
            start = _start(params.cmatrix_init_val and not params.is_bias, params.cmatrix_source)
            return params, start, _first_bias(core, c, params, start)
        case (Tensor() as given, MmadParams() as params):
            start = _start_with_bias(core, c, a, given, params)
            return params, start, [given] if start is Start.BIAS else []
    raise illegal("after C, A and B, mmad takes MmadParams, or a bias and MmadParams")


def require_memories(core: Issuer, c: Tensor, a: Tensor, b: Tensor) -> None:
    core.require_pipe(Pipe.M, "mmad")
    require_space("mmad's A", a, Space.L0A)
    require_space("mmad's B", b, Space.L0B)
    require_space("mmad's C", c, Space.L0C)


def _require_operands(core: Issuer, c: Tensor, a: Tensor, b: Tensor) -> None:
    require_memories(core, c, a, b)
    if a.dtype in SMALL_FLOATS:
        raise illegal(f"an mmad of {dtype_name(a.dtype)} {LACKS_IT}")
    require_type("mmad", a.dtype, A2.types.cube_inputs)
    require_same_type("mmad", a, b)
    require_type("the accumulator", c.dtype, (accumulator_type(a.dtype),))


def _first_bias(core: Issuer, c: Tensor, params: MmadParams, start: Start) -> list[Tensor]:
    """Without a tensor for it, the bias is what the table begins with."""
    return [table_at(core.soc, Space.BT, 0, params.n, c.dtype)] if start is Start.BIAS else []


def _start_with_bias(core: Issuer, c: Tensor, a: Tensor, bias: Tensor, params: MmadParams) -> Start:
    require_space("the bias", bias, Space.BT, Space.L0C)
    require_same_type("the bias", c, bias)
    if a.dtype == int4:
        raise illegal("an int4 mmad takes no bias tensor", "add the bias on a vector core")
    if params.cmatrix_init_val:
        message = "cmatrixInitVal is true, so C starts from zero and the bias is not added"
        core.warn("ignored_parameter", message, "set cmatrixInitVal to false")
    elif bias.space is Space.L0C and bias.address != c.address:
        message = "with a bias in L0C the cube adds to C itself, wherever the bias lies"
        core.warn("ignored_parameter", message, "put the bias in the bias table")
    return _start(params.cmatrix_init_val, bias.space is Space.BT)


def multiply(core: Issuer, mmad: Mmad, params: MmadParams, *operands: Tensor) -> None:
    for name in _OF_OLDER_CHIPS:
        if getattr(params, name):
            message = f"{core.context.architecture.name} does not read MmadParams.{name}"
            core.warn("ignored_parameter", message, "leave it at 0")
    if mmad.m and mmad.n and mmad.k:
        track_unit_flag(core, emit_between_flags(core, mmad, *operands))
    else:
        mmad.check(None)


def _start(from_zero: bool, from_bias: bool) -> Start:
    if from_zero:
        return Start.ZERO
    return Start.BIAS if from_bias else Start.L0C
