"""A run knows each tensor of a list by its place, as x.0 and x.1. Python's callers have the list itself."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ascend_sim.operators.call import Call
from ascend_sim.operators.definition import Presence


def by_port(call: Call, arrays: Mapping[str, np.ndarray]) -> dict[str, Any]:
    """The ports that `arrays` has tensors of. A scalar has no dimension here, though it has in GM."""
    found: dict[str, Any] = {}
    for port, operands in call.ports():
        if any(x.name in arrays for x in operands):
            own = [arrays.get(x.name, np.empty(0, x.dtype)) for x in operands]
            if not port.shape_is_computed:
                own = [values.reshape(x.shape) for values, x in zip(own, operands, strict=True)]
            found[port.name] = own if port.presence is Presence.DYNAMIC else own[0]
    return found
