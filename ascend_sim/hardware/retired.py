"""Constants that saved SoC files may hold and the model does not have, and what becomes of them."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from ascend_sim.common.errors import UsageError


class Retired(NamedTuple):
    """A constant that stood for more than its successors do, so that only its ratio to `shipped` carries."""

    shipped: float  # in release 0.1.0
    successors: tuple[str, ...]
    power: float = 1  # of the ratio: -1 for a rate that became a time, and ½ for each of two that became one


RETIRED = {
    "scalar.tile_issue_cycles": Retired(205.9, ("scalar.code_cycles",)),
    "sync.cross_core_cycles": Retired(
        2118.0, ("sync.block_flag_cycles", "sync.chip_barrier_cycles", "sync.chip_barrier_core_cycles")
    ),
    "dma.nd2nz_start_cycles": Retired(87.91, ("dma.nd2nz_latency_cycles",)),
    "dma.nd2nz_miss_bytes_per_cycle": Retired(58.0, ("dma.miss_line_cycles",), power=-1),
    "l2.same_line_cycles": Retired(0.01197, ("l2.shared_line_cycles",), power=0.5),
    "l2.same_miss_cycles": Retired(1.247, ("l2.shared_line_cycles",), power=0.5),
    "launch.code_fetch_cycles": Retired(201.0, ("launch.code_fill_cycles",)),
    "launch.code_sharing_cycles": Retired(30.3, ("launch.code_queue_cycles",)),
}


def migrated(fields: Mapping[str, Any], shipped: Mapping[str, Any], source: str) -> dict[str, Any]:
    """One file's fields, with each retired constant's successors scaled as it was.

    `shipped` has the successors' own entries. A successor that the file gives itself wins.
    """
    scaled: dict[str, Any] = {}
    for name in filter(RETIRED.__contains__, fields):
        retired, entry = RETIRED[name], fields[name]
        value = entry["value"] if isinstance(entry, dict) else entry
        if type(value) not in (int, float) or not 0 <= value < math.inf or (retired.power < 0 and not value):
            raise UsageError(f"{source}: {name} = {value!r}: it should be a positive number")
        for successor in retired.successors:
            before = scaled.get(successor, shipped[successor])
            scaled[successor] = {
                "value": before["value"] * (value / retired.shipped) ** retired.power,
                "origin": before["origin"] if isinstance(entry, dict) else "assumed",
                "source": f"scaled as {name} was",
            }
    return scaled | {name: entry for name, entry in fields.items() if name not in RETIRED}
