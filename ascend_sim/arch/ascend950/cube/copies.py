"""DataCopy: the forms that serve the cube. It passes the others on."""

from typing import Any

from ascend_sim.arch.a2.cube.fixpipe_params import DataCopyCO12DstParams
from ascend_sim.arch.a2.hardware_flags import emit_between_flags
from ascend_sim.arch.a2.memory import data_copy as block_copies
from ascend_sim.arch.a2.memory.bursts import check_blocks
from ascend_sim.arch.a2.memory.nd2nz import Nd2Nz
from ascend_sim.arch.a2.memory.params import DataCopyParams, Nd2NzParams
from ascend_sim.arch.ascend950.cube.fixpipe_calls import copy_from_l0c
from ascend_sim.arch.ascend950.cube.into_l1 import BiasCopy, GatherFractals, check_matrices
from ascend_sim.arch.ascend950.cube.params import Dn2NzParams
from ascend_sim.arch.ascend950.lacking import only_on_a2
from ascend_sim.arch.ascend950.memory import data_copy as other_copies
from ascend_sim.arch.ascend950.memory.between_cores import whole_blocks
from ascend_sim.arch.ascend950.table import call
from ascend_sim.hardware.units import CoreKind, Space
from ascend_sim.instructions.issuer import Issuer
from ascend_sim.instructions.rules import illegal, require_same_type, require_type
from ascend_sim.layout.dtypes import FLOATS, FOUR_BITS, dtype_name, float32, int32
from ascend_sim.layout.tensor import Tensor

_LOAD = "Local<T> dst, Global<T> src"


@call(
    f"template <typename T, bool enable_small_c0> void DataCopy({_LOAD}, const Nd2NzParams& params)",
    f"template <typename T, bool enable_small_c0 = false> void DataCopy({_LOAD}, const Dn2NzParams& params)",
    streams=True,
)
def data_copy(
    core: Issuer,
    dst: Tensor,
    src: Tensor,
    params: Any,
    /,
    *more: Any,
    enable_small_c0: bool = False,
    **options: Any,
) -> None:
    """As on Atlas A2, and with Dn2NzParams from columns of GM into L1. The bias table counts 32 B.

    With `enable_small_c0`, rows of at most four elements are padded to four, and follow each other.
    """
    refuse_dropped_path(dst, src)
    is_into_l1 = (src.space, dst.space) == (Space.GM, Space.L1) and core.kind is CoreKind.AIC
    if isinstance(params, DataCopyCO12DstParams) and not more:
        copy_from_l0c(core, dst, src, params)
    elif (
        isinstance(params, Dn2NzParams) or enable_small_c0 or (is_into_l1 and isinstance(params, Nd2NzParams))
    ):
        copy_to_fractals(core, dst, src, params, enable_small_c0)
    elif (src.space, dst.space) == (Space.L1, Space.BT):
        if not (isinstance(params, DataCopyParams) or hasattr(params, "__index__")):
            raise illegal(f"a copy to the bias table takes a count or DataCopyParams, not {params!r}")
        blocks = params if isinstance(params, DataCopyParams) else whole_blocks(core, src, params)
        copy_bias(core, dst, src, blocks)
    else:
        other_copies.data_copy(core, dst, src, params, *more, **options)


def refuse_dropped_path(dst: Tensor, src: Tensor) -> None:
    if (src.space, dst.space) == (Space.L1, Space.GM):
        raise only_on_a2("a copy from L1 to GM", "copy to UB with DataCopyL1ToUB, and store that")
    if src.space is Space.GM and dst.space in (Space.L0A, Space.L0B):
        raise only_on_a2(f"a copy from GM to {dst.space}", "go through L1")


def copy_to_fractals(
    core: Issuer, dst: Tensor, src: Tensor, params: Nd2NzParams | Dn2NzParams, has_small_c0: bool = False
) -> None:
    by_columns, fields, width = isinstance(params, Dn2NzParams), Nd2NzParams(*params), src.dtype.itemsize
    name = "DN2NZ" if by_columns else "ND2NZ"
    block_copies.require_path(
        core, f"{name}{' with a small C0' * has_small_c0}", dst, src, (Space.GM, Space.L1)
    )
    require_same_type("data_copy", dst, src)
    if width > 4:
        raise illegal(f"{name} takes types of up to 32 bits, not {dtype_name(src.dtype)}")
    if by_columns and src.dtype in FOUR_BITS and params.n_value % 2:
        raise illegal(f"DN2NZ of a 4-bit type needs an even nValue, not {params.n_value}")
    check_matrices(fields, width, by_columns, has_small_c0)
    if not (fields.nd_num and fields.n_value and fields.d_value):
        return
    is_plain = not (by_columns or has_small_c0)
    core.emit(
        Nd2Nz(fields, width) if is_plain else GatherFractals(fields, width, by_columns, has_small_c0),
        dst,
        src,
    )


def copy_bias(core: Issuer, dst: Tensor, src: Tensor, bursts: DataCopyParams, spare: int = 0) -> None:
    require_type("the bias copy", src.dtype, (*FLOATS, int32))
    require_type("the bias table", dst.dtype, (int32,) if src.dtype == int32 else (float32,))
    check_blocks(bursts)
    widens = src.dtype != dst.dtype
    if bursts.block_len % 2 and not widens:
        message = f"the manual needs an even blockLen for a 32-bit bias, not {bursts.block_len}"
        core.warn("unexpected_result", message, "round it up; on this chip it counts 32 B")
    if bursts.block_count and bursts.block_len:
        copy = BiasCopy(Space.L1, Space.BT, None, bursts, widens, spare, src.dtype)
        emit_between_flags(core, copy, dst, src)
