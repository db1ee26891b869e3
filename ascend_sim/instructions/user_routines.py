"""Routines of a user's functions, which may read more than their arguments."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any

from ascend_sim.hardware.units import Space
from ascend_sim.instructions.snapshots import OpaqueError, Snapshot
from ascend_sim.layout.tensor import Tensor

_TELL_ADDRESSES = frozenset({"address", "base", "footprint"})


@dataclass(slots=True, unsafe_hash=True)
class _Call:
    """Calls are equal if their snapshots are."""

    key: Hashable
    make: Callable[[], bool] = field(compare=False)  # says whether it left all that it reads as it was


def _make(core: Any, call: _Call, *_: Hashable) -> None:
    """The other arguments tell the recording which tensors stay, and which may move."""
    core._side_effects += not call.make()


def _is_in_gm(value: Any) -> bool:
    return type(value) is Tensor and value.allocation.space is Space.GM


def user_routine(
    core: Any, function: Callable[..., None], fixed: tuple[Any, ...], any_address: bool
) -> Callable[..., None]:
    """A record serves only while all that the function can read is the same. Else the function is called."""
    recorded = core.routine(_make, any_address=True)
    attributes: set[str] = set()

    def snapshot(args: list[Any]) -> Snapshot | None:
        try:
            return Snapshot((function, *fixed, *args), core, attributes)
        except OpaqueError:
            return None

    def call(*args: Any) -> None:
        moves = any_address and attributes.isdisjoint(_TELL_ADDRESSES)
        tiles = [arg for arg in args if moves and _is_in_gm(arg)]
        others = [... if moves and _is_in_gm(arg) else arg for arg in args]
        before = snapshot(others)
        if before is None or (tiles and not attributes.isdisjoint(_TELL_ADDRESSES)):
            function(core, *fixed, *args)
            return

        def make() -> bool:
            function(core, *fixed, *args)
            after = snapshot(others)
            return after is not None and after.key == before.key

        recorded(_Call(before.key, make), tuple(before.tensors), *tiles)

    call.replays = (function, fixed)  # type: ignore[attr-defined]
    return call
