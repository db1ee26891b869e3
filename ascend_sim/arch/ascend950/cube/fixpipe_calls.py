"""Fixpipe, and DataCopy from L0C."""

from typing import Any, NamedTuple

from ascend_sim.arch.a2.cube import fixpipe_calls as a2
from ascend_sim.arch.a2.cube.fixpipe import SOURCE_ROW_BYTES, Matrices
from ascend_sim.arch.a2.cube.fixpipe_params import (
    CFG_ROW_MAJOR,
    CO2Layout,
    DataCopyCO12DstParams,
    FixpipeConfig,
    FixpipeParamsV220,
)
from ascend_sim.arch.a2.cube.quantisation import QuantMode_t, Scaling
from ascend_sim.arch.a2.memory.atomics import atomic_store
from ascend_sim.arch.ascend950.cube.fixpipe import Fixpipe
from ascend_sim.arch.ascend950.cube.params import FixpipeParamsArch3510, Nz2DnParams, Nz2NdParams
from ascend_sim.arch.ascend950.cube.to_ub import issue_to_ub
from ascend_sim.arch.ascend950.numerics.control import CONTROL
from ascend_sim.arch.ascend950.table import TABLE, call
from ascend_sim.hardware.units import BLOCK_BYTES, Pipe, Space
from ascend_sim.instructions.issuer import Issuer
from ascend_sim.instructions.rules import illegal, require_field
from ascend_sim.instructions.sync import PipeBarrier
from ascend_sim.layout.dtypes import uint64
from ascend_sim.layout.tensor import Tensor

# Ascend C stages up to 1024 words in the fixpipe buffer at once, and more than that 512 at a time.
_MOST_WORDS, _WORDS_AT_A_TIME = 1024, 512


class Route(NamedTuple):
    """What this fixpipe has beside the fields of DataCopyCO12DstParams."""

    nz2dn_step: int = 0
    dual_dst_ctl: int = 0
    sub_block_id: int = 0


@call(
    *(
        "template <typename T, typename U, const FixpipeConfig& config = CFG_ROW_MAJOR> "
        f"void Fixpipe({dst}<T> dst, Local<U> src, {words}const FixpipeParamsArch3510<config.format>& params)"
        for dst in ("Global", "Local")
        for words in ("", "Local<uint64_t> words, ")
    ),
    streams=True,
)
def fixpipe(
    core: Issuer, dst: Tensor, src: Tensor, *rest: Any, config: FixpipeConfig = CFG_ROW_MAJOR
) -> None:
    """`fixpipe(dst, src, params)` or `fixpipe(dst, src, words, params)`: move L0C to GM, L1 or UB.

    It first waits for earlier fixpipes. UB needs a `config` with `is_to_ub`. Ascend C passes the fields of
    FixpipeParamsV220 on as they are, so here their strides count elements, and rows of L0C.
    """
    words, params = rest[:-1], rest[-1] if rest else None
    if not isinstance(params, FixpipeParamsArch3510 | FixpipeParamsV220) or len(words) > 1:
        raise illegal("after its tensors, fixpipe takes FixpipeParamsArch3510")
    a2.require_fixpipe_operands(core, dst, src)
    if isinstance(params, FixpipeParamsV220):
        params = _from_older(params, config)
    elif dst.space is not Space.GM and config.is_to_ub != (dst.space is Space.UB):
        meant = "UB" if config.is_to_ub else "L1"
        problem = f"the config of this fixpipe sends it to {meant}, and its destination lies in {dst.space}"
        raise illegal(problem, "set isToUB in the config for UB, and only for UB")
    route = Route(_set_matrices(core, params, config), params.dual_dst_ctl, params.sub_block_id)
    fields = DataCopyCO12DstParams(
        n_size=params.n_size,
        m_size=params.m_size,
        dst_stride=params.dst_stride,
        src_stride=params.src_stride,
        unit_flag=params.unit_flag,
        quant_pre=params.quant_pre,
        relu_pre=int(params.relu_en),
        channel_split=params.is_channel_split,
        nz2nd_en=config.format is not CO2Layout.NZ,
    )
    if words:
        _fixpipe_with_words(core, dst, src, words[0], fields, route)
        return
    if _scaling_of(params.quant_pre) is Scaling.SCALAR:
        a2.set_fixpipe_pre_quant_flag(core, params.deq_scalar)
    core.emit(PipeBarrier(Pipe.FIX))
    empty_l0c(core, dst, src, fields, route, *a2.read_registers(core, fields))


TABLE.drop(r"void SetFixpipeNz2ndFlag\(")


@call("void SetFixpipeNz2ndFlag(uint16_t nd_num, uint16_t src_nd_stride, uint32_t dst_nd_stride)")
def set_fixpipe_nz2nd_flag(core: Issuer, nd_num: int, src_nd_stride: int, dst_nd_stride: int) -> None:
    """Make a `data_copy` with `nz2nd_en` move `nd_num` matrices, so many rows of L0C and elements apart."""
    require_field("ndNum", nd_num, 65535)
    require_field("srcNdStride", src_nd_stride, 65535)
    require_field("dstNdStride", dst_nd_stride, 2**32 - 1)
    core.set_register(a2.MATRICES, Matrices(nd_num, src_nd_stride, dst_nd_stride))


