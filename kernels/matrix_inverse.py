"""catlass's matrix_inverse, with its two defects repaired and its missing events added."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ascend_sim.blocks import BlockedInverse
from ascend_sim.lang import Comparison, Core, Host, Kernel, UsageError, float32, int32, require_positive

_WORST_RESIDUAL = 0.1


@dataclass
class MatrixInverse(Kernel):
    """Inverts an fp32 matrix in place, by blocked LU with partial pivoting."""

    n: int = 64
    device_id: int = 0

    def setup(self, host: Host) -> None:
        require_positive(N=self.n)
        a = host.input("a", (self.n, self.n), float32, draw=_diagonally_dominant)
        inverse = host.output("inverse", a.shape, float32, over=a)
        if inverse != a:
            raise UsageError("matrix_inverse works in place, so 'inverse' must be the tensor 'a'")
        self.inverse = BlockedInverse(host, a, host.output("pivots", self.n, int32))

    async def aic(self, core: Core) -> None:
        await self.inverse(core)

    async def aiv(self, core: Core) -> None:
        await self.inverse(core)

    def verify(self, inputs: Mapping[str, np.ndarray], outputs: Mapping[str, np.ndarray]) -> list[Comparison]:
        """By the residual: the error of an inverse's entries grows with the matrix's condition number."""
        a = inputs["a"].astype(np.float64)
        if not np.isfinite(a).all():
            raise UsageError("the matrix holds NaN or infinity")
        residual = np.abs(a @ outputs["inverse"] - np.eye(self.n)).max()
        condition = np.linalg.cond(a, 1)
        unavoidable = condition * np.finfo(float32).eps
        allowed = min(max(1e-5, unavoidable), _WORST_RESIDUAL)
        if not residual <= allowed and unavoidable > _WORST_RESIDUAL:
            raise UsageError(
                f"the matrix is singular to fp32 precision: its condition number is {condition:.1e}"
            )
        summary = f"the largest entry of A·X − I is {residual:.2g}, and {allowed:.2g} is allowed"
        return [Comparison("inverse", bool(residual <= allowed), summary, rule="its residual")]


def _diagonally_dominant(rng: "np.random.Generator", shape: tuple[int, ...]) -> np.ndarray:
    return rng.uniform(-1, 1, shape) + shape[0] * np.eye(shape[0])
