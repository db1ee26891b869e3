"""What a program may ask about the chip, through ACL or PlatformAscendC."""

from ascend_sim.arch import architecture_of, cpp_target_of, generation_of
from ascend_sim.arch.catalog import load_soc
from ascend_sim.common.errors import KernelError, UsageError
from ascend_sim.cpp.running.acl.session import AclError, Session, Status
from ascend_sim.hardware.soc import Soc
from ascend_sim.hardware.units import Space

_MIB = 2**20
_MEMORIES = ("L0A", "L0B", "L0C", "L1", "L2", "UB", "GM", "FB", "BT")  # in CoreMemType's order
_RESERVED_BYTES = {0: 8 * 1024, 1: 16 * 1024, 2: 32 * 1024}  # by ReservedSize
_WORKSPACE_BYTES = {"library": 16 * _MIB, "cube_group": _MIB, "group_barrier": _MIB}


class PlatformCalls:
    """ACL describes the simulated chip. So does the platform, unless the program first names another."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._soc = session.device.soc
        self._platform = self._soc
        self._reserved_ub = 0
        self._sync_address = next(session.handle_numbers)

    def on_soc_name(self) -> str:
        return self._soc.name

    def on_sync_address(self) -> tuple[int, int]:
        """Where the cross-core flags live, and its size. Only their instructions can reach it."""
        return self._sync_address, 32

    def on_device_info(self, number: int, attribute: int) -> int:
        if number:
            raise AclError(f"there is no device {number}", Status.ACL_ERROR_RT_PARAM_INVALID)
        soc = self._soc
        by_attribute = {
            101: soc.chip.cube_cores,
            102: soc.chip.cube_cores,
            201: soc.vector_cores,
            204: soc.offered(Space.UB),
            301: soc.offered(Space.GM),
            302: _capacity(soc, "L2"),
            501: 0,  # it is no virtual device
            601: architecture_of(soc).number,
        }
        if attribute not in by_attribute:
            reason = f"the simulator knows no device attribute {attribute}"
            raise AclError(reason, Status.ACL_ERROR_RT_PARAM_INVALID)
        return by_attribute[attribute]

    def on_choose_platform(self, name: str) -> None:
        if name and name not in (self._soc.name, self._soc.based_on):
            try:
                self._platform = load_soc(name)
            except UsageError as error:
                raise KernelError("acl_error", f"there is no platform to describe: {error}") from None

    def on_chip_version(self) -> tuple[int, int]:
        """Its SocVersion and its NpuArch."""
        generation = generation_of(self._platform)
        return cpp_target_of(generation).soc_version, generation.architecture.number

    def on_core_counts(self) -> tuple[int, int]:
        return self._platform.chip.cube_cores, self._platform.vector_cores

    def on_register_bytes(self) -> int:
        """0 for a chip that has no vector registers."""
        facts = cpp_target_of(generation_of(self._platform)).platform(self._platform)
        return int(str(facts["AICoreSpec"]["vector_reg_width"] or 0))

    def on_blocks_for(self, slices: int, cubes: int, vectors: int) -> int:
        """The blocks that give `slices` vector cores, when a kernel uses so many cores of each kind."""
        if not 0 < cubes <= vectors:
            return slices
        vectors_in_block = vectors // cubes
        blocks = -(-slices // vectors_in_block)
        if vectors_in_block == 2 and blocks > cubes:
            raise AclError(f"{slices} slices need {blocks} blocks, and there are {cubes} cube cores")
        return blocks

    def on_workspace_size(self, purpose: str) -> int:
        return _WORKSPACE_BYTES[purpose]

    def on_reserve_ub(self, size: int) -> None:
        if size not in _RESERVED_BYTES:
            raise AclError(f"{size} is not a ReservedSize")
        self._reserved_ub = _RESERVED_BYTES[size]

    def on_memory_size(self, memory_type: int) -> int:
        memory = _memory_of(memory_type)
        for_messages = cpp_target_of(generation_of(self._platform)).platform_keeps
        kept_back = {"UB": for_messages + self._reserved_ub, "L1": for_messages}
        return _capacity(self._platform, memory) - kept_back.get(memory, 0)

    def on_memory_bandwidth(self, memory_type: int) -> int:
        """One cube core's share, in bytes a cycle."""
        soc, memory = self._platform, _memory_of(memory_type)
        if memory not in ("L2", "GM"):
            raise AclError(f"only L2 and HBM have a stated bandwidth, and {memory} has none")
        whole = soc.l2.tb_per_s if memory == "L2" else soc.hbm.tb_per_s
        return round(soc.bytes_per_cycle(whole) / soc.chip.cube_cores)


def _memory_of(memory_type: int) -> str:
    if not 0 <= memory_type < len(_MEMORIES):
        raise AclError(f"{memory_type} is not a CoreMemType")
    return _MEMORIES[memory_type]


def _capacity(soc: Soc, memory: str) -> int:
    return int(soc.l2.capacity_mib * _MIB) if memory == "L2" else soc.offered(Space(memory))
