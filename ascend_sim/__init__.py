"""A cycle-approximate simulator of Huawei's Ascend NPU: values, time and races from one run.

Kernels are written with `ascend_sim.lang` and `ascend_sim.blocks`. The names here load on first
use, so that the command line starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ascend_sim.analysis.comparison import compare as compare
    from ascend_sim.analysis.result import Result as Result
    from ascend_sim.analysis.timeline_plot import plot_timeline as plot_timeline
    from ascend_sim.analysis.trace_json import save_trace as save_trace
    from ascend_sim.calibration.fitting import calibrate as calibrate
    from ascend_sim.calibration.validation import validate as validate
    from ascend_sim.common.diagnostics import Diagnostic as Diagnostic
    from ascend_sim.common.errors import KernelError as KernelError
    from ascend_sim.common.errors import UsageError as UsageError
    from ascend_sim.compiled import compile as compile
    from ascend_sim.cpp.single_launch import Output as Output
    from ascend_sim.cpp.single_launch import Workspace as Workspace
    from ascend_sim.hardware.catalog import load_soc as load_soc
    from ascend_sim.hardware.catalog import soc_names as soc_names
    from ascend_sim.jobs.catalog import kernel_names as kernel_names
    from ascend_sim.runner import run as run
    from ascend_sim.runtime.device import Device as Device
    from ascend_sim.tracing.timeline import Timeline as Timeline
    from ascend_sim.tuning.hints import hints as hints
    from ascend_sim.tuning.tuner import tune as tune

_HOMES = {
    "Device": "runtime.device",
    "Diagnostic": "common.diagnostics",
    "KernelError": "common.errors",
    "Output": "cpp.single_launch",
    "Result": "analysis.result",
    "Timeline": "tracing.timeline",
    "UsageError": "common.errors",
    "Workspace": "cpp.single_launch",
    "calibrate": "calibration.fitting",
    "compare": "analysis.comparison",
    "compile": "compiled",
    "hints": "tuning.hints",
    "kernel_names": "jobs.catalog",
    "load_soc": "hardware.catalog",
    "plot_timeline": "analysis.timeline_plot",
    "run": "runner",
    "save_trace": "analysis.trace_json",
    "soc_names": "hardware.catalog",
    "tune": "tuning.tuner",
    "validate": "calibration.validation",
}
__all__ = [name for name in _HOMES if name != "compile"]  # `import *` must not hide the built-in one


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'ascend_sim' has no attribute {name!r}")
    return getattr(import_module(f"ascend_sim.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(_HOMES)
