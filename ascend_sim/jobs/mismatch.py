"""Says of a wrong output where its wrong elements lie, and which lines are behind the first."""

from collections.abc import Callable

import numpy as np

from ascend_sim.common.diagnostics import Diagnostic, name_cores
from ascend_sim.instructions.marks import as_elements
from ascend_sim.jobs.outcome import Outcome
from ascend_sim.jobs.recording import Recording
from ascend_sim.layout.layout import Format, round_up
from ascend_sim.layout.memory import computed_non_finite
from ascend_sim.layout.region import Region
from ascend_sim.layout.small_floats import as_numbers
from ascend_sim.layout.tensor import Tensor
from ascend_sim.provenance.elements import Element
from ascend_sim.provenance.steps import Provenance
from ascend_sim.provenance.suspicions import Mark
from ascend_sim.runtime.device import Device
from ascend_sim.runtime.kernel import Host
from ascend_sim.runtime.verification import Comparison
from ascend_sim.values.effects import Writers

_LINES_SHOWN = 4
_SUSPECTS_SHOWN = 3
_ORIGINS = (Mark.MADE_NAN, Mark.MADE_INFINITY)


def wrong_values(
    outcome: Outcome, host: Host, device: Device, recording: Callable[[], Recording], excuses_nans: bool
) -> list[Diagnostic]:
    """A mismatch for each failed comparison, and the origin of each NaN or infinity that nothing expected."""

    def chain_behind(name: str, tensor: Tensor, mask: np.ndarray) -> Provenance:
        element, named = Element.first(name, tensor, mask), recording().tensors[name]
        position = element.position if outcome.kernel.declares_tensors else (int(element.addresses[0]),)
        return recording().trace(Element(name, named, position), outcome.diagnostics)

    found, values = [], outcome.workspaces | outcome.outputs
    for failed in (comparison for comparison in outcome.comparisons if not comparison.passed):
        name, mask = failed.name, failed.mask
        found.append(mismatch := _mismatch(failed, outcome, host, excuses_nans))
        if name not in values:
            continue
        tensor, spoiled = outcome.tensors[name], computed_non_finite(values[name])
        if mask is not None and mask.shape == tensor.shape and mask.any():
            _add_tiles(mismatch, tensor, mask, device.writers)
            _add_chain(mismatch, chain_behind(name, tensor, mask), failed)
            spoiled &= mask & ~spoiled.flat[mask.argmax()]  # unless that chain has told it already
        if spoiled.any():
            found += _origin(chain_behind(name, tensor, spoiled))

    compared = {comparison.name for comparison in outcome.comparisons}
    for name in sorted((host.outputs.keys() | device.not_finite.keys()) - compared) if device.marks else ():
        tensor, data = (
            (outcome.tensors[name], values[name]) if name in values else _taken(name, device, recording())
        )
        if (spoiled := computed_non_finite(data)).any():
            found += _origin(chain_behind(name, tensor, spoiled))
    return found


def _taken(name: str, device: Device, recording: Recording) -> tuple[Tensor, np.ndarray]:
    """An allocation that a program has freed, from the recording."""
    allocation = recording.tensors[name].allocation
    tensor = recording.tensors[name].reinterpret_cast(device.not_finite[name])
    return tensor, tensor.read(recording.history.final[allocation])


def _mismatch(failed: Comparison, outcome: Outcome, host: Host, excuses_nans: bool) -> Diagnostic:
    name, summary = failed.name, failed.summary
    if not outcome.kernel.declares_tensors:  # where NAME[i] means a byte
        summary = summary.replace(f"{name}[", "element [")
    found = Diagnostic("mismatch", f"'{name}': {summary}", most_shown=_LINES_SHOWN)
    if name in host.outputs and not outcome.kernel.is_cpp:
        found.locations = (host.outputs[name].location,)
    if spoilers := [
        repr(given) for given, x in outcome.inputs.items() if not np.isfinite(as_numbers(x)).all()
    ]:
        rule = "passes only where the reference has it" if excuses_nans else "never passes"
        found.remedy = f"input {', '.join(spoilers)} holds NaN or infinity, and NaN in an output {rule}"
    return found


def _add_chain(found: Diagnostic, chain: Provenance, failed: Comparison) -> None:
    assert failed.mask is not None
    lines = [f"the first is {chain.element}" + f" = {chain.value}" * bool(chain.value)]
    if failed.wanted is not None:
        wanted = float(failed.wanted.flat[failed.mask.argmax()])
        lines[0] += f", {'not' if chain.value else 'which should be'} {wanted:.6g}"
    if chain.steps:
        store = chain.steps[0]
        lines[0] += f"; {store.instruction} at {store.location.short} stored it on {store.core}"
        found.locations, found.cores = chain.locations, found.cores or [store.core]
        found.remedy = found.remedy or f"--explain '{chain.element}' shows the value at each step"
    found.message += "".join(f"\n    {line}" for line in lines + _suspects(chain) + chain.remarks)


def _suspects(chain: Provenance) -> list[str]:
    return [
        f"{step.instruction} at {step.location.short}: {step.warnings[0]}"
        for step in chain.suspects[:_SUSPECTS_SHOWN]
    ]


def _origin(chain: Provenance) -> list[Diagnostic]:
    """Nothing if the input had it, or the kernel filled it in on purpose."""
    makers = [step for step in chain.suspects if any(mark in step.suspicions for mark in _ORIGINS)]
    if not makers or (len(makers) == 1 and makers[0].is_constant):
        return []
    message = "\n    ".join([f"{chain.element} is {chain.value}", *_suspects(chain)])
    remedy = f"--explain '{chain.element}' shows the value at each step"
    locations = tuple(step.location for step in makers)
    return [Diagnostic("not_finite", message, locations, remedy, "warning", cores=[makers[0].core])]


def _add_tiles(found: Diagnostic, tensor: Tensor, mask: np.ndarray, writers: Writers) -> None:
    is_wrong = np.zeros(round_up(tensor.allocation.size + tensor.allocation.padding, 8), np.uint8)
    tensor.write(is_wrong, as_elements(mask, tensor.dtype))
    stores = writers.get(tensor.allocation, {})
    spoiled = sorted((tile for tile in stores if tile.view(is_wrong).any()), key=lambda tile: tile.start)
    found.buffer = str(tensor.allocation)
    found.cores = list(dict.fromkeys(stores[tile].core for tile in spoiled))
    if spoiled:
        shown = ", ".join(f"{_extent(tensor, tile)} from {stores[tile].core}" for tile in spoiled[:4])
        found.message += (
            f"\n    they fall in {len(spoiled)} of {len(stores)} stored tiles: "
            f"{shown}{', ...' * (len(spoiled) > 4)}"
            f"\n    cores: {name_cores(found.cores)}"
        )


def _extent(tensor: Tensor, tile: Region) -> str:
    if tensor.layout.format is not Format.ROW:
        return f"bytes {tile.start}..{tile.end}"
    first, last = (
        (address - tensor.address) // tensor.dtype.itemsize for address in (tile.start, tile.end - 1)
    )
    ranges = []
    for stride in tensor.layout.stride:
        (low, first), (high, last) = divmod(first, stride), divmod(last, stride)
        ranges.append(f"{low}:{high + 1}" if low <= high else ":")
    return f"[{', '.join(ranges)}]"
