"""What C++ programs and operators' host parts are told of this generation."""

from collections.abc import Callable
from pathlib import Path

from ascend_sim.arch.a2.cpp_target import CPP_TARGET as A2_TARGET
from ascend_sim.arch.ascend950.architecture import ASCEND_950
from ascend_sim.arch.ascend950.calls import Calls
from ascend_sim.arch.ascend950.lacking import LACKING, LACKS_IT, REFUSED_TILINGS
from ascend_sim.arch.ascend950.memory.cache_hint import with_cache_mode
from ascend_sim.arch.ascend950.registers.native import NativeFunctions
from ascend_sim.common.sites import Site
from ascend_sim.hardware.soc import Soc
from ascend_sim.hardware.units import CoreKind
from ascend_sim.instructions.core import BaseCore
from ascend_sim.instructions.generation import OperatorCode
from ascend_sim.instructions.intrinsics import IntrinsicTable

_ON_BOTH_CORES = ("__CCE_AICORE__=310", f"__NPU_ARCH__={ASCEND_950.number}", "__DAV_C310__=1")
_MACROS = {
    CoreKind.AIC: (*_ON_BOTH_CORES, "__DAV_CUBE__=1", "__DAV_C310_CUBE__=1"),
    CoreKind.AIV: (*_ON_BOTH_CORES, "__DAV_VEC__=1", "__DAV_C310_VEC__=1"),
}
# Tilings tell chips apart by these.
_INSTRUCTION_TYPES = {
    "mmad": "s8,f162f32,s4,bf162f32,f322f32,h322f32,s32s8s8,f16f16f16,f32f16f16,s32u8u2,f16f16u2,s32s4s4,"
    "e4m3e4m3,e4m3e5m2,e5m2e4m3,e5m2e5m2",
    "data_move_l12ub": "u8,s8,f16,u16,s16,f32,s32,u32",
    **dict.fromkeys(("data_move_l12bt", "data_move_ub2l1"), "u8,s8,f16,bf16,u16,s16,f32,s32,u32"),
    **dict.fromkeys(("fix_pipe_l0c2out", "fix_pipe_l0c2ub"), "f32,s32,f16"),
    "data_move_l0c2ub": "",
}
_OPERATORS = OperatorCode(
    folders=("arch35",),
    others_files=r"mem_?base|910b|910_93|310[pb]",
    others_headers=r"atvoss/|_dag\.h",
    kernel_files=("arch35/{}", "arch35/{}_apt", "{}_apt"),
    older_names=("ascend910_95",),
    element_types={
        "DT_FLOAT8_E4M3FN": "fp8_e4m3fn_t",
        "DT_FLOAT8_E5M2": "fp8_e5m2_t",
        "DT_FLOAT8_E8M0": "fp8_e8m0_t",
        "DT_HIFLOAT8": "hifloat8_t",
        "DT_FLOAT4_E2M1": "fp4x2_e2m1_t",
        "DT_FLOAT4_E1M2": "fp4x2_e1m2_t",
        "DT_COMPLEX32": "complex32",
    },
    always_has_workspace=True,
    omits_absent_types=True,
    infers_what_follows=True,
)


def _platform(soc: Soc) -> dict[str, dict[str, object]]:
    return {
        "version": {"Short_SoC_version": "Ascend950", "AIC_version": "AIC-C-310"},
        "AICoreSpec": {"vec_calc_size": 128, "vector_reg_width": 256, "predicate_reg_width": 32},
        "AICoreintrinsicDtypeMap": {f"Intrinsic_{name}": types for name, types in _INSTRUCTION_TYPES.items()},
    }


def _intrinsics() -> IntrinsicTable:
    from ascend_sim.arch.ascend950.intrinsics import INTRINSICS

    return INTRINSICS


def _threads(core: BaseCore, site_of: Callable[[tuple[int, ...]], Site]) -> object:
    from ascend_sim.arch.ascend950.simt.calls import ThreadCalls

    return ThreadCalls(core, site_of)


CPP_TARGET = A2_TARGET._replace(
    include=(*A2_TARGET.include, Path(__file__).with_name("include")),
    macros=_MACROS,
    of_other_chips={"HardEvent": A2_TARGET.of_other_chips["HardEvent"]},
    lacks_it=LACKS_IT,
    lacking=LACKING,
    refused_tilings=REFUSED_TILINGS,
    intrinsics=_intrinsics,
    calls=Calls,
    handlers={
        **A2_TARGET.handlers,
        "trace": NativeFunctions,
        "simt": _threads,
    },
    with_cache_mode=with_cache_mode,
    platform=_platform,
    soc_version=4,  # ASCEND950
    platform_keeps=0,
    operators=_OPERATORS,
    accepted_code=("unsigned_to_float",),  # the vendor's own operators have it
    inner_calls=(r"(?:Reg|MicroAPI)::(?!RegTensor|TypeGet|Clear)\w+", "(?:Load|Store)(?:Un)?Align"),
)
