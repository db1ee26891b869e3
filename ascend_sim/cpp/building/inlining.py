"""Has the optimiser inline a program's device functions, as the vendor's compiler does.

Then an object lives in registers, and the count of scalar code is the same however a kernel is divided up.
"""

import re
from collections import Counter

from ascend_sim.cpp.building.modules import Module, is_users
from ascend_sim.cpp.building.reachability import SYMBOL
from ascend_sim.cpp.building.slots import FORWARDED

# In lines of IR that no pass has touched, of which one of Ascend C's calls has about a hundred. A function
# that would add more is left to the optimiser, so that builds stay quick.
_MOST_GROWTH = 10_000
_CALLEE = re.compile(rf"\b(?:call|invoke) [^@\n]*{SYMBOL}\(")
_GROUP = re.compile(r" #(\d+)(?=[^#]*$)")
_SUBPROGRAM = re.compile(r" !dbg !(\d+)")
_CORE_NUMBERS = re.compile(
    r"^(@(?:_ZN10ascend_sim5whereE|block_idx|block_num|ascend_sim_simt_\w+) = external .*?)\bglobal\b", re.M
)


def inline_device_functions(module: Module) -> None:
    """Before the optimiser."""
    callees = {name: _CALLEE.findall(module.definitions[name]) for name in module.functions()}
    uses = Counter(callee for called in callees.values() for callee in called)
    never = set(re.findall(r"^attributes #(\d+) = .*\bnoinline\b", module.text(()), re.MULTILINE))
    sizes: dict[str, int] = {}

    def added_by(name: str) -> int:
        """Decide on a function after its callees. Return the lines that a call of it becomes."""
        if name in sizes or name not in callees:
            return sizes.get(name, 0)
        sizes[name] = 0  # it may call itself
        head, _, body = module.definitions[name].partition("\n")
        group = _GROUP.search(head)
        if group and FORWARDED in name:
            _mark(module, name, group, "nounwind")  # or each call would end a block
        elif group and group[1] not in never:
            size = body.count("\n") + sum(map(added_by, callees[name]))
            if size * (uses[name] - 1) <= _MOST_GROWTH or not _is_users(module, head):
                sizes[name] = size
                if name not in module.kernels and _is_users(module, head):
                    _mark(module, name, group, "alwaysinline")
        return sizes[name]

    for name in callees:
        added_by(name)


def with_constant_core_numbers(text: str) -> str:
    """A core's numbers never change, so what is worked out from them need not be again after each call."""
    return _CORE_NUMBERS.sub(r"\1constant", text)


def _mark(module: Module, name: str, group: re.Match[str], attribute: str) -> None:
    text = module.definitions[name]
    module.definitions[name] = f"{text[: group.start()]} {attribute}{text[group.start() :]}"


def _is_users(module: Module, head: str) -> bool:
    found = _SUBPROGRAM.search(head)
    return bool(found and is_users(module.file_of(found[1])))
