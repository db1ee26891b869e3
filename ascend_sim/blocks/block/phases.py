"""The instructions of a block mmad's phases: fetch a k-tile, consume it, store the result."""

from dataclasses import dataclass
from typing import NamedTuple

from ascend_sim.arch.a2.architecture import A2
from ascend_sim.arch.a2.cube.mmad import accumulator_type
from ascend_sim.blocks.block.config import MmadConfig
from ascend_sim.blocks.sync.events import Events
from ascend_sim.blocks.tile.copy import copy_gm_to_l1
from ascend_sim.hardware.units import HardEvent, Pipe
from ascend_sim.layout.layout import l0c_layout, nZ, zN, zZ
from ascend_sim.layout.tensor import Tensor
from ascend_sim.runtime.cores import Core


class Slot(NamedTuple):
    tensor: Tensor
    event_id: int


Ring = tuple[Slot, ...]


@dataclass(frozen=True)
class Buffers:
    config: MmadConfig
    l1a: Ring
    l1b: Ring
    l0a: Ring
    l0b: Ring
    l0c: Ring

    @classmethod
    def allocate(cls, core: Core, config: MmadConfig) -> "Buffers":
        policy, dtype = config.policy, config.dtype
        (m, n, k1), k0 = config.l1_tile, config.l0_tile.k
        a = (nZ if config.layout_a.by_columns else zN)(m, k1, dtype)
        b = (nZ if config.layout_b.by_columns else zN)(k1, n, dtype)
        c, wide = l0c_layout(m, n), accumulator_type(dtype)
        l1a = [Slot(core.l1.alloc(a, dtype), i) for i in range(policy.l1a_stages)]
        l1b = [Slot(core.l1.alloc(b, dtype), len(l1a) + i) for i in range(policy.l1b_stages)]
        l0a = [Slot(core.l0a.alloc(zZ(m, k0, dtype), dtype), i) for i in range(policy.l0a_stages)]
        l0b = [Slot(core.l0b.alloc(nZ(k0, n, dtype), dtype), len(l0a) + i) for i in range(policy.l0b_stages)]
        l0c = [Slot(core.l0c.alloc(c, wide), i) for i in range(policy.l0c_stages)]
        return cls(config, tuple(l1a), tuple(l1b), tuple(l0a), tuple(l0b), tuple(l0c))

    def free_events(self) -> Events:
        policy = self.config.policy
        l0c = self.l0c if policy.keeps_idle_l0c_event or not policy.unit_flag else ()
        return (
            *((HardEvent.MTE1_MTE2, slot.event_id) for slot in self.l1a + self.l1b),
            *((HardEvent.M_MTE1, slot.event_id) for slot in self.l0a + self.l0b),
            *((HardEvent.FIX_M, slot.event_id) for slot in l0c),
        )


def fetch(
    core: Core, ring: Ring, stage: int, operand: Tensor | None, k_axis: int, first: int, depth: int
) -> None:
    """One operand's k-tile into L1. Without an operand the slot already holds it."""
    slot = ring[stage]
    core.wait_flag(HardEvent.MTE1_MTE2, slot.event_id)
    if operand is not None:
        rows, cols = operand.shape
        tile = (
            operand.get_tile((0, first), (rows, depth))
            if k_axis
            else operand.get_tile((first, 0), (depth, cols))
        )
        copy_gm_to_l1(core, slot.tensor, tile)
    core.set_flag(HardEvent.MTE2_MTE1, slot.event_id)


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
    a = l0a.tensor.with_layout(zZ(m, k, config.dtype))
    b = l0b.tensor.with_layout(nZ(k, n, config.dtype))

    core.wait_flag(HardEvent.M_MTE1, l0a.event_id)
    if is_first:
        core.wait_flag(HardEvent.MTE2_MTE1, l1a.event_id)
    core.load_data(a, l1a.tensor.get_tile((0, first), (m, k)))
    if is_last:
        core.set_flag(HardEvent.MTE1_MTE2, l1a.event_id)

    core.wait_flag(HardEvent.M_MTE1, l0b.event_id)
    if is_first:
        core.wait_flag(HardEvent.MTE2_MTE1, l1b.event_id)
    core.load_data(b, l1b.tensor.get_tile((first, 0), (k, n)))
    if is_last:
        core.set_flag(HardEvent.MTE1_MTE2, l1b.event_id)

    core.signal(HardEvent.MTE1_M, l0c.event_id)
    unit_flag = (3 if ends_task else 2) if config.policy.unit_flag else 0
    core.mmad(l0c.tensor, a, b, init=init, unit_flag=unit_flag)
    if (m // 16) * (n // 16) < A2.ordered_mmad_fractals:
        core.pipe_barrier(Pipe.M)
    core.set_flag(HardEvent.M_MTE1, l0b.event_id)
    core.set_flag(HardEvent.M_MTE1, l0a.event_id)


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
    for i, first in enumerate(firsts):
        cursors = (l1a, l1b, (l0a + i) % len(buffers.l0a), (l0b + i) % len(buffers.l0b), l0c)
        one_step(cursors, extent, first, begins_task and i == 0, ends_task and first == firsts[-1])


def store(core: Core, buffers: Buffers, stage: int, extent: tuple[int, int], c: Tensor) -> None:
    slot = buffers.l0c[stage]
    result = slot.tensor.with_layout(l0c_layout(*extent))
    if buffers.config.policy.unit_flag:
        core.fixpipe(c, result, unit_flag=3)
        return
    core.signal(HardEvent.M_FIX, slot.event_id)
    core.fixpipe(c, result)
    core.set_flag(HardEvent.FIX_M, slot.event_id)
