"""DataCopyPad with its pad register, and the single copies that the other forms lower to."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ascend_sim.arch.a2.memory.atomics import atomic_store
from ascend_sim.arch.a2.memory.bursts import (
    BlockCopy,
    Combine,
    PaddedLoad,
    UnalignedStore,
    check_blocks,
    check_bytes,
)
from ascend_sim.arch.a2.memory.params import (
    DataCopyExtParams,
    DataCopyPadExtParams,
    DataCopyPadParams,
    DataCopyParams,
    Nd2NzParams,
)
from ascend_sim.arch.a2.table import call
from ascend_sim.arch.a2.vector.own_source import destroyed_source, writes_over_source
from ascend_sim.arch.a2.vector.saturation import RESULTS_SATURATE
from ascend_sim.common.errors import KernelError
from ascend_sim.hardware.units import BLOCK_BYTES, Pipe, Space
from ascend_sim.instructions.issuer import Issuer
from ascend_sim.instructions.registers import Register
from ascend_sim.instructions.rules import illegal, require_field, require_same_type
from ascend_sim.layout.dtypes import DType, dtype_name
from ascend_sim.layout.memory import POISON
from ascend_sim.layout.tensor import Tensor

Padding = DataCopyPadParams | DataCopyPadExtParams
NO_PADDING = DataCopyPadExtParams()


class PadValue(NamedTuple):
    """The pad register. A plain Python number is kept as a float64, and takes the type of each copy."""

    bits: int
    is_typed: bool = True

    def as_bits_of(self, dtype: DType) -> int:
        bits = self.bits if self.is_typed else bits_as(np.uint64(self.bits).view(np.float64).item(), dtype)
        return bits % 256**dtype.itemsize


# Until it is set it holds anything, so it starts as fresh memory does.
PAD_VALUE = Register("pad value", PadValue(int.from_bytes(bytes([POISON] * 8))), Pipe.V)


def bits_as(value: Any, dtype: DType) -> int:
    try:
        return int.from_bytes(np.array(value, dtype).tobytes(), "little")
    except (OverflowError, TypeError, ValueError):
        raise illegal(f"the pad value {value!r} does not fit {dtype_name(dtype)}") from None


class RouteToL1:
    """A vector core's state: what sends its copies into L1 to a Matmul server, while it has one."""

    send: Callable[[Tensor, Tensor, Any, DataCopyExtParams | None], None] | None = None


def without_matmul_server() -> KernelError:
    return illegal(
        "no copy leads from UB to L1: it goes through GM to a Matmul server, and this core has none",
        "in C++, run REGIST_MATMUL_OBJ first; or store the data, set a cross-core flag, and let the cube "
        "core load it",
    )


_LOAD, _STORE = "Local<T> dst, Global<T> src", "Global<T> dst, Local<T> src"


@call(
    *(
        f"template <typename T> void DataCopyPad({parameters})"
        for parameters in (
            f"{_LOAD}, const DataCopyParams& params, const DataCopyPadParams& padding",
            f"{_LOAD}, const DataCopyExtParams& params, const DataCopyPadExtParams<T>& padding",
            f"{_STORE}, const DataCopyParams& params",
            f"{_STORE}, const DataCopyExtParams& params",
            "Local<T> dst, Local<T> src, const DataCopyParams& params, const Nd2NzParams& nd2nz",
            "Local<T> dst, Local<T> src, const DataCopyExtParams& params, const Nd2NzParams& nd2nz",
        )
    ),
    streams=True,
)
def data_copy_pad(
    core: Issuer,
    dst: Tensor,
    src: Tensor,
    params: DataCopyParams | DataCopyExtParams,
    padding: Padding | Nd2NzParams | None = None,
    /,
) -> None:
    """Copy bursts of any length between GM and UB, where each starts on a 32 B boundary.

    A loaded burst is padded and then filled up to a whole block with the pad value. Without left
    or right padding it is filled with its own first element. A stored burst is exact.
    """
    if dst.space is Space.L1 and isinstance(padding, Nd2NzParams) and (send := core.state(RouteToL1).send):
        send(dst, src, padding, DataCopyExtParams(*params[:4]))
        return
    require_unaligned_path(core, dst, src)
    if not isinstance(params, DataCopyParams | DataCopyExtParams):
        raise illegal(f"data_copy_pad takes DataCopyExtParams or DataCopyParams, not {params!r}")
    bursts = DataCopyExtParams(*params[:4])
    if padding is not None and (dst.space is Space.GM or not isinstance(padding, Padding)):
        raise illegal(f"data_copy_pad from {src.space} to {dst.space} takes no {type(padding).__name__}")
    if dst.space is Space.GM:
        store_unaligned(core, dst, src, bursts)
    else:
        load_padded(core, dst, src, bursts, padding or NO_PADDING)


