"""The values in some bytes of an operand, and what a step did to make them not finite."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ascend_sim.hardware.units import Space
from ascend_sim.layout.dtypes import FLOATS, FOUR_BITS, SMALL_FLOATS, DType, uint8
from ascend_sim.layout.small_floats import as_numbers
from ascend_sim.provenance.addresses import Addresses, whole_elements
from ascend_sim.provenance.dependence import Part
from ascend_sim.provenance.history import Effect, scalars_of
from ascend_sim.provenance.replay import Places
from ascend_sim.provenance.suspicions import Mark, Suspicion


class Numbers(NamedTuple):
    """Elements of one operand, in its own type. `addresses` has a row for each."""

    operand: int
    addresses: np.ndarray
    values: np.ndarray

    @classmethod
    def read(cls, effect: Effect, part: Part, memory: Places) -> "Numbers":
        tensor, dtype = effect.op.tensors[part.operand], _type_of(effect, part)
        addresses = whole_elements(part.addresses, tensor.address, dtype.itemsize)
        data = memory[effect.place(tensor.allocation)][addresses].ravel()
        is_opaque = dtype in FOUR_BITS or (dtype.names and dtype not in SMALL_FLOATS)
        values = as_numbers(data.view(uint8 if is_opaque else dtype))
        return cls(part.operand, addresses, values.astype(np.float64) if values.dtype in FLOATS else values)

    @property
    def has_nan(self) -> bool:
        return bool(np.isnan(self.values).any())

    @property
    def is_finite(self) -> bool:
        return bool(np.isfinite(self.values).all())

    def bytes_not_finite(self, only_nan: bool) -> Addresses:
        return self.addresses[np.isnan(self.values) if only_nan else ~np.isfinite(self.values)].ravel()

    def __str__(self) -> str:
        if len(self.values) == 1:
            return spelled(self.values[0])
        if self.has_nan:
            return f"{len(self.values)} values, {np.count_nonzero(np.isnan(self.values))} of them NaN"
        return f"{len(self.values)} values in {spelled(self.values.min())}..{spelled(self.values.max())}"


def _type_of(effect: Effect, part: Part) -> DType:
    """A register has no type. One that holds a single result has that of the operand in memory."""
    tensor = effect.op.tensors[part.operand]
    in_memory = [other.dtype for other in effect.op.tensors if other.space is not Space.SPR]
    if tensor.space is Space.SPR and in_memory and len(part.addresses) == in_memory[0].itemsize:
        return in_memory[0]
    return tensor.dtype


def spelled(value: float) -> str:
    """A number as a chain shows it."""
    return str(value) if isinstance(value, int | np.integer) else f"{value:.6g}".replace("nan", "NaN")


def describe_inputs(effect: Effect, inputs: Sequence[Numbers]) -> str:
    """What a result was made from, scalars included."""
    return " and ".join([*map(str, inputs), *(f"the scalar {spelled(x)}" for x in scalars_of(effect.op))])


def origin(
    effect: Effect, result: Numbers, inputs: Sequence[Numbers], scalars: Sequence[Numbers]
) -> Suspicion | None:
    """Whether this step made a NaN or an infinity that neither its inputs nor the scalar reads had."""
    sources = describe_inputs(effect, inputs)
    sources = f" from {sources}" * bool(sources)
    inputs = [*inputs, *scalars]
    if result.has_nan and not any(numbers.has_nan for numbers in inputs):
        return Suspicion(Mark.MADE_NAN, f"made the NaN{sources}")
    if not result.is_finite and all(numbers.is_finite for numbers in inputs):
        return Suspicion(Mark.MADE_INFINITY, f"made the infinity{sources}")
    return None


def overflow(effect: Effect, results: Sequence[Numbers], inputs: Sequence[Numbers]) -> Suspicion | None:
    """Whether this step left its type's range, in a chain whose end is finite."""
    has_infinity = any(np.isinf(result.values).any() for result in results)
    if has_infinity and all(numbers.is_finite for numbers in inputs):
        return Suspicion(Mark.OVERFLOWED, f"overflowed to infinity, from {describe_inputs(effect, inputs)}")
    return None
