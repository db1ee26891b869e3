"""PyTorch's CPU tensors, through their own methods, so that nothing here imports PyTorch."""

from typing import Any

import numpy as np

from ascend_sim.common.errors import UsageError
from ascend_sim.layout.dtypes import bfloat16, float32, fp8_e4m3, fp8_e5m2, fp8_e8m0
from ascend_sim.layout.small_floats import as_numbers


def is_torch_tensor(given: object) -> bool:
    return hasattr(given, "detach") and hasattr(given, "numpy")


def as_array(given: Any) -> np.ndarray:
    """NumPy has no bf16 or fp8 of PyTorch's, so those go through fp32, which holds them exactly."""
    if not is_torch_tensor(given):
        return np.asarray(given)
    if given.device.type != "cpu":
        raise UsageError(f"a tensor is on the device {given.device}; give it as tensor.cpu()")
    tensor = given.detach()
    dtype = next((x for x in (bfloat16, fp8_e4m3, fp8_e5m2, fp8_e8m0) if x.name in str(tensor.dtype)), None)
    return tensor.numpy() if dtype is None else tensor.float().numpy().astype(dtype)


def fill(target: Any, values: np.ndarray) -> None:
    """Write into an array or a tensor of the same shape."""
    if is_torch_tensor(target):
        target.detach().copy_(
            target.new_tensor(values.astype(float32) if values.dtype == bfloat16 else as_numbers(values))
        )
    else:
        target[...] = values
