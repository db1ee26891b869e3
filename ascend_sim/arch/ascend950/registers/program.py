"""A vector function's steps, in batches of those that do the same and do not wait for each other."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ascend_sim.arch.ascend950.registers import across_lanes, arithmetic, casts, masks  # noqa: F401  # they enter their operations
from ascend_sim.arch.ascend950.registers.accesses import Access, Barrier
from ascend_sim.arch.ascend950.registers.operation import Form, Modes, Operation, operation_of
from ascend_sim.arch.ascend950.registers.stores import SqueezedStore
from ascend_sim.common.errors import KernelError

UNDEFINED = 0  # the number of a register that nothing has written

Selector = slice | np.ndarray  # of rows of the register file


class Structure(NamedTuple):
    """All of a trace but its numbers.

    `steps` has 32-bit words. Each step starts with its site, and above that 8 bits each for how many
    sources and results it has. Its sources follow. Results are numbered from 1, as they are made.
    """

    forms: tuple[Form, ...]  # by site
    steps: bytes


class StepError(Exception):
    """A fault of the call at one site of a function."""

    def __init__(self, site: int, fault: KernelError) -> None:
        self.site, self.fault = site, fault


class Batch(NamedTuple):
    operation: Operation
    steps: np.ndarray
    sources: list[Selector]
    results: list[slice]
    is_static: bool  # it needs no data, and it leads to a mask or an index; so a plan works it out


class Program:
    """What a function's runs share, whatever their addresses, counts and scalars."""

    def __init__(self, structure: Structure, modes: Modes) -> None:
        self.forms = structure.forms
        self.by_site = [_operation_at(site, form, modes) for site, form in enumerate(structure.forms)]
        self.sites: list[int] = []
        self.sources: list[tuple[int, ...]] = []
        self.first_results: list[int] = []
        self.makers = [-1]  # the step that makes each result
        self._read(np.frombuffer(structure.steps, np.uint32).tolist())
        self.operations = [self.by_site[site] for site in self.sites]
        self.is_static = self._static_steps()
        self.has_free_scalar = np.array(
            [
                each.has_scalar and not is_static
                for each, is_static in zip(self.operations, self.is_static, strict=True)
            ],
            bool,
        )
        self.levels = self.levels_with({})
        self.batches, self.static_rows = self.batched(self.levels)

    def batched(self, levels: Sequence[int]) -> tuple[list[Batch], int]:
        """Also how many rows of the register file are static. They come first, batch by batch."""
        groups: dict[tuple[bool, int, Operation], list[int]] = defaultdict(list)
        for step, operation in enumerate(self.operations):
            if not isinstance(operation, Barrier):
                groups[not self.is_static[step], levels[step], operation].append(step)
        rows, batches = np.zeros(len(self.makers), np.intp), []
        free = static_rows = UNDEFINED + 1
        for (is_dynamic, _, operation), steps in sorted(groups.items(), key=lambda group: group[0][:2]):
            sources = [
                _selector(each) for each in rows[np.array([self.sources[x] for x in steps], np.intp)].T
            ]
            results, firsts = [], np.array([self.first_results[step] for step in steps])
            for place in range(operation.results):
                rows[firsts + place] = np.arange(free, free + len(steps))
                results.append(slice(free, free + len(steps)))
                free += len(steps)
            static_rows = static_rows if is_dynamic else free
            batches.append(Batch(operation, np.array(steps), sources, results, not is_dynamic))
        return batches, static_rows

    def depends_on(self, step: int, earlier: int) -> bool:
        """Whether a chain of registers leads from one step to the other."""
        waiting, seen = [step], set[int]()
        while waiting:
            makers = {self.makers[source] for source in self.sources[waiting.pop()]}
            if earlier in makers:
                return True
            waiting += [maker for maker in makers - seen if maker > earlier]
            seen |= makers
        return False

    def _read(self, words: list[int]) -> None:
        at, squeezed_by = 0, UNDEFINED
        while at < len(words):
            site, count, results = words[at] & 0xFFFF, words[at] >> 16 & 0xFF, words[at] >> 24
            sources = tuple(words[at + 1 : at + 1 + count])
            at += 1 + count
            if self.forms[site].name == "squeeze" and self.forms[site].modes[0]:
                squeezed_by = sources[1]
            elif isinstance(self.by_site[site], SqueezedStore):
                sources += (squeezed_by,)
            self.first_results.append(len(self.makers))
            self.makers += [len(self.sites)] * results
            self.sites.append(site)
            self.sources.append(sources)

    def _static_steps(self) -> list[bool]:
        is_constant: list[bool] = []
        for operation, sources in zip(self.operations, self.sources, strict=True):
            has_effect = isinstance(operation, Access | Barrier)
            is_constant.append(not has_effect and all(x and is_constant[self.makers[x]] for x in sources))
        is_static = [each and op.makes_mask for each, op in zip(is_constant, self.operations, strict=True)]
        for step in reversed(range(len(is_static))):
            operation, sources = self.operations[step], self.sources[step]
            wanted = [sources[place] for place in operation.index] if isinstance(operation, Access) else ()
            for source in sources if is_static[step] else wanted:
                is_static[self.makers[source]] |= source != UNDEFINED and is_constant[self.makers[source]]
        return is_static

    def levels_with(self, follows: Mapping[int, Sequence[tuple[int, int]]]) -> list[int]:
        """A step's level is above those of the steps that it must follow, by a register, a barrier or AR.

        `follows` has for a step further earlier ones, each with how far above it must be.
        """
        levels: list[int] = []
        fence = highest_access = 0
        on_ar = None
        for step, operation in enumerate(self.operations):
            level = 1 + max([levels[self.makers[x]] for x in self.sources[step] if x], default=0)
            if isinstance(operation, Barrier):
                fence = highest_access + 1
            elif isinstance(operation, Access):
                level = max(level, fence, *(levels[x] + gap for x, gap in follows.get(step, ())))
                if operation.follows_ar:
                    if on_ar is not None:  # a batch takes its turns at AR in order
                        level = max(level, levels[on_ar] + (self.operations[on_ar] is not operation))
                    on_ar = step
                highest_access = max(highest_access, level)
            levels.append(level)
        return levels


@lru_cache(maxsize=256)
def program_of(structure: Structure, modes: Modes) -> Program:
    return Program(structure, modes)


def _operation_at(site: int, form: Form, modes: Modes) -> Operation:
    try:
        return operation_of(form, modes)
    except KernelError as fault:
        raise StepError(site, fault) from None


def _selector(rows: np.ndarray) -> Selector:
    """A slice if it can be, which copies nothing."""
    first, step = int(rows[0]), int(rows[-1] - rows[0]) // max(1, len(rows) - 1)
    if step < 0 or not np.array_equal(rows, first + step * np.arange(len(rows))):
        return rows
    return slice(first, int(rows[-1]) + 1, step or 1)
