"""Says where the wrong elements of an output lie: in which stored tiles, and from which cores."""

import numpy as np

from ascend_sim.common.diagnostics import Diagnostic, name_cores
from ascend_sim.instructions.marks import as_elements
from ascend_sim.layout.layout import Format, round_up
from ascend_sim.layout.region import Region
from ascend_sim.layout.tensor import Tensor
from ascend_sim.runtime.kernel import Arrays, Declared
from ascend_sim.runtime.verification import Comparison
from ascend_sim.values.effects import Writers


def describe_mismatch(
    failed: Comparison, output: Declared | None, writers: Writers, inputs: Arrays
) -> Diagnostic:
    found = Diagnostic("mismatch", f"'{failed.name}': {failed.summary}", (output.location,) if output else ())
    if spoilers := [repr(name) for name, values in inputs.items() if not np.isfinite(values).all()]:
        found.remedy = f"input {', '.join(spoilers)} holds NaN or infinity, and NaN in an output never passes"
    if output is None or failed.mask is None:
        return found
    tensor = output.tensor
    is_wrong = np.zeros(round_up(tensor.allocation.size, 8), np.uint8)
    tensor.write(is_wrong, as_elements(failed.mask, tensor.dtype))
    stores = writers.get(tensor.allocation, {})
    spoiled = sorted((tile for tile in stores if tile.view(is_wrong).any()), key=lambda tile: tile.start)
    found.buffer = str(tensor.allocation)
    found.cores = list(dict.fromkeys(stores[tile] for tile in spoiled))
    if spoiled:
        shown = ", ".join(f"{_extent(tensor, tile)} from {stores[tile]}" for tile in spoiled[:4])
        found.message += (
            f"\n    they fall in {len(spoiled)} of {len(stores)} stored tiles: "
            f"{shown}{', ...' * (len(spoiled) > 4)}"
            f"\n    cores: {name_cores(found.cores)}"
        )
    return found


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
