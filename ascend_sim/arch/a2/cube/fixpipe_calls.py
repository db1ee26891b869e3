"""Fixpipe, DataCopy from L0C, and the registers that they read."""

from dataclasses import replace
from typing import Any

from ascend_sim.arch.a2.architecture import A2
from ascend_sim.arch.a2.cube.fixpipe import SOURCE_ROW_BYTES, Fixpipe, Matrices, overwrites_itself
from ascend_sim.arch.a2.cube.fixpipe_params import (
    CFG_NZ,
    CFG_ROW_MAJOR,
    DataCopyCO12DstParams,
    FixpipeConfig,
    FixpipeParamsV220,
)
from ascend_sim.arch.a2.cube.quantisation import Scaling, conversion_of, has_normal_scale, word_is_signed
from ascend_sim.arch.a2.cube.tables import table_at
from ascend_sim.arch.a2.cube.unit_flag import clear_unit_flags, track_unit_flag
from ascend_sim.arch.a2.hardware_flags import emit_between_flags
from ascend_sim.arch.a2.lacking import LACKS_IT
from ascend_sim.arch.a2.memory import data_copy as block_copies
from ascend_sim.arch.a2.memory.atomics import atomic_store
from ascend_sim.arch.a2.memory.params import DataCopyParams
from ascend_sim.arch.a2.table import call
from ascend_sim.arch.a2.vector.saturation import RESULTS_SATURATE
from ascend_sim.hardware.units import BLOCK_BYTES, Pipe, Space
from ascend_sim.instructions.issuer import Issuer
from ascend_sim.instructions.registers import Register
from ascend_sim.instructions.rules import illegal, misaligned, require_field, require_space, require_type
from ascend_sim.instructions.sync import PipeBarrier
from ascend_sim.layout.dtypes import DType, dtype_name, int8, uint8, uint64
from ascend_sim.layout.layout import ceil_div
from ascend_sim.layout.tensor import Tensor

WORD = Register("quantisation word", 0, Pipe.FIX)
WORDS_ADDRESS = Register("quantisation table", 0, Pipe.FIX)
MATRICES: Register[Matrices | None] = Register("NZ2ND", None, Pipe.FIX)

# Ascend C stages up to 256 words in the fixpipe buffer at once, and more than that 128 at a time.
_MOST_WORDS, _WORDS_AT_A_TIME = 256, 128
_TABLE_UNIT = A2.alignment[Space.FB]
_TEMPLATE = "template <typename T, typename U, const FixpipeConfig& config = CFG_ROW_MAJOR"


@call(
    *(
        f"{_TEMPLATE}> void Fixpipe({dst}<T> dst, Local<U> src, const FixpipeParamsV220& params)"
        for dst in ("Global", "Local")
    ),
    *(
        f"{_TEMPLATE}, typename S = uint64_t> "
        f"void Fixpipe({dst}<T> dst, Local<U> src, Local<S> words, const FixpipeParamsV220& params)"
        for dst in ("Global", "Local")
    ),
    streams=True,
)
def fixpipe(
    core: Issuer,
    dst: Tensor,
    src: Tensor,
    *rest: Tensor | FixpipeParamsV220,
    config: FixpipeConfig = CFG_ROW_MAJOR,
) -> None:
    """`fixpipe(dst, src, params)`: set the fixpipe's registers, and move L0C to GM or L1.

    `fixpipe(dst, src, words, params)` takes a word for each column from L1, and stages them at the
    start of the fixpipe buffer. As fractals, results lie in strips of 16 columns, of 32 for 8-bit
    types, and of 8 with channel split. On the way to GM it first waits for earlier fixpipes.
    """
    match rest:
        case (FixpipeParamsV220() as params,):
            words = None
        case (Tensor() as words, FixpipeParamsV220() as params):
            pass
        case _:
            raise illegal("after its tensors, fixpipe takes FixpipeParamsV220")
    require_fixpipe_operands(core, dst, src)
    fields = DataCopyCO12DstParams(
        n_size=params.n_size,
        m_size=params.m_size,
        dst_stride=params.dst_stride,
        src_stride=params.src_stride,
        unit_flag=params.unit_flag,
        quant_pre=params.quant_pre,
        relu_pre=int(params.relu_en),
        channel_split=params.is_channel_split,
        nz2nd_en=_writes_rows(core, dst, config),
    )
    if fields.nz2nd_en:
        set_fixpipe_nz2nd_flag(core, params.nd_num, params.src_nd_stride, params.dst_nd_stride)
    elif params.nd_num != 1:
        message = f"ndNum is {params.nd_num}, but a fixpipe that writes fractals moves one matrix"
        core.warn("ignored_parameter", message, "issue a fixpipe for each matrix")
    if words is not None:
        _fixpipe_with_words(core, dst, src, words, fields)
        return
    if conversion_of(params.quant_pre).scaling is Scaling.SCALAR:
        set_fixpipe_pre_quant_flag(core, params.deq_scalar)
    if dst.space is Space.GM:
        core.emit(PipeBarrier(Pipe.FIX))
    _copy_from_l0c(core, dst, src, fields)


