"""The host's functions for the size of scratch, where this generation's differ from Atlas A2's."""

from collections.abc import Callable, Sequence
from math import prod
from typing import Any

from ascend_sim.arch.a2.high_level.declaring import snake_case
from ascend_sim.arch.a2.high_level.elementwise import LIVE_AND_EXTRA, MOST_AND_LEAST, SHAPE_AND_TYPE
from ascend_sim.arch.a2.high_level.moving import PLATFORM
from ascend_sim.arch.a2.high_level.patterns import require_matrix, scratch_size
from ascend_sim.arch.ascend950.high_level.composite import host
from ascend_sim.hardware.units import BLOCK_BYTES
from ascend_sim.instructions.rules import illegal
from ascend_sim.layout.dtypes import DType, float16, float32, uint8, uint64
from ascend_sim.layout.layout import round_up

_WITHOUT_SCRATCH = """BitwiseAnd BitwiseNot BitwiseOr BitwiseXor Fma IsInf IsNan LogicalAnd LogicalAnds
    LogicalNot LogicalOr LogicalOrs LogicalXor Rint Where"""
# A type of each width, by the numbers of ge::DataType.
_OF_WIDTH = {uint8: (2, 4, 12), float16: (1, 6, 7, 27), float32: (0, 3, 8), uint64: (9, 10)}
_RADIX_BYTES, _BUCKET_BYTES = 7, 512


def _declare(declaration: str, function: Callable[..., tuple[int, int]], name: str = "") -> None:
    def sizes(**arguments: Any) -> tuple[int, int]:
        """The most and the least bytes of scratch, or its live tensors and extra bytes."""
        return function(**arguments)

    sizes.__name__ = name or snake_case(declaration.partition("(")[0])
    host(f"void {declaration}")(sizes)


def _fixed(size: int) -> tuple[int, int]:
    return size, size


def _of_width(number: int) -> DType:
    for dtype, numbers in _OF_WIDTH.items():
        if number in numbers:
            return dtype
    raise illegal(f"the tiling API does not take the data type {number}")


def _declare_pair(name: str, first: str, each: Callable[..., int], extra: int = 0, suffix: str = "") -> None:
    """`each` gives the bytes for an element. The overloads with a `suffix` stand beside Atlas A2's."""

    def max_min(shape: Sequence[int], **rest: Any) -> tuple[int, int]:
        count = round_up(prod(shape), BLOCK_BYTES) if extra else prod(shape)
        return _fixed(each(**rest) and each(**rest) * count + extra)

    def factor(type_size: int, **rest: Any) -> tuple[int, int]:
        size = each(type_size=type_size, **rest)
        return size // type_size, extra * (size > 0 and type_size == float32.itemsize)

    for end, parameters, function in (
        ("MaxMinTmpSize", f"{SHAPE_AND_TYPE}, bool is_reuse_source, {MOST_AND_LEAST}", max_min),
        ("TmpBufferFactorSize", f"uint32_t type_size, {LIVE_AND_EXTRA}", factor),
    ):
        _declare(f"Get{name}{end}({first}{parameters})", function, snake_case(f"Get{name}{end}{suffix}"))


for _name in _WITHOUT_SCRATCH.split():
    _declare_pair(_name, f"{PLATFORM}, ", lambda **_: 0)
_declare_pair("Hypot", "", lambda **_: 0)
_declare_pair("Lgamma", "", lambda **_: 4)
_declare_pair("Digamma", "", lambda type_size, **_: 8 * (type_size < float32.itemsize))
_declare_pair("SinCos", f"{PLATFORM}, ", lambda **_: 8, BLOCK_BYTES)
for _name in ("Sin", "Cos"):
    _declare_pair(
        _name, f"const {_name}Config& config, ", lambda config, **_: 8 * config, BLOCK_BYTES, "ByConfig"
    )

_declare(
    "GetPowerMaxMinTmpSize(Shape base, Shape exponent, bool is_int, uint32_t type_size, "
    f"bool is_reuse_source, {MOST_AND_LEAST})",
    lambda base, exponent, is_int, **_: _fixed(0 if is_int else 12 * max(prod(base), prod(exponent))),
)


def _declare_reduction(name: str) -> None:
    def sizes(
        shape: Sequence[int], dtype: int, pattern: int, is_reuse_source: bool, **_: Any
    ) -> tuple[int, int]:
        require_matrix(name, pattern, shape)
        return _fixed(scratch_size(name, shape[0], shape[1], _of_width(dtype), pattern, is_reuse_source))

    parameters = "ge::DataType dtype, ReducePattern pattern, bool src_inner_pad, bool is_reuse_source"
    _declare(f"Get{name}MaxMinTmpSize(Shape shape, {parameters}, {MOST_AND_LEAST})", sizes)


for _name in ("ReduceSum", "ReduceMax", "ReduceMin"):
    _declare_reduction(_name)


def radix_scratch(count: int, width: int, given_index_width: int, gives_indices: bool, reuses: bool) -> int:
    """Keys of more than a byte go back and forth, through the scratch unless the sources may be reused."""
    makes_indices, each = gives_indices and not given_index_width, _RADIX_BYTES
    if width > 1:
        each += (0 if reuses else width + given_index_width) + 4 * makes_indices
    elif makes_indices:
        each -= 2
    return round_up(count, BLOCK_BYTES) * each + _BUCKET_BYTES


def _sort_sizes(
    shape: Sequence[int], value_type: int, index_type: int, is_reuse_source: bool, config: Sequence[int]
) -> tuple[int, int]:
    merges, takes_indices, gives_indices = config
    if merges:
        return _fixed(8 * prod(shape))
    widths = _of_width(value_type).itemsize, takes_indices and _of_width(index_type).itemsize
    return _fixed(radix_scratch(prod(shape), *widths, bool(gives_indices), is_reuse_source))


_declare(
    "GetSortMaxMinTmpSize(Shape shape, ge::DataType value_type, ge::DataType index_type, "
    f"bool is_reuse_source, const SortConfig& config, {MOST_AND_LEAST})",
    _sort_sizes,
)
_declare(
    f"GetBroadCastMaxMinTmpSize({PLATFORM}, Shape src_shape, Shape dst_shape, uint32_t type_size, "
    f"bool is_reuse_source, {MOST_AND_LEAST})",
    lambda **_: _fixed(0),
    "get_broadcast_max_min_tmp_size",
)
