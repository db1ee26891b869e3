"""Finds the host's copies after which it may launch again, and so may choose what to launch by a result.

A timing-only run copies back junk. A launch that the junk makes the host skip never shows at run time,
so only the host's control flow can tell that the run needs values.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from ascend_sim.common.sites import Location
from ascend_sim.cpp.building.modules import Module
from ascend_sim.cpp.building.reachability import SYMBOL

_LAUNCHES = re.compile(
    r"_ZN10ascend_sim6LaunchE|ascend_sim_launch_|(_ZL?\d+)?(aclblas|aclop\w*Execute|aclnn(?!\w*GetWorkspaceSize))"
)
_COPIES = re.compile(r"(_ZL?\d+)?aclrtMemcpy")
_INDIRECT = "*"  # stands for any function whose address is taken
_USE = re.compile(rf"{SYMBOL}(\()?|%[\w.]+\(")
_CALL = re.compile(r"^.*\b(?:call|invoke) .*(?:\n +to label .*)?", re.MULTILINE)
_LABEL = re.compile(r"^([\w.]+):", re.MULTILINE)
_JUMP = re.compile(r"(?<!unwind )label %([\w.]+)")


def copies_before_launches(modules: Sequence[Module]) -> list[str]:
    """FILE:LINE of each call that leads to a copy, and that its function may follow with a launch.

    `modules` are the host's, before any inlining.
    """
    users: dict[str, set[str]] = defaultdict(set)
    for module in modules:
        for name, text in module.definitions.items():
            for use in _USE.finditer(text.partition("\n")[2] if module.is_function(name) else text):
                users[use[1] or _INDIRECT].add(name)
                if use[1] and not use[2]:
                    users[use[1]].add(_INDIRECT)
    launching, copying = (_users_of(filter(kind.match, users), users) for kind in (_LAUNCHES, _COPIES))
    places = set()
    for module in modules:
        mixed = (module.definitions[name] for name in module.definitions.keys() & launching & copying)
        if calls := [call for text in mixed for call in _before_launches(text, launching)]:
            lines = (at for call in calls if _uses(call) & copying for at in module.places(call)[:1])
            places |= {Location(at.file, at.line).short for at in lines}
    return sorted(places)


def _users_of(names: Iterable[str], users: dict[str, set[str]]) -> set[str]:
    """The names, and all that leads to them."""
    reached = frontier = set(names)
    while frontier := {user for name in frontier for user in users.get(name, ())} - reached:
        reached = reached | frontier
    return reached


def _uses(call: str) -> set[str]:
    return {use[1] or _INDIRECT for use in _USE.finditer(call)}


def _before_launches(function: str, launching: set[str]) -> Iterator[str]:
    """Its calls from which a launch can be reached, unless by an exception."""
    entry, *rest = _LABEL.split(function.partition("\n")[2])
    blocks = {"": entry} | dict(zip(rest[::2], rest[1::2], strict=True))
    calls = {label: _CALL.findall(text) for label, text in blocks.items()}
    predecessors: dict[str, set[str]] = defaultdict(set)
    for label, text in blocks.items():
        for target in _JUMP.findall(text):
            predecessors[target].add(label)
    launches = {label: [bool(_uses(call) & launching) for call in calls[label]] for label in blocks}
    earlier = _users_of(
        (x for label in blocks if any(launches[label]) for x in predecessors[label]), predecessors
    )
    for label in blocks:
        for place, call in enumerate(calls[label], 1):
            if label in earlier or any(launches[label][place:]):
                yield call