@call(
    *(
        "template <typename T, typename U> "
        f"void DataCopy({dst}<T> dst, Local<U> src, const DataCopyCO12DstParams& params)"
        for dst in ("Global", "Local")
    ),
    streams=True,
)
def data_copy(core: Issuer, dst: Tensor, src: Tensor, fields: Any, /, *more: Any) -> None:
    """From L0C, with DataCopyCO12DstParams: a bare fixpipe, with the registers as they are.

    Every other form is a copy of whole blocks.
    """
    if src.space is not Space.L0C or isinstance(fields, int | DataCopyParams):
        block_copies.data_copy(core, dst, src, fields, *more)
        return
    if more or not isinstance(fields, DataCopyCO12DstParams):
        raise illegal("a data_copy from L0C takes DataCopyCO12DstParams", "or use fixpipe")
    require_fixpipe_operands(core, dst, src)
    require_plain_fields(core, fields)
    _copy_from_l0c(core, dst, src, fields)


def require_plain_fields(core: Issuer, fields: DataCopyCO12DstParams) -> None:
    require_field("reluPre", fields.relu_pre, 1, remedy="use 0, or 1 for ReLU")
    for name in ("sid", "clip_relu_pre", "elt_wise_op"):
        if getattr(fields, name):
            raise illegal(f"{core.context.architecture.name} needs DataCopyCO12DstParams.{name} to be 0")


@call("void SetFixpipeNz2ndFlag(uint16_t nd_num, uint16_t src_nd_stride, uint16_t dst_nd_stride)")
def set_fixpipe_nz2nd_flag(core: Issuer, nd_num: int, src_nd_stride: int, dst_nd_stride: int) -> None:
    """Make a `data_copy` with `nz2nd_en` move `nd_num` matrices, so many fractals and elements apart."""
    matrices = Matrices(nd_num, src_nd_stride, dst_nd_stride)
    matrices.check()
    core.set_register(MATRICES, matrices)


@call("void SetFixpipePreQuantFlag(uint64_t word)")
def set_fixpipe_pre_quant_flag(core: Issuer, word: int) -> None:
    """Give a `data_copy` from L0C its one quantisation word; see FixpipeParamsV220 for the bits."""
    require_field("the quantisation word", word, 2**64 - 1, remedy="keep its low 64 bits")
    core.set_register(WORD, int(word))


@call(
    "template <typename T> "
    "void SetFixPipeConfig(Local<T> relu_pre, Local<T> quant_pre, bool is_unit_flag = false)",
    "template <typename T, bool set_relu = false> "
    "void SetFixPipeConfig(Local<T> words, bool is_unit_flag = false)",
)
def set_fix_pipe_config(
    core: Issuer, words: Tensor, *rest: Tensor | bool, is_unit_flag: bool = False, set_relu: bool = False
) -> None:
    """Point the V modes at their words in the fixpipe buffer. `is_unit_flag` marks all of L0C empty.

    To do only that, give a tensor in L0C. Of two tensors the first is reserved, and the second counts.
    """
    if set_relu:
        raise illegal(f"{A2.name} takes no table for ReLU", "leave setRelu false")
    for argument in rest:
        if isinstance(argument, Tensor):
            words = argument
        else:
            is_unit_flag = bool(argument)
    require_space("the quantisation words", words, Space.FB, *[Space.L0C] * is_unit_flag)
    if words.space is Space.FB and words.address % _TABLE_UNIT:
        raise misaligned(Space.FB, words.address, _TABLE_UNIT)
    core.set_register(WORDS_ADDRESS, words.address)
    if is_unit_flag:
        clear_unit_flags(core)


