"""The host part of an attention kernel: arguments, tiles, tensors and the reference."""

import math
from dataclasses import KW_ONLY, dataclass, replace

import ml_dtypes
import numpy as np

from ascend_sim.blocks.block.config import MmadConfig, fitting_l0_tile
from ascend_sim.blocks.block.policies import MmadAtlasA2Pingpong
from ascend_sim.blocks.scheduler.attention import AttentionGrid
from ascend_sim.blocks.tile.shape import GemmShape
from ascend_sim.common import limits
from ascend_sim.common.errors import UsageError, require_positive
from ascend_sim.hardware.soc import Soc
from ascend_sim.layout.dtypes import DType, bfloat16, dtype_name, float16
from ascend_sim.layout.layout import Format, ceil_div, round_up
from ascend_sim.runtime.kernel import Host, Kernel
from ascend_sim.runtime.verification import Expected

_MOST_KEYS = 512  # in a stack: the maxima of their blocks fill one repeat
_MOST_QUERIES = 128  # in a tile: a vector core's half fills one repeat
_MOST_IN_A_TILE = 128 * 128  # queries × depth, for the two products to share L0C and the output to fit UB
_MOST_DEPTH = 512
_MOST_SPLITS = 64


@dataclass
class AttentionKernel(Kernel):
    """O = softmax(Q·Kᵀ / √head_dim)·V. Its `setup` sets `grid` and the two products' configs.

    It declares `gm_q`, `gm_k`, `gm_v` and `gm_o`, each batch × tokens × heads × head_dim.
    """

    batch: int
    q_len: int
    kv_len: int
    heads: int
    kv_heads: int
    head_dim: int
    _: KW_ONLY
    causal: bool = False
    dtype: np.dtype = float16
    q_tile: int | None = None
    kv_tile: int = _MOST_KEYS
    kv_splits: int | None = None

    def setup(self, host: Host) -> None:
        self._require_valid_problem()
        self.grid = self._split(self._unsplit_grid(), host)
        self.qk_config, self.pv_config = self._configs(host.soc)
        steps = len(self.grid) * ceil_div(self.kv_len, self.qk_config.l1_tile.n * self.grid.splits)
        limits.ISSUES.require(4 * steps, f"{self.name} over {self.q_len} queries and {self.kv_len} keys")
        queries = (self.batch, self.q_len, self.heads, self.head_dim)
        keys = (self.batch, self.kv_len, self.kv_heads, self.head_dim)
        self.gm_q = host.input("q", queries, self.dtype, low=-2, high=2)
        self.gm_k = host.input("k", keys, self.dtype, low=-2, high=2)
        self.gm_v = host.input("v", keys, self.dtype, low=-2, high=2)
        self.gm_o = host.output("o", queries, self.dtype)

    def flops(self) -> tuple[int, DType]:
        """Of the scores that the mask leaves."""
        hidden = self.q_len * (self.q_len - 1) // 2 if self.causal else 0
        return 4 * self.batch * self.heads * (self.q_len * self.kv_len - hidden) * self.head_dim, self.dtype

    def details(self, outputs: object) -> dict[str, object]:
        grid = self.grid
        return {
            "q_tile": grid.q_tile,
            "kv_tile": grid.kv_tile,
            "kv_splits": grid.splits,
            "dtype": dtype_name(self.dtype),
        }

    def reference(self, q: np.ndarray, k: np.ndarray, v: np.ndarray) -> dict[str, Expected]:
        """In float64. Each weight is rounded to the inputs' type, and those errors add as noise does."""
        numbers = ml_dtypes.finfo(self.dtype)
        rounding, least = float(numbers.eps) / 2, float(numbers.smallest_subnormal)
        o, allowed = np.empty(q.shape), np.empty(q.shape)
        is_seen = np.tri(self.q_len, self.kv_len, self.kv_len - self.q_len, bool) if self.causal else True
        for batch, head in np.ndindex(self.batch, self.heads):
            keys, values = (x[batch, :, head * self.kv_heads // self.heads].astype(float) for x in (k, v))
            scores = q[batch, :, head].astype(float) @ keys.T / math.sqrt(self.head_dim)
            score_error = 2.0**-22 * np.abs(scores).max(axis=1, keepdims=True)  # they are summed in fp32
            scores = np.where(is_seen, scores, -np.inf)
            weights = np.exp(scores - scores.max(axis=1, keepdims=True))
            sums = weights.sum(axis=1, keepdims=True)
            errors = np.where(is_seen, np.maximum((rounding + score_error) * weights, least / 2), 0)
            o[batch, :, head] = weights @ values / sums
            allowed[batch, :, head] = 4 * np.sqrt(errors**2 @ values**2) / sums
        return {"o": Expected(o, 0, allowed + 2 * rounding * np.abs(o) + least)}

    def _require_valid_problem(self) -> None:
        sizes = ("batch", "q_len", "kv_len", "heads", "kv_heads", "head_dim")
        require_positive(**{name: getattr(self, name) for name in sizes})
        if self.dtype not in (float16, bfloat16):
            raise UsageError(f"{self.name} takes fp16 or bf16, not {dtype_name(self.dtype)}")
        if self.heads % self.kv_heads:
            raise UsageError(f"kv_heads must divide heads, and {self.kv_heads} does not divide {self.heads}")
        if self.causal and self.q_len > self.kv_len:
            raise UsageError(
                f"with a causal mask the last query sees every key, so with {self.q_len} queries "
                f"and {self.kv_len} keys the first would see none"
            )
        if self.head_dim > _MOST_DEPTH:
            raise UsageError(
                f"head_dim {self.head_dim} does not fit: the tiles of both products must share L0A, L0B "
                f"and L0C, which allows {_MOST_DEPTH} at most"
            )

    def _unsplit_grid(self) -> AttentionGrid:
        most = min(_MOST_QUERIES, _MOST_IN_A_TILE // round_up(self.head_dim, 16) // 16 * 16)
        q_tile = most if self.q_tile is None else self.q_tile
        for name, size, step, limit in (
            ("q_tile", q_tile, 16, most),
            ("kv_tile", self.kv_tile, 64, _MOST_KEYS),
        ):
            if not 0 < size <= limit or size % step:
                raise UsageError(f"{name} must be a multiple of {step} from {step} to {limit}, not {size}")
        problem = (self.batch, self.q_len, self.kv_len, self.heads, self.kv_heads)
        return AttentionGrid(*problem, self.causal, q_tile, self.kv_tile)

    def _split(self, grid: AttentionGrid, host: Host) -> AttentionGrid:
        """In decoding, blocks that would idle take a share of the keys, of a stack or more."""
        most = min(self.kv_len, _MOST_SPLITS) if self.q_len == 1 else 1
        splits = self.kv_splits
        if splits is None:
            splits = max(1, min(host.block_num // len(grid), self.kv_len // self.kv_tile, most))
        if not 1 <= splits <= most:
            why = (
                "only one query row can have its keys split" if self.q_len > 1 else f"it is from 1 to {most}"
            )
            raise UsageError(f"kv_splits cannot be {splits}: {why}")
        if splits > 1:
            host.require_one_round("the merging of split keys")
        return replace(grid, splits=splits)

    def _configs(self, soc: Soc) -> tuple[MmadConfig, MmadConfig]:
        """Each product has half of every L0 buffer, so its steps are half as deep as they could be."""
        rows, depth = self.grid.q_tile, round_up(self.head_dim, 16)
        page = min(self.kv_tile, _MOST_QUERIES, _MOST_IN_A_TILE // depth // 16 * 16)
        policy = MmadAtlasA2Pingpong()
        shared = replace(policy, l0a_stages=4, l0b_stages=4)

        def config(tile: GemmShape, layout_b: Format, keeps_a: bool) -> MmadConfig:
            l0_tile = fitting_l0_tile(tile, shared, self.dtype, soc)
            return MmadConfig(
                replace(policy, l1_resident=keeps_a), tile, l0_tile, self.dtype, layout_b=layout_b
            )

        qk = config(GemmShape(rows, page, depth), Format.COL, keeps_a=True)
        pv = config(GemmShape(rows, depth, 2 * page), Format.ROW, keeps_a=False)
        for space, first in qk.bytes_needed().items():
            if (needed := first + pv.bytes_needed()[space]) > soc.capacity(space):
                raise UsageError(
                    f"head_dim {self.head_dim} with q_tile {rows} does not fit: the two products need "
                    f"{needed} bytes of {space}, and it has {soc.capacity(space)}"
                )
        return qk, pv
