"""The order in which a block mmad fetches and consumes k-tiles. It issues nothing.

Most of a kernel's tasks have the same plan, so each is worked out once.
"""

import math
from collections import deque
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from ascend_sim.blocks.block.config import MmadConfig
from ascend_sim.layout.layout import ceil_div

A, B = 0, 1  # the operands, as indices
_MOST_PHASES = 192  # in a stretch, so that a long K does not pile up instructions


class Fetch(NamedTuple):
    """A k-tile of one operand goes to L1."""

    operand: int
    stage: int
    first: int
    depth: int
    is_resident: bool = False  # the stage holds it already


class Claim(NamedTuple):
    """A task waits for its stage of L0C, ahead of a fetch."""

    l0c_stage: int


class Consume(NamedTuple):
    """A k-tile goes through the cube."""

    stages: tuple[int, int, int, int, int]  # of L1A, L1B, L0A, L0B and L0C
    extent: tuple[int, int, int]
    begins_task: bool
    ends_task: bool
    claims_l0c: bool


Phase = Fetch | Claim | Consume


@dataclass(frozen=True, eq=False)
class Stretch:
    """Phases with nothing to await between them."""

    phases: tuple[Phase, ...]
    supplied_depth: int = 0  # of the k-tile of B that must be lent for it
    finished: Consume | None = None  # its last phase, if a task is to be stored after it


class _Waiting(NamedTuple):
    """A k-tile that has been fetched."""

    extent: tuple[int, int, int]
    l0c_stage: int
    begins_task: bool
    ends_task: bool


class Cursors(NamedTuple):
    """Where the pipeline is between tasks. Each count wraps round with the stages that it chooses."""

    tasks: int = 0
    fetches: int = 0
    steps: int = 0
    waiting: tuple[_Waiting, ...] = ()
    holds_l0c: bool = False  # the oldest task that is not stored does


class Plan(NamedTuple):
    """What one call of a block mmad does, and where that leaves it."""

    stretches: list[Stretch]
    cursors: Cursors
    in_l1: dict[tuple[int, int], int]  # the first depth of what each operand's stages hold


@lru_cache(maxsize=1024)
def plan_task(
    config: MmadConfig,
    cursors: Cursors,
    extent: tuple[int, int, int],
    first_k_tile: int,
    is_supplied: bool,
    in_l1: tuple[tuple[tuple[int, int], int], ...],
) -> Plan:
    """`in_l1` has the items of `Plan.in_l1` that are of this task's own operands."""
    policy, (m, n, k) = config.policy, extent
    planner = _Planner(config, cursors, dict(in_l1))
    k_tiles = config.k_tiles_from(first_k_tile, k)
    for place, (first, depth) in enumerate(k_tiles):
        is_last = place == len(k_tiles) - 1
        planner.fetch(_Waiting((m, n, depth), cursors.tasks, place == 0, is_last), first, is_supplied)
        planner.consume_until(0 if is_last and not policy.fetches_next_task else policy.preload_stages)
    return planner.finish((cursors.tasks + 1) % policy.l0c_stages)


@lru_cache(maxsize=256)
def plan_flush(config: MmadConfig, cursors: Cursors) -> Plan:
    """Consume all that has been fetched."""
    planner = _Planner(config, cursors, {})
    planner.consume_until(0)
    return planner.finish(cursors.tasks)


class _Planner:
    def __init__(self, config: MmadConfig, cursors: Cursors, in_l1: dict[tuple[int, int], int]) -> None:
        self._policy = config.policy
        self._step_depth = config.l0_tile.k
        self._fetches, self._steps, self._holds_l0c = cursors.fetches, cursors.steps, cursors.holds_l0c
        self._waiting = deque(cursors.waiting)
        self._in_l1 = in_l1
        self._phases: list[Phase] = []
        self._stretches: list[Stretch] = []

    def fetch(self, k_tile: _Waiting, first: int, is_supplied: bool) -> None:
        policy, depth = self._policy, k_tile.extent[2]
        if len(self._phases) >= _MOST_PHASES:
            self._cut()
        if self._waiting and not policy.waits_for_l0c_late and self._claims_l0c():
            self._phases.append(Claim(self._waiting[0].l0c_stage))
        for operand, stages in ((A, policy.l1a_stages), (B, policy.l1b_stages)):
            stage = self._fetches % stages
            is_resident = policy.l1_resident and self._in_l1.get((operand, stage)) == first
            self._in_l1[operand, stage] = first
            if operand == B and is_supplied:
                self._cut()
                self._stretches.append(Stretch((Fetch(B, stage, 0, depth),), supplied_depth=depth))
            else:
                self._phases.append(Fetch(operand, stage, first, depth, is_resident))
        self._fetches += 1
        self._waiting.append(k_tile)

    def consume_until(self, left: int) -> None:
        policy = self._policy
        while len(self._waiting) > left:
            consumed, steps = self._fetches - len(self._waiting), self._steps
            extent, l0c_stage, begins_task, ends_task = self._waiting.popleft()
            l1_stages = (consumed % policy.l1a_stages, consumed % policy.l1b_stages)
            l0_stages = (steps % policy.l0a_stages, steps % policy.l0b_stages, l0c_stage)
            phase = Consume((*l1_stages, *l0_stages), extent, begins_task, ends_task, self._claims_l0c())
            self._phases.append(phase)
            if not policy.restarts_l0_cursors:
                self._steps += ceil_div(extent[2], self._step_depth)
            if ends_task:
                self._holds_l0c = False
                self._cut(finished=phase)

    def finish(self, tasks: int) -> Plan:
        self._cut()
        policy = self._policy
        fetches = self._fetches % math.lcm(policy.l1a_stages, policy.l1b_stages)
        steps = self._steps % math.lcm(policy.l0a_stages, policy.l0b_stages)
        cursors = Cursors(tasks, fetches, steps, tuple(self._waiting), self._holds_l0c)
        return Plan(self._stretches, cursors, self._in_l1)

    def _claims_l0c(self) -> bool:
        """Whether the oldest task must wait for its stage now. The unit flag does that by itself."""
        held, self._holds_l0c = self._holds_l0c, True
        return not held and not self._policy.unit_flag

    def _cut(self, finished: Consume | None = None) -> None:
        if self._phases:
            self._stretches.append(Stretch(tuple(self._phases), finished=finished))
            self._phases = []
