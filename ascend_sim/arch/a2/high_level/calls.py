"""The high-level calls under their names on the core. A family is imported when it is first used."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any

from ascend_sim.arch.a2.calls import AscendCCalls
from ascend_sim.arch.a2.table import TABLE
from ascend_sim.instructions.api_tilings import STRUCTS, tiling_type
from ascend_sim.instructions.calls import CallTable, Enumeration, HostFunction, Struct

# The calls of each module of this folder.
FAMILIES = {
    "activations": "sigmoid swish silu gelu faster_gelu faster_gelu_v2 swi_glu ge_glu re_glu",
    "cumulative_sum": "cum_sum",
    "exponentials": "log log2 log10 exp_by_series sinh cosh tanh asinh acosh atanh",
    "power": "power",
    "rounding": "floor ceil round trunc frac fmod sign clamp_max clamp_min xor axpy_in_fp32",
    "special_functions": "erf erfc lgamma digamma",
    "trigonometry": "sin cos tan asin acos atan",
    "filling": "arange init_global_memory",
    "broadcast": "broadcast",
    "filtering": "drop_out drop_out_bit_mode_init select_with_bytes_mask",
    "quantisation": "ascend_dequant ascend_quant",
    "antiquant": "ascend_anti_quant",
    "sorting": "concat extract sort",
    "top_k": "top_k",
    "padding": "pad un_pad",
    "transposes": "confusion_transpose",
    "trans_data": "trans_data",
    "sums": "sum mean reduce_xor_sum",
    "patterns": """reduce_all_by_pattern reduce_any_by_pattern reduce_max_by_pattern reduce_mean_by_pattern
        reduce_min_by_pattern reduce_prod_by_pattern reduce_sum_by_pattern""",
    "softmax": "adjust_softmax_res log_softmax simple_softmax softmax softmax_grad softmax_grad_front",
    "softmax_flash": "softmax_flash softmax_flash_v2 softmax_flash_v3",
    "layer_norm": "deep_norm layer_norm rms_norm",
    "normalize": "layer_norm_rstd normalize",
    "batch_norm": "batch_norm group_norm",
    "norm_grad": "layer_norm_grad layer_norm_grad_beta",
    "welford": "welford_finalize welford_update",
}


class HighLevelCalls(AscendCCalls):
    """What C++ programs call: the basic API, and the calls of `FAMILIES`."""


class _NotLoaded:
    """Stands for a call, and puts the call in its own place when it is first looked up."""

    def __init__(self, calls: type, module: str, name: str) -> None:
        self._calls = calls
        self._module = module
        self._name = name

    def __get__(self, core: Any, owner: type | None = None) -> Any:
        method = getattr(import_module(self._module), self._name)
        setattr(self._calls, self._name, method)
        return method.__get__(core, owner)


def defer_families(calls: type, table: CallTable, families: Mapping[str, str]) -> None:
    """Give a class the calls of the modules that lie beside its own."""
    for family, names in families.items():
        module = f"{calls.__module__.rpartition('.')[0]}.{family}"
        table.defer(module)
        for name in names.split():
            setattr(calls, name, _NotLoaded(calls, module, name))


defer_families(HighLevelCalls, TABLE, FAMILIES)


def public_name(name: str, table: CallTable = TABLE) -> Any:
    """A struct, enum, tiling or host function, for `ascend_sim.lang`."""
    if name in STRUCTS:
        return tiling_type(name)
    for entry in () if name.startswith("_") else table:
        if isinstance(entry, Struct | Enumeration | HostFunction) and entry[0].__name__ == name:
            return entry[0]
    raise AttributeError(f"module 'ascend_sim.lang' has no attribute {name!r}")
