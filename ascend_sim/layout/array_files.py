"""Tensors in files: .bin holds the bytes as they lie in GM, and any other name is a .npy array."""

import os
from pathlib import Path

import numpy as np

from ascend_sim.common.errors import UsageError
from ascend_sim.common.files import PathLike, replacing
from ascend_sim.layout.dtypes import bfloat16, bytes_of, dtype_name, float32
from ascend_sim.layout.foreign_arrays import as_array
from ascend_sim.layout.small_floats import as_numbers
from ascend_sim.layout.tensor import Tensor

ArrayLike = np.ndarray | PathLike


def is_raw(path: PathLike) -> bool:
    """Whether a file's name says that it holds plain bytes."""
    return Path(path).suffix.lower() == ".bin"


def array_for(tensor: Tensor, given: ArrayLike) -> np.ndarray:
    """The logical array that a user gives for a tensor, as an array or as a file."""
    if not isinstance(given, str | os.PathLike):
        return as_array(given)
    try:
        return _load_raw(given, tensor) if holds_bytes(given) else load_array(given)
    except OSError as error:
        raise UsageError(f"cannot read {given}: {error.strerror}") from None


def holds_bytes(path: PathLike) -> bool:
    """Whether a file is to be read as plain bytes. A .npy array is one under any name."""
    try:
        with open(path, "rb") as file:
            return is_raw(path) and file.read(6) != np.lib.format.MAGIC_PREFIX
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None


def load_array(path: PathLike) -> np.ndarray:
    """Mapped, not read, so that a file of the wrong shape is refused at once however large it is."""
    try:
        return np.lib.format.open_memmap(path, mode="r")
    except ValueError as error:
        raise UsageError(
            f"{path} is not a whole .npy file of numbers; pickles and .npz are refused, "
            f"and the name of a file of plain bytes ends in .bin ({error})"
        ) from None


def save_array(path: PathLike, values: np.ndarray, tensor: Tensor) -> None:
    """Save a tensor's logical array. In a .bin file, the padding of its layout is zeros."""
    with replacing(path) as draft, draft.open("wb") as file:
        if is_raw(path):
            memory = np.zeros(tensor.base + _bytes_in_gm(tensor), np.uint8)
            tensor.write(memory, values)
            file.write(memory[tensor.base :].data)
        else:
            np.save(file, values.astype(float32) if values.dtype == bfloat16 else as_numbers(values))


def _bytes_in_gm(tensor: Tensor) -> int:
    return bytes_of(tensor.layout.span, tensor.dtype)


def _load_raw(path: PathLike, tensor: Tensor) -> np.ndarray:
    size, needed = os.path.getsize(path), _bytes_in_gm(tensor)
    if size != needed:
        shape, padded = "×".join(map(str, tensor.shape)), needed != bytes_of(tensor.size, tensor.dtype)
        raise UsageError(
            f"{path} has {size} bytes, and '{tensor.allocation.name}' takes {needed} in GM: "
            f"{shape} {dtype_name(tensor.dtype)}{' with the padding of its layout' * padded}"
        )
    return tensor.read(np.pad(np.fromfile(path, np.uint8), (tensor.base, 0)))
