"""A vector core's messages to the Matmul server, and the operands and results that pass through GM."""

from typing import Any

from ascend_sim.arch.a2.matmul.messages import (
    READY_FLAG,
    Copy,
    Message,
    MessageFill,
    MessageStore,
    RingRead,
    message_letter,
    release_letter,
    require_server,
    staging_bytes,
    staging_of,
)
from ascend_sim.arch.a2.memory.data_copy import data_copy
from ascend_sim.arch.a2.memory.data_copy_pad import RouteToL1, data_copy_pad
from ascend_sim.arch.a2.memory.params import DataCopyExtParams, DataCopyParams, Nd2NzParams
from ascend_sim.hardware.units import BLOCK_BYTES, HardEvent, Pipe, Space
from ascend_sim.instructions.issuer import Issuer
from ascend_sim.instructions.rules import illegal, require_space
from ascend_sim.instructions.sync import CrossCoreWait, PipeBarrier, PolledWait, Role, SetFlag, WaitFlag
from ascend_sim.layout.dtypes import bytes_of, uint8
from ascend_sim.layout.layout import packed, round_up
from ascend_sim.layout.tensor import Tensor

# Operands fill the staging area from its start, and wrap after this share of it. A result takes its end.
_OPERANDS_SHARE = 128 / 311


class Client:
    """It begins once the server is ready."""

    def __init__(self, core: Issuer, workspace: Tensor) -> None:
        require_server(core)
        self._core = core
        self._workspace = workspace
        self._number = core.block_idx % core.context.vectors_per_block
        # Past the ids that a kernel can name, and the one of automatic synchronisation.
        self._event_id = core.context.architecture.event_ids + 1
        self._held: set[HardEvent] = set()
        self._room = staging_bytes(core)
        self._head = 0  # of the operands in the staging area
        self._has_staged = False  # for the next message
        self._unreleased = 0  # messages whose operands the server may still be reading
        core.state(RouteToL1).send = self._copy_to_l1
        core.emit(CrossCoreWait(READY_FLAG))

    def post(self, words: tuple[int, ...], lines: int, is_paired: bool) -> None:
        self._send(Message(self._number, self._core.site(), words, lines, is_paired=is_paired))

    def quit(self) -> None:
        self._send(Message(self._number, self._core.site()))
        for event in sorted(self._held):
            self._await(event)
        self._core.state(RouteToL1).send = None

    def stage(self, tensor: Tensor) -> Tensor:
        """Copy an operand from UB to GM, and return its place there."""
        require_space("a Matmul's LocalTensor, unless its MatmulType says TSCM,", tensor, Space.UB)
        size = round_up(bytes_of(tensor.size, tensor.dtype), BLOCK_BYTES)
        place = self._room_for(size)
        whole = Tensor(tensor.allocation, uint8, packed(size), tensor.address)
        data_copy(self._core, place, whole, DataCopyParams(1, size // BLOCK_BYTES))
        return place

    def result_area(self, size: int) -> Tensor:
        """Where the server leaves a result that is bound for UB."""
        size = round_up(size, BLOCK_BYTES)
        self._require_room(self._head + size)
        self._await(HardEvent.MTE2_MTE3)
        return staging_of(self._core, self._workspace, self._number, self._room - size, size)

    def fetched(self, is_from_result_area: bool) -> None:
        """A copy of a result to UB has been issued."""
        self._pass(HardEvent.MTE2_V)
        if is_from_result_area:
            self._hold(HardEvent.MTE2_MTE3)

    def _send(self, message: Message) -> None:
        core = self._core
        core.emit(RingRead(1))  # to see that the ring's next place is free
        self._await(HardEvent.MTE3_S)  # the last message has left UB
        core.emit(MessageFill())
        self._pass(HardEvent.S_MTE3)
        core.emit(PipeBarrier(Pipe.MTE3))
        core.emit(MessageStore())
        letter = message_letter(core, Role.POST, (self._number,))
        core.emit(letter, immediates=(message._replace(has_staged=self._has_staged),))
        self._hold(HardEvent.MTE3_S)
        self._unreleased, self._has_staged = self._unreleased + self._has_staged, False

    def _room_for(self, size: int) -> Tensor:
        """In the staging area, for a copy that follows the vector unit's work."""
        core = self._core
        if not self._has_staged and self._head + size > round(_OPERANDS_SHARE * self._room):
            for _ in range(self._unreleased):
                asked = release_letter(core, Role.TAKE, self._number)
                core.emit(asked)
                core.emit(PolledWait(asked.flag, asked.purpose))
            self._head = self._unreleased = 0
        self._require_room(self._head + size)
        place = staging_of(core, self._workspace, self._number, self._head, size)
        self._head, self._has_staged = self._head + size, True
        self._await(HardEvent.MTE2_MTE3)
        self._pass(HardEvent.V_MTE3)
        return place

    def _require_room(self, size: int) -> None:
        if size > self._room:
            raise illegal(
                f"one product's tensors in UB take {size} bytes of the system's workspace, where a vector "
                f"core has {self._room}",
                "pass smaller tensors, or pass them in GM",
            )

    def _copy_to_l1(self, dst: Tensor, src: Tensor, params: Any, rows: DataCopyExtParams | None) -> None:
        """With `rows`, those go to GM by a padded copy first."""
        core = self._core
        core.do_not_record()
        if src.space is Space.UB:
            size = rows.block_count * (rows.block_len + rows.dst_stride) if rows else _reach(src, params)
            place = self._room_for(round_up(size, BLOCK_BYTES)).reinterpret_cast(src.dtype)
            if rows:
                data_copy_pad(core, place, src, rows)
            elif isinstance(params, DataCopyParams):
                data_copy(core, place, src, DataCopyParams(*params[:3], params[2]))
            else:
                data_copy(core, place, src, DataCopyParams(1, round_up(size, BLOCK_BYTES) // BLOCK_BYTES))
            src = place
        self._send(Message(self._number, core.site(), copy=Copy(dst, src, params)))

    def _pass(self, event: HardEvent) -> None:
        self._hold(event)
        self._await(event)

    def _hold(self, event: HardEvent) -> None:
        self._await(event)
        self._core.emit(SetFlag(event, self._event_id))
        self._held.add(event)

    def _await(self, event: HardEvent) -> None:
        if event in self._held:
            self._core.emit(WaitFlag(event, self._event_id))
            self._held.remove(event)


def _reach(src: Tensor, params: Any) -> int:
    """The bytes from the first that a copy reads to the last."""
    if isinstance(params, DataCopyParams):
        count, length, gap, _ = params
        return (count * (length + gap) - gap) * BLOCK_BYTES
    if isinstance(params, Nd2NzParams):
        last = (params.nd_num - 1) * params.src_nd_matrix_stride + (params.n_value - 1) * params.src_d_value
        return bytes_of(last + params.d_value, src.dtype)
    return bytes_of(params, src.dtype)
