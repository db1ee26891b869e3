"""Cuts a compiler's output down to its first error, and names what the simulator lacks."""

import re
from collections.abc import Sequence

from ascend_sim.common.sites import Location

_MESSAGE = re.compile(
    r"^(?P<file>.+?):(?P<line>\d+):\d+: (?:fatal )?(?P<kind>error|note): (?P<text>.*)", re.MULTILINE
)
_UNKNOWN = re.compile(
    r"'(?P<header>[^']+)' file not found"
    r"|(?:no (?:member|template|type) named|undeclared identifier|unknown type name) '(?P<name>\w+)'"
)
_LONGEST_TEXT = 400

# What each lacking API's headers and names look like.
_LACKING = {
    "is part of Ascend C's high-level API (Matmul, SoftMax and the like), which ascend-sim lacks": (
        r"(lib|adv_api|highlevel_api)/.*|kernel_tiling/.*|tiling/.*tiling.*|matmul(_tiling)?|REGIST_MATMUL_OBJ"
        r"|Matmul(Impl|Type|Config)?|TCubeTiling|(Simple|Log)?Soft[mM]ax\w*|(Layer|Rms|Batch|Group|Deep)Norm\w*"
        r"|Sigmoid|Tanh|Gelu|FasterGelu|Silu|Swish|SwiGLU|Erf|Sin|Cos|Power|Log|Broad[cC]ast|TopK|Ascend(De|Anti)?[qQ]uant"
        r"|CumSum|Hccl|Sort|Concat|Extract|GetSort(Len|Offset)"
    ),
    "belongs to Ascend 950, and ascend-sim models Atlas A2 and A3": (
        r"(simt_api|reg_compute|micro_api)/.*|MicroAPI|Reg|Simt|Mutex\w*|__sim[dt]_\w+|__VEC_SCOPE__|asc_vf_call|VF_CALL"
        r"|RegTensor|MaskReg|\w+C310|\w+Arch3510|LoadData2DMxParams\w*|Dn2NzParams|NdDma\w*|MmadMx|\w*(fp|float)[48]_e\w+|hifloat8_t"
    ),
    "comes from the vendor's operator build; choose a key with -D TILING_KEY_VAR=N": "TILING_KEY_VAR",
    "is what GET_TILING_DATA reads; put REGISTER_TILING_DEFAULT before it": "RegisteredTiling",
    "is part of CANN's graph, runtime-compilation or framework libraries, which ascend-sim lacks": (
        r"(graph|ge|register|exe_graph|torch|torch_npu)/.*|acl/acl_(mdl|prof|rt_compile)\.h|acl(mdl|rtc|prof)\w+"
    ),
}


def explain_failure(output: str, own_folders: Sequence[str]) -> str:
    """`own_folders` hold the simulator's headers. An error in one is shown at the line that led there."""
    messages = list(_MESSAGE.finditer(output))
    errors = [place for place, message in enumerate(messages) if message["kind"] == "error"]
    if not errors:
        return "\n".join(output.strip().splitlines()[:3])
    first, *notes = messages[errors[0] : errors[1] if len(errors) > 1 else None]
    chain = [first, *(note for note in notes if "requested here" in note["text"])]
    lines = [
        Location(m["file"], int(m["line"])) for m in chain if not m["file"].startswith(tuple(own_folders))
    ]
    text = _lacking(first["text"]) or first["text"][:_LONGEST_TEXT]
    if not lines:
        return text
    report = [f"{lines[0].shown}: {text}", f"  {lines[0].code}"]
    if len(lines) > 1:
        report.append(f"  via {lines[-1].shown}: {lines[-1].code}")
    return "\n".join(report)


def _lacking(error: str) -> str:
    if not (unknown := _UNKNOWN.search(error)):
        return ""
    name = unknown["header"] or unknown["name"]
    for sentence, pattern in _LACKING.items():
        if re.fullmatch(pattern, name):
            return f"{name} {sentence}"
    if name.startswith("acl") or "namespace 'AscendC'" in error:
        return f"{error}: it is misspelt, or not part of the API for Atlas A2 that ascend-sim has"
    return ""
