"""The mode in which stores combine with what GM holds."""

import numpy as np

from ascend_sim.instructions.calls import call
from ascend_sim.instructions.issuer import Issuer
from ascend_sim.instructions.registers import Register

ATOMIC = Register("atomic", "", undo="set_atomic_none()")
_COMBINE = {"add": np.add, "max": np.maximum, "min": np.minimum}


def store(target: np.ndarray, values: np.ndarray, atomic: str) -> None:
    """Write to GM, or combine with it when an atomic mode is on."""
    target[...] = _COMBINE[atomic](target, values) if atomic else values


class AtomicCalls(Issuer):
    @call()
    def set_atomic_add(self) -> None:
        """Make later stores to GM add to what is there, until `set_atomic_none`."""
        self._write_register(ATOMIC, "add")

    @call()
    def set_atomic_max(self) -> None:
        """Make later stores to GM keep the larger value, until `set_atomic_none`."""
        self._write_register(ATOMIC, "max")

    @call()
    def set_atomic_min(self) -> None:
        """Make later stores to GM keep the smaller value, until `set_atomic_none`."""
        self._write_register(ATOMIC, "min")

    @call()
    def set_atomic_none(self) -> None:
        """Make later stores to GM overwrite again."""
        self._write_register(ATOMIC, "")
