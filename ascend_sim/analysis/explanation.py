"""Why a run takes as long as it does, from its critical path and its cores' times."""

from collections import defaultdict
from dataclasses import asdict, dataclass
from typing import Any

from ascend_sim.arch.a2.cube.mmad import peak_flops_per_cycle
from ascend_sim.engine.memory_system import hbm_byte_cycles
from ascend_sim.hardware.soc import Soc
from ascend_sim.instructions.costs import Part
from ascend_sim.jobs.job import Outcome
from ascend_sim.runtime.launch import Launch

PART_NAMES = {
    "launch": "launch",
    "cube": "cube",
    "l1_to_l0": "L1 to L0",
    "l2_loads": "loads from L2",
    "hbm_loads": "loads from HBM",
    "unaligned_loads": "unaligned loads",
    "stores": "stores",
    "vector": "vector",
    "scalar": "scalar and flags",
    "other_cores": "waiting on other cores",
    "imbalance": "load imbalance",
}
_BOUNDS = {"hbm_loads": "hbm", "l2_loads": "l2"}
# Imbalance is named as the bound when cores idle for this share of the run.
_IMBALANCE_SHARE = 0.25


@dataclass(frozen=True)
class LineTime:
    location: str
    code: str
    time_us: float


@dataclass(frozen=True)
class Roofline:
    """Intensity is useful operations for each byte that has to cross HBM."""

    intensity: float
    tflops: float
    peak_tflops: float
    hbm_tb_per_s: float

    @property
    def limit_tflops(self) -> float:
        return min(self.peak_tflops, self.intensity * self.hbm_tb_per_s)


@dataclass(frozen=True)
class Explanation:
    """`parts` and `lines` each split the critical path, and each add up to the run's time."""

    bound: str
    summary: str
    parts: dict[str, float]
    lines: list[LineTime]
    tasks: int
    blocks: int
    imbalance_us: float
    bytes_moved: int
    hbm_bytes: int
    least_bytes: int
    roofline: Roofline | None

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def explain(outcome: Outcome, soc: Soc) -> Explanation:
    launches, time_us = outcome.launches, outcome.time_us
    parts = dict.fromkeys(map(str, Part), 0.0)
    lines: dict[tuple[str, str], float] = defaultdict(float)
    for launch in launches:
        for charge, cycles in launch.critical_path.items():
            parts[charge.cost.part] += soc.microseconds(cycles)
            at = charge.site.location
            lines[(at.short, at.code) if at.line else ("(launch and hardware)", "")] += soc.microseconds(
                cycles
            )

    longest = max(launches, key=lambda launch: launch.cycles)
    imbalance_us = soc.microseconds(sum(map(_idle_cycles, launches)))
    bound = max(parts, key=lambda part: parts[part])
    summary = f"{PART_NAMES[bound]}: {parts[bound] / time_us:.0%} of the critical path"
    if imbalance_us > max(_IMBALANCE_SHARE * time_us, parts[Part.LAUNCH]):
        dealt = f"{tasks_on_cores(longest.tasks, longest.block_num)}; " if longest.tasks else ""
        bound, summary = (
            "imbalance",
            f"load imbalance: {dealt}the average core idles {imbalance_us / time_us:.0%} of the time",
        )

    flops, dtype = outcome.kernel.flops()
    per_second = soc.chip.clock_mhz * 1e-6
    roofline = Roofline(
        flops / max(1, outcome.least_bytes),
        flops / time_us * 1e-6,
        peak_flops_per_cycle(soc, dtype) * per_second,
        per_second / hbm_byte_cycles(soc),
    )
    return Explanation(
        _BOUNDS.get(bound, bound),
        summary,
        parts,
        [LineTime(*where, time) for where, time in sorted(lines.items(), key=lambda item: -item[1]) if time],
        longest.tasks,
        longest.block_num,
        imbalance_us,
        sum(launch.traffic.loaded + launch.traffic.stored for launch in launches),
        round(sum(launch.traffic.hbm_read + launch.traffic.hbm_written for launch in launches)),
        outcome.least_bytes,
        roofline if flops else None,
    )


def _idle_cycles(launch: Launch) -> float:
    """How much sooner the launch would end if the leading kind of core shared its work evenly."""
    active: dict[int, float] = defaultdict(float)
    for use in launch.cores:
        if use.core.kind is launch.kinds[0]:
            active[use.core.physical] += (use.end - use.start - use.waited_for_others) * use.worked
    return max(active.values()) - sum(active.values()) / len(active)


def tasks_on_cores(tasks: int, cores: int) -> str:
    return f"{tasks} task{'s' * (tasks != 1)} on {cores} core{'s' * (cores != 1)}"
