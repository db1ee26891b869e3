"""A launch that does nothing."""

from ascend_sim.lang import Kernel


class Empty(Kernel):
    """Its time is that of starting its blocks."""

    def setup(self, host):
        pass

    async def aiv(self, core):
        pass
