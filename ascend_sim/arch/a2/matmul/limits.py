"""What a Matmul's tiling and shapes must keep to. The limits are those of the manual's page on TCubeTiling.

A field that the chip does not read in a given case may be anything, as shipped operators leave such unset.
"""

from collections.abc import Mapping
from typing import NamedTuple

from ascend_sim.common.errors import KernelError
from ascend_sim.hardware.soc import Soc
from ascend_sim.hardware.units import Space
from ascend_sim.instructions.rules import illegal
from ascend_sim.layout.dtypes import FOUR_BITS, DType, bytes_of, dtype_name, int4, int8
from ascend_sim.layout.layout import c0_of, ceil_div, round_up

Tiling = Mapping[str, int]

_ROWS = 16  # of a fractal
_SUM_BYTES = 4
_MOST_PITCH = 65535
_NZ = 1  # as a CubeFormat


class Shape(NamedTuple):
    m: int
    n: int
    k: int
    org_m: int
    org_n: int
    org_ka: int
    org_kb: int


class Operand(NamedTuple):
    """A or B of one product."""

    format: int
    is_in_l1: bool
    is_transposed: bool
    is_given: bool
    shared_blocks: int  # that IBShare needs in L1, if those are more than it has


class Product(NamedTuple):
    tiling: Tiling
    shape: Shape
    dtype: DType
    a: Operand
    b: Operand
    bias: str  # its type, if there is one
    l1_start: int
    l1_end: int
    halves_l0: bool
    template: str
    is_sparse: bool
    checks_pitch: bool
    lacks_scales: bool
    takes_bf16_bias: bool


def _refused(problem: str, remedy: str = "") -> KernelError:
    return KernelError("matmul_tiling", f"Matmul: {problem}", remedy)


def check_tiling(soc: Soc, tiling: Tiling, l0c_start: int, blocks_in_l0c: int) -> None:
    """What does not depend on the product."""
    for name in ("baseM", "baseN", "baseK"):
        if tiling[name] < 1:
            raise _refused(
                f"the tiling's {name} is {tiling[name]}, and must be at least 1", "fill the tiling"
            )
    for name, most in (("iterateOrder", 1), ("isBias", 1), ("dbL0A", 2), ("dbL0B", 2), ("dbL0C", 2)):
        if not 0 <= tiling[name] <= most:
            raise _refused(f"the tiling's {name} is {tiling[name]}, and must be {most - 1} or {most}")
    needed = round_up(tiling["baseM"], _ROWS) * round_up(tiling["baseN"], _ROWS) * _SUM_BYTES * blocks_in_l0c
    if needed > (room := soc.capacity(Space.L0C) - l0c_start):
        raise _refused(
            f"baseM × baseN is {tiling['baseM']} × {tiling['baseN']}, and {_times(blocks_in_l0c)} that takes "
            f"{needed} bytes of L0C, which has {room}",
            "use a smaller block" + ", or set dbL0C to 1" * (tiling["dbL0C"] == 2),
        )


def check_product(soc: Soc, product: Product) -> None:
    tiling, shape = product.tiling, product.shape
    for name, size in zip("MNK", shape, strict=False):
        if size < 1:
            raise illegal(
                f"Matmul: this core's {name} is {size}, and must be at least 1", "skip an empty tail"
            )
    _check_operand(soc, product, "A", product.a, shape.m, shape.org_m, shape.org_ka)
    _check_operand(soc, product, "B", product.b, shape.n, shape.org_n, shape.org_kb)
    if product.template == "MDL" and not (product.a.is_in_l1 or product.b.is_in_l1):
        _check_steps_along_k(tiling, shape.k)
    if product.bias:
        _check_bias(soc, product)
    if product.lacks_scales:
        raise illegal("Matmul: a C of this type needs scales", "call SetQuantScalar or SetQuantVector")
    if product.l1_end > soc.capacity(Space.L1):
        raise _refused(
            f"with depthA1 {tiling['depthA1']} and depthB1 {tiling['depthB1']} it takes "
            f"{product.l1_end - product.l1_start} bytes of L1, which has "
            f"{soc.capacity(Space.L1) - product.l1_start}",
            "lower the depths and their steps",
        )


