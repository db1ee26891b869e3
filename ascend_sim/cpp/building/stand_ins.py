"""Headers that a program includes and that are on no search path: the vendor's, and those of other operators.

Each gets a stand-in of one line, in a folder that is searched last.
"""

import os
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path

# Deep enough for a name that starts with several "../".
FOLDER = "stand_ins/in/a/deep/folder"

_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*(?:"([^"\n]+)"|<([^>\n]+)>)', re.MULTILINE)
_PARTS = (
    "lib|adv_api|highlevel_api|basic_api|interface|inner_interface|c_api|simt_api|micro_api|reg_compute|tensor_api"
    r"|atvoss|hccl|dav_\w+|impl/(?:dav_\w+|\w+_api|utils)|utils/(?:std|base)|ascendc|tikcfw"
)
_SINGLE = (
    r"kernel_(?:operator_\w+|struct_\w+|\w+_intf|tensor|tpipe|type|base_types|common|utils|log|macros|event|reg|api"
    r"|pop_stack_buffer)\.h"
)
# Ours that stand for the vendor's. The first pattern that fits counts.
_OURS = {
    r"(.*/)?kernel_operator_list_tensor_intf\.h": "kernel_operator_list_tensor_intf.h",
    r".*/tiling/template_argument\.h": "ascendc/host_api/tiling/template_argument.h",
    r"(.*/)?kernel_tiling\.h": "kernel_tiling/kernel_tiling.h",
    r"(.*/)?(lib|\w+_api)/(.*/)?(matmul.*|matmul/.*)\.h": "lib/matmul_intf.h",
    r"matmul/(tiling|constant_tiling|matmul(_config|_intf|_client)?)\.h": "lib/matmul_intf.h",
    r"tiling/template_argument\.h": "ascendc/host_api/tiling/template_argument.h",
    r"tiling/.*tiling.*\.h": "tiling/platform/platform_ascendc.h",
    rf"(include/)?({_PARTS})/.*\.h|(impl/)?{_SINGLE}|op_kernel/load_store_utils\.h": "kernel_operator.h",
    # The vendor's build has the high-level API's folders on the path too.
    r"(pad/broadcast|quantization/ascend_\w+|std/\w+|utils/init_global_memory)\.h": "kernel_operator.h",
    # A header that an operator's two parts share may include the host's.
    r"(register|graph|exe_graph|platform)/.*\.h": "kernel_tiling/kernel_tiling.h",
}
_KERNELS_TILINGS = r"kernel_|constant_|(?<=matmul/)tiling\."
# A program with a main has host code of its own. These come first for it.
_FOR_PROGRAMS = {
    rf"(tiling|lib|adv_api)/(.*/)?(?!{_KERNELS_TILINGS})\w*tiling\w*\.h": "ascend_sim/tiling_api.h",
    r"register/tilingdata_base\.h": "ascend_sim/tiling_api.h",
    r"graph/(tensor|types)\.h": "ascend_sim/graph.h",
}

Locate = Callable[[Path, str], Path | None]  # the file that another means by a name


def stand_ins(
    files: Sequence[str], folders: Sequence[str | Path], generated: Collection[str], locate: Locate | None
) -> Iterator[tuple[str, str]]:
    """Each one's name and text. Every #include is followed, whatever #if it lies under."""
    waiting, seen, made = list(map(Path, files)), set(), set(generated)
    while waiting:
        includer = waiting.pop()
        for quoted, bracketed in _INCLUDE.findall(_text_of(includer)):
            name = quoted or bracketed
            places = [includer.parent] * bool(quoted) + list(map(Path, folders))
            found = next((place / name for place in places if os.path.isfile(place / name)), None)
            if not found and name not in made and _stays_inside(name):
                ours = "" if name.startswith("..") else _ours_for(name, is_program=locate is None)
                found = locate(includer, name) if locate and quoted and not ours else None
                if (target := str(found or ours)) and not re.search(r'["\n]', target):
                    made.add(name)
                    yield os.path.normpath(f"{FOLDER}/{name}"), f'#include "{target}"\n'
            if found and (real := found.resolve()) not in seen:
                seen.add(real)
                waiting.append(found)


def _text_of(path: Path) -> str:
    try:
        return path.read_text(errors="surrogateescape")
    except OSError:
        return ""  # the compiler says so, if it needs the file


def _stays_inside(name: str) -> bool:
    return os.path.normpath(os.path.join(FOLDER, name)).startswith("stand_ins/")


def _ours_for(name: str, is_program: bool) -> str:
    patterns = _FOR_PROGRAMS | _OURS if is_program else _OURS
    return next((ours for pattern, ours in patterns.items() if re.fullmatch(pattern, name)), "")
