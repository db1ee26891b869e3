"""A run whose effects were recorded, and what can be asked of it."""

from collections.abc import Iterable
from dataclasses import dataclass

from ascend_sim.common.diagnostics import Diagnostic
from ascend_sim.layout.dtypes import uint8
from ascend_sim.layout.layout import packed
from ascend_sim.layout.tensor import Tensor
from ascend_sim.provenance.elements import Element
from ascend_sim.provenance.history import History
from ascend_sim.provenance.steps import Provenance
from ascend_sim.runtime.device import Device
from ascend_sim.runtime.kernel import Host


@dataclass
class Recording:
    """`inputs` and `results` are the run's tensors by name. One name may be in both."""

    history: History
    inputs: dict[str, Tensor]
    results: dict[str, Tensor]

    @classmethod
    def of(cls, device: Device, host: Host | None) -> "Recording | None":
        """After a run, if the device kept a history. With no `host`, allocations are indexed by byte."""
        if device.history is None or device.gm is None:
            return None
        for allocation in list(device.gm):
            device.history.keep(allocation, device.gm[allocation])
        if host:
            return cls(device.history, {name: x.tensor for name, x in host.inputs.items()}, host.results)
        return cls(
            device.history, {}, {x.name: Tensor(x, uint8, packed(x.size), 0) for x in device.history.final}
        )

    @property
    def tensors(self) -> dict[str, Tensor]:
        return self.inputs | self.results

    def trace(self, element: Element, diagnostics: Iterable[Diagnostic]) -> Provenance:
        """The chain behind an element. The races among `diagnostics` tell which reads came too early."""
        from ascend_sim.provenance.walk import trace

        races = {frozenset(map(str, found.locations)) for found in diagnostics if found.kind == "race"}
        return trace(self.history, element, [*self.inputs.items(), *self.results.items()], races)
