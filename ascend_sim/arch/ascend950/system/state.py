"""A core's state at its start, and what it can ask about itself."""

from ascend_sim.arch.a2.cube.mmad_calls import HF32, HF32_TIES, ROW_MAJOR
from ascend_sim.arch.a2.loads.load_3d import PADDING
from ascend_sim.arch.a2.memory.atomics import (
    ATOMIC,
    ATOMIC_TYPE,
    CHOSEN_OPERATION,
    AtomicDtype,
    set_store_atomic_config,
)
from ascend_sim.arch.a2.vector.dequant import set_deq_scale
from ascend_sim.arch.a2.vector.mask import COUNTER_MODE, MASK
from ascend_sim.arch.a2.vector.saturation import CASTS_SATURATE
from ascend_sim.arch.ascend950.lacking import only_on_a2
from ascend_sim.arch.ascend950.memory.loop_mode import DataCopyMVType, reset_loop_mode_para
from ascend_sim.arch.ascend950.numerics.control import CONTROL, Control, set_ctrl_spr
from ascend_sim.arch.ascend950.system.cross_core import require_own_pipe
from ascend_sim.arch.ascend950.table import call, cpp
from ascend_sim.hardware.units import CoreKind, Pipe, Space
from ascend_sim.instructions.base import Instruction
from ascend_sim.instructions.issuer import Issuer, Pending
from ascend_sim.instructions.registers import Register
from ascend_sim.instructions.rules import require_field
from ascend_sim.instructions.scalar import ReadClock, ScalarWork

_SYSTEM_COUNTER_MHZ = 1000
_OVERRIDES_CASTS = 60  # the one bit of CTRL that a reset sets
_RESET: tuple[Register, ...] = (ATOMIC, COUNTER_MODE, MASK, PADDING)
_OTHER_BITS_OF_CTRL: tuple[Register, ...] = (HF32, HF32_TIES, ROW_MAJOR, CASTS_SATURATE)


class Mark(Instruction):
    pipe: Pipe
    index: int

    name = "MARK_STAMP"

    @property
    def detail(self) -> str:
        return f"mark {self.index}"


cpp("constexpr uint32_t GetUBSizeInBytes() { return TOTAL_UB_SIZE; }")


@call()
def init_soc_state(core: Issuer) -> None:
    """Reset the atomic modes, the mask, the padding, loop mode, and all of CTRL but bit 48.

    A new TPipe does this.
    """
    pipes = core.context.architecture.pipes[core.kind]
    for register in (*_RESET, *(x for x in _OTHER_BITS_OF_CTRL if core.register(x) != x.default)):
        if register.pipe in pipes:
            core.set_register(register, register.default)
    core.set_register(CONTROL, Control(floats_overflow=core.register(CONTROL).floats_overflow))
    set_store_atomic_config(core, AtomicDtype.ATOMIC_NONE)
    if core.kind is CoreKind.AIV:
        set_deq_scale(core, 1.0)
        for direction in DataCopyMVType:
            reset_loop_mode_para(core, direction)


@call("template <int8_t start_bit, int8_t end_bit> void ResetCtrlSpr()")
def reset_ctrl_spr(core: Issuer, *, start_bit: int, end_bit: int) -> None:
    """Set bit 60 of CTRL, or clear another. Bits 6 to 8 turn atomic stores off; 9 and 10 make them add."""
    if (start_bit, end_bit) in ((6, 8), (6, 10)):
        core.set_register(ATOMIC, "")
        core.note(ATOMIC_TYPE, "")
    if (start_bit, end_bit) in ((9, 10), (6, 10)):
        core.set_register(ATOMIC if core.register(ATOMIC) else CHOSEN_OPERATION, "add")
        core.note(CHOSEN_OPERATION, "add")
    elif (start_bit, end_bit) != (6, 8):
        set_ctrl_spr(core, int(start_bit == _OVERRIDES_CASTS), start_bit=start_bit, end_bit=end_bit)


@call("uint32_t GetRuntimeUBSize()")
def get_runtime_ub_size(core: Issuer) -> int:
    """The bytes of UB that the kernel may use."""
    return core.soc.offered(Space.UB)


@call()
def get_system_cycle(core: Issuer) -> Pending:
    """The scalar unit's time since the launch began, in nanoseconds. Await it."""
    cycles: list[float] = []
    core.emit(ReadClock(), immediates=(cycles,))
    return core.pending(lambda: int(core.soc.microseconds(cycles[0]) * _SYSTEM_COUNTER_MHZ))


@call("template <int count = 1> void Nop()")
def nop(core: Issuer, count: int = 1) -> None:
    """Delay the scalar unit by so many instructions."""
    require_field("the count", count, 2**31 - 1)
    if count:
        core.emit(ScalarWork(count))


@call(
    "template <pipe_t pipe, uint16_t index> void MarkStamp()",
    "template <pipe_t pipe> void MarkStamp(uint16_t index)",
)
def mark_stamp(core: Issuer, pipe: Pipe, index: int) -> None:
    """Mark in the timeline where a pipe has got to."""
    require_field("the index", index, 255, remedy="use an index from 0 to 255")
    require_own_pipe(core, pipe, "a mark")
    core.emit(Mark(pipe, index))


@call()
def check_local_memory_ia(core: Issuer, *_: object) -> None:
    """Only Atlas A2 and A3 have it."""
    raise only_on_a2("check_local_memory_ia")
