"""The interface between a generation of chips and the code that all generations share."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from ascend_sim.common.sites import Site
from ascend_sim.hardware.architecture import Architecture
from ascend_sim.hardware.retired import Retired
from ascend_sim.hardware.soc import Soc
from ascend_sim.hardware.units import CoreKind, Space
from ascend_sim.instructions.calls import CallTable
from ascend_sim.instructions.core import BaseCore
from ascend_sim.instructions.costs import CostModel
from ascend_sim.instructions.evidence import Evidence
from ascend_sim.instructions.intrinsics import IntrinsicTable
from ascend_sim.instructions.op import Op
from ascend_sim.layout.dtypes import DType
from ascend_sim.layout.tensor import Tensor


class Formulas(NamedTuple):
    """The costs that the roofline and the tuner's estimate need. The last two also take NumPy arrays."""

    peak_flops_per_cycle: Callable[[Soc, DType], float]  # of all cube cores together
    mmad_cycles: Callable[..., Any]  # (soc, pairs of fractals, is_fp32)
    load_data_cycles: Callable[..., Any]  # (soc, bytes, loads, into, is_3d)


class AddedSync(Protocol):
    """How much automatic synchronisation has added, over all cores. An event is a set with its wait."""

    barriers: int
    events: int

    @property
    def instructions(self) -> int: ...


class AutoSync(Protocol):
    """What the vendor's compiler adds to the programs of one launch."""

    @property
    def added(self) -> AddedSync: ...

    def filter(self, kind: CoreKind, batches: Iterator[list[Op]]) -> Iterator[list[Op]]:
        """One core's program, with the missing barriers and events before the ops that need them."""


class OperatorCode(NamedTuple):
    """How a project for several chips marks the code that is for a generation, and what that code gets."""

    folders: tuple[str, ...]  # inside op_host/ and op_kernel/; any other archNN is for other chips
    others_files: str  # a pattern for words in the names of files that are for other chips
    others_headers: str  # and in the names of headers that only their toolkits have
    kernel_files: tuple[str, ...] = ()  # tried first, with {} for the operator's name
    older_names: tuple[str, ...] = ()  # that AddConfig may have for its chips
    element_types: Mapping[str, str] = {}  # what DTYPE_X is for those that not all chips have, by DT_ name
    always_has_workspace: bool = False  # the kernel's pointer is not null even if the tiling asks for none
    omits_absent_types: bool = False  # an input that is left out lacks the macros that its kernel tests for
    infers_what_follows: bool = False  # InferShape, if there is one, also shapes an output that has Follow


class CppTarget(NamedTuple):
    """What the C++ front end needs to build and run a program for a generation."""

    include: tuple[Path, ...]  # its own headers, which the shared ones include by name; the last folder wins
    macros: Mapping[CoreKind, tuple[str, ...]]  # what the vendor's compiler defines, as NAME=VALUE
    work: Mapping[str, str]  # "CubeWork" and its like, by the folder or module of a call's lowering
    of_other_chips: Mapping[str, str]  # members that the vendor's enums have and it lacks, by the enum
    lacks_it: str  # the rest of the sentence that refuses another chip's call
    lacking: Mapping[str, str]  # a pattern for names that it does not declare, by such a rest
    refused_tilings: Collection[str]  # host functions of other chips, which host code may name
    intrinsics: Callable[[], IntrinsicTable]  # loaded on first use, as a Python kernel needs none
    calls: type[BaseCore]  # its core without the tile forms, which are for Python alone
    queues: Callable[..., Any]  # makes one core's half of the runner's queues, whose `on_` methods take calls
    # Likewise for the calls whose names start with a word, as those of the high-level Matmul do.
    handlers: Mapping[str, Callable[[BaseCore, Callable[[tuple[int, ...]], Site]], Any]]
    space_of: Callable[[int], Space]  # by a LocalTensor's TPosition
    ub_position: int  # that of a plain pointer which the scalar unit follows
    with_cache_mode: Callable[[BaseCore, Tensor, Any], Tensor]  # for a GlobalTensor
    platform: Callable[[Soc], Mapping[str, Mapping[str, object]]]  # as CANN's platform files, by section
    soc_version: int  # its member of platform_ascendc::SocVersion
    platform_keeps: int  # bytes of UB and of L1 that PlatformAscendC keeps back for the API's messages
    operators: OperatorCode
    accepted_code: tuple[str, ...] = ()  # what its compiler takes, of the code that `not_for_device` warns of
    inner_calls: tuple[str, ...] = ()  # patterns for the calls that are steps of an instruction, and no more

    def headers(self) -> dict[str, str]:
        """The text of its own headers, by the name that each is included by."""
        return {
            path.relative_to(folder).as_posix(): path.read_text("utf-8")
            for folder in self.include
            for path in sorted(folder.rglob("*.h"))
        }


@dataclass(frozen=True, eq=False, kw_only=True)
class Generation:
    """All that is particular to a generation. Its folder's `generation.py` has one, as `GENERATION`."""

    architecture: Architecture
    table: CallTable
    cores: Mapping[CoreKind, type[BaseCore]]
    schema: type[Soc]  # of its SoC files
    constants: Path  # the SoC file of what all its chips share, the fitted constants among them
    formulas: Formulas
    auto_sync: Callable[[CostModel], AutoSync] | None = None  # None if its compiler adds nothing
    cpp: CppTarget | None = None  # None if only Python kernels run on it
    retired: Mapping[str, Retired] = field(default_factory=dict)  # constants that stored files may hold
    catlass_tile: str = "GemmShape<{}, {}, {}>"  # as the examples of catlass for it spell a tile's M, N and K
    evidence: Evidence = field(default_factory=Evidence)
    usual_chip: str = ""  # the shipped one that stands for it
    aliases: Collection[str] = ()  # other names for that chip
