"""The intrinsics that copy between GM, UB and L1, and those that set their registers."""

from functools import partial

from ascend_sim.arch.a2.memory import atomics
from ascend_sim.arch.a2.memory.params import DataCopyParams
from ascend_sim.arch.ascend950.memory import between_cores, loop_mode, nddma
from ascend_sim.arch.ascend950.memory.cache_hint import with_control
from ascend_sim.arch.ascend950.memory.data_copy_pad import load_rows, set_pad_value, store_rows
from ascend_sim.arch.ascend950.memory.loop_mode import DataCopyMVType, Loop
from ascend_sim.arch.ascend950.table import intrinsic
from ascend_sim.common.errors import KernelError
from ascend_sim.hardware.units import BLOCK_BYTES, Peer, Pipe
from ascend_sim.instructions.intrinsics import bit_fields
from ascend_sim.instructions.issuer import Issuer
from ascend_sim.instructions.registers import Register
from ascend_sim.layout.dtypes import uint32
from ascend_sim.layout.tensor import Tensor

_ROWS = "uint8_t unused_sid, uint32_t count, uint32_t length"
_BURSTS = "uint16_t block_count, uint16_t block_len, uint16_t src_gap, uint16_t dst_gap"


def _require_pitch(count: int, length: int, pitch: int) -> None:
    if count > 1 and pitch != length and pitch % BLOCK_BYTES:
        problem = f"the rows are {pitch} bytes apart on the core, and are neither packed nor on 32 B blocks"
        raise KernelError("alignment", problem, "give the row's length, or a multiple of 32")


@intrinsic(
    *(
        f"void copy_gm_to_{to}_align_v2(__{to}__ T* dst, const __gm__ T* src, {_ROWS}, uint8_t left, "
        "uint8_t right, bool uses_value, uint8_t control, uint64_t src_pitch, uint32_t dst_pitch)"
        for to in ("ubuf", "cbuf")
    )
)
def _load(
    core: Issuer,
    dst: Tensor,
    src: Tensor,
    count: int,
    length: int,
    left: int,
    right: int,
    uses_value: bool,
    control: int,
    src_pitch: int,
    dst_pitch: int,
) -> None:
    """As `DataCopyPad`, with pitches in bytes. Rows whose pitch is their length are packed."""
    core.require_reachable(dst)
    _require_pitch(count, length, dst_pitch)
    rows, width = Loop(count, src_pitch, dst_pitch), src.dtype.itemsize
    load_rows(core, dst, with_control(src, control), length, rows, left * width, right * width, uses_value)


@intrinsic(
    f"void copy_ubuf_to_gm_align_v2(__gm__ void* dst, const __ubuf__ void* src, {_ROWS}, uint8_t control, "
    "uint64_t dst_pitch, uint32_t src_pitch)"
)
def _store(
    core: Issuer,
    dst: Tensor,
    src: Tensor,
    count: int,
    length: int,
    control: int,
    dst_pitch: int,
    src_pitch: int,
) -> None:
    """As `DataCopyPad`, with pitches in bytes."""
    core.require_reachable(src)
    _require_pitch(count, length, src_pitch)
    if core.register(atomics.ATOMIC):
        dst = dst.with_layout(1, atomics.ATOMIC_TYPES.get(core.register(atomics.ATOMIC_TYPE), dst.dtype))
    store_rows(core, with_control(dst, control), src, length, Loop(count, src_pitch, dst_pitch))


@intrinsic(
    f"void copy_ubuf_to_cbuf(__cbuf__ void* dst, const __ubuf__ void* src, uint8_t unused_sid, {_BURSTS})"
)
def _copy_ubuf_to_cbuf(core: Issuer, dst: Tensor, src: Tensor, **bursts: int) -> None:
    """As `DataCopy` from UB to L1."""
    between_cores.copy_to_peer(core, dst, src, DataCopyParams(**bursts), Peer.CUBE)


