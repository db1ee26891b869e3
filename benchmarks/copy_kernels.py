"""The whole-chip copy cases of asc-devkit's data_copy example: loads only, into one buffer, with no flags."""

from dataclasses import KW_ONLY, dataclass

from ascend_sim.lang import Kernel, float16, zN


@dataclass
class Copy(Kernel):
    """Each core walks its rows in tiles, left to right. With `shared`, every core reads all the rows."""

    rows: int
    cols: int
    tile_rows: int
    tile_cols: int
    _: KW_ONLY
    strips: int = 1
    passes: int = 1  # over each strip of columns, before the next
    shared: bool = False
    rotated: bool = False
    l2_bypass: bool = False

    def setup(self, host):
        self.matrix = host.input("x", (self.rows, self.cols), float16)
        if self.l2_bypass:
            self.matrix = self.matrix.bypassing_l2()

    async def read(self, core, copy, buffer):
        share = self.rows if self.shared else self.rows // core.block_num
        first = 0 if self.shared else core.block_idx * share
        bands = list(range(first, first + share, self.tile_rows))
        turn = core.block_idx % len(bands) if self.rotated else 0
        width = -(-self.cols // self.strips)
        for left in range(0, self.cols, width):
            for row in (bands[turn:] + bands[:turn]) * self.passes:
                for col in range(left, min(self.cols, left + width), self.tile_cols):
                    copy(buffer, self.matrix.get_tile((row, col), (self.tile_rows, self.tile_cols)))
                await core.advance()


class ToUb(Copy):
    async def aiv(self, core):
        await self.read(core, core.data_copy_pad, core.ub.alloc((self.tile_rows, self.tile_cols), float16))


class ToL1(Copy):
    async def aic(self, core):
        await self.read(
            core, core.data_copy, core.l1.alloc(zN(self.tile_rows, self.tile_cols, float16), float16)
        )
