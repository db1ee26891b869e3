"""A vector function at given addresses and counts: its bytes, its faults, its instructions and its effect."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from ascend_sim.arch.ascend950.registers.accesses import LEAST_BEATS, Lane, Store
from ascend_sim.arch.ascend950.registers.bounds import reaches_of
from ascend_sim.arch.ascend950.registers.evaluation import Evaluation
from ascend_sim.arch.ascend950.registers.hazards import Dependences, check_addresses, unaligned_hazards
from ascend_sim.arch.ascend950.registers.liveness import Liveness, Touches, first_addresses
from ascend_sim.arch.ascend950.registers.operation import Words
from ascend_sim.arch.ascend950.registers.program import Program
from ascend_sim.arch.ascend950.registers.scheduler import Stream
from ascend_sim.hardware.units import BLOCK_BYTES
from ascend_sim.instructions.footprint import Span, span
from ascend_sim.layout.dtypes import DType


class Part(NamedTuple):
    """Bytes that a function writes, or reads, as one element type. The spans count from `address`."""

    is_written: bool
    dtype: DType
    address: int
    spans: tuple[Span, ...]


class Plan:
    """`words` has no scalar that only reaches the values."""

    def __init__(self, program: Program, words: Words, capacity: int) -> None:
        self.steps = len(words)
        batches, rows = program.batches, len(program.makers)
        liveness = Liveness(batches, rows, program.static_rows, words)
        touches = liveness.touches
        for each in touches:
            check_addresses(program, each, words, capacity)
        dependences = Dependences(program, touches, words, capacity)
        found = sorted((*dependences.hazards, *unaligned_hazards(program, words)), key=lambda x: x.severity)
        self.hazards = list({(each.kind, each.sites): each for each in reversed(found)}.values())
        self.parts = sorted(
            _parts(program, touches, words, capacity), key=lambda part: (not part.is_written, part.address)
        )
        self.reaches = list(reaches_of(program, liveness, words))
        beats = _beats(touches)
        self.stream = _stream(program, beats)
        # The sites whose lanes meet in UB's banks, and the instructions if they did not.
        self.conflicts = sorted({program.sites[step] for step, cycles in beats if cycles > LEAST_BEATS})
        self.stream_without_conflicts = _stream(program, tuple((step, LEAST_BEATS) for step, _ in beats))
        self.uses_ar = any(each.operation.follows_ar for each in touches)
        # The footprint does not tell which bytes end up defined, so the marks must go through every run.
        self.is_irregular = liveness.uses_undefined or any(
            each.addresses is None or not each.is_exact for each in touches if each.operation.size
        )
        if dependences.follows and (levels := program.levels_with(dependences.follows)) != program.levels:
            batches, _ = program.batched(levels)
            liveness = Liveness(batches, rows, program.static_rows, words)
        self.evaluation = Evaluation(batches, liveness, program.static_rows, words, capacity)


@lru_cache(maxsize=1024)
def plan_of(program: Program, words: bytes, capacity: int) -> Plan:
    return Plan(program, np.frombuffer(words, np.uint64).reshape(-1, 3), capacity)


def _parts(program: Program, touches: Sequence[Touches], words: Words, capacity: int) -> Iterator[Part]:
    """One starts where each line's accesses do, since the check of queues knows a tensor by that address."""
    addresses: dict[tuple[bool, DType], list[np.ndarray]] = defaultdict(list)
    starts: dict[int, int] = {}  # by site
    for each in touches:
        if each.operation.lane is Lane.SCALAR_LOAD or not each.used.any():
            continue  # the scalar unit has made that read already
        bases = first_addresses(each, words)
        if each.addresses is None:  # the data decides, and the element at the base stands for them all
            used = np.add.outer(bases[bases < capacity], np.arange(each.operation.dtype.itemsize)).ravel()
        else:
            used = each.addresses[each.used]
        for step, base in zip(each.batch.steps.tolist(), bases.tolist(), strict=True):
            starts.setdefault(program.sites[step], base)
        addresses[isinstance(each.operation, Store), each.operation.dtype].append(used)
    for (is_written, dtype), pieces in addresses.items():
        is_used = np.zeros(capacity, bool)
        is_used[np.concatenate(pieces).clip(max=capacity - 1)] = True
        cuts = sorted({0, capacity} | {x - x % BLOCK_BYTES for x in starts.values() if x < capacity})
        for start, end in pairwise(cuts):
            if is_used[first := start + int(is_used[start:end].argmax())]:
                first -= first % dtype.itemsize
                yield Part(is_written, dtype, first, _spans(is_used[first:end]))


def _spans(is_used: np.ndarray) -> tuple[Span, ...]:
    edges = np.flatnonzero(np.diff(is_used, prepend=False, append=False))
    pieces: list[Piece] = [(start, end - start, ()) for start, end in edges.reshape(-1, 2).tolist()]
    while len(repeated := _repeated(pieces)) < len(pieces):
        pieces = repeated
    return tuple(span(run, *dims, start=start) for start, run, dims in pieces)


Piece = tuple[int, int, tuple[tuple[int, int], ...]]  # a start, a run and its dims


def _repeated(pieces: list[Piece]) -> list[Piece]:
    """Equal pieces at equal distances become one, with a further dimension."""
    merged: list[Piece] = []
    for (run, dims), group in groupby(pieces, lambda piece: piece[1:]):
        starts, at = [piece[0] for piece in group], 0
        while at < len(starts):
            count, stride = 1, starts[at + 1] - starts[at] if at + 1 < len(starts) else 0
            while at + count < len(starts) and starts[at + count] == starts[at] + count * stride:
                count += 1
            merged.append((starts[at], run, (*dims, (count, stride)) if count > 1 else dims))
            at += count
    return merged


def _beats(touches: Sequence[Touches]) -> tuple[tuple[int, int], ...]:
    """Each step that meets bank conflicts or a slower rate, with its cycles on UB's port."""
    return tuple(
        pair
        for each in touches
        if each.addresses is not None and not each.operation.is_contiguous
        for pair in zip(
            each.batch.steps.tolist(), each.operation.beats(each.addresses, each.active), strict=True
        )
    )


@lru_cache(maxsize=256)
def _stream(program: Program, beats: tuple[tuple[int, int], ...]) -> Stream:
    usages = [operation.usage for operation in program.operations]
    for step, cycles in beats:
        usages[step] = usages[step]._replace(beats=cycles)
    return Stream(
        tuple(
            (
                usage,
                tuple([program.makers[source] for source in sources if source]),
                operation.results * (not operation.makes_mask),
            )
            for usage, sources, operation in zip(usages, program.sources, program.operations, strict=True)
        )
    )
