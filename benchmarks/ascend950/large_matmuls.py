"""A·Bᵀ of 8192³ in tiles of 256×256, pipelined by hand. They are for timing alone."""

from dataclasses import KW_ONLY, dataclass
from typing import NamedTuple

from ascend_sim.blocks.sync.resources import set_all, wait_for_all
from ascend_sim.lang import (
    CO2Layout,
    Dn2NzParams,
    FixpipeConfig,
    FixpipeParamsArch3510,
    HardEvent,
    Kernel,
    LoadData2DMxParams,
    LoadData2DParamsV2,
    MmadParams,
    Pipe,
    bfloat16,
    float16,
    float32,
    fp4_e1m2,
    fp8_e8m0,
    l0c_layout,
    zN,
)

SIZE, TILE = 8192, 256
_WIDTH = 1024  # of a rectangle of C
_STRIPS = 4  # of 32 B, in one step along K
_READY = 8  # a cross-core flag
_SLOTS = (*((HardEvent.MTE1_MTE2, i) for i in range(4)), *((HardEvent.M_MTE1, i) for i in range(2)))


class _Buffers(NamedTuple):
    """Two stages of each, for A and B."""

    l1: tuple
    l0: tuple
    c: object


@dataclass
class Rectangles(Kernel):
    """The blocks take rectangles of C in turn, which are `height` tall, in bands of `band` rectangles."""

    height: int
    band: int
    _: KW_ONLY
    wide_result: bool = False  # fp32, and not fp16

    operand_type, k_tile, k_step = float16, 256, 64

    def setup(self, host):
        self.a, self.b = (host.input(name, (SIZE, SIZE), self.operand_type) for name in "ab")
        self.c = host.output("c", (SIZE, SIZE), self.result_type())

    def result_type(self):
        return float32 if self.wide_result else float16

    def corners(self, block, blocks):
        across = SIZE // _WIDTH
        for rectangle in range(block, SIZE // self.height * across, blocks):
            band, place = divmod(rectangle, self.band * across)
            column, row = divmod(place, self.band)
            first = (band * self.band + row) * self.height
            for left in range(column * _WIDTH, (column + 1) * _WIDTH, TILE):
                yield from ((top, left) for top in range(first, first + self.height, TILE))

    def buffers(self, core):
        def stages(a, b, depth):
            layout = zN(TILE, depth, self.operand_type)
            return tuple(tuple(each.alloc(layout, self.operand_type) for each in (a, b)) for _ in range(2))

        c = core.l0c.alloc(l0c_layout(TILE, TILE), float32)
        return _Buffers(stages(core.l1, core.l1, self.k_tile), stages(core.l0a, core.l0b, self.k_step), c)

    async def aic(self, core):
        buffers, turns = self.buffers(core), SIZE // self.k_tile
        fetch, multiply = core.routine(_fetch, any_address=True), core.routine(_multiply, buffers)
        set_all(core, _SLOTS)
        for corner in self.corners(core.block_idx, core.block_num):
            for turn in range(turns + 1):
                for operand in (0, 1) * (turn < turns):
                    tile = self.operand_tile(operand, corner[operand], turn)
                    fetch(buffers.l1[turn % 2][operand], 2 * operand + turn % 2, tile)
                if turn:
                    multiply((turn - 1) % 2, turn == 1, turn == turns)
            self.store(core, self.c.get_tile(corner, (TILE, TILE)), buffers.c)
            await core.advance()
        wait_for_all(core, _SLOTS)

    def operand_tile(self, operand, row, turn):
        return (self.a, self.b)[operand].get_tile((row, turn * self.k_tile), (TILE, self.k_tile))

    def store(self, core, target, c):
        core.fixpipe(target, c, unit_flag=3)


def _fetch(core, buffer, slot, tile):
    core.wait_flag(HardEvent.MTE1_MTE2, slot)
    core.data_copy(buffer, tile)
    core.set_flag(HardEvent.MTE2_MTE1, slot)


def _strips_of(step):
    return LoadData2DParamsV2(0, step * _STRIPS, TILE // 16, _STRIPS, TILE // 16, TILE // 16)


def _multiply(core, buffers, stage, begins, ends):
    """The four steps of one k-tile."""
    for step in range(4):
        core.wait_flag(HardEvent.M_MTE1, step % 2)
        for slot in (stage, 2 + stage) * (step == 0):
            core.wait_flag(HardEvent.MTE2_MTE1, slot)
        for dst, src in zip(buffers.l0[step % 2], buffers.l1[stage], strict=True):
            core.load_data(dst, src, _strips_of(step))
        for slot in (stage, 2 + stage) * (step == 3):
            core.set_flag(HardEvent.MTE1_MTE2, slot)
        core.signal(HardEvent.MTE1_M, step % 2)
        unit_flag = 3 if ends and step == 3 else 2
        params = MmadParams(TILE, TILE, 64, unit_flag=unit_flag, cmatrix_init_val=begins and step == 0)
        core.mmad(buffers.c, *buffers.l0[step % 2], params)
        core.set_flag(HardEvent.M_MTE1, step % 2)


class Scaled(Rectangles):
    """In MX fp4, and without the unit flag. One load of scales serves four k-tiles."""

    operand_type, k_tile, k_step = fp4_e1m2, 512, 256

    def setup(self, host):
        super().setup(host)
        # They are moved in pairs, as 16-bit elements.
        self.scales = [host.input(name, (SIZE, SIZE // 64), float16) for name in ("scale_a", "scale_b")]

    def result_type(self):
        return bfloat16

    async def aic(self, core):
        buffers, turns, pairs = self.buffers(core), SIZE // self.k_tile, 4 * self.k_tile // 64
        scales = tuple(tuple(core.l1.alloc(TILE * pairs, float16) for _ in "ab") for _ in range(2))
        by_columns = Dn2NzParams(1, pairs, TILE, 0, SIZE // 64, pairs, 1, 0)
        multiply = core.routine(_multiply_scaled, buffers, scales)
        set_all(core, _SLOTS)
        for corner in self.corners(core.block_idx, core.block_num):
            for turn in range(turns + 1):
                if turn < turns:
                    core.wait_flag(HardEvent.MTE1_MTE2, turn % 2)
                    for operand, row in enumerate(corner):
                        core.data_copy(buffers.l1[turn % 2][operand], self.operand_tile(operand, row, turn))
                    core.set_flag(HardEvent.MTE2_MTE1, turn % 2)
                # Each load of scales is asked for as soon as its stage is free.
                if (load := {0: 0, 1: 1, 5: 2, 9: 3}.get(turn)) is not None:
                    core.wait_flag(HardEvent.MTE1_MTE2, 2 + load % 2)
                    for dst, src, row in zip(scales[load % 2], self.scales, corner, strict=True):
                        core.data_copy(dst, src[row:, load * pairs :], by_columns)
                    core.set_flag(HardEvent.MTE2_MTE1, 2 + load % 2)
                if turn:
                    multiply((turn - 1) % 8, turn == 1)
            core.signal(HardEvent.M_FIX)
            core.fixpipe(self.c.get_tile(corner, (TILE, TILE)), buffers.c)
            core.signal(HardEvent.FIX_M)
            await core.advance()
        wait_for_all(core, _SLOTS)


def _multiply_scaled(core, buffers, scales, turn, begins):
    """The two steps of one k-tile."""
    stage, (scale_stage, quarter) = turn % 2, divmod(turn, 4)
    for step in range(2):
        core.wait_flag(HardEvent.M_MTE1, step)
        for slot in ([stage] + [2 + scale_stage] * (quarter == 0)) * (step == 0):
            core.wait_flag(HardEvent.MTE2_MTE1, slot)
        of_scales = LoadData2DMxParams(0, 4 * (2 * quarter + step), TILE // 16, 4, 32, 4)
        for dst, src, own in zip(buffers.l0[step], buffers.l1[stage], scales[scale_stage], strict=True):
            core.load_data(dst, src, own.reinterpret_cast(fp8_e8m0), _strips_of(step), of_scales)
        for slot in ([stage] + [2 + scale_stage] * (quarter == 3)) * (step == 1):
            core.set_flag(HardEvent.MTE1_MTE2, slot)
        core.signal(HardEvent.MTE1_M, step)
        params = MmadParams(TILE, TILE, 256, cmatrix_init_val=begins and step == 0)
        core.mmad_mx(buffers.c, *buffers.l0[step], params)
        core.set_flag(HardEvent.M_MTE1, step)


@dataclass
class WithRelu(Rectangles):
    """Each vector core takes the ReLU of half of each tile, which comes through GM or straight to its UB."""

    _: KW_ONLY
    into_ub: bool = False
    wide_result: bool = True

    def store(self, core, target, c):
        if self.into_ub:
            params = FixpipeParamsArch3510(TILE, TILE, TILE, TILE, unit_flag=3, dual_dst_ctl=1)
            core.fixpipe(self.in_ub, c, params, config=FixpipeConfig(CO2Layout.ROW_MAJOR, True))
        else:
            super().store(core, target, c)
        core.cross_core_set_flag(2, Pipe.FIX, _READY)

    def buffers(self, core):
        self.in_ub = core.ub.alloc((TILE // 2, TILE), float32)
        return super().buffers(core)

    async def aiv(self, core):
        x = core.ub.alloc((TILE // 2, TILE), float32)
        for top, left in self.corners(core.block_idx // 2, core.block_num):
            await core.cross_core_wait_flag(_READY)
            _relu(core, x, self.c[top:, left:], self.into_ub)


@dataclass
class Relu(Rectangles):
    """That of `WithRelu` alone, in place."""

    _: KW_ONLY
    wide_result: bool = True

    async def aic(self, core):
        pass

    async def aiv(self, core):
        x = core.ub.alloc((TILE // 2, TILE), float32)
        for top, left in self.corners(core.block_idx // 2, core.block_num):
            _relu(core, x, self.c[top:, left:], False)
            await core.advance()


def _relu(core, x, tile, is_in_ub):
    """The measured kernels write a second buffer in UB's reserve. This one works in place."""
    half = tile.get_tile((core.sub_block_idx * TILE // 2, 0), x.shape)
    if not is_in_ub:
        core.data_copy_pad(x, half)
        core.signal(HardEvent.MTE2_V)
    core.relu(x, x, x.size)
    core.signal(HardEvent.V_MTE3)
    core.data_copy_pad(half, x)
    core.signal(HardEvent.MTE3_V if is_in_ub else HardEvent.MTE3_MTE2)
