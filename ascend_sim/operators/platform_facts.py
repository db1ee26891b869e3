"""What PlatFormInfos::GetPlatformRes answers. The sections and keys are those of CANN's platform files."""

from ascend_sim.arch import architecture_of, cpp_target_of, generation_of
from ascend_sim.hardware.soc import Soc
from ascend_sim.hardware.units import Space
from ascend_sim.instructions.generation import OperatorCode

_MEMORIES = (Space.L0A, Space.L0B, Space.L0C, Space.L1, None, Space.UB, Space.GM)  # by LocalMemType


def operator_code(soc: Soc) -> OperatorCode:
    return cpp_target_of(generation_of(soc)).operators


def memory_size(soc: Soc, memory_type: int) -> int:
    if not 0 <= memory_type < len(_MEMORIES):
        return 0
    space = _MEMORIES[memory_type]
    return soc.offered(space) if space else int(soc.l2.capacity_mib * 2**20)


def platform_fact(soc: Soc, section: str, key: str) -> str | None:
    """Nothing for a key that the chip lacks, and None for one that the simulator does not know."""
    l0a, l0b, l0c, l1, l2, ub, gm = (memory_size(soc, place) for place in range(len(_MEMORIES)))
    cubes = soc.chip.cube_cores
    facts: dict[str, dict[str, object]] = {
        "version": {
            "SoC_version": soc.based_on or soc.name,
            "NpuArch": architecture_of(soc).number,
        },
        "SoCInfo": {
            **{"ai_core_cnt": cubes, "cube_core_cnt": cubes, "vector_core_cnt": soc.vector_cores},
            **{"memory_size": gm, "l2_size": l2, "support_bf16": 1, "support_inf_nan": 1},
            **{"core_type_list": "CubeCore,VectorCore", "cube_vector_combine": "split"},
        },
        "AICoreSpec": {
            **{"l0_a_size": l0a, "l0_b_size": l0b, "l0_c_size": l0c, "l1_size": l1, "ub_size": ub},
            **{"cube_m_size": 16, "cube_n_size": 16, "cube_k_size": 16},
            **{"cube_freq": round(soc.chip.clock_mhz), "bt_size": soc.offered(Space.BT), "ubblock_size": 32},
        },
    }
    known = {**facts.get(section, {}), **cpp_target_of(generation_of(soc)).platform(soc).get(section, {})}
    if key in known:
        return str(known[key])
    return "" if key.lower() in map(str.lower, known) else None
