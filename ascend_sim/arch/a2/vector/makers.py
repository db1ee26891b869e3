"""Makes a call, with its C++ declarations, out of its names and its opcodes."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import numpy as np

from ascend_sim.arch.a2.table import TABLE
from ascend_sim.arch.a2.vector.forms import (
    BinaryRepeatParams,
    Extent,
    UnaryRepeatParams,
    as_scalar,
    issue_lanewise,
    overloads,
    require_tensors,
)
from ascend_sim.arch.a2.vector.lanewise import Opcode
from ascend_sim.instructions.calls import CallTable
from ascend_sim.instructions.issuer import Issuer
from ascend_sim.instructions.rules import illegal, require_same_type, require_type
from ascend_sim.layout.dtypes import DType, dtype_name
from ascend_sim.layout.tensor import Tensor

Method = Callable[..., None]
Opcodes = Mapping[tuple[DType, DType], Opcode]  # by the type of the sources and that of the destination
Recast = Callable[[Issuer, str, Sequence[Tensor], int], Sequence[Tensor]]

UNARY_PARAMS = "const UnaryRepeatParams& params"
BINARY_PARAMS = "const BinaryRepeatParams& params"


def for_types(types: Collection[DType], opcode: Opcode) -> Opcodes:
    """For a call whose operands all have one of `types`."""
    return {(dtype, dtype): opcode for dtype in types}


def opcode_for(name: str, opcodes: Opcodes, dst: Tensor, *sources: Tensor) -> Opcode:
    """The opcode for these operands' types, or a refusal that lists the legal ones."""
    require_tensors(name, dst, *sources)
    require_same_type(name, *sources or (dst,))
    source = sources[0] if sources else dst
    opcode = opcodes.get((source.dtype, dst.dtype))
    if opcode:
        return opcode
    if not _converts(opcodes):
        require_type(name, dst.dtype, [dtype for dtype, _ in opcodes])
        require_same_type(name, dst, source)
    legal = ", ".join(pair_name(*pair) for pair in opcodes)
    raise illegal(
        f"{name} takes {legal} on this chip, not {pair_name(source.dtype, dst.dtype)}", "cast first"
    )


def pair_name(source: DType, to: DType) -> str:
    """For messages: "fp16 to fp32"."""
    return f"{dtype_name(source)} to {dtype_name(to)}"


def binary(name: str, cpp_name: str, opcodes: Opcodes, doc: str, recast: Recast | None = None) -> Method:
    """A call with two sources. In the form with a count, `recast` may give its operands other types."""

    def method(
        core: Issuer,
        dst: Tensor,
        src0: Tensor,
        src1: Tensor,
        count: Extent = None,
        repeat_times: int | None = None,
        params: BinaryRepeatParams | None = None,
        *,
        is_set_mask: bool = True,
    ) -> None:
        tensors: Sequence[Tensor] = (dst, src0, src1)
        if recast and isinstance(count, int | np.integer) and repeat_times is None:
            require_tensors(name, *tensors)
            tensors = recast(core, name, tensors, count)
        opcode, strides = opcode_for(name, opcodes, *tensors), params and params.strides()
        issue_lanewise(core, opcode, tensors, count, repeat_times, strides, is_set_mask)

    declarations = _declarations(cpp_name, opcodes, "Local<U> src0, Local<U> src1", BINARY_PARAMS)
    return published(method, name, doc, declarations)


def unary(name: str, cpp_name: str, opcodes: Opcodes, doc: str) -> Method:
    """A call with one source."""

    def method(
        core: Issuer,
        dst: Tensor,
        src: Tensor,
        count: Extent = None,
        repeat_times: int | None = None,
        params: UnaryRepeatParams | None = None,
        *,
        is_set_mask: bool = True,
    ) -> None:
        opcode, strides = opcode_for(name, opcodes, dst, src), params and params.strides()
        issue_lanewise(core, opcode, (dst, src), count, repeat_times, strides, is_set_mask)

    return published(method, name, doc, _declarations(cpp_name, opcodes, "Local<U> src", UNARY_PARAMS))


def with_scalar(name: str, cpp_name: str, opcodes: Opcodes, doc: str) -> Method:
    """A call with one source, and a scalar of the source's type."""

    def method(
        core: Issuer,
        dst: Tensor,
        src: Tensor,
        scalar: Any,
        count: Extent = None,
        repeat_times: int | None = None,
        params: UnaryRepeatParams | None = None,
        *,
        is_set_mask: bool = True,
    ) -> None:
        opcode, strides = opcode_for(name, opcodes, dst, src), params and params.strides()
        value = as_scalar(scalar, src.dtype)
        issue_lanewise(core, opcode, (dst, src), count, repeat_times, strides, is_set_mask, (value,))

    declarations = _declarations(cpp_name, opcodes, "Local<U> src, Scalar<U> scalar", UNARY_PARAMS)
    return published(method, name, doc, declarations, "scalar")


def _converts(opcodes: Opcodes) -> bool:
    return any(source != to for source, to in opcodes)


def _declarations(cpp_name: str, opcodes: Opcodes, sources: str, params: str) -> list[str]:
    if _converts(opcodes):
        return overloads(cpp_name, f"Local<T> dst, {sources}", params, "typename T, typename U")
    return overloads(cpp_name, f"Local<T> dst, {sources.replace('<U>', '<T>')}", params)


def published(
    method: Method, name: str, doc: str, declarations: list[str], scalar: str = "", table: CallTable = TABLE
) -> Method:
    """Enter a made method in a table of calls."""
    method.__name__, method.__doc__ = name, doc
    return table.call(*declarations, scalar=scalar)(method)
