"""A hardware instruction: a plain record of the chip's fields, without addresses."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum, auto
from functools import cache, partial
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple, dataclass_transform

from ascend_sim.common.diagnostics import Diagnostic, Severity
from ascend_sim.common.sites import Location, Site
from ascend_sim.hardware.units import Pipe, Space
from ascend_sim.instructions.costs import Cost, Part, constant
from ascend_sim.instructions.footprint import Bytes, Operand, Span
from ascend_sim.layout.region import Region

FLIPS = 3  # the unit flag with which an mmad fills its fractals, and a fixpipe empties them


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
    STATE = auto()  # changes the core's state as it is issued, and never reaches a pipe
    LOCK = auto()
    UNLOCK = auto()


class Transfer(NamedTuple):
    """The GM side of a copy. The instruction's `work` is its cost when L2 holds the data."""

    is_store: bool
    size: int
    bus_bytes: int  # with requests rounded up
    least_lines: int  # that its rows would touch if they were aligned
    miss_work: Cost
    miss_latency: Cost  # what a miss adds to the instruction's own
    link_work: Cost  # on the link that an AI core's cores share
    l2_work: Cost


class BankConflict(NamedTuple):
    """The part of an instruction's `work` that operands in other UB banks would save."""

    operands: Callable[[], tuple[int | str, ...]]  # finds those that conflict: by their place, or in words
    lost: Cost


class Concern(NamedTuple):
    """A fault in UB that does not stop the core."""

    kind: str
    message: str
    remedy: str
    severity: Severity
    byte_range: tuple[int, int]

    def diagnostic(self, core: str, location: Location) -> Diagnostic:
        found = Diagnostic(self.kind, self.message, (location,), self.remedy, self.severity, cores=[core])
        found.buffer, found.byte_range = str(Space.UB), self.byte_range
        return found


NOTHING = constant(Part.SCALAR, "scalar.operation_cycles", 0)


class Timing(NamedTuple):
    """What an instruction costs."""

    issue: Cost = constant(Part.SCALAR, "scalar.flag_issue_cycles")  # on the scalar unit
    work: Cost = NOTHING  # until the pipe takes the next instruction
    latency: Cost = NOTHING  # from then until a flag or barrier sees it done
    transfer: Transfer | None = None
    unit_fractals: int = 0  # a bit for each L0C fractal that the unit flag covers
    bank_conflict: BankConflict | None = None