def copy_from_l0c(core: Issuer, dst: Tensor, src: Tensor, fields: DataCopyCO12DstParams) -> None:
    """DataCopy, whose stride between strips still counts 32 B."""
    a2.require_fixpipe_operands(core, dst, src)
    a2.require_plain_fields(core, fields)
    if dst.space is Space.UB:
        raise illegal("data_copy from L0C leads to GM or L1", "use fixpipe for UB")
    if not fields.nz2nd_en:
        fields = fields._replace(dst_stride=fields.dst_stride * BLOCK_BYTES // dst.dtype.itemsize)
    empty_l0c(core, dst, src, fields, Route(), *a2.read_registers(core, fields))


def empty_l0c(
    core: Issuer,
    dst: Tensor,
    src: Tensor,
    fields: DataCopyCO12DstParams,
    route: Route,
    matrices: Matrices | None,
    word: int,
    words: Tensor | None,
) -> None:
    """Issue the instruction. The mode decides whether it takes `word`, `words` or neither."""
    control = core.register(CONTROL)
    atomic, atomic_type = atomic_store(core, dst.dtype) if dst.space is Space.GM else ("", dst.dtype)
    instruction = Fixpipe(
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
        word=word if _scaling_of(fields.quant_pre) is Scaling.SCALAR else 0,
        saturates=not control.floats_overflow,
        atomic=atomic,
        atomic_type=atomic_type,
        nz2dn_step=route.nz2dn_step,
        keeps_nan=control.fp8_keeps_nan,
    )
    if dst.space is Space.UB:
        issue_to_ub(core, instruction, dst, src, words, route.dual_dst_ctl, route.sub_block_id)
    else:
        a2.issue_fixpipe(core, instruction, dst, src, words)
    count, length, pitch = instruction.runs
    if dst.space is not Space.GM and (length % BLOCK_BYTES or (count > 1 and pitch % BLOCK_BYTES)):
        message = (
            f"into {dst.space} the manual needs a fixpipe's rows to be whole blocks of 32 B, and these have "
            f"{length} bytes and lie {pitch} apart"
        )
        core.warn("alignment", message, "round the size and dstStride up")


def _scaling_of(mode: QuantMode_t) -> Scaling:
    if mode not in Fixpipe.conversions:
        raise illegal(f"quantPre is {mode}, which is no QuantMode_t")
    return Fixpipe.conversions[mode].scaling


def _from_older(params: FixpipeParamsV220, config: FixpipeConfig) -> FixpipeParamsArch3510:
    if config.format is CO2Layout.COLUMN_MAJOR:
        raise illegal("a fixpipe that writes columns takes FixpipeParamsArch3510")
    shared = {
        name: value for name, value in params._asdict().items() if name in FixpipeParamsArch3510._fields
    }
    matrices = Nz2NdParams(params.nd_num, params.src_nd_stride, params.dst_nd_stride)
    return FixpipeParamsArch3510(**shared, params=matrices)


def _set_matrices(core: Issuer, params: FixpipeParamsArch3510, config: FixpipeConfig) -> int:
    """Gives the step of NZ2DN, or 0."""
    if config.format is CO2Layout.NZ:
        return 0
    by_columns = config.format is CO2Layout.COLUMN_MAJOR
    kind = Nz2DnParams if by_columns else Nz2NdParams
    matrices = kind() if params.params is None else params.params
    if not isinstance(matrices, kind):
        raise illegal(f"with {config.format.name}, `params` must be {kind.__name__}, not {matrices!r}")
    set_fixpipe_nz2nd_flag(core, *matrices[:3])
    if not isinstance(matrices, Nz2DnParams):
        return 0
    require_field("srcNzC0Stride", matrices.src_nz_c0_stride, 65535, least=1, remedy="give 1 for every row")
    return matrices.src_nz_c0_stride


def _fixpipe_with_words(
    core: Issuer, dst: Tensor, src: Tensor, words: Tensor, fields: DataCopyCO12DstParams, route: Route
) -> None:
    if not a2.takes_words(core, words, fields, _scaling_of(fields.quant_pre)):
        return
    step = _MOST_WORDS if fields.n_size <= _MOST_WORDS else _WORDS_AT_A_TIME
    if fields.n_size > step and not fields.nz2nd_en:
        problem = f"Ascend C misplaces fractals beyond {_MOST_WORDS} columns that have a word each"
        raise illegal(problem, f"move at most {_MOST_WORDS} columns at a time")
    for first in range(0, fields.n_size, step):
        part = fields._replace(n_size=min(step, fields.n_size - first))
        a2.stage_words(core, a2.after(words, first * uint64.itemsize), part.n_size)
        target = a2.after(dst, first * dst.dtype.itemsize * (fields.dst_stride if route.nz2dn_step else 1))
        source = a2.after(src, first // 16 * fields.src_stride * SOURCE_ROW_BYTES)
        empty_l0c(core, target, source, part, route, *a2.read_registers(core, part))
