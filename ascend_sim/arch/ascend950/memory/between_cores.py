"""Copies between a cube core's L1 and its vector cores' UBs."""

from collections.abc import Sequence
from typing import Any

from ascend_sim.arch.a2.memory.bursts import check_blocks
from ascend_sim.arch.a2.memory.params import DataCopyParams, Nd2NzParams
from ascend_sim.arch.a2.memory.transfers import COPY_ISSUE
from ascend_sim.arch.ascend950.memory.loop_mode import Loop
from ascend_sim.arch.ascend950.soc import Ascend950Soc
from ascend_sim.arch.ascend950.table import call
from ascend_sim.hardware.units import BLOCK_BYTES, Peer, Pipe, Space
from ascend_sim.instructions.base import Instruction, Timing
from ascend_sim.instructions.costs import Cost, Part, constant
from ascend_sim.instructions.footprint import Bytes, Operand, reads, span, strided, writes
from ascend_sim.instructions.issuer import Issuer
from ascend_sim.instructions.rules import illegal, require_field, require_same_type, require_space
from ascend_sim.layout.dtypes import bits_of, uint8
from ascend_sim.layout.tensor import Tensor


def _copy_cycles(soc: Ascend950Soc, rows: int, length: int) -> float:
    """Each row takes a cycle at least."""
    return rows * max(1.0, length / soc.copies.between_cores_bytes_per_cycle)


class PeerCopy(Instruction):
    """Rows of whole blocks, from UB to L1 or back."""

    source: Space
    length: int
    rows: Loop

    @property
    def name(self) -> str:
        return "MOV_UB_TO_L1" if self.source is Space.UB else "MOV_L1_TO_UB"

    @property
    def pipe(self) -> Pipe:
        return Pipe.MTE3 if self.source is Space.UB else Pipe.MTE1

    def footprint(self) -> Sequence[Operand]:
        count, src_pitch, dst_pitch = self.rows
        target = Space.L1 if self.source is Space.UB else Space.UB
        placed, taken = span(self.length, (count, dst_pitch)), span(self.length, (count, src_pitch))
        return writes(target, placed), reads(self.source, taken)

    def timing(self, placement: Any) -> Timing:
        count, length = self.rows.turns, self.length
        if self.rows.src_stride == self.rows.dst_stride == length:
            count, length = 1, count * length
        part = Part.STORES if self.source is Space.UB else Part.L1_TO_L0
        latency = constant(part, "copies.between_cores_latency_cycles")
        return Timing(COPY_ISSUE, Cost(part, _copy_cycles, (count, length)), latency)

    def execute(self, dst: Bytes, src: Bytes) -> None:
        (count, src_pitch, dst_pitch), row = self.rows, (self.length, 1)
        strided(dst, uint8, (count, dst_pitch), row)[...] = strided(src, uint8, (count, src_pitch), row)


def whole_blocks(core: Issuer, tensor: Tensor, count: int) -> DataCopyParams:
    """A count of elements as one burst."""
    require_field("the element count", count, 2**32 - 1)
    size = count * bits_of(tensor.dtype) // 8
    if rest := size % BLOCK_BYTES:
        message = f"data_copy is asked for {size} bytes but moves {size - rest}, as it rounds down to 32 B"
        core.warn("alignment", message, "use data_copy_pad, or round the count up")
    return DataCopyParams(1, size // BLOCK_BYTES)


def rows_of(bursts: DataCopyParams) -> tuple[int, Loop]:
    """Their length and their places, in bytes."""
    check_blocks(bursts)
    count, length, src_gap, dst_gap = bursts.block_count, *(blocks * BLOCK_BYTES for blocks in bursts[1:])
    return length, Loop(count, length + src_gap, length + dst_gap)


def copy_to_peer(core: Issuer, dst: Tensor, src: Tensor, bursts: DataCopyParams, owner: Peer) -> None:
    target = core.in_peer(dst, owner)
    require_same_type("data_copy", dst, src)
    length, rows = rows_of(bursts)
    if length and rows.turns:
        core.emit(PeerCopy(src.space, length, rows), target, src)


def copy_strips_to_l1(core: Issuer, dst: Tensor, src: Tensor, params: Nd2NzParams) -> None:
    """ND2NZ from UB, as one copy for each strip or for each row, whichever are fewer."""
    core.in_peer(dst, Peer.CUBE)
    require_field("ndNum", params.nd_num, 1, 1, "copy one matrix at a time")
    require_field("nValue", params.n_value, 16384, 1)
    require_field("dstNzC0Stride", params.dst_nz_c0_stride, 16384, 1)
    require_field("dstNzNStride", params.dst_nz_n_stride, 16384, 1)
    length, pitch = (elements * src.dtype.itemsize for elements in (params.d_value, params.src_d_value))
    if length % BLOCK_BYTES or pitch % BLOCK_BYTES or not pitch:
        raise illegal("ND2NZ from UB needs a dValue and a srcDValue of whole 32 B blocks", "pad the rows")
    strips = Loop(length // BLOCK_BYTES, 1, params.dst_nz_c0_stride)
    lines = Loop(params.n_value, pitch // BLOCK_BYTES, params.dst_nz_n_stride)
    outer, inner = sorted((strips, lines), key=lambda loop: loop.turns)
    bursts = DataCopyParams(inner.turns, 1, inner.src_stride - 1, inner.dst_stride - 1)
    for turn in range(outer.turns):
        target, source = _blocks_on(dst, turn * outer.dst_stride), _blocks_on(src, turn * outer.src_stride)
        copy_to_peer(core, target, source, bursts, Peer.CUBE)


def _blocks_on(tensor: Tensor, blocks: int) -> Tensor:
    return Tensor(tensor.allocation, tensor.dtype, tensor.layout, tensor.address + blocks * BLOCK_BYTES)


@call(
    *(
        "template <typename T, uint8_t sub_block_id = 0> "
        f"void DataCopyL1ToUB(Local<T> dst, Local<T> src, {how})"
        for how in ("uint32_t count", "const DataCopyParams& params")
    )
)
def data_copy_l1_to_ub(
    core: Issuer,
    dst: Tensor,
    src: Tensor,
    params: int | DataCopyParams | None = None,
    *,
    sub_block_id: int = 0,
) -> None:
    """On a cube core, copy whole blocks into the UB of one of its vector cores. By default, all of `src`."""
    require_space("the source", src, Space.L1)
    require_space("the destination", dst, Space.UB)
    require_field("subBlockId", sub_block_id, 1, remedy="give 0 or 1")
    core.require_pipe(Pipe.MTE1, "a copy from L1")
    if not isinstance(params, DataCopyParams):
        params = whole_blocks(core, src, src.size if params is None else params)
    copy_to_peer(core, dst, src, params, Peer(Peer.VECTOR_0 + sub_block_id))
