"""The host's headers that are generated, and what stands in for a header of CANN that has no file here."""

import json
import re
from pathlib import Path

from ascend_sim.cpp.building.api_tilings import STRUCTS
from ascend_sim.cpp.building.compiler import INCLUDE
from ascend_sim.cpp.building.headers import tilings_header
from ascend_sim.operators.data_types import host_header

OWN_INCLUDE = Path(__file__).parent / "include"
# The vendor's build puts these inner folders on the path too.
FOLDERS = (
    *(OWN_INCLUDE / inner for inner in ("", "op_common", "op_common/op_host", "exe_graph")),
    *(INCLUDE, INCLUDE / "tiling"),
)

# The first that matches counts. The prelude has the contexts, so many headers need add nothing.
_STAND_INS = {
    r"(.*/)?([sa]log(_pub)?|dlog_pub|log_types)\.h": "toolchain/slog.h",
    r"(.*/)?(err_m(sg|gr)|error_manager)\.h": "base/err_msg.h",
    r"(.*/)?platform_(info\w*|ascendc)\.h": "platform/platform_info.h",
    r"(.*/)?op_(def\w*|config_registry|check\w*)\.h": "register/op_def_registry.h",
    r"(tiling|lib|adv_api)/(.*/)?\w*tiling\w*\.h": "tiling/tiling_api.h",
    r"(external/)?graph/\w*(operator|graph)\w*\.h": "graph/operator.h",
    r"(op_common/)?atvoss/.*\.h": "ascend_sim/operator/atvoss_tilings.h",
    r"nlohmann/json\.hpp": "nlohmann/json.h",
    r"bits/stdc\+\+\.h|(acl|aclnn|aclnn_kernels|base|exe_graph|experiment|external|ge|ge_common|graph"
    r"|hccl|mmpa|op_common|opdev|platform|register|runtime|toolchain)/.*\.h": "",
}

# Each has a GetXxxMaxMinTmpSize, and most have a GetXxxTmpBufferFactorSize.
_CALLS = """Acos Acosh AntiQuantize Arange ArithProgression AscendAntiQuant AscendDequant AscendQuant Asin
    Asinh Atan Atanh Axpy BatchNorm BitwiseAnd BitwiseNot BitwiseOr BitwiseXor BroadCast Ceil Clamp
    ConfusionTranspose Cos Cosh CumSum DeepNorm Dequantize Digamma DropOut Erf Erfc Exp Floor Fma Fmod Frac
    GeGLU Gelu GroupNorm Hypot IsInf IsNan LayerNorm LayerNormGrad LayerNormGradBeta Lgamma Log Log10 Log2
    LogicalAnd LogicalNot LogicalOr LogicalXor Mean Normalize Pad Power Quantize ReGlu ReduceAll ReduceAny
    ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum ReduceXorSum Rint RmsNorm Round Select
    SelectWithBytesMask Sigmoid Sign Sin SinCos Sinh SoftMaxFlashV3 Sort Sum SwiGLU Tan Tanh TopK TransData
    Transpose Trunc UnPad WelfordFinalize WelfordUpdate Where Xor"""
_FUNCTIONS = {
    ("Get{}MaxMinTmpSize", "Get{}TmpBufferFactorSize"): _CALLS,
    ("Get{}MaxTmpSize", "Get{}MinTmpSize"): """AscendAntiQuant DropOut Gelu LogSoftMax Select
        SelectWithBytesMask SoftMax SoftMaxFlash SoftMaxFlashV2 SoftMaxGrad""",
    ("Get{}TmpSize",): "Concat Silu Sort Swish",
    ("Get{}TilingInfo",): """BatchNormND ConfusionTranspose ConfusionTransposeOnly DeepNorm GroupNormND
        LayerNormGradBetaND LayerNormGradND LayerNormND RmsNorm Transpose""",
    ("{}TilingFunc",): """LogSoftMax Pad SoftMax SoftMaxFlash SoftMaxFlashV2 SoftMaxFlashV3 SoftMaxGrad TopK
        UnPad""",
    ("{}",): "GetLayerNormNDTillingInfo IsBasicBlockInSoftMax",
}
_MATMUL_METHODS = """SetAType SetBType SetCType SetBiasType SetDequantType SetShape SetOrgShape SetSingleShape
    SetALayout SetBLayout SetCLayout SetBatchInfoForNormal SetBatchNum SetBias EnableBias SetFixSplit
    SetBufferSpace SetTraverse SetMadType SetSplitRange SetSingleRange SetAlignSplit SetDoubleBuffer
    SetMatmulConfigParams SetSparse SetDim SetSplitK EnableMultiCoreSplitK GetBaseM GetBaseN GetBaseK
    GetSingleShape GetCoreNum GetTiling"""


def stand_in(name: str) -> str | None:
    """The text of a header of CANN, or None if the name is not one of those."""
    for pattern, ours in _STAND_INS.items():
        if re.fullmatch(pattern, name):
            return including(OWN_INCLUDE / ours) if ours else ""
    return None


def including(path: Path) -> str:
    return f'#include "{path}"\n'


def write_generated_headers(folder: Path) -> None:
    headers = {
        "ascend_sim/operator/codes.h": host_header(),
        "ascend_sim/operator/api_tilings.h": _api_tilings(),
        "kernel_tiling/kernel_tiling.h": tilings_header(),
    }
    for name, text in headers.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"#line 1 {json.dumps(str(OWN_INCLUDE / name), ensure_ascii=False)}\n{text}")


def _api_tilings() -> str:
    structs = (
        f"BEGIN_TILING_DATA_DEF({name}) "
        + "".join(f"TILING_DATA_FIELD_DEF({kind}, {field}) " for kind, field in fields)
        + "END_TILING_DATA_DEF"
        for name, fields in STRUCTS.items()
    )
    functions = (
        f"ASCEND_SIM_LACKING({form.format(name)})"
        for forms, names in _FUNCTIONS.items()
        for form in forms
        for name in names.split()
    )
    methods = " ".join(f"ASCEND_SIM_LACKING_METHOD({name})" for name in _MATMUL_METHODS.split())
    return "\n".join(
        [
            *("#pragma once", "namespace optiling {", *structs, "}"),
            *("namespace AscendC {", *functions, "}"),
            f"#define ASCEND_SIM_MATMUL_METHODS {methods}\n",
        ]
    )
