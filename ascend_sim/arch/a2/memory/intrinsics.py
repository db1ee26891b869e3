"""The intrinsics that copy, and those that set how stores combine with GM.

A copy's `sid` chooses a stream of the memory management unit. The model has one address space.
"""

from functools import partial

import numpy as np

from ascend_sim.arch.a2.lacking import LACKS_IT
from ascend_sim.arch.a2.memory import atomics
from ascend_sim.arch.a2.memory.data_copy import data_copy
from ascend_sim.arch.a2.memory.data_copy_pad import data_copy_pad, set_pad_value
from ascend_sim.arch.a2.memory.params import (
    ChannelPad,
    DataCopyExtParams,
    DataCopyPadExtParams,
    DataCopyParams,
    Nd2NzParams,
)
from ascend_sim.arch.a2.table import INTRINSICS, intrinsic
from ascend_sim.hardware.units import Space
from ascend_sim.instructions.intrinsics import at_address
from ascend_sim.instructions.issuer import Issuer
from ascend_sim.instructions.rules import illegal, require_field
from ascend_sim.layout.dtypes import DType, float16, float32, uint8, uint32
from ascend_sim.layout.tensor import Tensor

_BURSTS = "uint16_t block_count, uint16_t block_len, uint16_t src_gap, uint16_t dst_gap"
_MATRICES = ", ".join(f"uint16_t {name}" for name in Nd2NzParams._fields)


def _typed(core: Issuer, dst: Tensor, src: Tensor, dtype: DType) -> tuple[Tensor, Tensor]:
    """A copy moves bytes, so an atomic store has whatever type the atomic mode has."""
    if dst.space is Space.GM and core.register(atomics.ATOMIC):
        dtype = atomics.ATOMIC_TYPES.get(core.register(atomics.ATOMIC_TYPE), dtype)
    return dst.with_layout(1, dtype), src.with_layout(1, dtype)


def _copy_blocks(
    core: Issuer, dst: Tensor, src: Tensor, padding: ChannelPad = ChannelPad.PAD_NONE, **bursts: int
) -> None:
    if padding is not ChannelPad.PAD_NONE:
        raise illegal("the padding modes of copy_gm_to_cbuf are not simulated", "give PAD_NONE")
    data_copy(core, *_typed(core, dst, src, uint8), DataCopyParams(**bursts))


for _source, _to, _ending in (
    ("gm", "ubuf", ""),
    ("ubuf", "gm", ""),
    ("ubuf", "ubuf", ""),
    ("cbuf", "gm", ""),
    ("gm", "cbuf", ", pad_t padding"),
):
    intrinsic(
        f"void copy_{_source}_to_{_to}(__{_to}__ void* dst, const __{_source}__ void* src, "
        f"uint8_t unused_sid, {_BURSTS}{_ending})",
        summary="As `DataCopy` in whole blocks.",
    )(_copy_blocks)


def _copy_bytes(
    dtype: DType, core: Issuer, dst: Tensor, src: Tensor, left: int, right: int, **bursts: int
) -> None:
    is_store = dst.space is Space.GM
    if is_store and (left or right):
        raise illegal("a store has no padding", "give 0 for both sides")
    padding = [] if is_store else [DataCopyPadExtParams(False, left, right)]
    data_copy_pad(core, *_typed(core, dst, src, dtype), DataCopyExtParams(**bursts), *padding)


def _copy_to_fractals(dtype: DType, core: Issuer, dst: Tensor, src: Tensor, **fields: int) -> None:
    data_copy(core, *_typed(core, dst, src, dtype), Nd2NzParams(**fields))


for _bits in (8, 16, 32):
    _dtype = np.dtype(f"int{_bits}")
    for _source, _to in (("gm", "ubuf"), ("ubuf", "gm")):
        intrinsic(
            f"void copy_{_source}_to_{_to}_align_b{_bits}(__{_to}__ void* dst, "
            f"const __{_source}__ void* src, uint8_t unused_sid, uint16_t block_count, uint32_t block_len, "
            "uint8_t left, uint8_t right, uint32_t src_stride, uint32_t dst_stride)",
            summary="As `DataCopyPad`.",
        )(partial(_copy_bytes, _dtype))
    intrinsic(
        f"void copy_gm_to_cbuf_multi_nd2nz_b{_bits}{'s' * (_bits == 32)}(__cbuf__ void* dst, "
        f"const __gm__ void* src, uint8_t unused_sid, {_MATRICES})",
        summary="As `DataCopy` with `Nd2NzParams`.",
    )(partial(_copy_to_fractals, _dtype))


