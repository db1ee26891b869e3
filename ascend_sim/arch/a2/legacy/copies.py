"""What the other modules here still import."""

# ruff: noqa: F401
import numpy as np

from ascend_sim.arch.a2.architecture import A2
from ascend_sim.arch.a2.memory.atomics import store
from ascend_sim.arch.a2.memory.transfers import COPY_ISSUE
from ascend_sim.instructions.rules import require_type

BLOCK = np.dtype("V32")


def require_atomic_type(dtype: np.dtype) -> None:
    require_type("an atomic store", dtype, A2.types.atomic)
