"""What C++ programs and operators' host parts are told of this generation."""

from pathlib import Path

from ascend_sim.arch.a2.architecture import A2
from ascend_sim.arch.a2.high_level.calls import HighLevelCalls
from ascend_sim.arch.a2.lacking import LACKING, LACKS_IT, REFUSED_TILINGS
from ascend_sim.arch.a2.memory.cache_hint import CacheMode, set_l2_cache_hint
from ascend_sim.arch.a2.queues.native import NativeQueues
from ascend_sim.arch.a2.queues.positions import TPosition, space_of
from ascend_sim.hardware.soc import Soc
from ascend_sim.hardware.units import CoreKind
from ascend_sim.instructions.core import BaseCore
from ascend_sim.instructions.generation import CppTarget, OperatorCode
from ascend_sim.instructions.intrinsics import IntrinsicTable
from ascend_sim.layout.tensor import Tensor

_ON_BOTH_CORES = ("__CCE_AICORE__=220", f"__NPU_ARCH__={A2.number}")
_MACROS = {
    CoreKind.AIC: (*_ON_BOTH_CORES, "__DAV_CUBE__=1", "__DAV_C220_CUBE__=1"),
    CoreKind.AIV: (*_ON_BOTH_CORES, "__DAV_VEC__=1", "__DAV_C220_VEC__=1"),
}
# A C++ kernel that does not say which cores it needs gets them by the work that it can reach.
_WORK = {
    "memory": "CopyWork",
    "loads": "CubeWork",
    "cube": "CubeWork",
    "selection": "VectorWork",
    "high_level": "VectorWork",
    "vector": "VectorWork",
    "system.sync": "VectorWork",
    "system.soft_sync": "VectorWork",
}
# Code for several chips names these. They get numbers that Python has no member for, so a call refuses them.
_OF_OTHER_CHIPS = {
    "HardEvent": "M_V V_M MTE1_V V_MTE1",
    "RoundMode": "UNKNOWN",
}
# Tilings tell chips apart by these. An empty one is an instruction that Atlas A2 and A3 lack.
_INSTRUCTION_TYPES = {
    "mmad": "u32u8u8,s32s8s8,s32u8s8,f16f16f16,f32f16f16,f16f16u2,u8,s8,f162f16,f162f32,f16u2,u8s8,h322f32,"
    "f32f32f32,f322f32",
    "data_move_l12bt": "u8,s8,f16,u16,s16,f32,s32,u32",
    "fix_pipe_l0c2out": "f32,s32,f16",
    **dict.fromkeys(("data_move_l0c2ub", "data_move_l12ub", "data_move_ub2l1", "fix_pipe_l0c2ub"), ""),
}


def _platform(soc: Soc) -> dict[str, dict[str, object]]:
    is_atlas_a3 = (soc.based_on or soc.name).lower().startswith("ascend910_93")
    return {
        "version": {
            "Short_SoC_version": "Ascend910_93" if is_atlas_a3 else "Ascend910B",
            "AIC_version": "AIC-C-220",
        },
        "AICoreSpec": {"vec_calc_size": 128, "vector_reg_width": ""},
        "AICoreintrinsicDtypeMap": {f"Intrinsic_{name}": types for name, types in _INSTRUCTION_TYPES.items()},
    }


def _with_cache_mode(core: BaseCore, tensor: Tensor, mode: CacheMode) -> Tensor:
    return tensor if mode is CacheMode.CACHE_MODE_NORMAL else set_l2_cache_hint(core, tensor, mode)


def _intrinsics() -> IntrinsicTable:
    from ascend_sim.arch.a2.intrinsics import INTRINSICS

    return INTRINSICS


def _matmul(core: BaseCore, _site_of: object) -> object:
    from ascend_sim.arch.a2.matmul.calls import MatmulCalls

    return MatmulCalls(core)


CPP_TARGET = CppTarget(
    include=(Path(__file__).with_name("include"),),
    macros=_MACROS,
    work=_WORK,
    of_other_chips=_OF_OTHER_CHIPS,
    lacks_it=LACKS_IT,
    lacking=LACKING,
    refused_tilings=REFUSED_TILINGS,
    intrinsics=_intrinsics,
    calls=HighLevelCalls,
    queues=NativeQueues,
    handlers={"matmul": _matmul},
    space_of=lambda position: space_of(TPosition(position)),
    ub_position=TPosition.VECCALC,
    with_cache_mode=_with_cache_mode,
    platform=_platform,
    soc_version=1,  # ASCEND910B, which an Atlas A3 says too
    platform_keeps=256,
    operators=OperatorCode(
        folders=("arch22", "arch32"),
        others_files=r"reg_?base|simt|_apt\b|_950|910_95",
        others_headers=r"atvoss/|\bv(?!22|32)\d\d/|_dag\.h",
    ),
)
