"""What one generation of chips has, apart from the sizes and rates of its SoC files."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ascend_sim.hardware.units import CoreKind, HardEvent, Pipe, Space

Types = tuple[np.dtype, ...]


class Path(NamedTuple):
    """A way for data from one memory to another."""

    pipe: Pipe
    name: str  # of its plain copy, as the vendor's profiler prints it


class FlagMode(NamedTuple):
    """One mode of the cross-core flags: who sets a flag, and whose counter then goes up."""

    number: int
    set_by: tuple[CoreKind, ...] = tuple(CoreKind)
    is_chip_wide: bool = False  # its group is the launch, and not one block
    needs_all: bool = True  # every core of the setter's kind in the group must set it; else each set counts
    to_other_kind: bool = False  # the group's cores of the other kind receive it; else its setters do
    is_pairwise: bool = False  # between the cube core and one vector core, with counters of its own


class LegalTypes(NamedTuple):
    """The groups of element types that instructions take."""

    reals: Types  # vector arithmetic with division and transcendentals
    numbers: Types  # vector addition, multiplication and comparison
    bits: Types  # bitwise logic
    shiftable: Types
    movable: Types  # what the vector unit moves without looking at it
    gathered_by_block: Types
    transposable: Types
    cube_inputs: Types
    accumulators: Types
    atomic: Types


@dataclass(frozen=True, eq=False)
class Architecture:
    """A generation's facts, which the engine, the checks and the lowerings all read."""

    name: str
    number: int  # as in __NPU_ARCH__
    pipes: Mapping[CoreKind, tuple[Pipe, ...]]
    spaces: Mapping[CoreKind, tuple[Space, ...]]
    alignment: Mapping[Space, int]
    paths: Mapping[tuple[Space, Space], Path]  # by source and destination
    events: frozenset[HardEvent]
    event_ids: int
    flag_modes: tuple[FlagMode, ...]
    cross_core_ids: int
    cross_core_count_limit: int
    vectors_per_cube: int
    data_cache_line: int
    fractal_bytes: int  # of the cube's inputs
    accumulator_fractal_bytes: int
    ordered_mmad_fractals: int  # mmads with fewer result fractals need a barrier between them
    types: LegalTypes
    stores_wait_for_bypass: bool = True  # a load that bypasses L2 holds its core's port until HBM answers
    paces_every_block: bool = False  # blocks beyond those that run at once wait for their turn to start too
    l0a_format: str = "zZ"  # how the cube's left operand lies, by the name of a layout's format
    loads_rectangles: bool = False  # one load from L1 moves a whole tile, and not one band of its fractals
    matmul_clients: int = 50  # the vector cores that the system's workspace has room for
    load_cache_bytes: int = 0  # of the cache that instructions with `uses_load_cache` read GM through
    syncs_pointer_stores: bool = False  # whether auto-sync sees a scalar store through a plain pointer
    dumped_spaces: tuple[Space, ...] = (Space.GM, Space.UB, Space.L1, Space.L0C)  # by DumpTensor
    ordered_pipes: tuple[Pipe, ...] = ()  # each instruction of these is complete before the next starts
    # The kinds of core whose queues have a mutex for each buffer, and use no events.
    mutex_queue_cores: tuple[CoreKind, ...] = ()
    sorts_nans_by_sign: bool = False  # a NaN whose sign bit is set sorts below minus infinity
    pools_keep_place: bool = False  # a TBufPool that is reset hands out the same bytes again
    # The memories of its block's other cores that each kind of core can write.
    peer_spaces: Mapping[CoreKind, tuple[Space, ...]] = field(default_factory=dict)

    @property
    def memories(self) -> tuple[Space, ...]:
        """All that an operand can lie in, GM among them."""
        return tuple(self.alignment)
