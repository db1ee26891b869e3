"""A request for one run, and how it is carried out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from ascend_sim.common.diagnostics import Diagnostic
from ascend_sim.common.errors import UsageError
from ascend_sim.cpp.words import is_source, read_words
from ascend_sim.hardware.catalog import SocLike, load_soc
from ascend_sim.hardware.soc import Soc
from ascend_sim.instructions.issuer import ValuesNeededError
from ascend_sim.jobs.arguments import bind, convert, parameters, split_tokens
from ascend_sim.jobs.arrays import array_for
from ascend_sim.jobs.catalog import KernelLike, find_kernel
from ascend_sim.jobs.mismatch import describe_mismatch
from ascend_sim.jobs.verdict import OPTIONS, Standard
from ascend_sim.layout.tensor import Tensor
from ascend_sim.runtime.device import Device, conform
from ascend_sim.runtime.kernel import Host, Kernel
from ascend_sim.runtime.launch import Launch
from ascend_sim.runtime.program import Progress
from ascend_sim.runtime.verification import Comparison
from ascend_sim.tracing.timeline import Timeline
from ascend_sim.values.effects import Dumps

_SETTINGS = ("soc", "cores", "l2", "seed", "auto_sync")


@dataclass
class Outcome:
    kernel: Kernel
    launches: list[Launch]
    diagnostics: list[Diagnostic]
    least_bytes: int  # each input read once, and each output written once
    dumps: Dumps
    inputs: dict[str, np.ndarray] = field(default_factory=dict)
    outputs: dict[str, np.ndarray] = field(default_factory=dict)
    comparisons: list[Comparison] = field(default_factory=list)
    workspaces: dict[str, np.ndarray] = field(default_factory=dict)
    tensors: dict[str, Tensor] = field(default_factory=dict)  # where all of those lay in GM

    @property
    def completed(self) -> bool:
        return all(launch.completed for launch in self.launches)

    @property
    def time_us(self) -> float:
        return sum(launch.time_us for launch in self.launches)


@dataclass(frozen=True)
class Job:
    kernel: type[Kernel]
    arguments: dict[str, Any]
    soc: Soc
    cores: int | None = None
    l2: str = "cold"
    seed: int = 0
    inputs: Mapping[str, Any] = field(default_factory=dict)
    auto_sync: bool | None = None
    standard: Standard = field(default_factory=Standard)

    @classmethod
    def make(
        cls,
        kernel: KernelLike,
        args: Sequence[Any],
        options: Mapping[str, Any],
        inputs: Mapping[str, Any] | None = None,
    ) -> "Job":
        """`options` holds the kernel's own, and any of `run`'s that describe the launch or its verdict."""
        own = {name: value for name, value in options.items() if name not in _SETTINGS}
        if is_source(kernel):
            kernel, own = find_kernel(kernel), {"files": kernel} | own  # type: ignore[arg-type]
        if isinstance(kernel, Kernel):
            own = {name: getattr(kernel, name) for name in parameters(type(kernel))} | own
            kernel = type(kernel)
        kernel_type = find_kernel(kernel)
        # A kernel's own option of one of these names comes first.
        standard = Standard.of(
            {name: own.pop(name, None) for name in OPTIONS - parameters(kernel_type).keys()}
        )
        arguments = bind(kernel_type, args, own)
        soc: SocLike = options.get("soc")
        cores, l2 = options.get("cores"), str(options.get("l2") or "cold").lower()
        seed = convert("seed", int, options.get("seed") or 0)
        if l2 not in ("cold", "cold-data", "warm"):
            raise UsageError(f"l2 is cold, cold-data or warm, not {l2!r}")
        if seed < 0:
            raise UsageError(f"the seed cannot be negative, and is {seed}")
        cores = None if cores is None else convert("cores", int, cores)
        auto_sync = options.get("auto_sync")
        auto_sync = None if auto_sync is None else convert("auto_sync", bool, auto_sync)
        return cls(kernel_type, arguments, load_soc(soc), cores, l2, seed, inputs or {}, auto_sync, standard)

    @classmethod
    def from_words(cls, words: Sequence[str], **overrides: Any) -> "Job":
        """From the words after `ascend-sim run`."""
        if not words:
            raise UsageError("the command names no kernel")
        given = {name: value for name, value in overrides.items() if value is not None}
        kernel = find_kernel(words[0])
        if is_source(words[0]):
            program = read_words(words)
            return cls.make(kernel, program.args, program.options | given)
        args, options = split_tokens([kernel], [word for word in words[1:] if word != "--"])
        return cls.make(kernel, args, {name: values[-1] for name, values in options.items()} | given)

    def changed(self, **arguments: Any) -> "Job":
        return replace(self, arguments=bind(self.kernel, (), self.arguments | arguments))

    def build(self) -> Kernel:
        return self.kernel(**self.arguments)

    def declare(self) -> Host:
        """The kernel's tensors. It runs only the host part, which also finds bad arguments."""
        return Device(self.soc, timing_only=True).set_up(self.build(), self.cores, {})[1]

    def execute(
        self,
        *,
        timing_only: bool = False,
        checks: bool = True,
        timeline: Timeline | None = None,
        progress: Progress | None = None,
    ) -> Outcome:
        if not timing_only:
            return self._execute_on(
                Device(self.soc, checks=checks, progress=progress), timeline, verifies=True
            )
        try:
            return self._execute_on(Device(self.soc, timing_only=True, progress=progress), timeline)
        except ValuesNeededError:
            if timeline:
                timeline.clear()
            return self._execute_on(Device(self.soc, checks=False, progress=progress), timeline)

    def _execute_on(self, device: Device, timeline: Timeline | None, verifies: bool = False) -> Outcome:
        device.auto_sync = self.auto_sync
        device.has_warm_code = self.l2 == "cold-data"
        kernel, host = device.set_up(self.build(), self.cores, {})
        inputs = self._gather_inputs(host, draws=device.has_values)
        expected = self.standard.load(host.results) if verifies else {}
        stream = device.create_stream()
        for is_measured in [False, True] if self.l2 == "warm" else [True]:
            device.forget_all_but_caches()
            device.is_rehearsal = not is_measured
            device.timeline = timeline if is_measured else None
            for name, values in inputs.items():
                device.copy_to_device(host.inputs[name].tensor, values)
            stream.enqueue(kernel, host)
        declared = [entry.tensor for entry in (*host.inputs.values(), *host.outputs.values())]
        least_bytes = sum(tensor.size * tensor.dtype.itemsize for tensor in declared)
        outcome = Outcome(kernel, device.launches, device.diagnostics, least_bytes, device.dumps)
        if not verifies:
            return outcome
        outcome.inputs = inputs
        outcome.outputs = {name: device.copy_to_host(entry.tensor) for name, entry in host.outputs.items()}
        outcome.workspaces = {name: device.copy_to_host(tensor) for name, tensor in host.workspaces.items()}
        outcome.tensors = {name: entry.tensor for name, entry in host.inputs.items()} | host.results
        if outcome.completed:
            with np.errstate(over="ignore", invalid="ignore"):  # the verdict speaks of these
                got = {
                    name: x for name, x in outcome.workspaces.items() if name in expected
                } | outcome.outputs
                verify = partial(kernel.verify, inputs, outcome.outputs)
                outcome.comparisons = self.standard.judge(got, expected, verify)
        for failed in (comparison for comparison in outcome.comparisons if not comparison.passed):
            outcome.diagnostics.append(
                describe_mismatch(failed, host.outputs.get(failed.name), device.writers, inputs)
            )
        return outcome

    def _gather_inputs(self, host: Host, draws: bool) -> dict[str, np.ndarray]:
        for name in self.inputs.keys() - host.inputs.keys():
            raise UsageError(
                f"{self.kernel.name} has no input {name!r}; it has {', '.join(host.inputs) or 'none'}"
            )
        inputs = {}
        for position, (name, declared) in enumerate(host.inputs.items()):
            tensor = declared.tensor
            if name in self.inputs:
                inputs[name] = np.array(conform(name, tensor, array_for(tensor, self.inputs[name])))
            elif draws and declared.draw:
                # A generator each, so that giving one input does not change the others.
                drawn = declared.draw(np.random.default_rng([self.seed, position]), tensor.shape)
                inputs[name] = np.asarray(drawn).astype(tensor.dtype, copy=False)
        return inputs
