"""Arrays in .npy files."""

import numpy as np

from ascend_sim.common.errors import UsageError
from ascend_sim.common.files import PathLike, replacing
from ascend_sim.layout.dtypes import bfloat16, float32


def load_array(path: PathLike) -> np.ndarray:
    """Mapped, not read, so that a file of the wrong shape is refused at once however large it is."""
    try:
        return np.lib.format.open_memmap(path, mode="r")
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    except ValueError as error:
        raise UsageError(
            f"{path} is not a whole .npy file of numbers; pickles and .npz are refused ({error})"
        ) from None


def save_array(path: PathLike, values: np.ndarray) -> None:
    with replacing(path) as draft, draft.open("wb") as file:
        np.save(file, values.astype(float32) if values.dtype == bfloat16 else values)
