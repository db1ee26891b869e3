"""The tensors of one call, from what a user gives: arrays, files, or a type and a shape."""

import json
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from math import prod
from typing import Any

import numpy as np

from ascend_sim.common.errors import UsageError
from ascend_sim.common.files import PathLike
from ascend_sim.hardware.units import Space
from ascend_sim.layout.array_files import array_for, holds_bytes, load_array
from ascend_sim.layout.dtypes import DType, bfloat16, bytes_of, restore_type
from ascend_sim.layout.foreign_arrays import as_array
from ascend_sim.layout.layout import Layout, batched, c0_of, ceil_div, packed, zN
from ascend_sim.layout.region import Allocation
from ascend_sim.layout.tensor import Tensor
from ascend_sim.operators.data_types import FRACTAL_NZ, parse_format, parse_type

_NUMBER = r"-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?"
_DESCRIPTION = re.compile(
    r"(?P<type>\w+):(?P<shape>\d+(?:[x×,]\d+)*|)(?::(?P<format>\w+))?"
    rf"(?::(?P<low>{_NUMBER})\.\.(?P<high>{_NUMBER}))?"
)
_VALUES = re.compile(r"(?P<type>\w+):(?P<values>\[.*\])")


@dataclass(frozen=True)
class Operand:
    """A tensor. Its shape is the one that its user sees, whatever its format."""

    name: str  # in a list, with its place: x.0
    dtype: DType
    shape: tuple[int, ...]
    format: int | None = None  # until a column of the OpDef is chosen, only if the user names one
    read: Callable[["Operand"], np.ndarray] | None = None  # an input without it is random
    bounds: tuple[float, float] | None = None  # of those random values, if the user gives some

    @property
    def size(self) -> int:
        return prod(self.shape)

    @property
    def storage_shape(self) -> tuple[int, ...]:
        if self.format != FRACTAL_NZ:
            return self.shape
        *batch, rows, columns = self._matrices()
        return (*batch, ceil_div(columns, c0_of(self.dtype)), ceil_div(rows, 16), 16, c0_of(self.dtype))

    @property
    def layout(self) -> Layout:
        """In GM, where a scalar is a tensor of one element."""
        if self.format != FRACTAL_NZ:
            return packed(*self.shape or (1,))
        *batch, rows, columns = self._matrices()
        layout, stride = zN(rows, columns, self.dtype), prod(self.storage_shape[-4:])
        for count in reversed(batch):
            layout, stride = batched(count, stride, layout), stride * count
        return layout

    def _matrices(self) -> tuple[int, ...]:
        if len(self.shape) < 2:
            raise UsageError(f"'{self.name}' is in FRACTAL_NZ, so it needs at least two dimensions")
        return self.shape


def is_description(given: Any) -> bool:
    """Whether it is TYPE:SHAPE[:FORMAT][:LOW..HIGH]."""
    return isinstance(given, str) and bool(_DESCRIPTION.fullmatch(given))


def described(name: str, given: Any) -> Operand:
    if not is_description(given):
        raise UsageError(f"the shape of '{name}' is written TYPE:SHAPE, as fp16:8x256, and not {given!r}")
    found = _DESCRIPTION.fullmatch(given)
    assert found
    shape = tuple(map(int, re.findall(r"\d+", found["shape"])))
    dtype, stored = parse_type(found["type"]), parse_format(found["format"]) if found["format"] else None
    bounds = _bounds(name, dtype, float(found["low"]), float(found["high"])) if found["low"] else None
    return Operand(name, dtype, shape, stored, bounds=bounds)


def _bounds(name: str, dtype: DType, low: float, high: float) -> tuple[float, float]:
    if low > high:
        raise UsageError(f"the values of '{name}' are to be from {low:g} to {high:g}, and there are none")
    if dtype.kind in "iu" and not np.iinfo(dtype).min <= low <= high <= np.iinfo(dtype).max:
        raise UsageError(f"'{name}' is {dtype.name}, which cannot hold values from {low:g} to {high:g}")
    return low, high


def input_operand(name: str, given: Any, description: Any) -> Operand:
    """`description` is what --shape says of it, if anything."""
    if is_description(given):
        return described(name, given)
    if isinstance(given, str) and (written := _VALUES.fullmatch(given)):
        given = _written(name, written["type"], written["values"])
    stated = None if description is None else described(name, description)
    if isinstance(given, str | os.PathLike):
        if not os.path.exists(given):
            raise UsageError(
                f"the input '{name}' is {str(given)!r}, which is neither a file nor TYPE:SHAPE, as fp16:8x256"
            )
        if holds_bytes(given):
            if stated is None:
                raise UsageError(f"{given} holds plain bytes, so '{name}' needs --shape {name}=TYPE:SHAPE")
            return Operand(name, stated.dtype, stated.shape, stated.format, partial(_from_bytes, given))
        given = load_array(given)
    values = as_array(given)
    if values.dtype == np.dtype("V2"):  # as a .npy file keeps bf16
        values = values.view(bfloat16)
    if stated:
        values = restore_type(values, stated.dtype)
    if stated and stated.shape != values.shape:
        raise UsageError(
            f"--shape gives '{name}' the shape {stated.shape}, and its values have {values.shape}"
        )
    dtype = stated.dtype if stated else parse_type(values.dtype)
    return Operand(name, dtype, values.shape, stated.format if stated else None, lambda _: values)


def _written(name: str, dtype: str, values: str) -> np.ndarray:
    try:
        return np.array(json.loads(values), parse_type(dtype))
    except (TypeError, ValueError, OverflowError) as error:
        raise UsageError(f"cannot read {values} as the values of '{name}': {error}") from None


def _from_bytes(path: PathLike, operand: Operand) -> np.ndarray:
    allocation = Allocation(Space.GM, 0, bytes_of(operand.layout.span, operand.dtype), operand.name)
    return array_for(Tensor(allocation, operand.dtype, operand.layout, 0), path)
