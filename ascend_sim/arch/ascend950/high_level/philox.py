"""PhiloxRandom: Philox-4×32, from Salmon and others, "Parallel random numbers: as easy as 1, 2, 3" (2011)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ascend_sim.arch.a2.high_level.rows import require
from ascend_sim.arch.ascend950.high_level.composite import Formula, Mix, high_level, issue_composite, shaped
from ascend_sim.arch.ascend950.table import cpp, struct
from ascend_sim.instructions.calls import U32
from ascend_sim.instructions.issuer import Issuer
from ascend_sim.instructions.rules import require_type
from ascend_sim.layout.dtypes import DType, float32, int32, uint32, uint64
from ascend_sim.layout.layout import ceil_div
from ascend_sim.layout.tensor import Tensor

_MULTIPLIERS, _KEY_STEPS = (0xD2511F53, 0xCD9E8D57), (0x9E3779B9, 0xBB67AE85)
_WORD = 2**32
_MIXES = {7: Mix(27, 12, accesses=4), 10: Mix(47, 12, accesses=6)}


@struct(constructors=[])
class PhiloxRandomParams(NamedTuple):
    """It makes `column` numbers of each `stride`, `row` times, and puts them side by side."""

    stride: U32 = 0
    row: U32 = 0
    column: U32 = 0


cpp("using PhiloxKey = uint32_t[2];\nusing PhiloxCounter = uint32_t[4];")


def _numbers(rounds: int, shape: PhiloxRandomParams, dtype: DType, seed: np.ndarray) -> np.ndarray:
    """`seed` has the key and the counter. Each value of the counter gives four numbers."""
    carry = (
        np.arange(shape.row)[:, None] * (shape.stride // 4) + np.arange(ceil_div(shape.column, 4))
    ).astype(uint64)
    key, words = seed[:2].tolist(), []
    for word in seed[2:]:
        carry, low = np.divmod(carry + word, _WORD)
        words.append(low)
    for _ in range(rounds):
        (high0, low0), (high1, low1) = (
            np.divmod(x * y, _WORD) for x, y in zip(words[::2], _MULTIPLIERS, strict=True)
        )
        words = [high1 ^ words[1] ^ key[0], low1, high0 ^ words[3] ^ key[1], low0]
        key = [(part + step) % _WORD for part, step in zip(key, _KEY_STEPS, strict=True)]
    bits = np.stack(words, axis=-1).reshape(shape.row, -1)[:, : shape.column].ravel()
    return bits % 2**23 / 2**23 if dtype == float32 else bits


_START = (
    "template <uint16_t rounds = 7, typename T> "
    "void PhiloxRandom(Local<T> dst, const PhiloxKey& key, const PhiloxCounter& counter"
)


@high_level(
    f"{_START}, uint16_t count)",
    f"{_START}, const PhiloxRandomParams& params)",
    sends={"key": "ascend_sim::Array{key, 2}", "counter": "ascend_sim::Array{counter, 4}"},
)
def philox_random(
    core: Issuer,
    dst: Tensor,
    key: Sequence[int],
    counter: Sequence[int],
    count: int = 0,
    *,
    params: PhiloxRandomParams | None = None,
    rounds: int = 7,
) -> None:
    """Uniform numbers from two words of key and four of counter: any integers, or floats from 0 below 1."""
    require_type("PhiloxRandom", dst.dtype, (uint32, int32, float32))
    require(core, rounds in _MIXES, "Rounds", rounds, "7 or 10")
    if params:
        is_legal = not (params.stride % 4 or params.column % 4) and params.stride >= params.column
        require(core, is_legal, "stride and column", params[::2], "multiples of 4, and the stride no less")
    shape = params or PhiloxRandomParams(0, 1, count)
    if size := shape.row * shape.column:
        formula, seed = Formula(_numbers, (rounds, shape, dst.dtype)), np.array([*key, *counter], uint64)
        issue_composite(core, formula, _MIXES[rounds].timing(size), {"dst": shaped(dst, size)}, {}, [seed])
