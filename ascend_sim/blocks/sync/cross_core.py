"""The flags by which cores wait for each other."""

from ascend_sim.arch import architecture_of
from ascend_sim.hardware.units import Pipe
from ascend_sim.runtime.cores import Core

_AIV_BARRIER_ID = 8


async def aiv_barrier(core: Core) -> None:
    """Every vector core waits until the stores of all of them are complete."""
    core.cross_core_set_flag(0, Pipe.MTE3, _AIV_BARRIER_ID)
    await core.cross_core_wait_flag(_AIV_BARRIER_ID)


class ThrottledFlag:
    """Cube to vectors on flag 0, with a reply on flag 1 often enough that no counter overflows."""

    def __init__(self, core: Core) -> None:
        self._core = core
        self._count = 0

    async def set(self) -> None:
        self._core.cross_core_set_flag(2, Pipe.FIX, 0)
        if self._is_due():
            await self._core.cross_core_wait_flag(1)

    async def wait(self) -> None:
        await self._core.cross_core_wait_flag(0)
        if self._is_due():
            self._core.cross_core_set_flag(2, Pipe.MTE3, 1)

    def _is_due(self) -> bool:
        self._count += 1
        return self._count % architecture_of(self._core.soc).cross_core_count_limit == 0
