"""PyTorch's CPU tensors, through their own methods, so that nothing here imports PyTorch."""

from typing import Any

import numpy as np

from ascend_sim.common.errors import UsageError
from ascend_sim.layout.dtypes import bfloat16, float32


def is_torch_tensor(given: object) -> bool:
    return hasattr(given, "detach") and hasattr(given, "numpy")


def as_array(given: Any) -> np.ndarray:
    """NumPy has no bf16 of PyTorch's, so that goes through fp32, which holds it exactly."""
    if not is_torch_tensor(given):
        return np.asarray(given)
    if given.device.type != "cpu":
        raise UsageError(f"a tensor is on the device {given.device}; give it as tensor.cpu()")
    tensor = given.detach()
    return tensor.float().numpy().astype(bfloat16) if "bfloat16" in str(tensor.dtype) else tensor.numpy()


def fill(target: Any, values: np.ndarray) -> None:
    """Write into an array or a tensor of the same shape."""
    if is_torch_tensor(target):
        target.detach().copy_(
            target.new_tensor(values.astype(float32) if values.dtype == bfloat16 else values)
        )
    else:
        target[...] = values
