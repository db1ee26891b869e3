"""The phases of a blocked matrix inverse: P·A = L·U, then U⁻¹, then X·L = U⁻¹, then the column swaps.

Every core runs the one schedule, so they all meet at the same SyncAlls. The cube cores do its
GEMMs, the vector cores its updates, and vector core 0 the rest.
"""

from ascend_sim.blocks.block.config import MmadConfig
from ascend_sim.blocks.block.mmad import BlockMmad
from ascend_sim.blocks.block.policies import MmadPingpong
from ascend_sim.blocks.epilogue.half_tile import AlphaBetaEpilogue
from ascend_sim.blocks.scheduler.swizzle import GemmIdentityBlockSwizzle, TileGrid
from ascend_sim.blocks.solver.lu import ScalarLu
from ascend_sim.blocks.solver.triangular import Triangles
from ascend_sim.blocks.tile.shape import GemmShape
from ascend_sim.common import limits
from ascend_sim.hardware.units import CoreKind, Pipe
from ascend_sim.lang import Core
from ascend_sim.layout.dtypes import float32
from ascend_sim.layout.tensor import Tensor
from ascend_sim.runtime.kernel import Host

PANEL = 64
_GEMM = MmadConfig(MmadPingpong(unit_flag=True), GemmShape(128, 128, 256), GemmShape(128, 128, 64), float32)


class BlockedInverse:
    """Inverts `a` in place. W ends up holding L and V holding U⁻¹; T takes the GEMMs' results."""

    def __init__(self, host: Host, a: Tensor, pivots: Tensor) -> None:
        n = a.shape[0]
        _GEMM.require_fit(host.soc)
        host.require_one_round("the blocked inverse")
        limits.ISSUES.require(2 * n * n, f"inverting a matrix of order {n}")
        workspace = host.workspace("workspace", 2 * n * (n + PANEL), float32)
        self.a, self.pivots = a, pivots
        self.w = workspace.with_layout((n, n))
        self.gap = workspace[n * n :]
        self.v = workspace[n * (n + PANEL) :].with_layout((n, n))
        self.t = workspace[n * (2 * n + PANEL) :]

    async def __call__(self, core: Core) -> None:
        schedule = _Schedule(core, self)
        await schedule.factor()
        await schedule.invert_upper()
        await schedule.solve()


class _Schedule:
    def __init__(self, core: Core, tensors: BlockedInverse) -> None:
        self.core = core
        self.a, self.w, self.v, self.t, self.gap = tensors.a, tensors.w, tensors.v, tensors.t, tensors.gap
        self.n = self.a.shape[0]
        self.panels = [(first, min(self.n, first + PANEL)) for first in range(0, self.n, PANEL)]
        self.is_cube = core.kind is CoreKind.AIC
        self.leads = not self.is_cube and core.block_idx == 0
        self.lu = ScalarLu(core, self.a, tensors.pivots)
        self.triangles = Triangles(core, aligned=self.n % 8 == 0)

    async def factor(self) -> None:
        core, a, n = self.core, self.a, self.n
        for p, e in self.panels:
            l_inverse, product = self.t.with_layout((e - p, e - p)), self.w.with_layout((n - e, n - e))
            if self.leads:
                self._flush()
                await self.lu.factor_panel(p, e)
                if p > 0:
                    await self.lu.swap_rows(p, e, slice(0, p))
                if e < n:
                    await self.lu.swap_rows(p, e, slice(e, n))
                    await self.triangles.invert_unit_lower(l_inverse, a[p:e, p:e])
                self._flush()
            await self._gemm(a[p:e, e:], l_inverse, a[p:e, e:])
            await self._gemm(product, a[e:, p:e], a[p:e, e:], after_barrier=False)
            await self._update(a[e:, e:], -1, product, a[e:, e:])
            await core.sync_all()
        if self.leads:
            await self.triangles.copy_triangle(self.w, a, upper=False)
            await self.triangles.copy_triangle(self.v, a, upper=True)
        if not self.is_cube:
            await core.pipe_barrier(Pipe.ALL)
            core.data_cache_clean_and_invalid()

    async def invert_upper(self) -> None:
        v = self.v
        for index, (p, e) in enumerate(self.panels):
            if self.leads:
                await self.triangles.invert_upper(v[p:e, p:e])
                self._flush()
            if p > 0:
                await self._gemm(v[:p, p:e], v[:p, p:e], v[p:e, p:e])
            for first, end in self.panels[index + 1 :]:
                # The original computes this product and then spoils V with it. Its work is kept, with α = 0.
                product = self.t.with_layout((p, end - first))
                await self._gemm(product, v[:p, p:e], v[p:e, first:end])
                await self._update(v[:p, first:end], 0, product, v[:p, first:end])
            if p > 0:
                product = self.t.with_layout((p, e - p))
                await self._gemm(product, v[:p, :p], v[:p, p:e])
                if self.leads:
                    await self.triangles.copy_negated(v[:p, p:e], product)
        if self.leads:
            await self.triangles.copy_triangle(self.a, v, upper=True)
            self._flush()

    async def solve(self) -> None:
        a, n = self.a, self.n
        for p, e in reversed(self.panels):
            # L's inverse goes in the gap, since vector core 1 may still be reading T.
            l_inverse = self.gap.with_layout((e - p, e - p))
            product = self.t.with_layout((n if e < n else 0, e - p))
            await self._gemm(product, a[:, e:], self.w[e:, p:e])
            await self._update(a[:, p:e], -1, product, self.v[:, p:e])
            if self.leads:
                await self.triangles.invert_unit_lower(l_inverse, self.w[p:e, p:e])
                self._flush()
            await self._gemm(a[:, p:e], a[:, p:e], l_inverse)
        if self.leads:
            await self.lu.unpivot()

    def _flush(self) -> None:
        self.core.data_cache_clean_and_invalid()

    async def _gemm(self, c: Tensor, a: Tensor, b: Tensor, after_barrier: bool = True) -> None:
        """c = a·b between two SyncAlls, which remain when it is empty."""
        if after_barrier:
            await self.core.sync_all()
        if self.is_cube and c.size:
            async with BlockMmad(self.core, _GEMM) as block:
                for rows, cols, _ in _grid(c).tiles(self.core):
                    await block(a[rows], b[:, cols], c[rows, cols])
        await self.core.sync_all()

    async def _update(self, d: Tensor, alpha: float, product: Tensor, x: Tensor) -> None:
        """d = alpha·product + x. Both vector cores of a block follow its list of tiles."""
        if not self.is_cube and product.size:
            with AlphaBetaEpilogue(self.core, _GEMM.l1_tile, float32) as epilogue:
                for rows, cols, _ in _grid(d).tiles(self.core):
                    await epilogue(d[rows, cols], alpha, product[rows, cols], 1, x[rows, cols])


def _grid(output: Tensor) -> TileGrid:
    rows, cols = output.shape
    return TileGrid(rows, cols, _GEMM.l1_tile, GemmIdentityBlockSwizzle(1, 0))
