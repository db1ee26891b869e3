"""The kernel descriptions and CSV columns of catlass's tuner, mstuner_catlass."""

import re
from typing import Any

from ascend_sim.common.errors import UsageError

COLUMNS = (
    "case_id",
    "task_duration(us)",
    "device_id",
    "operation",
    "description",
    "m",
    "n",
    "k",
    "A",
    "B",
    "C",
)

_EXAMPLES = {
    "basic_matmul": "00_basic_matmul",
    "matmul_add": "03_matmul_add",
    "optimized_matmul": "06_optimized_matmul",
    "splitk_matmul": "09_splitk_matmul",
    "quant_matmul": "12_quant_matmul",
    "basic_matmul_preload_zn": "21_basic_matmul_preload_zN",
}
CLASS_NAMES = {"row": "RowMajor", "col": "ColumnMajor", "zN": "zN"}
_FLAG_NAMES = {"row": "row", "col": "column", "zN": "zN"}
_OPERAND = r"([a-z0-9]+)x([a-z]+)"
_DESCRIPTION = re.compile(
    rf"catlass_gemm_(?:\d+_)?(.+)_{_OPERAND}_{_OPERAND}_{_OPERAND}_(\d+x\d+x\d+)_(\d+x\d+x\d+)_swizzle(\d+)x(\d+)",
    re.IGNORECASE,
)


def describe(kernel: str, options: dict[str, Any], output_type: str) -> dict[str, str]:
    """The description, A, B and C cells for a kernel's tiles, swizzle, dtype and layouts."""
    operands = [
        (options["dtype"], options["layout_a"]),
        (options["dtype"], options["layout_b"]),
        (output_type, "row"),
    ]
    parts = [
        "catlass_gemm",
        _EXAMPLES.get(kernel, kernel),
        *(f"{dtype}x{CLASS_NAMES[layout]}" for dtype, layout in operands),
        options["l1_tile"],
        options["l0_tile"],
        "swizzle" + options["swizzle"].replace(",", "x"),
    ]
    cells = {
        name: f"{dtype}:{_FLAG_NAMES[layout]}" for name, (dtype, layout) in zip("ABC", operands, strict=True)
    }
    return {"description": "_".join(parts), **cells}


def command_for(description: str, m: str, n: str, k: str) -> list[str]:
    """The words after `ascend-sim run` that rebuild a row's launch."""
    match = _DESCRIPTION.fullmatch(description)
    if match is None:
        raise UsageError(f"{description!r} is not a catlass_gemm_... description")
    kernel, dtype, layout_a, _, layout_b, _, _, l1_tile, l0_tile, offset, direction = match.groups()
    # The tuner lists each padding variant as a kernel of its own; ours chooses by the shape.
    kernel = re.sub(r"_(without_padding|padding_(ab|a_only|b_only|a|b))$", "", kernel.lower())
    options = (
        f"--dtype {dtype} --layout-a {layout_a} --layout-b {layout_b} --l1-tile {l1_tile} --l0-tile {l0_tile}"
    )
    return [kernel, m, n, k, *options.split(), "--swizzle", f"{offset},{direction}"]
