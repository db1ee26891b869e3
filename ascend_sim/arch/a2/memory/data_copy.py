"""DataCopy: tells its overloads and paths apart."""

import operator
from typing import Any

from ascend_sim.arch.a2.hardware_flags import emit_between_flags
from ascend_sim.arch.a2.memory.bursts import TABLE_UNITS, TableCopy, check_blocks
from ascend_sim.arch.a2.memory.composed import copy_slices, load_strips, store_strips
from ascend_sim.arch.a2.memory.data_copy_pad import RouteToL1, copy_blocks, without_matmul_server
from ascend_sim.arch.a2.memory.nd2nz import Nd2Nz, check_nd2nz
from ascend_sim.arch.a2.memory.params import (
    DataCopyEnhancedParams,
    DataCopyParams,
    Nd2NzParams,
    Nz2NdParamsFull,
    SliceInfo,
)
from ascend_sim.arch.a2.table import call
from ascend_sim.hardware.units import BLOCK_BYTES, CoreKind, Space
from ascend_sim.instructions.issuer import Issuer
from ascend_sim.instructions.rules import illegal, require_field, require_same_type, require_type
from ascend_sim.layout.dtypes import dtype_name, float16, float32, int32
from ascend_sim.layout.tensor import Tensor

_GM, _UB, _L1 = Space.GM, Space.UB, Space.L1
_BLOCK_PATHS = ((_GM, _UB), (_UB, _GM), (_GM, _L1), (_L1, _GM), (_UB, _UB), (_L1, Space.BT), (_L1, Space.FB))
_PLAIN = DataCopyEnhancedParams()

_LOAD, _STORE, _LOCAL = (
    "Local<T> dst, Global<T> src",
    "Global<T> dst, Local<T> src",
    "Local<T> dst, Local<T> src",
)
_BURSTS = "const DataCopyParams& params"
_ENHANCED = f"{_BURSTS}, const DataCopyEnhancedParams& enhanced"
_SLICES = (
    "const SliceInfo dst_slices[dim_value], const SliceInfo src_slices[dim_value], uint32_t dim_value = 1"
)
_OVERLOADS = [
    *(
        f"{tensors}, {how}"
        for tensors in (_LOAD, _STORE, _LOCAL)
        for how in ("uint32_t count", _BURSTS, _ENHANCED)
    ),
    *(f"{tensors}, const Nd2NzParams& params" for tensors in (_LOAD, _LOCAL)),
    f"{_STORE}, const Nz2NdParamsFull& params",
    *(f"{tensors}, {_SLICES}" for tensors in (_LOAD, _STORE)),
]


def _other_route(source: Space, destination: Space) -> str:
    if source is Space.L0C:
        return "use fixpipe"
    if (source, destination) == (_L1, Space.L0C):
        return "Ascend C's manual does not describe this copy, so it is not simulated; give mmad a bias"
    return "use load_data" if source is not _UB and destination in (Space.L0A, Space.L0B) else "go through GM"


def _are_slices(value: Any) -> bool:
    return type(value) in (list, tuple) and all(isinstance(axis, SliceInfo) for axis in value)


