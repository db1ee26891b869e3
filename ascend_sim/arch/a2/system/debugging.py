"""Printing, dumps, assertions and markers."""

import math
import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ascend_sim.arch.a2.table import call, cpp, struct
from ascend_sim.common.c_format import c_format
from ascend_sim.common.errors import KernelError
from ascend_sim.hardware.units import BLOCK_BYTES, Pipe, Space
from ascend_sim.instructions.calls import U8, U32
from ascend_sim.instructions.issuer import Issuer
from ascend_sim.instructions.rules import illegal, require_field, require_space
from ascend_sim.instructions.scalar import Dump, Marker, ReadClock, Watch
from ascend_sim.instructions.sync import PipeBarrier
from ascend_sim.layout.dtypes import SMALL_FLOATS, dtype_name
from ascend_sim.layout.small_floats import as_numbers
from ascend_sim.layout.tensor import Tensor

_POSITIONS = {Space.BT: "BIAS", Space.FB: "FIXBUF"}  # as a dump names them


@struct()
class CheckLocalMemoryIAParam(NamedTuple):
    """Which accesses to UB's 32 B blocks after `start_addr`, up to and including `end_addr`, are faults."""

    enable_bit: U8 = 0  # which of the four exception registers
    start_addr: U32 = 0
    end_addr: U32 = 0
    is_scalar_read: bool = False
    is_scalar_write: bool = False
    is_vector_read: bool = False
    is_vector_write: bool = False
    is_mte_read: bool = False
    is_mte_write: bool = False
    is_enable: bool = False
    reserved: U32 = 0


def _of_any_tensor(name: str, *parameters: str) -> list[str]:
    return [
        f"template <typename T> void {name}({kind}<T> tensor, {rest})"
        for kind in ("Local", "Global")
        for rest in parameters
    ]


_DUMPED = "uint32_t desc, uint32_t dump_size"


@call(replays=False)
def printf(core: Issuer, format: str, *values: Any) -> None:
    """Print with C's conversions. It takes no simulated time."""
    text = c_format(format, values)
    core.context.printed.append(lambda: text)


@call(replays=False)
def ascendc_assert(core: Issuer, condition: Any, format: str = "", *values: Any) -> None:
    """Stop the core with an error, and with the message in C's format, unless the condition holds."""
    if not condition:
        message = c_format(format, values).strip()
        raise KernelError("assertion", f"an assertion failed: {message}".removesuffix(": "))


@call("void Trap()")
def trap(core: Issuer) -> None:
    """Stop the core with an error."""
    raise KernelError("trap", "the kernel called Trap")


@call()
def dump(core: Issuer, tensor: Tensor, label: str) -> None:
    """Keep the tensor as the instructions issued so far leave it, in `result.dumps[label]`."""
    _dump(core, tensor, label)


@call(
    *_of_any_tensor("DumpTensor", _DUMPED, f"{_DUMPED}, const uint32_t shape[dims], uint8_t dims"),
    replays=False,
)
def dump_tensor(
    core: Issuer,
    tensor: Tensor,
    desc: int,
    dump_size: int,
    shape: Sequence[int] = (),
    dims: int | None = None,
) -> None:
    """Print a tensor's first elements, in `shape` if they fill it, and keep them in `dumps[str(desc)]`.

    As on the chip it drains the pipes first, which can hide a race. `dump` does not.
    """
    require_space("a dumped tensor", tensor, *core.context.architecture.dumped_spaces)
    require_field("dump_size", dump_size, 2**32 - 1, 1)
    core.require_reachable(tensor)
    found: list[np.ndarray] = []
    core.emit(PipeBarrier(Pipe.ALL))
    _dump(core, tensor.with_layout(dump_size), str(desc), found)
    kind = dtype_name(tensor.dtype) if tensor.dtype in SMALL_FLOATS else tensor.dtype.name
    heading = (
        f"DumpTensor: desc={desc}, addr={tensor.address:#x}, data_type={kind}, "
        f"position={_POSITIONS.get(tensor.space, tensor.space)}, dump_size={dump_size}"
    )
    shown_as = tuple(shape[:dims])
    core.context.printed.append(lambda: f"{heading}\n{_listing(found, shown_as)}\n")


