"""The forms that the basic vector calls come in, in C++ and in Python."""

import operator
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from ascend_sim.arch.a2.vector import forms
from ascend_sim.arch.a2.vector.forms import Extent, Repeat, chosen_strides, packed_strides, whole
from ascend_sim.arch.a2.vector.lanes import Lanes, Strides
from ascend_sim.arch.a2.vector.makers import UNARY_PARAMS
from ascend_sim.arch.ascend950.numerics.rounding import converted
from ascend_sim.arch.ascend950.table import TABLE, cpp, struct
from ascend_sim.hardware.units import Pipe
from ascend_sim.instructions.calls import I32
from ascend_sim.instructions.issuer import Issuer
from ascend_sim.instructions.rules import require_field
from ascend_sim.layout.dtypes import SMALL_FLOATS, DType, complex32, complex64, float32, uint8
from ascend_sim.layout.tensor import Tensor


@struct(constructors=())
class BinaryConfig(NamedTuple):
    """If both sources of a call with a scalar are tensors, which one's first element is the scalar."""

    scalar_tensor_index: I32 = 1


cpp("constexpr BinaryConfig DEFAULT_BINARY_CONFIG = {};\nstruct BinaryDefaultType {};")
BINARY_CONFIG = "const BinaryConfig& config = DEFAULT_BINARY_CONFIG"


class CallForm(NamedTuple):
    """How a call says which lanes it works on."""

    extent: Extent = None
    repeat_times: int | None = None
    strides: Sequence[Strides] | None = None
    is_set_mask: bool = True

    @contextmanager
    def lanes(self, core: Issuer, tensor: Tensor, per_repeat: int) -> Iterator[Lanes]:
        """With a count, the loop makes its own masks, and leaves the mask registers alone."""
        if self.repeat_times is not None or isinstance(self.extent, Repeat):
            with forms.masked(core, self.extent, self.repeat_times, per_repeat, self.is_set_mask) as lanes:
                yield lanes
            return
        core.require_pipe(Pipe.V, "a vector call")
        total = whole(tensor) if self.extent is None else operator.index(self.extent)  # type: ignore[arg-type]
        require_field("the element count", total, 2**31)
        yield Lanes(1, total, True)

    def strides_of(self, dtypes: Sequence[DType]) -> tuple[Strides, ...]:
        return chosen_strides(self.extent, self.repeat_times, self.strides, packed_strides(dtypes))


def form_of(
    rest: Sequence[Any],
    is_set_mask: bool,
    count: Extent = None,
    repeat_times: int | None = None,
    params: Any = None,
) -> CallForm:
    """`rest` has those of the last three that are given by position."""
    given: list[Any] = [count, repeat_times, params]
    count, repeat_times, params = [*rest[:3], *given[len(rest) :]]
    return CallForm(count, repeat_times, params and params.strides(), is_set_mask)


def flexible(
    name: str, before: str, after: str = "", params: str = UNARY_PARAMS, types: str = "typename T"
) -> list[str]:
    """The overloads of a call in which either source may be a scalar. They replace Atlas A2's."""
    TABLE.drop(rf"void {name}\((?![^)]*(src0, Local<T> src1, uint8_t|src0, uint8_t|BytesMask))")
    given = ", ".join(
        f"typename Given{place} = BinaryDefaultType" for place in range(types.count("typename"))
    )
    ends = (
        f", uint64_t mask[2], uint8_t repeat_times, {params})",
        f", uint64_t mask, uint8_t repeat_times, {params})",
    )
    declarations = []
    for sources in ("Local<T> src0, S src1", "S src0, Local<T> src1", "Local<T> src0, Local<T> src1"):
        deduced = types + ", typename S" * ("S " in sources)
        for end in (*ends, ", int32_t count)"):
            # The vendor's Select with a count has no such parameter before its config.
            sets_mask = "" if name == "Select" and "count" in end else "bool is_set_mask = true, "
            end = end.replace("uint64_t mask[2]", "const uint64_t mask[2]")
            template = f"template <{given}, {sets_mask}{BINARY_CONFIG}, {deduced}>"
            declarations.append(f"{template} void {name}({before}, {sources}{after}{end}")
    return declarations


def counted(name: str, operands: str, types: str = "typename T") -> list[str]:
    return [f"template <{types}> void {name}({operands}, uint32_t count)"]


def scalar_of(core: Issuer, value: Any, dtype: DType) -> Any:
    """C++ sends a complex number as its two parts, and a small float as its code."""
    if dtype in (complex32, complex64):
        core.do_not_record()  # the trace cache relocates only plain numbers
        number = complex(*value) if isinstance(value, tuple) else complex(value)
        return np.array([number.real, number.imag], f"f{dtype.itemsize // 2}").view(dtype)[0]
    if dtype in SMALL_FLOATS:
        core.do_not_record()
        code = (
            np.array(value, uint8)
            if isinstance(value, tuple)
            else converted(np.array([value], float32), dtype)
        )
        return code.view(dtype)[0]
    return forms.as_scalar(value, dtype)
