"""Keeps the import paths of release 0.1.0, which had every module directly in `ascend_sim.blocks`."""

import sys
from importlib import import_module
from types import ModuleType

_PACKAGE = "ascend_sim.blocks"
_HOMES = {
    "block_mmad": ["block.mmad"],
    "dequant": ["epilogue.dequant", "kernel.dequant_matmul"],
    "elementwise": ["epilogue.elementwise"],
    "epilogues": ["epilogue.half_tile"],
    "free_events": ["sync.resources"],
    "handover": ["kernel.handover", "sync.cross_core"],
    "inverse": ["solver.inverse"],
    "lu": ["solver.lu"],
    "matmul_kernel": ["kernel.matmul"],
    "mmad_phases": ["block.phases"],
    "padding": ["prologue.padding"],
    "policies": ["block.policies"],
    "splitk": ["epilogue.reduce", "scheduler.splitk"],
    "swizzle": ["scheduler.swizzle", "scheduler.base"],
    "tile_copy": ["tile.copy"],
    "tiles": ["block.config", "tile.shape"],
    "triangular": ["solver.triangular"],
}


def register() -> None:
    """Make each flat path a module with the names of the modules that hold its code."""
    for name, homes in _HOMES.items():
        module = ModuleType(f"{_PACKAGE}.{name}")
        for home in homes:
            names = vars(import_module(f"{_PACKAGE}.{home}"))
            vars(module).update({key: value for key, value in names.items() if not key.startswith("_")})
        sys.modules[module.__name__] = module
        setattr(sys.modules[_PACKAGE], name, module)
