"""What the SoC files of all generations have. The values, and what each one means, are in configs/."""

from collections.abc import Mapping
from dataclasses import field, fields
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from ascend_sim.hardware.schema import Count, Extra, Limits, Positive, Section, Share
from ascend_sim.hardware.units import Space

_RESULT_REGISTER_BYTES = 256


class Chip(Section):
    cube_cores: Annotated[int, Limits(gt=0, le=1024)]
    clock_mhz: Positive


class Buffers(Section):
    l1_kib: Count
    l0a_kib: Count
    l0b_kib: Count
    l0c_kib: Count
    ub_kib: Count
    bt_kib: Count
    fb_kib: Count
    data_cache_kib: Count


class Hbm(Section):
    capacity_gib: Positive
    tb_per_s: Positive
    efficiency: Share
    write_back_cost: Positive
    run_overhead_bytes: Positive
    same_line_cost: Extra
    latency_cycles: Positive


class L2(Section):
    capacity_mib: Positive
    line_bytes: Literal[128, 256, 512]
    ways: Annotated[int, Limits(gt=3, le=2**20)]
    usable_share: Share
    tb_per_s: Positive
    efficiency: Share
    latency_cycles: Positive
    request_cycles: Positive
    shared_line_cycles: Positive
    turn_cycles: Extra
    store_turn_cost: Positive


class Dma(Section):
    request_bytes: Literal[128, 512]
    instruction_cycles: Positive
    l1_bytes_per_cycle: Positive
    ub_bytes_per_cycle: Positive
    pair_bytes_per_cycle: Positive
    request_cycles: Extra
    realign_cycles: Positive
    nd2nz_bytes_per_cycle: Positive
    nd2nz_hit_cycles: Extra
    nd2nz_miss_cycles: Extra
    miss_request_cycles: Positive
    miss_line_cycles: Positive
    store_request_cycles: Positive
    store_bytes_per_cycle: Positive
    split_sector_cycles: Positive
    store_miss_cycles: Positive
    store_latency_cycles: Positive


class Mte1(Section):
    l0a_bytes_per_cycle: Positive
    l0b_bytes_per_cycle: Positive
    table_bytes_per_cycle: Positive
    load_2d_cycles: Positive
    load_3d_cycles: Positive
    load_3d_run_cycles: Positive
    latency_cycles: Positive


class Cube(Section):
    fractals_per_cycle: Positive
    fp32_passes: Positive
    mmad_cycles: Positive
    latency_cycles: Positive
    unit_flag_cycles: Positive


class Fixpipe(Section):
    elements_per_cycle: Positive
    bytes_per_cycle: Positive
    least_cycles: Positive
    split_sector_cycles: Positive
    latency_cycles: Positive
    parameter_load_cycles: Positive


class Scalar(Section):
    operation_cycles: Positive
    code_cycles: Positive
    flag_issue_cycles: Positive
    load_issue_cycles: Positive
    mmad_issue_cycles: Positive
    copy_issue_cycles: Positive
    vector_issue_cycles: Positive
    ub_load_cycles: Positive
    ub_store_cycles: Positive
    cache_hit_cycles: Positive
    flush_cycles: Positive
    write_back_cycles: Positive


class Sync(Section):
    queue_depth: Annotated[int, Limits(gt=0, le=4096)]
    flag_cycles: Positive
    barrier_cycles: Positive
    block_flag_cycles: Positive
    chip_barrier_cycles: Positive
    chip_barrier_core_cycles: Extra


class Launch(Section):
    task_us: Positive
    block_cycles: Extra
    cube_us: Extra
    mixed_us: Extra
    cold_us: Extra
    code_fill_cycles: Extra
    code_queue_cycles: Extra


class Accuracy(Section):
    held_out_error: Extra
    matmul_error: Extra
    copies_error: Extra
    vector_error: Extra
    scalar_error: Extra
    start_up_error: Extra
    tie_margin: Extra
    unmeasured_factor: Positive
    assumed_error: Extra

    @property
    def widths(self) -> dict[str, float]:
        """By kind of work, the half-width for a critical path that is all of that kind."""
        kinds = [field.name.removesuffix("_error") for field in fields(self) if field.name.endswith("_error")]
        return {kind: getattr(self, f"{kind}_error") for kind in kinds if kind not in ("held_out", "assumed")}


class Origin(Section):
    """How a constant is known."""

    origin: Literal["stated", "measured", "fitted", "assumed"]
    source: str


class Soc(Section):
    """One chip. Get it from `load_soc`."""

    generation: ClassVar[str]  # each has a subclass, with the sections that only it has
    name: str
    based_on: str  # the shipped chip that it is, or extends
    chip: Chip
    buffers: Buffers
    hbm: Hbm
    l2: L2
    dma: Dma
    mte1: Mte1
    cube: Cube
    fixpipe: Fixpipe
    scalar: Scalar
    sync: Sync
    launch: Launch
    accuracy: Accuracy
    origins: dict[str, Origin] = field(repr=False)

    @property
    def vector_cores(self) -> int:
        """The number of vector cores: two for each cube core."""
        return 2 * self.chip.cube_cores

    def capacity(self, space: Space) -> int:
        """A memory's size in bytes: all of GM, or one core's buffer."""
        if space is Space.GM:
            return int(self.hbm.capacity_gib * 2**30)
        if space is Space.SPR:
            return _RESULT_REGISTER_BYTES
        return getattr(self.buffers, f"{space.lower()}_kib") * 1024

    def offered(self, space: Space) -> int:
        """How much of a memory the platform tells a kernel that it has."""
        return self.capacity(space)

    def microseconds(self, cycles: float) -> float:
        """How long so many cycles of this chip's clock take."""
        return cycles / self.chip.clock_mhz

    def bytes_per_cycle(self, tb_per_s: float) -> float:
        """A bandwidth in TB/s, as bytes in each cycle of this chip's clock."""
        return tb_per_s * 1e6 / self.chip.clock_mhz

    def with_values(self, values: Mapping[str, float]) -> Self:
        """A quick copy with other values, unchecked, for pricing costs. Users' changes go to `load_soc`."""
        return self.model_copy(update=values)

    def constants(self) -> dict[str, Any]:
        """Every constant by its dotted name, such as "buffers.l1_kib"."""
        return flatten(self.model_dump(exclude={"name", "based_on", "origins"}))


def shipped_folder() -> Path:
    """Where the simulator's own SoC files are."""
    return Path(import_module("ascend_sim.configs").__path__[0])


def flatten(tree: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """Turn nested tables into dotted names. A table with a `value` is one constant with its origin."""
    flat = {}
    for key, entry in tree.items():
        name = prefix + key.strip().lower()
        if isinstance(entry, dict) and "value" not in entry:
            flat.update(flatten(entry, name + "."))
        else:
            flat[name] = entry
    return flat