@dataclass_transform()
class Instruction:
    """Subclass it with annotated fields: the chip's own, and the values of the registers that it reads.

    Everything about it must follow from those. Equal records share one template, so the methods
    other than the effects run once for each distinct record, not once for each issue.
    """

    if TYPE_CHECKING:
        # A subclass gives each as a class attribute, a field or a property.
        @property
        def name(self) -> str: ...
        @property
        def pipe(self) -> Pipe: ...
        @property
        def action(self) -> Action: ...
        @property
        def count(self) -> int: ...
        @property
        def code_words(self) -> int: ...
        @property
        def flag(self) -> int: ...
        @property
        def keeps_order(self) -> bool: ...
        @property
        def most_spilled(self) -> int: ...
        @property
        def bypasses_cache(self) -> bool: ...
        @property
        def uses_load_cache(self) -> bool: ...
        @property
        def has_stray_reads(self) -> bool: ...
        @property
        def has_stray_writes(self) -> bool: ...
        @property
        def is_by_threads(self) -> bool: ...
        @property
        def follows_pointers(self) -> bool: ...
        @property
        def overruns(self) -> Sequence[Region]: ...
        @property
        def inner_sites(self) -> Sequence[Site]: ...
        @property
        def unasked_filling(self) -> Span | None: ...
        @property
        def only_moves(self) -> bool: ...
        @property
        def prepared_operands(self) -> Mapping[int, Hashable]: ...
        @property
        def detail(self) -> str: ...
    else:
        action = Action.WORK
        count = 1  # how many of the chip's instructions it stands for, as a run with a constant step
        code_words = 4  # its call's length in the program, with the moves that fill its registers
        flag = 0  # which event, mutex or cross-core counter
        keeps_order = False  # the pipe orders its L0C accesses without a barrier
        most_spilled = 0  # bytes at the end of its write that may be padding, for the next load to replace
        bypasses_cache = False  # a scalar access that goes straight to GM
        uses_load_cache = False  # a load that may get old bytes of GM from an earlier one's cache lines
        has_stray_reads = False
        has_stray_writes = False  # its data decides which bytes it writes, so `spread` is always called
        follows_pointers = False  # its operands are bare addresses, in whatever tiles lie there
        overruns = ()  # of such addresses: each stretch that leaves the allocation in which it starts
        inner_sites = ()  # the lines of the calls that it is made of
        is_by_threads = False  # it stands for what SIMT threads have done, natively
        unasked_filling = None  # bytes of its first operand that do not get the pad value that the call gives
        only_moves = False  # it fills its first operand from its second, and cannot fail; so it can wait
        # By the place of each input that goes through `prepare`, the fields that this looks at.
        prepared_operands = MappingProxyType({})
        detail = ""  # for traces and messages; by default they show the operands

    def __init_subclass__(cls) -> None:
        # A dataclass takes a millisecond to make, and a kernel uses few of the instructions.
        def first_use(self: Instruction, *fields: Any, **named: Any) -> None:
            _make_dataclass(cls)  # type: ignore[arg-type]
            cls.__init__(self, *fields, **named)

        cls.__init__ = first_use  # type: ignore[method-assign,assignment]

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={getattr(self, name)}" for name in type(self).__dataclass_fields__)  # type: ignore[attr-defined]
        return f"{type(self).__name__}({fields})"

    def placement(self, addresses: Sequence[int]) -> Hashable:
        """The part of the operands' addresses that its limits or its cost depend on."""
        return None

    def check(self, placement: Any) -> None:
        """Raise KernelError if the chip refuses it. The issuer checks memories, alignment and bounds."""

    def footprint(self) -> Sequence[Operand]:
        """One entry for each address, in the order that they are issued with."""
        return ()

    def timing(self, placement: Any) -> Timing:
        return Timing()

    def execute(self, *operands: Any, **_: Any) -> None:
        """Apply the effect. It gets each operand's Bytes, and then any immediate values.

        It may raise KernelError for a fault that only the data shows.
        """

    def bind(self, *operands: Bytes) -> Callable[..., None]:
        """`execute` on these operands, as a function of the immediates. A loop calls it again and again."""
        return partial(self.execute, *operands)

    def prepare(self, place: int, data: Bytes) -> Any:
        """An input as the array that the effect works on. It is kept, and used again for equal bytes."""
        raise NotImplementedError

    def execute_prepared(self, *operands: Any) -> None:
        """As `execute`, with `prepared_operands` prepared."""
        raise NotImplementedError

    def spread(self, marks: Sequence[Bytes], operands: Sequence[Any]) -> None:
        """Carry the marks on uninitialised bytes from the inputs to the outputs.

        `operands` is what `execute` is about to get. The default suits an effect that only moves bytes.
        It is out of date for an instruction that `only_moves` or has `prepared_operands`.
        """
        self.execute(*marks)

    def needs_review(self, immediates: tuple[Any, ...]) -> bool:
        """Whether `review` could find anything. It is asked again only for other immediates."""
        return False

    def review(self, addresses: Sequence[int], *operands: Any) -> Iterator[Concern]:
        """Faults that only the data shows, and that do not stop the effect. It gets what `execute` will."""
        return iter(())

    def stray_reads(self, *operands: Any) -> Span | None:
        """The bytes beyond its footprint that the data makes it read, from its second operand's address."""
        return None

    def unit_flag_mode(self) -> int:
        """0 if it has no unit flag, 2 if that leaves L0C's full bits alone, and FLIPS if it flips them."""
        return 0

    def atomic_mode(self) -> str:
        """ "add", "max" or "min" if its write combines with what GM holds."""
        return ""


@cache
def _make_dataclass(instruction: type[Instruction]) -> None:
    for base in instruction.__bases__:
        if Instruction in base.__mro__[1:]:
            _make_dataclass(base)
    del instruction.__init__
    dataclass(unsafe_hash=True, repr=False, match_args=False)(instruction)
