"""What a core can ask about itself and the chip."""

from ascend_sim.arch.a2.table import call, cpp
from ascend_sim.hardware.units import BLOCK_BYTES, Space
from ascend_sim.instructions.issuer import Issuer, Pending
from ascend_sim.instructions.scalar import ReadClock

_SYSTEM_COUNTER_MHZ = 50

cpp(f"constexpr int16_t GetDataBlockSizeInBytes() {{ return {BLOCK_BYTES}; }}")
cpp(
    "enum class EngineType : int32_t { AIC = 1, AIV = 2 };\n"
    "template <EngineType engine, auto function, class... Arguments> void Async(Arguments... arguments) "
    "{ if constexpr (static_cast<int32_t>(engine) == g_coreType) function(arguments...); }"
)


@call()
def get_block_idx(core: Issuer) -> int:
    """Its number among the cores of its kind, so a mixed launch has more of them than blocks."""
    return core.block_idx


@call()
def get_block_num(core: Issuer) -> int:
    """The number of blocks in the launch."""
    return core.block_num


@call()
def get_sub_block_idx(core: Issuer) -> int:
    """Which of its block's vector cores this is; 0 on a cube core."""
    return core.block_idx % core.sub_block_num


@call()
def get_sub_block_num(core: Issuer) -> int:
    """How many cores of its own kind a block has."""
    return core.sub_block_num


@call()
def get_task_ratio(core: Issuer) -> int:
    """As `get_sub_block_num`."""
    return core.sub_block_num


@call()
def get_data_block_size_in_bytes(core: Issuer) -> int:
    """32, the unit of the vector unit's strides."""
    return BLOCK_BYTES


@call()
def get_ub_size_in_bytes(core: Issuer) -> int:
    """UB's capacity on this chip."""
    return core.soc.offered(Space.UB)


@call("void GetArchVersion(uint32_t& core_version)")
def get_arch_version(core: Issuer) -> int:
    """0x220, assumed: the manual says only that it is the architecture's number in three hex digits."""
    return int(str(core.context.architecture.number)[:3], 16)


@call("int64_t GetSystemCycle()")
def get_system_cycle(core: Issuer) -> Pending:
    """The scalar unit's time since the launch began, in ticks of 50 MHz. Await it."""
    cycles: list[float] = []
    core.emit(ReadClock(), immediates=(cycles,))
    return core.pending(lambda: int(core.soc.microseconds(cycles[0]) * _SYSTEM_COUNTER_MHZ))


@call("int64_t GetProgramCounter()")
def get_program_counter(core: Issuer) -> int:
    """There is no machine code, so this is the number of the source line that asks."""
    return core.site().location.line
