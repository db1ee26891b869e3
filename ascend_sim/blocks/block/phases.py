"""The instructions of a block mmad's phases: fetch a k-tile, consume it, store the result."""

from dataclasses import dataclass

from ascend_sim.blocks.block.config import MmadConfig
from ascend_sim.blocks.block.plan import A, Claim, Consume, Fetch, Stretch
from ascend_sim.blocks.sync.resources import Events, Resources, Slot
from ascend_sim.blocks.tile import scalar_code
from ascend_sim.blocks.tile.copy import copy_gm_to_l1
from ascend_sim.hardware.units import HardEvent, Pipe
from ascend_sim.instructions.buffer import Buffer
from ascend_sim.lang import Core
from ascend_sim.layout.dtypes import DType, accumulator_type
from ascend_sim.layout.layout import Format, Layout, l0c_layout, matrix_layout, nZ, zN
from ascend_sim.layout.tensor import Tensor

Ring = tuple[Slot, ...]

# The sets and waits that each issues, for estimates.
FLAGS_IN_STEP = 6
FLAGS_IN_K_TILE = 8


@dataclass(frozen=True)
class Buffers:
    config: MmadConfig
    l1a: Ring
    l1b: Ring
    l0a: Ring
    l0b: Ring
    l0c: Ring

    @classmethod
    def allocate(cls, core: Core, resources: Resources, config: MmadConfig) -> "Buffers":
        """Take every slot and its events from the core."""
        policy, dtype = config.policy, config.dtype
        (m, n, k1), k0 = config.l1_tile, config.l0_tile.k
        a = (nZ if config.layout_a.by_columns else zN)(m, k1, dtype)
        b = (nZ if config.layout_b.by_columns else zN)(k1, n, dtype)
        loaded = resources.event(HardEvent.MTE1_M)  # one covers both operands

        def in_l1(layout: Layout) -> Slot:
            return resources.slot(core.l1.alloc(layout, dtype), HardEvent.MTE2_MTE1)

        def in_l0(buffer: Buffer, layout: Layout) -> Slot:
            return Slot(buffer.alloc(layout, dtype), loaded, resources.event(HardEvent.M_MTE1))

        def in_l0c() -> Slot:
            return resources.slot(core.l0c.alloc(l0c_layout(m, n), accumulator_type(dtype)), HardEvent.M_FIX)

        return cls(
            config,
            tuple(in_l1(a) for _ in range(policy.l1a_stages)),
            tuple(in_l1(b) for _ in range(policy.l1b_stages)),
            tuple(in_l0(core.l0a, _layout_in_l0a(core, m, k0, dtype)) for _ in range(policy.l0a_stages)),
            tuple(in_l0(core.l0b, nZ(k0, n, dtype)) for _ in range(policy.l0b_stages)),
            tuple(in_l0c() for _ in range(policy.l0c_stages)),
        )

    def free_events(self) -> Events:
        """Those that are set at set-up and awaited at tear-down."""
        policy = self.config.policy
        l0c = self.l0c if policy.keeps_idle_l0c_event or not policy.unit_flag else ()
        return tuple(slot.free for slot in self.l1a + self.l1b + self.l0a + self.l0b + l0c)


def _layout_in_l0a(core: Core, m: int, k: int, dtype: DType) -> Layout:
    return matrix_layout(Format(core.context.architecture.l0a_format), m, k, dtype)


def run_stretch(core: Core, buffers: Buffers, stretch: Stretch, a: Tensor | None, b: Tensor | None) -> None:
    """An operand may be None if the stretch does not fetch it."""
    fetch_a, fetch_b = (core.routine(fetch, ring, any_address=True) for ring in (buffers.l1a, buffers.l1b))
    consume_k_tile = core.routine(consume, buffers)
    for phase in stretch.phases:
        if isinstance(phase, Consume):
            if phase.claims_l0c:
                core.wait_flag(*buffers.l0c[phase.stages[-1]].free)
            consume_k_tile(phase.stages, phase.extent, phase.begins_task, phase.ends_task)
        elif isinstance(phase, Claim):
            core.wait_flag(*buffers.l0c[phase.l0c_stage].free)
        elif phase.operand == A:
            fetch_a(phase.stage, _k_tile(a, -1, phase))
        else:
            fetch_b(phase.stage, _k_tile(b, 0, phase))


