"""UB bank conflicts. A block's group is its number mod 16, and each 64 KiB has its own banks."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import combinations

from ascend_sim.arch.a2.vector.lanes import Strides, Walk
from ascend_sim.hardware.units import BLOCK_BYTES

_GROUPS = 16
_BLOCKS_PER_BANK_ROW = 2048


@lru_cache(maxsize=4096)
def extra_passes(dst: Walk | None, sources: tuple[Walk, ...], repeats: int) -> float:
    """How many more passes than one a repeat needs, on average.

    A group serves one read and one write at a time, on different banks. The write lags one repeat.
    """
    sampled = min(repeats, _GROUPS)  # the groups come round again after this many repeats
    passes = 0
    for repeat in range(sampled):
        read = {block for walk in sources for block in _blocks(walk, repeat)}
        written = _blocks(dst, repeat - 1) if dst else set()
        reads, writes = (Counter(block % _GROUPS for block in blocks) for blocks in (read, written))
        per_bank = Counter(map(_bank, [*read, *written] if repeat else read))
        passes += max(1, *reads.values(), *writes.values(), *per_bank.values(), 1)
    return passes / sampled - 1


def lowered(addresses: Sequence[int], strides: Sequence[Strides], repeats: int) -> tuple[int, ...]:
    """The addresses, moved down together as far as leaves their distances and their conflicts the same.

    With it, the turns of a loop that steps through its operands share one template.
    """
    sampled, room = min(repeats, _GROUPS), _BLOCKS_PER_BANK_ROW
    for address, (block, repeat) in zip(addresses, strides, strict=False):
        first = address // BLOCK_BYTES % _BLOCKS_PER_BANK_ROW
        if first + sampled * repeat + 8 * block > _BLOCKS_PER_BANK_ROW:
            return tuple(addresses)
        room = min(room, first)
    return tuple([address - room * BLOCK_BYTES for address in addresses])


def _blocks(walk: Walk, repeat: int) -> set[int]:
    first = walk.start + repeat * walk.repeat_stride
    return {first + block * walk.block_stride for block in range(walk.blocks)}


def _bank(block: int) -> tuple[int, int]:
    return block % _GROUPS, block // _BLOCKS_PER_BANK_ROW


def culprits(dst: Walk | None, sources: tuple[Walk, ...], repeats: int) -> tuple[int, ...]:
    """The operands that conflict, with themselves or with another. The destination is 0."""
    walks = (dst, *sources)
    distinct = [walks.index(walk) for walk in dict.fromkeys(walks) if walk]

    def passes(*places: int) -> float:
        chosen = [walks[place] for place in places]
        read = tuple(source for source in sources if source in chosen)
        return extra_passes(dst if 0 in places else None, read, repeats)

    found = {place for place in distinct if passes(place)}
    for pair in combinations(distinct, 2):
        if passes(*pair) > max(map(passes, pair)):
            found.update(pair)
    return tuple(sorted(found))
