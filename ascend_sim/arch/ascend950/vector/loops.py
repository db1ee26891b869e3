"""A basic vector call is a vector function too: a loop that makes a mask, loads, computes and stores."""

from collections.abc import Sequence
from functools import cache

from ascend_sim.arch.a2.vector.lanewise import vector_cycles
from ascend_sim.arch.ascend950.registers.accesses import BANK_GROUPS, LEAST_BEATS
from ascend_sim.arch.ascend950.registers.costs import (
    LOAD,
    LOGIC,
    SHUFFLE,
    SINGLE_LOAD,
    STORE,
    Unit,
    Usage,
    usage_of,
)
from ascend_sim.arch.ascend950.registers.scheduler import Entry, loop_timing, with_conflict
from ascend_sim.arch.ascend950.soc import Ascend950Soc
from ascend_sim.instructions.base import Timing
from ascend_sim.instructions.costs import Cost, Part
from ascend_sim.layout.dtypes import float16, float32

SUM = Usage(Unit.ALU, "sum", ports=(0,))
# What the loop computes, for an instruction that is Atlas A2's, by the name of its rate there.
_INHERITED = {
    **dict.fromkeys(("simple", "narrowing_cast"), (usage_of("add", float32),)),
    "multiply_add": (usage_of("multiply", float32),),
    "transcendental_16": (usage_of("exp", float16),),
    "transcendental_32": (usage_of("exp", float32),),
    "divide": (usage_of("divide", float32),),
    **dict.fromkeys(("reduce", "whole_sum_32"), (SUM,)),
    **{f"gather_{kind}": (LOAD, LOGIC, SINGLE_LOAD) for kind in (8, 16, 32, 64, "blocks")},
    "gather_mask": (LOAD, SHUFFLE._replace(beats=5)),
}


def timing_of_loop(work: Sequence[Usage], repeats: int, block_strides: Sequence[int]) -> Timing:
    """`work` is a chain. `block_strides` has the destination's, and then each loaded source's."""
    timing = loop_timing(_body(tuple(work), tuple(block_strides)), repeats)
    bad = sorted({stride for stride in block_strides if _beats(stride) > LEAST_BEATS})
    if not bad:
        return timing
    odd = tuple(stride + (stride in bad) for stride in block_strides)
    culprits = tuple(f"an operand with a block stride of {stride}" for stride in bad)
    return with_conflict(timing, loop_timing(_body(tuple(work), odd), repeats), culprits)


def in_turn(loops: Sequence[Timing]) -> Timing:
    """Of loops that each wait for the one before."""
    return loops[0]._replace(work=Cost(Part.VECTOR, _total_cycles, tuple(each.work for each in loops)))


def _total_cycles(soc: Ascend950Soc, *parts: Cost) -> float:
    return sum(part.cycles(soc) for part in parts)


@cache
def _body(work: tuple[Usage, ...], block_strides: tuple[int, ...]) -> tuple[Entry, ...]:
    target, *sources = block_strides
    body: list[Entry] = [
        (LOGIC, (), 0),  # the mask, which takes no vector register
        *((_strided(LOAD, SINGLE_LOAD, stride), (), 1) for stride in sources),
    ]
    waits_for = tuple(range(len(body)))
    for usage in work:
        body.append((usage, waits_for, 1))
        waits_for = (len(body) - 1,)
    return (*body, (_strided(STORE, STORE, target), waits_for, 0))


def _strided(plain: Usage, by_blocks: Usage, stride: int) -> Usage:
    return plain if stride == 1 else by_blocks._replace(beats=_beats(stride))


def _beats(stride: int) -> int:
    """Eight blocks at a stride take turns in each group of banks that several fall in."""
    groups = len({block * stride % BANK_GROUPS for block in range(BANK_GROUPS)}) if stride else BANK_GROUPS
    return max(LEAST_BEATS, BANK_GROUPS // groups)


@vector_cycles.register
def _inherited_cycles(
    soc: Ascend950Soc,
    rate: str,
    repeats: int,
    conflicts: float,
    beats: int = 1,
    block_strides: tuple[int, ...] = (1,),
) -> float:
    """Sorts and transposes still go from memory to memory."""
    if rate not in _INHERITED:
        return soc.vector_function.start_cycles + repeats * getattr(soc.vector.repeat_cycles, rate)
    return timing_of_loop(_INHERITED[rate], repeats, block_strides).work.cycles(soc)
