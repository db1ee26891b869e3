"""Type conversion, for the pairs of types and the rounding modes that the chip has."""

from collections.abc import Sequence
from functools import cache

from ascend_sim.arch.a2.table import call
from ascend_sim.arch.a2.vector.dequant import scale_to_fp16
from ascend_sim.arch.a2.vector.forms import (
    Extent,
    UnaryRepeatParams,
    chosen_strides,
    issue_lanewise,
    masked,
    overloads,
    packed_strides,
    require_tensors,
    whole,
)
from ascend_sim.arch.a2.vector.lanes import Lanes, Strides
from ascend_sim.arch.a2.vector.lanewise import Lanewise, Opcode
from ascend_sim.arch.a2.vector.makers import UNARY_PARAMS, pair_name
from ascend_sim.arch.a2.vector.rounding import RoundMode, convert, low_bits
from ascend_sim.arch.a2.vector.saturation import CASTS_SATURATE
from ascend_sim.instructions.issuer import Issuer
from ascend_sim.instructions.rules import illegal
from ascend_sim.layout.dtypes import (
    FLOATS,
    DType,
    bfloat16,
    float16,
    float32,
    int4,
    int8,
    int16,
    int32,
    int64,
    pack_int4,
    uint8,
    uint32,
    unpack_int4,
)
from ascend_sim.layout.tensor import Tensor

_NONE = (RoundMode.CAST_NONE,)
_FIVE = tuple(mode for mode in RoundMode if mode not in (RoundMode.CAST_NONE, RoundMode.CAST_ODD))
# By source and destination, from the manual's page on Cast.
CAST_MODES: dict[tuple[DType, DType], tuple[RoundMode, ...]] = {
    (float32, float16): tuple(RoundMode),
    **{(float32, to): _FIVE for to in (bfloat16, int16, int32, int64, float32)},
    **dict.fromkeys([(float16, int16), (float16, int32), (bfloat16, int32), (int64, float32)], _FIVE),
    **{(float16, to): _NONE + _FIVE for to in (int4, int8, uint8)},
    **dict.fromkeys([(int16, float16), (int32, float32)], _NONE + _FIVE),
    **{(source, float16): _NONE for source in (int4, int8, uint8)},
    **{(source, float32): _NONE for source in (float16, bfloat16, int16)},
    **dict.fromkeys([(int32, int16), (int32, int64), (int64, int32)], _NONE),
}

# An int4 has no address of its own, so its casts work on pairs of lanes: a byte, and two fp16.
_PAIR_TYPES = {int4: uint8, float16: uint32}
_FP16_LANES = 128


@cache
def _opcode(source: DType, to: DType, mode: RoundMode, saturates: bool) -> Opcode:
    """The conversion, or a refusal that says what the chip has instead."""
    pair, modes = pair_name(source, to), CAST_MODES.get((source, to))
    if modes is None:
        raise illegal(f"the chip has no cast from {pair}", "go through fp32, or through fp16 for 8-bit types")
    if mode not in modes:
        raise illegal(f"a cast from {pair} takes {', '.join(modes)}, not {mode}")
    if source == int4:
        return Opcode("VCONV", lambda pairs: unpack_int4(pairs[None]).astype(float16).view(uint32)[0])
    function = convert if saturates or to in FLOATS else low_bits
    if to == int4:
        least, most = (-8, 7) if saturates else (-128, 127)
        return Opcode(
            "VCONV", lambda pairs: pack_int4(function(pairs.view(float16), int8, mode).clip(least, most))
        )
    rate = "narrowing_cast" if (source, to) == (float32, float16) else "simple"
    return Opcode("VCONV", lambda values: function(values, to, mode), rate)


def in_pairs(lanes: Lanes) -> Lanes:
    if lanes.counts:
        mask, is_split = divmod(lanes.mask % 2**64, 2)
    else:
        bits = f"{lanes.mask:0{_FP16_LANES}b}"
        mask, is_split = int(bits[::2], 2), bits[::2] != bits[1::2]
    if is_split:
        raise illegal("an int4 cast takes both halves of a byte or neither", "use an even count or mask")
    return lanes._replace(mask=mask)


@call(
    *overloads("Cast", "Local<T> dst, Local<U> src, RoundMode mode", UNARY_PARAMS, "typename T, typename U")
)
def cast(
    core: Issuer,
    dst: Tensor,
    src: Tensor,
    mode: RoundMode = RoundMode.CAST_NONE,
    count: Extent = None,
    repeat_times: int | None = None,
    params: UnaryRepeatParams | None = None,
    *,
    is_set_mask: bool = True,
) -> None:
    """Convert to `dst`'s type. Integers saturate. A repeat holds 256 B of the wider type.

    From int32 to fp16 it multiplies by `set_deq_scale`'s scale, and always rounds to nearest.
    """
    require_tensors("cast", dst, src)
    form = (count, repeat_times, params and params.strides(), is_set_mask)
    if (src.dtype, dst.dtype) == (int32, float16):
        if mode not in (RoundMode.CAST_NONE, RoundMode.CAST_RINT):
            problem = f"a cast from int32 to fp16 ignores {mode}, and rounds to nearest"
            core.warn("illegal_instruction", problem, "go through fp32")
        scale_to_fp16(core, dst, src, *form)
        return
    opcode = _opcode(src.dtype, dst.dtype, mode, core.register(CASTS_SATURATE))
    lower = _cast_pairs if int4 in (dst.dtype, src.dtype) else issue_lanewise
    lower(core, opcode, (dst, src), *form)


def _cast_pairs(
    core: Issuer,
    opcode: Opcode,
    tensors: Sequence[Tensor],
    count: Extent,
    repeat_times: int | None,
    strides: Sequence[Strides] | None,
    is_set_mask: bool,
) -> None:
    dtypes = tuple(_PAIR_TYPES[tensor.dtype] for tensor in tensors)
    strides = chosen_strides(count, repeat_times, strides, packed_strides(dtypes))
    count = whole(tensors[0]) if count is None and repeat_times is None else count
    with masked(core, count, repeat_times, _FP16_LANES, is_set_mask) as lanes:
        core.emit(Lanewise(opcode, dtypes, in_pairs(lanes), strides), *tensors)
