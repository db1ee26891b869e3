"""Finds the loops that a core cannot leave until GM changes, by their coming back to the same state."""

import gc
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import chain, islice
from numbers import Number
from operator import length_hint
from types import CellType, CoroutineType, GeneratorType
from typing import Any

from ascend_sim.hardware.units import Space
from ascend_sim.instructions.base import Action
from ascend_sim.instructions.issuer import Issuer
from ascend_sim.instructions.op import Op
from ascend_sim.instructions.scalar import CacheFlush, ReadClock, Spin
from ascend_sim.layout.coverage import Blocks, blocks_of

_ACCESS = Action.ACCESS
_LONGEST_ROUND = 512  # in reads that the core waits for
_LEAST_ROUNDS = 16  # a shorter wait is simulated in full
_MOST_ITEMS = 64  # that are looked at in a list


class SpinWatch:
    """One core's."""

    def __init__(self) -> None:
        self._batches: deque[list[Op]] = deque(maxlen=_LONGEST_ROUND)
        self._count = 0
        self._places: set[Hashable] = set()
        self._seen_at: dict[Hashable, int] = {}
        self._state: Hashable = None  # at which its rounds end
        self._rounds = 0

    def after(self, ops: list[Op], state_of: Callable[[], Hashable]) -> Spin | None:
        """Give it every batch. `state_of` is all that the core's code goes by, or None if that is unknown."""
        self._batches.append(ops)
        self._count += 1
        for read in ops[:-4:-1]:
            if read.action is _ACCESS and read.tensors:
                break
        else:
            return None
        if len(self._places) > _LONGEST_ROUND or len(self._seen_at) > 2 * _LONGEST_ROUND:
            self._places, self._seen_at = set(), {}
        place = (read.site, read.tensors[0].address)
        if place not in self._places:  # which is far quicker to tell than the state
            self._places.add(place)
            return None
        state = state_of()
        length = self._count - self._seen_at.get(state, -_LONGEST_ROUND)
        if state is None or length > len(self._batches):
            self._seen_at[state] = self._count
            return None
        self._rounds = self._rounds + 1 if state == self._state else 1
        self._state, self._seen_at = state, {state: self._count}
        if self._rounds < _LEAST_ROUNDS:
            return None
        one_round = list(chain.from_iterable(islice(self._batches, len(self._batches) - length, None)))
        if not _changes_nothing(one_round):
            self._rounds = 0
            return None
        polled = dict.fromkeys(x for op in one_round for x in op.reads if x.allocation.space is Space.GM)
        fetches = (op.template.transfer or op.instruction.bypasses_cache for op in one_round if op.reads)
        looks_again = any(fetches) or any(type(op.instruction) is CacheFlush for op in one_round)
        return Spin(tuple(polled), self._rounds == _LEAST_ROUNDS, looks_again)


def _changes_nothing(ops: Sequence[Op]) -> bool:
    """Whether the round would do the same again: it tells no other core, and carries nothing over."""
    carried: dict[Space, Blocks] = defaultdict(int)
    written: dict[Space, Blocks] = defaultdict(int)
    for op in ops:
        is_flag = op.action in (Action.CROSS_SET, Action.CROSS_WAIT)
        is_seen = (
            is_flag or op.template.written_in_gm or any(x.allocation.owner is not None for x in op.writes)
        )
        if is_seen or type(op.instruction) is ReadClock:
            return False
        for read in (each for each in op.reads if each.allocation.space is not Space.GM):
            carried[read.allocation.space] |= blocks_of(read) & ~written[read.allocation.space]
        for write in op.writes:
            written[write.allocation.space] |= blocks_of(write)
    return not any(carried[space] & blocks for space, blocks in written.items())


def state_of_coroutine(coroutine: Any) -> Hashable:
    """Where a Python kernel is, with its variables and its loops' iterators."""
    return tuple(_numbers_in(coroutine, depth=3))


def _numbers_in(value: Any, depth: int) -> Iterator[Hashable]:
    if isinstance(value, Number | str):
        yield value
    elif isinstance(value, CoroutineType | GeneratorType):
        frame = value.cr_frame if isinstance(value, CoroutineType) else value.gi_frame
        yield frame and frame.f_lasti
        for each in gc.get_referents(value):
            yield from _numbers_in(each, depth)
    elif isinstance(value, Issuer) or callable(value):
        return
    elif hasattr(value, "tobytes") and value.size <= _MOST_ITEMS:
        yield value.tobytes()
    else:
        yield length_hint(value, -1) if isinstance(value, Iterator | list | dict | set) else None
        for each in gc.get_referents(value)[:_MOST_ITEMS] if depth else ():
            yield from _numbers_in(each, depth - (not isinstance(value, CellType)))