@intrinsic(f"void copy_cbuf_to_ubuf(__ubuf__ void* dst, const __cbuf__ void* src, bool vector, {_BURSTS})")
def _copy_cbuf_to_ubuf(core: Issuer, dst: Tensor, src: Tensor, vector: bool, **bursts: int) -> None:
    """As `DataCopyL1ToUB`."""
    between_cores.copy_to_peer(core, dst, src, DataCopyParams(**bursts), Peer(Peer.VECTOR_0 + vector))


@intrinsic("void set_mov_pad_val(uint64_t value)", "void set_pad_val_outtoub(uint64_t value)")
def _set_mov_pad_val(core: Issuer, value: int) -> None:
    """As `SetPadValue`, with the value's bits."""
    set_pad_value(core, value % 2**32, uint32)


# Loop mode


def _set_loop_sizes(direction: DataCopyMVType, core: Issuer, config: int) -> None:
    loop_mode.set_sizes(core, direction, *bit_fields(config, 21, 21))


def _set_loop_strides(direction: DataCopyMVType, level: int, core: Issuer, config: int) -> None:
    in_gm, in_ub = bit_fields(config, 40, 21)
    strides = (in_gm, in_ub) if direction is DataCopyMVType.OUT_TO_UB else (in_ub, in_gm)
    loop_mode.set_strides(core, direction, level, *strides)


for _word, _direction in (("outtoub", DataCopyMVType.OUT_TO_UB), ("ubtoout", DataCopyMVType.UB_TO_OUT)):
    intrinsic(
        f"void set_loop_size_{_word}(uint64_t config)", summary="The turns of both loops, in 21 bits each."
    )(partial(_set_loop_sizes, _direction))
    for _level in (1, 2):
        intrinsic(
            f"void set_loop{_level}_stride_{_word}(uint64_t config)",
            summary="A loop's stride in GM, and from bit 40 its stride in UB.",
        )(partial(_set_loop_strides, _direction, _level))

# NDDMA

_STRIDES = [Register(f"NDDMA loop {level} strides", 0, Pipe.V) for level in range(5)]
_PAD_COUNTS, _PAD_VALUE = Register("NDDMA pad counts", 0, Pipe.V), Register("NDDMA pad value", 0, Pipe.V)


def _set(register: Register[int], core: Issuer, config: int) -> None:
    core.set_register(register, config)


for _name, _register, _summary in (
    *(
        (f"loop{level}_stride", register, "A dimension's stride in UB, and from bit 20 its stride in GM.")
        for level, register in enumerate(_STRIDES)
    ),
    ("pad_cnt", _PAD_COUNTS, "The left and right padding of dimensions 1 to 4, in a byte each."),
    ("pad_val", _PAD_VALUE, "The bits of the constant that NDDMA pads with."),
):
    intrinsic(f"void set_{_name}_nddma(uint64_t config)", summary=_summary)(partial(_set, _register))


def _nddma(
    width: int,
    core: Issuer,
    dst: Tensor,
    src: Tensor,
    left: int,
    right: int,
    is_constant: bool,
    control: int,
    **sizes: int,
) -> None:
    pads = [left, right, *bit_fields(core.register(_PAD_COUNTS), *[8] * 8)]
    axes = []
    for level, size in enumerate(sizes.values()):
        dst_stride, src_stride = bit_fields(core.register(_STRIDES[level]), 20, 40)
        axes.append(nddma.Axis(size, src_stride, dst_stride, *pads[2 * level : 2 * level + 2]))
    padding = core.register(_PAD_VALUE) % 256**width if is_constant else None
    nddma.load_axes(core, dst, with_control(src, control), tuple(axes), width, padding)


for _width in (1, 2, 4):
    intrinsic(
        f"void nddma_out_to_ub_b{8 * _width}(__ubuf__ void* dst, const __gm__ void* src, uint8_t unused_sid, "
        f"{', '.join(f'uint32_t size{level}' for level in range(5))}, uint8_t left, uint8_t right, "
        "bool is_constant, uint8_t control)",
        summary="As `DataCopy` with `NdDmaParams`, whose other fields are in registers.",
    )(partial(_nddma, _width))

intrinsic("void nd_dma_dci()", summary="As `NdDmaDci`.")(nddma.nd_dma_dci)
