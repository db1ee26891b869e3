"""What the outputs of a run are held to: the kernel's reference, or the user's files and tolerance."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ascend_sim.common.errors import UsageError, suggestion
from ascend_sim.common.kinds import KINDS
from ascend_sim.common.waivers import Waiver
from ascend_sim.jobs.arguments import convert
from ascend_sim.jobs.functions import Reference
from ascend_sim.layout.array_files import ArrayLike, array_for
from ascend_sim.layout.dtypes import dtype_name, restore_type
from ascend_sim.layout.small_floats import as_numbers
from ascend_sim.layout.tensor import Tensor
from ascend_sim.runtime.kernel import Arrays
from ascend_sim.runtime.verification import Comparison, Tolerance, compare

OPTIONS = {"rtol", "atol", "expect", "allow"}


@dataclass(frozen=True)
class Standard:
    """The user's part of a verdict: arrays or files to `expect` by name, a tolerance, and waivers."""

    expect: Mapping[str, ArrayLike] = field(default_factory=dict)
    tolerance: Tolerance | None = None
    waivers: tuple[Waiver, ...] = ()
    reference: Reference | None = None  # in place of the kernel's own

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> "Standard":
        """From any of the options rtol, atol, expect and allow."""
        bounds = {
            name: convert(name, float, options[name])
            for name in ("rtol", "atol")
            if options.get(name) is not None
        }
        allowed = options.get("allow") or ()
        waivers = tuple(map(_waiver, [allowed] if isinstance(allowed, str) else allowed))
        return cls(options.get("expect") or {}, Tolerance(**bounds) if bounds else None, waivers)

    def require_values(self, timing_only: bool) -> None:
        """Refuse a run that could not be held to what the user asks."""
        if timing_only and self.reference:
            raise UsageError("a timing-only run computes no values, so --reference cannot apply")
        if timing_only and (self.expect or self.tolerance):
            raise UsageError(
                "a timing-only run computes no values, so --expect, --rtol and --atol cannot apply"
            )

    def load(self, tensors: Mapping[str, Tensor]) -> dict[str, np.ndarray]:
        """The expected arrays. Load them before a run, so that a bad file does not waste it."""
        loaded = {}
        for name, given in self.expect.items():
            name = name if name in tensors or f"{name}.0" not in tensors else f"{name}.0"  # a list of one
            tensor = tensor_named(name, tensors, "output")
            values = loaded[name] = as_numbers(
                np.atleast_1d(restore_type(array_for(tensor, given), tensor.dtype))
            )
            if values.shape != tensor.shape:
                raise UsageError(f"the expected '{name}' must have shape {tensor.shape}, not {values.shape}")
            if not np.can_cast(values.dtype, np.float64, "same_kind"):
                raise UsageError(
                    f"the expected '{name}' is {values.dtype.name}, which cannot be compared with "
                    f"{dtype_name(tensor.dtype)}; save it as float32"
                )
        return loaded

    def judge(
        self, got: Arrays, expected: Arrays, verify: Callable[[], list[Comparison]]
    ) -> list[Comparison]:
        """`expected` is from `load`. `verify` gives the kernel's own verdict on the other outputs."""
        comparisons = [compare(name, got[name], want, self.tolerance) for name, want in expected.items()]
        user_covers_all = bool(expected) and got.keys() <= expected.keys()
        for own in [] if user_covers_all else verify():
            if own.name in expected:
                continue
            if self.tolerance and own.wanted is not None and own.name in got:
                own = compare(own.name, got[own.name], own.wanted, self.tolerance)
            comparisons.append(own)
        if self.tolerance and all(comparison.wanted is None for comparison in comparisons):
            raise UsageError("rtol and atol need values to compare with: give --expect NAME=FILE")
        return [replace(found, wanted=None) if found.passed else found for found in comparisons]


def _waiver(text: str) -> Waiver:
    waiver = Waiver.parse(str(text))
    if waiver.kind not in KINDS:
        hint = suggestion(waiver.kind.lower(), KINDS) or f"; the kinds are {', '.join(sorted(KINDS))}"
        raise UsageError(
            f"--allow takes KIND[@FILE[:LINE]], and {waiver.kind!r} is no kind of diagnostic{hint}"
        )
    if "@" in str(text) and not waiver.file:
        raise UsageError(f"--allow takes KIND[@FILE[:LINE]], and {text!r} names no file")
    return waiver


def tensor_named(name: str, tensors: Mapping[str, Tensor], kind: str = "tensor") -> Tensor:
    """The tensor that a user names, or an error that lists the names there are."""
    if name not in tensors:
        raise UsageError(f"the kernel has no {kind} {name!r}; it has {', '.join(tensors) or 'none'}")
    return tensors[name]
