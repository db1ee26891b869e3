"""The names of the vendor's API that the simulator lacks, and why."""

import re
from collections.abc import Iterable, Iterator, Mapping

from ascend_sim.common.sites import Location

# What the names and headers of each look like.
_REASONS = {
    "is part of Ascend C's high-level convolution, which ascend-sim lacks": r"Conv[23]D\w*",
    "needs the header lib/matmul_intf.h": (
        r"CFG_(NORM|MDL)|REGIST_(MATMUL|CUBE)_OBJ|Matmul(Impl|Type|Config)?|Get(MM|MDL|Normal)Config"
    ),
    "needs the header tiling/tiling_api.h": "matmul_tiling",
    "is private to the vendor's Matmul, and ascend-sim's has other parts": (
        r"MATMUL_(USE_|PARAM_|CONST_|ALLOW_|IMPORT_)\w+|MATMUL_MODULE|CopyCube(In|Out)\w*|CubeInBuffer|MatmulInput\w+"
    ),
    "is part of HCCL, and ascend-sim simulates one chip, with no collective communication": (
        r"Hccl\w*|HCCL_\w+|GetHcclContext|Mc2\w+"
    ),
    "is part of Ascend C's C API, which ascend-sim lacks": r"asc_(?!vf_call)\w+",
    "is the key of an operator's build; run the project's folder, or choose a key with -D TILING_KEY_VAR=N": (
        "TILING_KEY_VAR"
    ),
    "is what GET_TILING_DATA reads, and neither REGISTER_TILING_DEFAULT nor op_host/ names a struct for it": (
        "RegisteredTiling"
    ),
    "is for an operator's host part; put that in op_host/, and run the project's folder": (
        r"gert|BEGIN_TILING_DATA_DEF"
    ),
    "is part of CANN's graph, runtime-compilation or framework libraries, which ascend-sim lacks": (
        r"(ge|torch|torch_npu)/.*|acl/acl_(mdl|prof|rt_compile)\.h|acl(mdl|rtc|prof)\w+"
    ),
}


def reason_for(name: str, own: Mapping[str, str]) -> str:
    """The rest of a sentence that starts with the name. It is empty for a name that nothing is known of."""
    reasons = (*own.items(), *_REASONS.items())  # the generation's come first
    return next((reason for reason, pattern in reasons if re.fullmatch(pattern, name)), "")


def listed(uses: Iterable[tuple[str, Location | None]]) -> Iterator[str]:
    """Each sentence once, at its first line."""
    first: dict[str, Location | None] = {}
    for sentence, location in uses:
        first[sentence] = first.get(sentence) or location
    for sentence, location in first.items():
        yield f"{location.shown}: {sentence}\n  {location.code}" if location else sentence
