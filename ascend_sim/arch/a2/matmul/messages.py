"""The messages from vector cores to their Matmul server, and where they and their operands lie in GM.

On the chip each vector core has a ring of messages in the system's workspace, and the server polls the rings.
Here the engine hands a message over, so an idle server costs nothing. Each trip to a ring costs L2's latency.
"""

from typing import Any, NamedTuple
from zlib import crc32

from ascend_sim.common.sites import Site
from ascend_sim.hardware.units import CoreKind, Pipe
from ascend_sim.instructions.base import Instruction, Timing
from ascend_sim.instructions.costs import Part, constant
from ascend_sim.instructions.flag_modes import flag_mode
from ascend_sim.instructions.issuer import Issuer
from ascend_sim.instructions.rules import illegal
from ascend_sim.instructions.sync import Letter, Role
from ascend_sim.layout.dtypes import uint8
from ascend_sim.layout.layout import packed
from ascend_sim.layout.tensor import Tensor

READY_FLAG = 15  # the server has cleared its rings
BLOCK_MODE = 2  # of a cross-core flag
_WORKSPACE_KIB = 16 * 1024
RING_BYTES = 16 * 1024
_MESSAGE_WORDS = 16


class Copy(NamedTuple):
    """A vector core's copy into L1, which the server makes for it."""

    dst: Tensor
    src: Tensor
    params: Any


class Message(NamedTuple):
    client: int
    site: Site
    words: tuple[int, ...] = ()  # those of the C++ message; none for a copy, or for the client's end
    lines: int = 1  # of the data cache, that the server reads
    copy: Copy | None = None
    is_paired: bool = False  # the two clients' messages of this kind are served in turn
    has_staged: bool = False  # it has operands in the client's staging area

    @property
    def is_last(self) -> bool:
        return not self.words and self.copy is None


class RingRead(Instruction):
    """The scalar unit fetches lines of a ring, one after another."""

    lines: int

    name = "MATMUL_MESSAGE_READ"
    pipe = Pipe.S

    def timing(self, placement: Any) -> Timing:
        return Timing(work=constant(Part.OTHER_CORES, "l2.latency_cycles", self.lines))


class MessageFill(Instruction):
    """The scalar unit writes a message to the top of UB."""

    name = "MATMUL_MESSAGE_FILL"
    pipe = Pipe.S

    def timing(self, placement: Any) -> Timing:
        return Timing(work=constant(Part.SCALAR, "scalar.ub_store_cycles", _MESSAGE_WORDS))


class MessageStore(Instruction):
    """From UB to the ring."""

    name = "MATMUL_MESSAGE_STORE"
    pipe = Pipe.MTE3

    def timing(self, placement: Any) -> Timing:
        issue = constant(Part.SCALAR, "scalar.copy_issue_cycles")
        return Timing(issue, latency=constant(Part.OTHER_CORES, "l2.latency_cycles"))


def block_of(core: Issuer) -> int:
    return core.block_idx // (1 if core.kind is CoreKind.AIC else core.context.vectors_per_block)


def message_letter(core: Issuer, role: Role, clients: tuple[int, ...]) -> Letter:
    return _letter(
        core, f"a message to the Matmul server of block {block_of(core)}", Pipe.MTE3, role, clients
    )


def release_letter(core: Issuer, role: Role, client: int) -> Letter:
    """The server has loaded the operands that one message had in the staging area."""
    what = f"the Matmul server's release of an operand, in block {block_of(core)} for vector core {client}"
    return _letter(core, what, Pipe.MTE2 if role is Role.RETURN else Pipe.MTE3, role, (client,))


def _letter(core: Issuer, what: str, after: Pipe, role: Role, clients: tuple[int, ...]) -> Letter:
    flag = core.context.architecture.cross_core_ids + crc32(what.encode())
    return Letter(flag_mode(core, BLOCK_MODE), after, flag, role, 0, what, clients)


def require_server(core: Issuer) -> None:
    if not core.context.is_mixed:
        raise illegal(
            "REGIST_MATMUL_OBJ makes the cube core serve vector cores, and this launch has one kind of core",
            "for a kernel of cube cores alone, define ASCENDC_CUBE_ONLY before lib/matmul_intf.h",
        )


def ring_of(core: Issuer, workspace: Tensor, client: int) -> Tensor:
    return _part(workspace, _number(core, client) * RING_BYTES, RING_BYTES)


def staging_bytes(core: Issuer) -> int:
    """The rest of the system's workspace is shared out for what passes between UB and the cube."""
    return _WORKSPACE_KIB // core.context.architecture.matmul_clients * 1024 - RING_BYTES


def staging_of(core: Issuer, workspace: Tensor, client: int, offset: int, size: int) -> Tensor:
    rings = core.context.architecture.matmul_clients * RING_BYTES
    return _part(workspace, rings + _number(core, client) * staging_bytes(core) + offset, size)


def _number(core: Issuer, client: int) -> int:
    number = block_of(core) * core.context.architecture.vectors_per_cube + client
    if number >= (most := core.context.architecture.matmul_clients):
        raise illegal(
            f"the system's workspace has Matmul messages for {most} vector cores, and this is block "
            f"{block_of(core)}",
            "launch no more blocks than the chip has cube cores",
        )
    return number


def _part(workspace: Tensor, offset: int, size: int) -> Tensor:
    allocation, address = workspace.allocation, workspace.address + offset
    if address + size > allocation.size:
        raise illegal(
            f"a Matmul in a mixed kernel needs the system's workspace of 16 MiB, and {allocation} has "
            f"{allocation.size - workspace.address} bytes",
            "add GetLibApiWorkSpaceSize() to the workspace",
        )
    return Tensor(allocation, uint8, packed(size), address)
