"""What the engine and the checks know of any instruction."""

from collections.abc import Collection
from enum import IntEnum, auto
from typing import Any, NamedTuple

import numpy as np

from ascend_sim.common.errors import KernelError
from ascend_sim.common.sites import Site
from ascend_sim.hardware.units import Pipe, Space
from ascend_sim.instructions.costs import Cost, Part, Tariff, constant
from ascend_sim.layout.dtypes import DType, dtype_name
from ascend_sim.layout.memory import Memory
from ascend_sim.layout.region import Region
from ascend_sim.layout.tensor import Tensor


class Action(IntEnum):
    """How the engine schedules an instruction."""

    WORK = auto()  # holds its pipe for a time that is known at issue
    TRANSFER = auto()  # also competes for L2 and HBM
    SET = auto()
    WAIT = auto()
    BARRIER = auto()
    CROSS_SET = auto()
    CROSS_WAIT = auto()
    DRAIN = auto()  # the scalar unit waits for every pipe
    ACCESS = auto()  # the scalar unit touches memory


_TOUCH_MEMORY = (Action.WORK, Action.TRANSFER, Action.ACCESS)


class Transfer(NamedTuple):
    """The GM side of a copy. The instruction's `work` is its cost when L2 holds the data."""

    region: Region
    is_store: bool
    l2_bypass: bool
    size: int
    bus_bytes: int  # with requests rounded up
    requests: int
    miss_work: Cost
    l2_work: Cost


NOTHING = constant(Part.SCALAR, "scalar.operation_cycles", 0)


class Instruction:
    """One hardware instruction, or a tile's run of `count` of them. Cores can share one object."""

    name: str
    pipe: Pipe
    action = Action.WORK
    count = 1
    reads: tuple[Region, ...] = ()
    writes: tuple[Region, ...] = ()
    operands: tuple[Tensor, ...] = ()

    issue = constant(Part.SCALAR, "scalar.flag_issue_cycles")  # on the scalar unit
    work = NOTHING  # until the pipe takes the next instruction
    latency = NOTHING  # from then until a flag or barrier sees it done

    transfer: Transfer | None = None
    flag = 0  # which event or cross-core counter
    unit_flag = 0
    unit_fractals = 0  # a bit for each L0C fractal that the unit flag covers
    atomic = ""  # "add", "max" or "min" if the write combines with what GM holds
    keeps_order = False  # the pipe orders its L0C accesses without a barrier
    needs_alignment = True  # every region must start as its memory demands

    def execute(self, memory: Memory) -> None:
        """Apply the effect."""

    def spread(self, marks: Memory) -> None:
        """Carry marks on uninitialised bytes from the inputs to the outputs. A larger mark wins."""

    @property
    def detail(self) -> str:
        return " <- ".join(map(repr, self.operands))


class Op:
    """An instruction as issued from one source line, priced. The engine's inner loop reads these."""

    __slots__ = (
        "action", "flag", "instruction", "is_sync", "issue", "l2_work", "lane", "latency", "miss_work",
        "name", "pipe", "site", "slots", "unit_flag", "work",
    )  # fmt: skip

    def __init__(self, instruction: Instruction, site: Site, tariff: Tariff) -> None:
        self.instruction = instruction
        self.site = site
        self.name = instruction.name
        self.action = instruction.action
        self.is_sync = instruction.action not in _TOUCH_MEMORY
        self.pipe = instruction.pipe
        self.lane = int(instruction.pipe)  # a plain int indexes a list much faster than an enum does
        self.flag = instruction.flag
        self.unit_flag = instruction.unit_flag
        self.slots = instruction.count
        self.issue = tariff(instruction.issue, site)
        self.work = tariff(instruction.work, site)
        self.latency = tariff(instruction.latency, site)
        self.miss_work = self.l2_work = self.work
        if transfer := instruction.transfer:
            self.miss_work = tariff(transfer.miss_work, site)
            self.l2_work = tariff(transfer.l2_work, site)

    def running(self, instruction: Instruction) -> "Op":
        """The same operation for an instruction that differs only in its effect."""
        twin = object.__new__(Op)
        for name in Op.__slots__:
            setattr(twin, name, getattr(self, name))
        twin.instruction = instruction
        return twin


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


def illegal(message: str, remedy: str = "") -> KernelError:
    return KernelError("illegal_instruction", message, remedy)


def element_marks(raw: np.ndarray) -> np.ndarray:
    """One mark an element, from elements that were read out of the memory of marks."""
    width = raw.dtype.itemsize
    each = np.ascontiguousarray(raw).view(np.uint8)
    return np.maximum.reduce([each[..., byte::width] for byte in range(width)])


def as_elements(marks: Any, dtype: DType) -> np.ndarray:
    """The reverse of `element_marks`: elements whose every byte is the mark."""
    every_byte = int.from_bytes(b"\x01" * dtype.itemsize)
    return np.asarray(np.asarray(marks).astype(f"u{dtype.itemsize}") * every_byte).view(dtype)
