"""The refusals that instructions share. Each stops the core, with the user's line and the limit."""

from collections.abc import Collection

from ascend_sim.common.errors import KernelError
from ascend_sim.hardware.units import Space
from ascend_sim.layout.dtypes import DType, dtype_name
from ascend_sim.layout.region import Region
from ascend_sim.layout.tensor import Tensor


class WrongCoreError(KernelError):
    """The call needs a pipe or a memory of the other kind of core."""

    def __init__(self, message: str, remedy: str = "") -> None:
        super().__init__("illegal_instruction", message, remedy)


def illegal(message: str, remedy: str = "") -> KernelError:
    return KernelError("illegal_instruction", message, remedy)


def require_field(name: str, value: int, most: int, least: int = 0, remedy: str = "") -> None:
    if not least <= value <= most:
        raise KernelError(
            "field_range",
            f"{name} is {value}, but the field holds {least} to {most}; the device would wrap it",
            remedy or "split the instruction into smaller ones" * (value > most),
        )


def require_space(role: str, tensor: Tensor, *spaces: Space) -> None:
    if tensor.allocation.space not in spaces:
        raise illegal(f"{role} must be in {' or '.join(spaces)}, not in {tensor.space}")


def require_type(operation: str, dtype: DType, allowed: Collection[DType]) -> None:
    if dtype not in allowed:
        names = ", ".join(map(dtype_name, allowed))
        raise illegal(f"{operation} takes {names} on this chip, not {dtype_name(dtype)}", "cast first")


def require_same_type(operation: str, first: Tensor, *others: Tensor) -> None:
    for other in others:
        if other.dtype != first.dtype:
            types = f"{dtype_name(first.dtype)} and {dtype_name(other.dtype)}"
            raise illegal(f"{operation} does not convert types, yet its operands are {types}", "cast first")


def require_inside(bytes_: Region, capacity: int) -> None:
    """Refuse bytes beyond a memory, or beyond an allocation of GM, with what is needed and what is free."""
    if bytes_.start >= 0 and bytes_.end <= capacity:
        return
    memory, needed, free = bytes_.allocation, bytes_.end - bytes_.start, max(0, capacity - bytes_.start)
    problem = (
        f"{bytes_} go {bytes_.end - capacity} bytes past the {capacity} that {memory} has: "
        f"{needed} bytes needed, and {free} free from that offset"
    )
    if bytes_.start < 0:
        problem, remedy = f"{bytes_} begin {-bytes_.start} bytes before the start", "check the offset"
    elif not free:
        remedy = "the address itself is past the end, which is a fault even if no element is touched"
    elif memory.space is Space.GM:
        remedy = "check the offset and the extent; a last tile may need clipping"
    elif needed > capacity:
        remedy = f"use a smaller tile: this one does not fit even in an empty {memory}"
    else:
        remedy = f"use a smaller tile, or start it at byte {capacity - needed} or lower"
    error = KernelError("out_of_bounds", problem, remedy, str(memory), (bytes_.start, bytes_.end))
    error.placed_at = None if memory.space is Space.GM else memory.site.location
    raise error


def misaligned(space: Space, address: int, alignment: int) -> KernelError:
    return KernelError(
        "alignment",
        f"an operand starts at {space} offset {address}, which is not a multiple of {alignment} bytes",
        f"start it on a {alignment} B boundary",
        str(space),
    )