@call(
    *_of_any_tensor("DumpAccChkPoint", "uint32_t index, uint32_t count_off, uint32_t dump_size"),
    replays=False,
)
def dump_acc_chk_point(core: Issuer, tensor: Tensor, index: int, count_off: int, dump_size: int) -> None:
    """As `dump_tensor`, from the element `count_off` on."""
    dump_tensor(core, tensor.element(count_off), index, dump_size)


@call("void PrintTimeStamp(uint32_t desc_id)", replays=False)
def print_time_stamp(core: Issuer, desc_id: int) -> None:
    """Print the cycle, counted from the launch, at which the scalar unit gets here."""
    cycles: list[float] = []
    core.emit(ReadClock(), immediates=(cycles,))
    heading = f"TimeStamp: descId={desc_id}, core={core.name}"
    core.context.printed.append(lambda: "".join(f"{heading}, cycle={at:.0f}\n" for at in cycles))


@call("void MetricsProfStart()")
def metrics_prof_start(core: Issuer) -> None:
    """Mark in the timeline where a part of interest starts. The report covers the whole launch."""
    core.emit(Marker("PROF_START"))


@call("void MetricsProfStop()")
def metrics_prof_stop(core: Issuer) -> None:
    """Mark where that part ends."""
    core.emit(Marker("PROF_STOP"))


@call("void CheckLocalMemoryIA(const CheckLocalMemoryIAParam& params)")
def check_local_memory_ia(core: Issuer, params: CheckLocalMemoryIAParam) -> None:
    """Make later accesses to a range of UB errors, to find out who touches it."""
    require_field("enable_bit", params.enable_bit, 3, remedy="use 0 to 3")
    for name in ("start_addr", "end_addr"):
        require_field(name, getattr(params, name), 65535, remedy="count in blocks of 32 B")
    if params.end_addr < params.start_addr:
        raise illegal(f"end_addr {params.end_addr} is below start_addr {params.start_addr}")

    def pipes(scalar: bool, vector: bool, mte: bool) -> frozenset[Pipe]:
        wanted = {Pipe.S: scalar, Pipe.V: vector, Pipe.MTE2: mte, Pipe.MTE3: mte}
        is_armed = params.is_enable and params.end_addr > params.start_addr
        return frozenset(pipe for pipe, is_wanted in wanted.items() if is_wanted and is_armed)

    reading = pipes(params.is_scalar_read, params.is_vector_read, params.is_mte_read)
    writing = pipes(params.is_scalar_write, params.is_vector_write, params.is_mte_write)
    start, end = (params.start_addr + 1) * BLOCK_BYTES, (params.end_addr + 1) * BLOCK_BYTES
    core.emit(Watch(params.enable_bit, start, end, reading, writing))


def _dump(core: Issuer, tensor: Tensor, label: str, *copies: list[np.ndarray]) -> None:
    core.emit(Dump(label, tensor.space, tensor.footprint().end - tensor.address), tensor, immediates=copies)


cpp(
    "template <typename Dumped, typename Shape> void DumpTensor(const Dumped& tensor, uint32_t desc, "
    "uint32_t size, const Shape& info) { DumpTensor(tensor, desc, size, info.shape, info.shapeDim); }"
)


def _listing(found: list[np.ndarray], shape: tuple[int, ...]) -> str:
    if not found:
        return "(no values were computed)"
    values = found[0] if found[0].dtype.kind in "iu" else as_numbers(found[0]).astype(np.float64)
    if shape and math.prod(shape) == values.size:
        values = values.reshape(shape)
    return np.array2string(
        values,
        max_line_width=sys.maxsize,
        threshold=sys.maxsize,
        separator=", ",
        formatter={"float": "{:f}".format, "int": str},
    )
