"""What one run leaves behind."""

from dataclasses import dataclass, field

import numpy as np

from ascend_sim.common.diagnostics import Diagnostic
from ascend_sim.jobs.recording import Recording
from ascend_sim.layout.tensor import Tensor
from ascend_sim.runtime.kernel import Kernel
from ascend_sim.runtime.launch import Launch
from ascend_sim.runtime.verification import Comparison
from ascend_sim.values.effects import Dumps


@dataclass
class Outcome:
    """Its arrays are empty after a timing-only run, and a C++ program has them only if it was recorded."""

    kernel: Kernel
    launches: list[Launch]
    diagnostics: list[Diagnostic]
    least_bytes: int  # each input read once, and each output written once
    dumps: Dumps
    inputs: dict[str, np.ndarray] = field(default_factory=dict)
    outputs: dict[str, np.ndarray] = field(default_factory=dict)
    comparisons: list[Comparison] = field(default_factory=list)
    workspaces: dict[str, np.ndarray] = field(default_factory=dict)
    tensors: dict[str, Tensor] = field(default_factory=dict)  # where the outputs and workspaces lay in GM
    recording: Recording | None = None

    @property
    def completed(self) -> bool:
        return all(launch.completed for launch in self.launches)

    @property
    def time_us(self) -> float:
        return sum(launch.time_us for launch in self.launches)
