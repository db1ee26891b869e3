"""catlass's 02_grouped_matmul_slice_m."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np

from ascend_sim.blocks import (
    BlockMmad,
    GemmIdentityBlockSwizzle,
    GemmShape,
    MatmulOptions,
    MmadAtlasA2PreloadAsync,
    MmadConfig,
    Scheduler,
    expected_product,
    start_core,
)
from ascend_sim.lang import (
    Comparison,
    CubeCore,
    Expected,
    Format,
    Host,
    Pipe,
    Soc,
    Tensor,
    UsageError,
    batched,
    compare,
    int64,
    matrix_layout,
    require_positive,
)


@dataclass
class GroupedMatmul(MatmulOptions):
    """C = A·B with a B for each group of rows, as in a mixture of experts. The device reads the sizes."""

    groups: int
    m: int
    n: int
    k: int
    layout_b: Format = field(default=Format.COL, kw_only=True)

    default_policy = MmadAtlasA2PreloadAsync(unit_flag=True, shuffle_k=True)
    layouts_b = (Format.ROW, Format.COL, Format.ZN)

    def mmad_config(self, soc: Soc) -> MmadConfig:
        """By default the tile is tall if k > n and else wide, and its short side has four L0 slots."""
        if self.l1_tile or self.l0_tile:
            return super().mmad_config(soc)
        tall = self.k > self.n
        tile = GemmShape(*((256, 128) if tall else (128, 256)), 512 // self.dtype.itemsize)
        policy = replace(self.default_policy, l0a_stages=2 if tall else 4, l0b_stages=4 if tall else 2)
        return replace(self, l1_tile=tile, policy=self.policy or policy).mmad_config(soc)

    def chosen_swizzle(self) -> GemmIdentityBlockSwizzle:
        return self.swizzle or GemmIdentityBlockSwizzle(3, 0 if self.k > self.n else 1)

    def setup(self, host: Host) -> None:
        require_positive(groups=self.groups)
        self.plan(host)
        weights = matrix_layout(self.layout_b, self.k, self.n, self.dtype)
        self.gm_a = host.input("a", matrix_layout(self.layout_a, self.m, self.k, self.dtype), self.dtype)
        self.gm_b = host.input("b", batched(self.groups, weights.span, weights), self.dtype)
        self.gm_ends = host.input("group_list", self.groups, int64, draw=self._even_split)
        self.gm_c = host.output("c", (self.m, self.n), self.dtype)
        self.spans: dict[int, slice] = {}  # the rows of each group that has some, once a core has read them

    async def aic(self, core: CubeCore) -> None:
        await start_core(core)
        async with BlockMmad(core, self.config) as block:
            self.spans = _spans(await core.get_values(self.gm_ends), self.m)
            scheduler = Scheduler.chain(
                replace(self.grid, m=span.stop - span.start).offset(rows=span.start, layer=group)
                for group, span in self.spans.items()
            )
            for rows, cols, group in scheduler.tiles(core):
                b = self.gm_b[group, :, cols]
                # With one row of tiles these weights are read once, and would only push others out of L2.
                is_read_once = rows == self.spans[group]
                await block(self.gm_a[rows], b.bypassing_l2() if is_read_once else b, self.gm_c[rows, cols])
            await block.flush()
            await core.pipe_barrier(Pipe.ALL)

    def parts_in_use(self) -> dict[str, list[Tensor]]:
        """An empty group's weights are not read, and rows after the last group are left as they are."""
        rows = slice(0, self._rows_in_groups)
        return {"a": [self.gm_a[rows]], "b": [self.gm_b[g] for g in self.spans], "c": [self.gm_c[rows]]}

    def flops(self) -> tuple[int, np.dtype]:
        return 2 * self._rows_in_groups * self.n * self.k, self.dtype

    def verify(self, inputs: Mapping[str, np.ndarray], outputs: Mapping[str, np.ndarray]) -> list[Comparison]:
        a, b, hf32 = inputs["a"], inputs["b"], self.config.policy.hf32
        spans = _spans(inputs["group_list"], self.m) or {0: slice(0, 0)}
        groups = [expected_product(a[rows], b[group], hf32) for group, rows in spans.items()]
        values = np.concatenate([group.values for group in groups])
        wanted = Expected(values, groups[0].relative, np.concatenate([group.absolute for group in groups]))
        return [compare("c", outputs["c"][: len(values)], wanted)]

    @property
    def _rows_in_groups(self) -> int:
        return max((span.stop for span in self.spans.values()), default=0)

    def _even_split(self, *_: object) -> np.ndarray:
        return np.arange(1, self.groups + 1) * self.m // self.groups


def _spans(group_list: np.ndarray, m: int) -> dict[int, slice]:
    """The rows of each group that is not empty."""
    bounds = list(pairwise([0, *group_list.tolist()]))
    for group, (first, end) in enumerate(bounds):
        if end < first:
            raise UsageError(
                f"group_list falls from {first} to {end} at group {group}; "
                "it holds each group's end row, which is the running sum of the sizes"
            )
        if end > m:
            raise UsageError(f"group_list ends group {group} at row {end}, past the {m} rows of a")
    return {group: slice(first, end) for group, (first, end) in enumerate(bounds) if end > first}