@call("template <typename dtype, TPosition Position = TPosition::MAX> void SetPadValue(dtype value)")
def set_pad_value(core: Issuer, value: Any, dtype: DType | None = None) -> None:
    """Set what `data_copy_pad` pads with when its `is_pad` is false.

    The register holds the bits of `value` as a `dtype`; without one, as the type of each copy.
    """
    hold_pad_value(core, PAD_VALUE, value, dtype)


def hold_pad_value(core: Issuer, register: Register[PadValue], value: Any, dtype: DType | None) -> None:
    held = np.dtype(np.float64 if dtype is None else dtype)
    core.set_register(register, PadValue(bits_as(value, held), dtype is not None))
    if held.kind not in "iu" and value == 0:
        core.do_not_record()  # as a key, 0.0 would stand for -0.0 too


def require_unaligned_path(core: Issuer, dst: Tensor, src: Tensor) -> None:
    if (src.space, dst.space) == (Space.UB, Space.L1):
        raise without_matmul_server()
    core.require_reachable(dst, src)
    if {dst.space, src.space} != {Space.GM, Space.UB}:
        raise illegal(f"data_copy_pad runs between GM and UB, not from {src.space} to {dst.space}")
    require_same_type("data_copy_pad", dst, src)


def combine_into(core: Issuer, dst: Tensor) -> Combine | None:
    operation, dtype = atomic_store(core, dst.dtype) if dst.space is Space.GM else ("", dst.dtype)
    return Combine(operation, dtype, core.register(RESULTS_SATURATE)) if operation else None


def copy_blocks(core: Issuer, dst: Tensor, src: Tensor, bursts: DataCopyParams) -> None:
    check_blocks(bursts)
    if bursts.block_count and bursts.block_len:
        copy = BlockCopy(src.space, dst.space, combine_into(core, dst), bursts)
        op = core.emit(copy, dst, src)
        if src.space is dst.space and writes_over_source(op):
            core.report(destroyed_source(op, *copy.pieces()))
        elif Space.UB in (src.space, dst.space):
            warn_of_split_element(core, dst if dst.space is Space.GM else src)


def warn_of_split_element(core: Issuer, tensor: Tensor) -> None:
    """The manual's page on DataCopy with UB asks for this, though its general table does not."""
    if tensor.address % (width := tensor.dtype.itemsize):
        where = f"{tensor.allocation} offset {tensor.address}"
        message = f"data_copy starts at {where}, which is not a multiple of its elements' {width} bytes"
        core.warn("alignment", message, "check the offset; or copy the data as bytes")


def store_unaligned(core: Issuer, dst: Tensor, src: Tensor, bursts: DataCopyExtParams) -> None:
    check_bytes(bursts, src.dtype.itemsize)
    if bursts.block_count and bursts.block_len:
        core.emit(UnalignedStore(Space.UB, Space.GM, combine_into(core, dst), bursts), dst, src)


def load_padded(core: Issuer, dst: Tensor, src: Tensor, bursts: DataCopyExtParams, padding: Padding) -> None:
    dtype, width = src.dtype, min(src.dtype.itemsize, 4)
    left, right = padding.left_padding * dtype.itemsize, padding.right_padding * dtype.itemsize
    check_bytes(bursts, dtype.itemsize)
    require_field("the left padding in bytes", left, BLOCK_BYTES)
    require_field("the right padding in bytes", right, BLOCK_BYTES)
    if padding.is_pad:
        if dtype.itemsize == 8 and padding.padding_value:
            raise illegal(f"a 64-bit type can be padded only with 0, not {padding.padding_value}")
        is_bits = isinstance(padding, DataCopyPadParams)
        set_pad_value(core, padding.padding_value, np.dtype(np.uint64) if is_bits else dtype)
    if not (bursts.block_count and bursts.block_len):
        return
    bits = None
    if left or right:
        bits = core.register(PAD_VALUE).as_bits_of(dtype) % 256**width
    load = PaddedLoad(Space.GM, Space.UB, None, bursts, width, left, right, bits, bool(padding.is_pad))
    core.emit(load, dst, src)