def _k_tile(operand: Tensor | None, k_axis: int, phase: Fetch) -> Tensor | None:
    if operand is None or phase.is_resident:
        return None
    corner, extent = [0] * len(operand.shape), list(operand.shape)
    corner[k_axis], extent[k_axis] = phase.first, phase.depth
    return operand.get_tile(tuple(corner), tuple(extent))


def fetch(core: Core, ring: Ring, stage: int, k_tile: Tensor | None) -> None:
    """One operand's k-tile into L1. Without one, the slot already holds it."""
    slot = ring[stage]
    core.wait_flag(*slot.free)
    if k_tile is not None:
        copy_gm_to_l1(core, slot.tensor, k_tile)
    core.set_flag(*slot.ready)


def step(
    core: Core,
    buffers: Buffers,
    stages: tuple[int, int, int, int, int],
    extent: tuple[int, int, int],
    first: int,
    init: bool,
    ends_task: bool,
) -> None:
    """One step of a k-tile, from depth `first` on. `extent` is the whole k-tile's."""
    rings = (buffers.l1a, buffers.l1b, buffers.l0a, buffers.l0b, buffers.l0c)
    l1a, l1b, l0a, l0b, l0c = (ring[stage] for ring, stage in zip(rings, stages, strict=True))
    config, (m, n, depth) = buffers.config, extent
    k = min(config.l0_tile.k, depth - first)
    is_first, is_last = first == 0, first + k == depth
    a = l0a.tensor.with_layout(_layout_in_l0a(core, m, k, config.dtype))
    b = l0b.tensor.with_layout(nZ(k, n, config.dtype))

    core.wait_flag(*l0a.free)
    if is_first:
        core.wait_flag(*l1a.ready)
    core.load_data(a, l1a.tensor.get_tile((0, first), (m, k)))
    if is_last:
        core.set_flag(*l1a.free)

    core.wait_flag(*l0b.free)
    if is_first:
        core.wait_flag(*l1b.ready)
    core.load_data(b, l1b.tensor.get_tile((first, 0), (k, n)))
    if is_last:
        core.set_flag(*l1b.free)

    code, chip = config.policy.code, core.context.architecture
    loads = scalar_code.bands(chip, config.dtype, config.layout_a, config.layout_b, m, k)
    core.scalar_code(scalar_code.step_slots(code, loads), code.step.words)
    core.signal(*l0b.ready)
    unit_flag = (3 if ends_task else 2) if config.policy.unit_flag else 0
    core.mmad(l0c.tensor, a, b, init=init, unit_flag=unit_flag)
    if (m // 16) * (n // 16) < chip.ordered_mmad_fractals:
        core.pipe_barrier(Pipe.M)
    core.set_flag(*l0b.free)
    core.set_flag(*l0a.free)


def consume(
    core: Core,
    buffers: Buffers,
    stages: tuple[int, int, int, int, int],
    extent: tuple[int, int, int],
    begins_task: bool,
    ends_task: bool,
) -> None:
    """All steps of one k-tile. `stages` are the cursors of L1A, L1B, L0A, L0B and L0C."""
    l1a, l1b, l0a, l0b, l0c = stages
    firsts = range(0, extent[2], buffers.config.l0_tile.k)
    one_step = core.routine(step, buffers)
    core.scalar_code(*buffers.config.policy.code.k_tile)
    for i, first in enumerate(firsts):
        cursors = (l1a, l1b, (l0a + i) % len(buffers.l0a), (l0b + i) % len(buffers.l0b), l0c)
        one_step(cursors, extent, first, begins_task and i == 0, ends_task and first == firsts[-1])


def store(core: Core, buffers: Buffers, stage: int, extent: tuple[int, int], c: Tensor) -> None:
    core.scalar_code(*buffers.config.policy.code.store)
    slot = buffers.l0c[stage]
    result = slot.tensor.with_layout(l0c_layout(*extent))
    if buffers.config.policy.unit_flag:
        core.fixpipe(c, result, unit_flag=3)
        return
    core.signal(*slot.ready)
    core.fixpipe(c, result)
    core.set_flag(*slot.free)
