"""The host's headers that are generated, and what stands in for a header of CANN that has no file here."""

import json
import re
from pathlib import Path

from ascend_sim.arch import generation_named
from ascend_sim.cpp.building.compiler import INCLUDE
from ascend_sim.cpp.building.headers import hosts_headers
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
    r"(op_common/)?atvoss/broadcast/.*\.h": "ascend_sim/operator/atvoss_broadcast.h",
    r"(op_common/)?atvoss/reduce/.*\.h": "ascend_sim/operator/atvoss_reduce.h",
    r"(op_common/)?atvoss/.*\.h": "ascend_sim/operator/atvoss_tilings.h",
    r"nlohmann/json\.hpp": "nlohmann/json.h",
    r"bits/stdc\+\+\.h|(acl|aclnn|aclnn_kernels|base|exe_graph|experiment|external|ge|ge_common|graph"
    r"|hccl|mmpa|op_common|opdev|platform|register|runtime|toolchain)/.*\.h": "",
}


def stand_in(name: str) -> str | None:
    """The text of a header of CANN, or None if the name is not one of those."""
    for pattern, ours in _STAND_INS.items():
        if re.fullmatch(pattern, name):
            return including(OWN_INCLUDE / ours) if ours else ""
    return None


def including(path: Path) -> str:
    return f'#include "{path}"\n'


def write_generated_headers(folder: Path, generation: str) -> None:
    headers = {
        "ascend_sim/operator/codes.h": host_header(),
        **hosts_headers(generation_named(generation)),
    }
    for name, text in headers.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"#line 1 {json.dumps(str(OWN_INCLUDE / name), ensure_ascii=False)}\n{text}")
