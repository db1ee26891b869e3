"""Issues recorded ops again with their tiles of GM at other addresses.

Of a GM address, an instruction's limits and cost depend only on its place in a line. So a tile that
has moved by whole lines gives the same templates, and only its bounds need another look.
"""

from collections.abc import Hashable, Iterator, Sequence
from typing import Any, NamedTuple

from ascend_sim.hardware.units import Space
from ascend_sim.instructions.requests import LINE
from ascend_sim.instructions.template import Op
from ascend_sim.layout.region import Allocation
from ascend_sim.layout.tensor import Tensor

_GM = Space.GM
_MOST_KEPT = 40_000  # ops, of all copies together


def split_addresses(args: Sequence[Any]) -> tuple[list[Hashable], list[Tensor]]:
    """The arguments without the lines that their GM tensors start in, and those tensors."""
    rest: list[Hashable] = []
    tiles = []
    for arg in args:
        if type(arg) is Tensor and arg.allocation.space is _GM:
            tiles.append(arg)
            rest.append((arg.allocation, arg.dtype, arg.layout, arg.coord, arg.l2_bypass, arg.base % LINE))
        else:
            rest.append(arg)
    return rest, tiles


class _Placed(dict[int, Op]):
    """The ops that differ from one only in the base of its GM tensor, by that base."""

    def __init__(self, example: Op, owner: "Placements") -> None:
        self._example = example
        self._owner = owner

    def __missing__(self, base: int) -> Op:
        example = self._example
        tensors, (place,) = list(example.tensors), example.template.in_gm
        old = tensors[place]
        tensors[place] = Tensor(old.allocation, old.dtype, old.layout, base, old.coord, old.l2_bypass)
        self._owner.make_room_in(self)
        op = self[base] = Op(example.template, tuple(tensors), example.immediates)
        return op


class Placements:
    """The moved ops of one launch, which all its cores and recordings share."""

    def __init__(self) -> None:
        self._alike: dict[Hashable, _Placed] = {}
        self._fillings: list[_Placed] = []  # one for each op that is kept

    def like(self, op: Op) -> dict[int, Op]:
        """Index it with another base for the op's GM tensor."""
        key = (op.template, op.immediates, *split_addresses(op.tensors)[0])
        placed = self._alike.get(key)
        if placed is None:
            if len(self._alike) >= _MOST_KEPT:
                self._alike.clear()
            placed = self._alike[key] = _Placed(op, self)
        return placed

    def make_room_in(self, placed: _Placed) -> None:
        """For one more op."""
        if len(self._fillings) >= _MOST_KEPT:
            while self._fillings:
                self._fillings.pop().clear()
        self._fillings.append(placed)


class _Follower(NamedTuple):
    """An op that moves with a tile."""

    place: int  # among the recorded ops
    offset: int  # of its GM tensor's base from the tile's
    placed: dict[int, Op]


class _Tile(NamedTuple):
    followers: list[_Follower]
    bases: range  # at which all its followers stay inside the allocation
    leader: int  # the first tile in its allocation, whose followers include its own
    distance: int  # from that one


class Movable:
    """The ops that a function issued for some tiles of GM. `others` are the rest of its arguments."""

    def __init__(
        self, ops: list[Op], tiles: Sequence[Tensor], others: tuple[Hashable, ...], placements: Placements
    ) -> None:
        self._ops = ops
        self._tiles: list[_Tile] = []
        in_gm = [(place, op) for place, op in enumerate(ops) if op.template.in_gm] if tiles else []
        allocations = [tile.allocation for tile in tiles]
        staying = set(_allocations_in(others)) if tiles else ()
        for number, tile in enumerate(tiles):
            leader = allocations.index(tile.allocation)
            followers, bases = _following(tile, in_gm if leader == number else [], placements)
            if tile.allocation in staying:  # the tile's ops cannot be told from the other tensor's
                followers, bases = [], range(tile.base, tile.base + 1)
            self._tiles.append(_Tile(followers, bases, leader, tile.base - tiles[leader].base))

    def issue(self, tiles: Sequence[Tensor], into: list[Op]) -> bool:
        """Add the ops for these tiles, if the ops can move there."""
        if not tiles:
            into += self._ops
            return True
        for tile, (_, bases, leader, distance) in zip(tiles, self._tiles, strict=True):
            if tile.base not in bases or tile.base - tiles[leader].base != distance:
                return False
        first = len(into)
        into += self._ops
        for tile, recorded in zip(tiles, self._tiles, strict=True):
            base = tile.base
            for place, offset, placed in recorded.followers:
                into[first + place] = placed[base + offset]
        return True


def _allocations_in(values: tuple[Any, ...]) -> Iterator[Allocation]:
    for value in values:
        if isinstance(value, Tensor):
            yield value.allocation
        elif isinstance(value, tuple):
            yield from _allocations_in(value)


def _following(
    tile: Tensor, in_gm: list[tuple[int, Op]], placements: Placements
) -> tuple[list[_Follower], range]:
    """The ops in the tile's allocation, and the bases that it can move to."""
    followers: list[_Follower] = []
    lowest, highest = 0, tile.allocation.size
    for place, op in in_gm:
        for operand in op.template.in_gm:
            tensor, extent = op.tensors[operand], op.template.extents[operand]
            if tensor.allocation is not tile.allocation:
                continue
            if len(op.template.in_gm) > 1 or not op.template.transfer:
                return [], range(0)
            followers.append(_Follower(place, tensor.base - tile.base, placements.like(op)))
            reached = tensor.address - tile.base
            lowest = max(lowest, -reached - extent.start)
            highest = min(highest, tile.allocation.size - reached - extent.end)
    return followers, range(lowest, highest + 1)
