"""Timestamps that remember why: each links to the one it waited for, back to the launch.

The chain behind the last stamp is the critical path. A stamp is a bare list, [time, parent, charge],
because the engine makes millions. Folding turns one into [time, None, totals] and frees its chain.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from ascend_sim.instructions.costs import Charge, on_tick

Stamp = list[Any]
Totals = dict[Charge, float]

# Chains through different pipes have usually joined this far back, so a fold there serves them all.
_JOIN_DEPTH = 48


def zero() -> Stamp:
    return [0.0, None, {}]


def after(stamp: Stamp, charge: Charge, times: float = 1) -> Stamp:
    return [stamp[0] + (charge.cycles if times == 1 else on_tick(charge.exact * times)), stamp, charge]


def later(first: Stamp, second: Stamp) -> Stamp:
    return second if second[0] > first[0] else first


def chain(stamp: Stamp) -> Iterator[Stamp]:
    """From `stamp` back to, but without, the nearest folded stamp."""
    while stamp[1] is not None:
        yield stamp
        stamp = stamp[1]


def totals(stamp: Stamp) -> Totals:
    """The cycles that each charge adds to the path. They sum to the stamp's time."""
    recent: Totals = defaultdict(float)
    time, parent, charge = stamp
    while parent is not None:
        recent[charge] += time - parent[0]
        time, parent, charge = parent
    sums: Totals = dict(charge)  # the folded stamp's totals
    for charge, cycles in recent.items():
        sums[charge] = sums.get(charge, 0.0) + cycles
    return sums


def fold(stamp: Stamp) -> None:
    for _ in range(_JOIN_DEPTH):
        if stamp[1] is None:
            return
        stamp = stamp[1]
    stamp[1:] = None, totals(stamp)
