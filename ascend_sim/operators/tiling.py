"""What a tiling function decides: the key, the blocks, the workspace, and the bytes for the kernel."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ascend_sim.common.errors import UsageError, suggestion
from ascend_sim.layout.dtypes import DType, dtype_name, uint32
from ascend_sim.runtime.device import MOST_BLOCKS

BLOCK_DIM = "block_dim"  # it can be replaced as a field can


class Field(NamedTuple):
    dtype: DType
    offset: int
    length: int  # 0 if it is no array

    @property
    def end(self) -> int:
        return self.offset + self.dtype.itemsize * max(self.length, 1)

    def view(self, data: bytes | bytearray) -> np.ndarray:
        return np.frombuffer(data, self.dtype, max(self.length, 1), self.offset)


@dataclass(frozen=True)
class Tiling:
    key: int
    block_dim: int
    workspace_bytes: int
    data: bytes
    known_fields: Mapping[str, Field]  # one inside a struct is named outer.inner
    ub_bytes: int = 0  # from SetLocalMemorySize. A SIMT data cache gets the rest of UB

    @property
    def fields(self) -> dict[str, Field]:
        """Bytes that were stored through a cast pointer have no names, and count as 32-bit words."""
        known = {name: field for name, field in self.known_fields.items() if field.end <= len(self.data)}
        return known or ({"words": Field(uint32, 0, len(self.data) // 4)} if len(self.data) >= 4 else {})

    def values(self) -> dict[str, Any]:
        return {
            name: field.view(self.data).tolist() if field.length else field.view(self.data).item()
            for name, field in self.fields.items()
        }

    def changed(self, values: Mapping[str, Any]) -> "Tiling":
        """With other values in some fields. An array takes a list, which may be shorter than it."""
        data, fields, values = bytearray(self.data), self.fields, dict(values)
        blocks = str(self.block_dim if BLOCK_DIM in fields else values.pop(BLOCK_DIM, self.block_dim))
        if not blocks.isdecimal() or not 0 < int(blocks) <= MOST_BLOCKS:
            raise UsageError(f"{BLOCK_DIM} is from 1 to {MOST_BLOCKS}, not {blocks}")
        for name, value in values.items():
            if name not in fields:
                known = ", ".join(fields) or "none"
                raise UsageError(
                    f"the tiling has no field {name!r}{suggestion(name, fields)}; it has {known}"
                )
            items, field = value.split(",") if isinstance(value, str) else np.ravel(value), fields[name]
            try:
                numbers = [float(x) if field.dtype.kind == "f" else int(str(x)) for x in items]
                field.view(data)[: len(numbers)] = np.array(numbers, field.dtype)
            except (ValueError, OverflowError):
                kind = f"{field.length or 1} {dtype_name(field.dtype)}"
                raise UsageError(
                    f"the tiling's field {name!r} holds {kind}, and cannot take {value!r}"
                ) from None
        return replace(self, data=bytes(data), block_dim=int(blocks))
