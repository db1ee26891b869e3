"""A kernel that touches as many distinct tiles as it has rows, for timing the checks."""

from dataclasses import dataclass

from ascend_sim.lang import HardEvent, Kernel, float16

COLS, PADDED, ROWS_AT_A_TIME = 100, 128, 512


@dataclass
class PaddedRows(Kernel):
    """Copies each row by itself into a wider matrix, and after a barrier copies another core's rows back."""

    rows: int

    def setup(self, host):
        self.x, self.y = (
            host.input("x", (self.rows, COLS), float16),
            host.output("y", (self.rows, COLS), float16),
        )
        self.padded = host.workspace("padded", (self.rows, PADDED), float16)

    def reference(self, x):
        return {"y": x}

    async def aiv(self, core):
        tile = core.ub.alloc((ROWS_AT_A_TIME, PADDED), float16)
        for shift, (dst, src) in enumerate([(self.padded, self.x), (self.y, self.padded)]):
            own = range((core.block_idx + shift) % core.block_num, self.rows, core.block_num)
            for first in range(0, len(own), ROWS_AT_A_TIME):
                some = list(enumerate(own[first : first + ROWS_AT_A_TIME]))
                for place, row in some:
                    core.data_copy_pad(tile[place, :COLS], src[row, :COLS])
                core.signal(HardEvent.MTE2_MTE3)
                for place, row in some:
                    core.data_copy_pad(dst[row, :COLS], tile[place, :COLS])
                core.signal(HardEvent.MTE3_MTE2)
                await core.advance()
            await core.sync_all()