@call(
    *(f"template <typename T> void DataCopy({parameters})" for parameters in _OVERLOADS),
    f"template <typename T, typename U> void DataCopy(Local<T> dst, Local<U> src, {_BURSTS})",
    f"template <typename T, typename U> void DataCopy(Local<T> dst, Local<U> src, {_ENHANCED})",
    streams=True,
)
def data_copy(core: Issuer, dst: Tensor, src: Tensor, params: Any, /, *more: Any) -> None:
    """Copy whole 32 B blocks: between GM and UB or L1, within UB, or from L1 to the cube's tables.

    `params` is a count of elements, which is rounded down; DataCopyParams; Nd2NzParams, from GM;
    Nz2NdParamsFull, from UB; or the destination's SliceInfos, with the source's and their number.
    """
    if dst.space is _L1 and (send := core.state(RouteToL1).send):
        send(dst, src, params, None)
        return
    require_block_path(core, dst, src)
    if _are_slices(params) and len(more) in (1, 2) and _are_slices(more[0]):
        require_path(core, "a sliced copy", dst, src, (_GM, _UB), (_UB, _GM))
        copy_slices(core, dst, src, params, more[0], more[1] if len(more) == 2 else 1)
    elif isinstance(params, DataCopyParams) and [*map(type, more)] in ([], [DataCopyEnhancedParams]):
        if more and more[0] != _PLAIN:
            message = "this chip ignores DataCopyEnhancedParams on this path, and makes a plain copy"
            core.warn("ignored_parameter", message, "convert with vector calls, or with fixpipe")
        _copy_bursts(core, dst, src, params)
    elif more:
        raise illegal(f"no form of data_copy takes {params!r} and then {more[0]!r}")
    elif isinstance(params, Nd2NzParams):
        copy_to_fractals(core, dst, src, params)
    elif isinstance(params, Nz2NdParamsFull):
        require_path(core, "NZ2ND", dst, src, (_UB, _GM))
        store_strips(core, dst, src, params)
    elif hasattr(params, "__index__"):
        _copy_count(core, dst, src, operator.index(params))
    else:
        raise illegal(f"data_copy takes a count or one of its parameter structs, not {params!r}")


def require_block_path(core: Issuer, dst: Tensor, src: Tensor) -> None:
    source, target = src.space, dst.space
    if target is _L1 and source is _UB and core.kind is CoreKind.AIV and core.context.is_mixed:
        raise without_matmul_server()
    core.require_reachable(dst, src)
    if (source, target) not in _BLOCK_PATHS:
        raise illegal(f"no copy leads from {source} to {target}", _other_route(source, target))
    if target is Space.BT:
        require_type("the bias copy", src.dtype, (float16, float32, int32))
        require_type("the bias table", dst.dtype, (int32,) if src.dtype == int32 else (float32,))
    else:
        require_same_type("data_copy", dst, src)


def require_path(core: Issuer, form: str, dst: Tensor, src: Tensor, *paths: tuple[Space, Space]) -> None:
    if (src.space, dst.space) not in paths:
        allowed = " or ".join(f"from {source} to {target}" for source, target in paths)
        raise illegal(f"{form} runs {allowed}, not from {src.space} to {dst.space}")


def _copy_count(core: Issuer, dst: Tensor, src: Tensor, count: int) -> None:
    require_field("the element count", count, 2**32 - 1)
    unit, size = TABLE_UNITS.get(dst.space, BLOCK_BYTES), count * src.dtype.itemsize
    if size % unit:
        core.warn(
            "alignment",
            f"data_copy is asked for {size} bytes but moves {size - size % unit}, as it rounds down "
            f"to {unit} B",
            "round the count up" if dst.space in TABLE_UNITS else "use data_copy_pad",
        )
    _copy_bursts(core, dst, src, DataCopyParams(1, size // unit))


def _copy_bursts(core: Issuer, dst: Tensor, src: Tensor, bursts: DataCopyParams) -> None:
    if dst.space in TABLE_UNITS:
        copy_to_table(core, dst, src, bursts)
    else:
        copy_blocks(core, dst, src, bursts)


def copy_to_table(core: Issuer, dst: Tensor, src: Tensor, bursts: DataCopyParams, spare: int = 0) -> None:
    check_blocks(bursts)
    if bursts.block_count and bursts.block_len:
        emit_between_flags(
            core, TableCopy(_L1, dst.space, None, bursts, dst.dtype != src.dtype, spare), dst, src
        )


def copy_to_fractals(core: Issuer, dst: Tensor, src: Tensor, params: Nd2NzParams) -> None:
    require_path(core, "ND2NZ", dst, src, (_GM, _L1), (_GM, _UB))
    width = src.dtype.itemsize
    if width > 4:
        raise illegal(f"ND2NZ takes types of up to 32 bits, not {dtype_name(src.dtype)}")
    check_nd2nz(params, width)
    if not (params.nd_num and params.n_value and params.d_value):
        return
    if dst.space is _UB:
        load_strips(core, dst, src, params)
    else:
        core.emit(Nd2Nz(params, width), dst, src)