def _check_operand(
    soc: Soc, product: Product, side: str, operand: Operand, outer: int, whole: int, whole_k: int
) -> None:
    tiling, dtype, k = product.tiling, product.dtype, product.shape.k
    axis, rows_are_k = "M" if side == "A" else "N", operand.is_transposed == (side == "A")
    if not operand.is_given:
        kind = "a LocalTensor in L1" if operand.is_in_l1 else "a tensor"
        raise illegal(f"Matmul: {side} has not been given", f"call SetTensor{side} with {kind}")
    if side == "A" and operand.is_transposed and dtype == int4:
        raise illegal("Matmul: this chip cannot transpose an A of int4")
    if side == "B" and product.is_sparse and not operand.is_transposed:
        raise illegal("Matmul: a sparse B must be transposed", "store it as N × K/2")
    _check_block(soc, product, side, axis, outer, rows_are_k)
    if operand.is_in_l1:
        return
    _check_buffers(product, side, axis, outer, operand.shared_blocks)
    name, pitch, width = (f"org{axis}", whole, outer) if rows_are_k else (f"orgK{side.lower()}", whole_k, k)
    if (
        operand.format != _NZ
        and pitch > _MOST_PITCH * (1 + (dtype in FOUR_BITS))
        and not product.checks_pitch
    ):
        raise _refused(
            f"the rows of {side} are {pitch} elements apart ({name}), and a copy's field holds {_MOST_PITCH}",
            "set intrinsicsCheck in the MatmulConfig",
        )
    if dtype in FOUR_BITS and (pitch % 2 or width % 2):
        rule = f"{dtype_name(dtype)} needs even numbers"
        raise _refused(f"the rows of {side} are {width} of {pitch} elements, and {rule}")
    if tiling["baseK"] < k and operand.format == _NZ and not rows_are_k and tiling["baseK"] % c0_of(dtype):
        raise _refused(f"baseK is {tiling['baseK']}, and {side} in NZ needs a multiple of {c0_of(dtype)}")


def _check_block(soc: Soc, product: Product, side: str, axis: str, outer: int, rows_are_k: bool) -> None:
    """One base block in L0A or L0B. Its sizes need to be aligned only if another block follows."""
    tiling, dtype, c0 = product.tiling, product.dtype, c0_of(product.dtype)
    base, base_k, k = tiling[f"base{axis}"], tiling["baseK"], product.shape.k
    k_unit = _ROWS if rows_are_k else min(c0, _ROWS)
    for name, size, whole, unit in ((f"base{axis}", base, outer, _ROWS), ("baseK", base_k, k, k_unit)):
        if size < whole and size % unit:
            raise _refused(f"the tiling's {name} is {size}, and must be a multiple of {unit}")
    space, halves = Space(f"L0{side}"), 1 + product.halves_l0
    depth = round_up(base_k, max(c0, _ROWS) if rows_are_k else c0) // (
        1 + (product.is_sparse and side == "B")
    )
    needed = bytes_of(round_up(base, _ROWS) * depth, dtype) * halves
    if needed > soc.capacity(space):
        raise _refused(
            f"base{axis} × baseK is {base} × {base_k} of {dtype_name(dtype)}, and {_times(halves)} that "
            f"takes {needed} bytes of {space}, which has {soc.capacity(space)}",
            "use a smaller block" + f", or set db{space} to 1" * product.halves_l0,
        )


def _check_buffers(product: Product, side: str, axis: str, outer: int, shared_blocks: int) -> None:
    tiling, is_norm = product.tiling, product.template == "Norm"
    depth, step, step_k = f"depth{side}1", f"step{axis}", f"stepK{side.lower()}"
    for name in (depth, step) if is_norm else (depth, step, step_k):
        if tiling[name] < 1:
            raise _refused(f"the tiling's {name} is {tiling[name]}, and must be at least 1")
    if shared_blocks:
        raise _refused(
            f"IBShare keeps all {shared_blocks} blocks of {side} in L1, and {depth} is {tiling[depth]}",
            f"raise {depth}, or do not share {side}",
        )
    k_blocks = ceil_div(product.shape.k, tiling["baseK"])
    has_several = tiling[step] > 1 and outer > tiling[f"base{axis}"]
    if product.template == "MDL" and has_several and tiling[step_k] < k_blocks:
        raise _refused(
            f"{step} is {tiling[step]}, and MDL needs 1 unless {step_k} covers K: it is {tiling[step_k]} of "
            f"{k_blocks} blocks",
            f"set {step} to 1",
        )
    if product.template == "NBuffer33" and not k_blocks <= tiling[step_k] <= 3:
        raise _refused(f"NBuffer33 needs {step_k} to cover K's {k_blocks} blocks and be at most 3")


def _check_steps_along_k(tiling: Tiling, k: int) -> None:
    steps = sorted((tiling["stepKa"], tiling["stepKb"]))
    more, fewer = (ceil_div(k, tiling["baseK"] * step) for step in steps)
    if steps[1] % steps[0] and more % fewer:
        raise _refused(
            f"stepKa is {tiling['stepKa']} and stepKb is {tiling['stepKb']}, and MDL needs one to be a "
            "multiple of the other"
        )


def _check_bias(soc: Soc, product: Product) -> None:
    allowed: tuple[str, ...] = ("int32",) if product.dtype in (int8, int4) else ("float32", "float16")
    if product.takes_bf16_bias and "float32" in allowed:
        allowed += ("bfloat16",)
    if product.bias not in allowed:
        inputs = dtype_name(product.dtype)
        raise illegal(f"Matmul: with {inputs} the bias is {' or '.join(allowed)}, not {product.bias}")
    if not product.tiling["isBias"]:
        raise _refused("SetBias was called, and the tiling's isBias is 0", "call EnableBias on the host")
    columns = min(product.tiling["baseN"], product.shape.n)
    if columns * _SUM_BYTES > (room := soc.capacity(Space.BT)):
        raise _refused(
            f"baseN is {product.tiling['baseN']}, and the bias table holds {room // _SUM_BYTES} columns",
            "use a smaller baseN",
        )


def _times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count} times")
