"""Keeps the import paths of release 0.1.0, which had every module directly in `ascend_sim.blocks`."""

import sys
from functools import partial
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
    """Make each flat path a module, which loads those that hold its code when it is asked for a name."""
    for path, homes in _HOMES.items():
        module = ModuleType(f"{_PACKAGE}.{path}")
        vars(module)["__getattr__"] = partial(_find, homes)
        sys.modules[module.__name__] = module
        setattr(sys.modules[_PACKAGE], path, module)


def _find(homes: list[str], name: str) -> object:
    if name.startswith("_") and name != "__all__":
        raise AttributeError(name)
    names = {key: value for home in homes for key, value in vars(import_module(f"{_PACKAGE}.{home}")).items()}
    names["__all__"] = [key for key in names if not key.startswith("_")]
    if name not in names:
        raise AttributeError(name)
    return names[name]