@intrinsic(f"void copy_cbuf_to_bt(uint64_t dst, const __cbuf__ void* src, uint16_t widens, {_BURSTS})")
def _copy_cbuf_to_bt(core: Issuer, dst: int, src: Tensor, widens: int, **bursts: int) -> None:
    """As `DataCopy` into the bias table. With `widens`, fp16 becomes fp32."""
    require_field("convControl", widens, 1, remedy="give 0 or 1")
    source = src.with_layout(1, float16 if widens else float32)
    data_copy(core, at_address(core, Space.BT, dst, float32), source, DataCopyParams(**bursts))


intrinsic(
    f"void copy_cbuf_to_fbuf(__fbuf__ void* dst, const __cbuf__ void* src, {_BURSTS})",
    summary="As `DataCopy` into the fixpipe buffer.",
)(_copy_blocks)

INTRINSICS.refuse(
    f"void copy_matrix_cbuf_to_cc(__cc__ T* dst, const __cbuf__ U* src, {_BURSTS})",
    because="the manual leaves the units of its gaps open; give `mad` a bias",
)
INTRINSICS.refuse(
    "void copy_ubuf_to_gm_align_v2(__gm__ void* dst, const __ubuf__ void* src, uint8_t sid, "
    "uint32_t block_count, uint32_t block_len, uint8_t cache_mode, uint64_t dst_stride, uint32_t src_stride)",
    because=f"it {LACKS_IT}",
)


@intrinsic("void set_mov_pad_val(uint64_t value)")
def _set_mov_pad_val(core: Issuer, value: int) -> None:
    """As `SetPadValue`, with the value's bits."""
    set_pad_value(core, value % 2**32, uint32)


def _set_atomic_operation(operation: str, core: Issuer) -> None:
    is_on = core.register(atomics.ATOMIC)
    core.set_register(atomics.ATOMIC if is_on else atomics.CHOSEN_OPERATION, operation)
    core.note(atomics.CHOSEN_OPERATION, operation)


def _set_atomic_type(name: str, core: Issuer) -> None:
    core.set_register(
        atomics.ATOMIC, core.register(atomics.ATOMIC) or core.register(atomics.CHOSEN_OPERATION)
    )
    core.note(atomics.ATOMIC_TYPE, name)


for _operation in atomics.OPERATIONS:
    intrinsic(
        f"void set_atomic_{_operation}()",
        summary="Choose how atomic stores combine. It does not turn them on, and a core starts with `add`.",
    )(partial(_set_atomic_operation, _operation))

_TYPE_WORDS = ("f32", "f16", "s16", "s32", "s8", "bf16")
for _word, _name in zip(_TYPE_WORDS, atomics.ATOMIC_TYPES, strict=True):
    intrinsic(f"void set_atomic_{_word}()", summary="Turn atomic stores on, in this type.")(
        partial(_set_atomic_type, _name)
    )

intrinsic("void set_atomic_none()", summary="As `SetAtomicNone`.")(atomics.set_atomic_none)

INTRINSICS.enum("atomic_type_t", " ".join(atomics.AtomicDtype.__members__))
INTRINSICS.enum("atomic_op_t", " ".join(atomics.AtomicOp.__members__))


@intrinsic("void set_st_atomic_cfg(uint64_t config)")
@intrinsic("void set_st_atomic_cfg(atomic_type_t type, atomic_op_t operation)")
def _set_st_atomic_cfg(core: Issuer, config: int | None = None, type: int = 0, operation: int = 0) -> None:
    """As `SetStoreAtomicConfig`."""
    if config is not None:
        type, operation = config & 7, config >> 3 & 3
    require_field("the atomic type", type, len(atomics.AtomicDtype) - 1, remedy="give an atomic_type_t")
    require_field("the atomic operation", operation, 0, remedy="give ATOMIC_SUM")
    atomics.set_store_atomic_config(core, atomics.AtomicDtype(type))


@intrinsic("int64_t get_st_atomic_cfg()")
def _get_st_atomic_cfg(core: Issuer) -> int:
    """As `GetStoreAtomicConfig`, in one word."""
    dtype, operation = atomics.get_store_atomic_config(core)
    return dtype | operation << 3
