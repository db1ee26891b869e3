"""The forms of DataCopy that have UB on one side. The others are Atlas A2's, or the cube's."""

import operator
from typing import Any

from ascend_sim.arch.a2.memory import data_copy as a2
from ascend_sim.arch.a2.memory.data_copy_pad import RouteToL1, copy_blocks, warn_of_split_element
from ascend_sim.arch.a2.memory.params import DataCopyEnhancedParams, DataCopyParams, Nd2NzParams
from ascend_sim.arch.ascend950.memory import between_cores
from ascend_sim.arch.ascend950.memory.data_copy_pad import load_rows, store_rows
from ascend_sim.arch.ascend950.memory.loop_mode import DataCopyMVType, loops_of
from ascend_sim.arch.ascend950.memory.nddma import DEFAULT_CONFIG, NdDmaConfig, NdDmaParams, copy_dimensions
from ascend_sim.arch.ascend950.table import call
from ascend_sim.hardware.units import Peer, Space
from ascend_sim.instructions.issuer import Issuer
from ascend_sim.instructions.rules import illegal
from ascend_sim.layout.dtypes import float32, int32
from ascend_sim.layout.tensor import Tensor

_DIRECTIONS = {(Space.GM, Space.UB): DataCopyMVType.OUT_TO_UB, (Space.UB, Space.GM): DataCopyMVType.UB_TO_OUT}


@call(
    "template <typename T, uint8_t Dim, const NdDmaConfig& config = kDefaultNdDmaConfig> "
    "void DataCopy(Local<T> dst, Global<T> src, const MultiCopyParams<T, Dim>& params)",
    streams=True,
)
def data_copy(
    core: Issuer, dst: Tensor, src: Tensor, params: Any, /, *more: Any, config: NdDmaConfig = DEFAULT_CONFIG
) -> None:
    """As on Atlas A2, and as often as loop mode says. A vector core can also write its cube core's L1.

    With NdDmaParams it is an NDDMA, which transposes, broadcasts, slices and pads.
    """
    path = (src.space, dst.space)
    if isinstance(params, NdDmaParams):
        copy_dimensions(core, dst, src, params, config)
    elif path == (Space.L1, Space.UB):
        raise illegal("data_copy does not lead from L1 to UB", "use data_copy_l1_to_ub on the cube core")
    elif path == (Space.UB, Space.L1) and not _goes_through_gm(core):
        if isinstance(params, Nd2NzParams):
            between_cores.copy_strips_to_l1(core, dst, src, params)
        else:
            core.in_peer(dst, Peer.CUBE)
            between_cores.copy_to_peer(core, dst, src, _bursts(core, src, params), Peer.CUBE)
    elif Space.UB in path and Space.L1 not in path and _is_plain(params, more):
        a2.require_block_path(core, dst, src)
        move_blocks(core, dst, src, _bursts(core, src, params))
    elif path in _DIRECTIONS and loops_of(core, _DIRECTIONS[path]):
        raise illegal(
            "this form of data_copy is not simulated in loop mode", "call reset_loop_mode_para first"
        )
    elif (
        path == (Space.GM, Space.UB) and isinstance(params, Nd2NzParams) and dst.dtype == src.dtype == float32
    ):
        # Its strips are 32 B wide like any other type's, and not 16 columns as on Atlas A2.
        a2.data_copy(core, dst.reinterpret_cast(int32), src.reinterpret_cast(int32), params, *more)
    else:
        a2.data_copy(core, dst, src, params, *more)


def move_blocks(core: Issuer, dst: Tensor, src: Tensor, bursts: DataCopyParams) -> None:
    """Between GM and UB, or within UB."""
    direction = _DIRECTIONS.get((src.space, dst.space))
    if direction is DataCopyMVType.UB_TO_OUT:
        store_rows(core, dst, src, *between_cores.rows_of(bursts))
        warn_of_split_element(core, dst)
    elif direction and loops_of(core, direction):
        load_rows(core, dst, src, *between_cores.rows_of(bursts))
        warn_of_split_element(core, src)
    else:
        copy_blocks(core, dst, src, bursts)


def _goes_through_gm(core: Issuer) -> bool:
    """A cube core that serves a Matmul learns of the copy only by a message, as on Atlas A2."""
    return core.state(RouteToL1).send is not None


def _is_plain(params: Any, more: tuple[Any, ...]) -> bool:
    is_extent = isinstance(params, DataCopyParams) or hasattr(params, "__index__")
    return is_extent and more in ((), (DataCopyEnhancedParams(),))


def _bursts(core: Issuer, src: Tensor, params: Any) -> DataCopyParams:
    if isinstance(params, DataCopyParams):
        return params
    if not hasattr(params, "__index__"):
        raise illegal(f"this data_copy takes a count or DataCopyParams, not {params!r}")
    return between_cores.whole_blocks(core, src, operator.index(params))