def require_fixpipe_operands(core: Issuer, dst: Tensor, src: Tensor) -> None:
    core.require_pipe(Pipe.FIX, "fixpipe")
    require_space("the source of fixpipe", src, Space.L0C)
    targets = [target for source, target in core.context.architecture.paths if source is Space.L0C]
    if dst.space is Space.UB and Space.UB not in targets:
        raise illegal(f"a fixpipe into UB {LACKS_IT}", "go through GM")
    require_space("the destination of fixpipe", dst, *targets)
    require_type("the source of fixpipe", src.dtype, A2.types.accumulators)


def _writes_rows(core: Issuer, dst: Tensor, config: FixpipeConfig) -> bool:
    if config not in (CFG_NZ, CFG_ROW_MAJOR):
        raise illegal(f"{A2.name} has CFG_NZ and CFG_ROW_MAJOR, not {config}")
    if config == CFG_ROW_MAJOR and dst.space is Space.L1:
        core.warn(
            "ignored_parameter", "into L1 a fixpipe writes fractals, whatever its config", "give CFG_NZ"
        )
        return False
    return config == CFG_ROW_MAJOR


def takes_words(core: Issuer, words: Tensor, fields: DataCopyCO12DstParams, scaling: Scaling) -> bool:
    require_space("the quantisation words", words, Space.L1)
    require_type("the quantisation words", words.dtype, (uint64,))
    require_field("nSize", fields.n_size, 4095)
    if scaling is not Scaling.COLUMNS:
        message = f"given words and quantPre {fields.quant_pre.name}, fixpipe moves nothing"
        core.warn("no_effect", message, "use a mode that begins with V, or give no words")
    return scaling is Scaling.COLUMNS


def _fixpipe_with_words(
    core: Issuer, dst: Tensor, src: Tensor, words: Tensor, fields: DataCopyCO12DstParams
) -> None:
    if not takes_words(core, words, fields, conversion_of(fields.quant_pre).scaling):
        return
    step = _MOST_WORDS if fields.n_size <= _MOST_WORDS else _WORDS_AT_A_TIME
    if fields.n_size > step and not fields.nz2nd_en and dst.dtype.itemsize == 1:
        message = f"each {step} columns are placed as if 8-bit fractals did not merge, leaving gaps"
        core.warn("fractal_stride", message, f"move at most {_MOST_WORDS} columns at a time")
    for first in range(0, fields.n_size, step):
        columns, strips = min(step, fields.n_size - first), first // 16
        stage_words(core, after(words, first * uint64.itemsize), columns)
        skipped = first * dst.dtype.itemsize if fields.nz2nd_en else strips * fields.dst_stride * BLOCK_BYTES
        source = after(src, strips * fields.src_stride * SOURCE_ROW_BYTES)
        _copy_from_l0c(core, after(dst, skipped), source, fields._replace(n_size=columns))


def stage_words(core: Issuer, words: Tensor, count: int) -> None:
    table = table_at(core.soc, Space.FB, 0, count, uint64)
    # The chip lets a fixpipe finish with the old words before new ones land; the barrier stands for that.
    core.emit(PipeBarrier(Pipe.FIX))
    in_blocks = DataCopyParams(1, ceil_div(count * uint64.itemsize, _TABLE_UNIT))
    block_copies.data_copy(core, table, words, in_blocks)
    set_fix_pipe_config(core, table)
    core.emit(PipeBarrier(Pipe.FIX))


def _copy_from_l0c(core: Issuer, dst: Tensor, src: Tensor, fields: DataCopyCO12DstParams) -> None:
    empty_l0c(core, dst, src, fields, *read_registers(core, fields))


