"""Orders a function's code so that the lanes of a warp meet again, if the earliest always go first.

Each block comes after all that lead to it, and a loop's blocks come together, before its exits.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

_NAME = r'"[^"]*"|[\w.$-]+'
_LABEL = re.compile(rf"({_NAME}):")
_TARGET = re.compile(rf"\blabel %({_NAME})")
_EFFECT = re.compile(r"^  (?:store|(?:tail )?call|invoke) |@ascend_sim_simt_")
_ENTRY = ""


class Loop(NamedTuple):
    head: int  # the line of its label
    lines: list[int]
    depth: int


class Flow(NamedTuple):
    lines: list[int]  # all that can be reached, in order
    loops: list[Loop]
    choices: set[int]  # the branches that only choose between values, as a select does


def flow_of(function: Sequence[str]) -> Flow:
    """Lines go by their place in `function`."""
    lines: dict[str, list[int]] = defaultdict(list)
    successors: dict[str, list[str]] = defaultdict(list)
    block = _ENTRY
    for place, line in enumerate(function[1:], start=1):
        if (label := _LABEL.match(line)) and place > 1:
            block = label[1]
        lines[block].append(place)
        successors[block] += _TARGET.findall(line)
    rank = {block: place for place, block in enumerate(reversed(_postorder(successors)))}
    bodies = _loop_bodies(successors, rank)
    heads = {block: sorted(rank[head] for head, body in bodies.items() if block in body) for block in rank}
    in_order = sorted(rank, key=lambda block: [*heads[block], rank[block]])
    loops = [
        Loop(lines[head][0], [place for block in body for place in lines[block]], len(heads[head]))
        for head, body in bodies.items()
    ]

    def past_arithmetic(block: str) -> str:
        has_effect = any(_EFFECT.search(function[place]) for place in lines[block])
        return block if has_effect or len(successors[block]) != 1 else successors[block][0]

    forks = ((block, *successors[block]) for block in rank if len(successors[block]) == 2)
    choices = {
        place
        for block, one, other in forks
        if {one, past_arithmetic(one)} & {other, past_arithmetic(other)}
        for place in lines[block]
    }
    return Flow([place for block in in_order for place in lines[block]], loops, choices)


def _postorder(successors: dict[str, list[str]]) -> list[str]:
    done, seen, path = [], {_ENTRY}, [(_ENTRY, iter(successors[_ENTRY]))]
    while path:
        following = next((block for block in path[-1][1] if block not in seen), None)
        if following is None:
            done.append(path.pop()[0])
        else:
            seen.add(following)
            path.append((following, iter(successors[following])))
    return done


def _loop_bodies(successors: dict[str, list[str]], rank: dict[str, int]) -> dict[str, set[str]]:
    """By the head of each loop, the blocks from which a jump back to it can be reached."""
    predecessors = defaultdict(list)
    for block in rank:
        for following in successors[block]:
            predecessors[following].append(block)
    bodies = {}
    for head in rank:
        frontier = [block for block in predecessors[head] if rank[block] >= rank[head]]
        if frontier:
            body = bodies[head] = {head}
            while frontier:
                if (block := frontier.pop()) not in body and rank[block] > rank[head]:
                    body.add(block)
                    frontier += predecessors[block]
    return bodies