def read_registers(core: Issuer, fields: DataCopyCO12DstParams) -> tuple[Matrices | None, int, Tensor]:
    """The matrices, the one word, and the words in the fixpipe buffer."""
    matrices = core.register(MATRICES) if fields.nz2nd_en else None
    if fields.nz2nd_en and matrices is None:
        message = "nz2ndEn reads a register that this kernel has not set; one matrix is assumed"
        core.warn("uninitialised", message, "call set_fixpipe_nz2nd_flag first")
        matrices = Matrices()
    if matrices and not matrices.count:
        core.warn("no_effect", "ndNum is 0, so the fixpipe moves nothing", "give 1 for one matrix")
    step = 8 if fields.channel_split else 16
    if not fields.nz2nd_en and fields.n_size % step:
        message = f"for fractals the manual needs nSize to be a multiple of {step}, not {fields.n_size}"
        core.warn("unexpected_result", message, "round it up")
    words = table_at(core.soc, Space.FB, core.register(WORDS_ADDRESS), fields.n_size, uint64)
    return matrices, core.register(WORD), words


def empty_l0c(
    core: Issuer,
    dst: Tensor,
    src: Tensor,
    fields: DataCopyCO12DstParams,
    matrices: Matrices | None,
    word: int,
    words: Tensor | None,
) -> None:
    """Issue the instruction. The mode decides whether it takes `word`, `words` or neither."""
    scaling = conversion_of(fields.quant_pre).scaling
    atomic, atomic_type = atomic_store(core, dst.dtype) if dst.space is Space.GM else ("", dst.dtype)
    fixpipe = Fixpipe(
        into=dst.space,
        dst_type=dst.dtype,
        src_type=src.dtype,
        n=fields.n_size,
        m=fields.m_size,
        dst_stride=fields.dst_stride,
        src_stride=fields.src_stride,
        unit_flag=fields.unit_flag,
        mode=fields.quant_pre,
        relu=bool(fields.relu_pre),
        channel_split=fields.channel_split,
        nz2nd=matrices,
        word=word if scaling is Scaling.SCALAR else 0,
        saturates=core.register(RESULTS_SATURATE),
        atomic=atomic,
        atomic_type=atomic_type,
    )
    issue_fixpipe(core, fixpipe, dst, src, words)


def issue_fixpipe(core: Issuer, fixpipe: Fixpipe, dst: Tensor, src: Tensor, words: Tensor | None) -> None:
    if not fixpipe.m or not fixpipe.n or (fixpipe.nz2nd and not fixpipe.nz2nd.count):
        fixpipe.check(None)
        return
    table = [words] if words and fixpipe.scaling is Scaling.COLUMNS else []
    track_unit_flag(core, emit_between_flags(core, fixpipe, dst, src, *table))
    warn_of_fields(core, fixpipe)


def warn_of_fields(core: Issuer, fixpipe: Fixpipe) -> None:
    if overwrites_itself(fixpipe):
        message = "this fixpipe's rows overlap, and the chip writes them in no fixed order"
        core.warn("race", message, "raise dstStride or dstNdStride")
    if fixpipe.channel_split and fixpipe.unit_flag:
        message = "the manual rules out channel split together with the unit flag"
        core.warn("unexpected_result", message, "order the mmad and this fixpipe with events")
    if fixpipe.scaling is Scaling.SCALAR:
        _warn_of_word(core, fixpipe.word, fixpipe.dst_type)


def _warn_of_word(core: Issuer, word: int, dtype: DType) -> None:
    if not has_normal_scale(word):
        message = "the scale is infinite, NaN or subnormal, and the chip's result for that is undefined"
        core.warn("unexpected_result", message, "give a normal number")
    if dtype in (int8, uint8) and word_is_signed(word) != (dtype == int8):
        made = "int8" if word_is_signed(word) else "uint8"
        message = f"bit 46 of the word asks for {made}, and the tensor is {dtype_name(dtype)}"
        core.warn("unexpected_result", message, "set bit 46 for int8, and clear it for uint8")


def after(tensor: Tensor, skipped_bytes: int) -> Tensor:
    return replace(tensor, base=tensor.base + skipped_bytes)
