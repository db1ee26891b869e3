"""The Ascend 950's copies between GM and UB, against plain loops over their fields."""

from itertools import product

import numpy as np
import pytest
from support.adhoc import assert_reported, assert_silent, run_adhoc

from ascend_sim.lang import (
    DataCopyExtParams,
    DataCopyMVType,
    DataCopyPadExtParams,
    DataCopyParams,
    HardEvent,
    LoopModeParams,
    Nd2NzParams,
    NdDmaConfig,
    NdDmaLoopInfo,
    NdDmaParams,
    PaddingMode,
    Pipe,
    float32,
    fp4_e2m1,
    int16,
    int64,
    uint8,
)

SOC = "Ascend950PR_9589"
SIZE, FILL = 1024, -7
DATA = np.arange(1, SIZE + 1, dtype=np.int16)
LOADS, STORES = DataCopyMVType.OUT_TO_UB, DataCopyMVType.UB_TO_OUT


def run(load, data=DATA):
    """`load(core, tile, source)` works on a tile of FILL, which is then stored whole."""

    async def aiv(core, gm):
        tile = core.ub.alloc(SIZE, data.dtype)
        core.data_copy(tile, gm.fill)
        core.pipe_barrier(Pipe.MTE2)
        load(core, tile, gm.data)
        core.signal(HardEvent.MTE2_MTE3)
        core.data_copy(gm.out, tile)

    inputs = {"data": data, "fill": np.full(SIZE, FILL).astype(data.dtype)}
    return run_adhoc(aiv=aiv, inputs=inputs, outputs={"out": (SIZE, data.dtype)}, soc=SOC)


def loaded(load, data=DATA):
    assert_silent(result := run(load, data))
    return result.outputs["out"]


@pytest.mark.parametrize("mode", PaddingMode)
@pytest.mark.parametrize(("gap", "left", "right", "is_pad"), [(3, 0, 0, 0), (-5, 0, 0, 1), (0, 2, 13, 1)])
@pytest.mark.parametrize("turns", [(1, 1), (3, 2)])
def test_padded_loads(mode, gap, left, right, is_pad, turns):
    def load(core, tile, source):
        core.set_loop_mode_para(LoopModeParams(*turns, 2 * 50, 2 * 144, 2 * 301, 2 * 448), LOADS)
        padding = DataCopyPadExtParams(bool(is_pad), left, right, 99)
        core.data_copy_pad(tile, source, DataCopyExtParams(3, 2 * 5, 2 * gap, 1), padding, mode=mode)
        core.reset_loop_mode_para(LOADS)

    want = np.full(SIZE, FILL, int16)
    for inner, outer in product(*map(range, turns)):
        rows = [list(DATA[inner * 50 + outer * 301 + row * (5 + gap) :][:5]) for row in range(3)]
        if mode is PaddingMode.Compact:
            pieces = [[x for row in rows for x in row]]
        else:
            pieces = [[99] * left + row + [99] * right for row in rows]
        at = inner * 144 + outer * 448
        for piece in pieces:
            piece += [99 if is_pad else piece[0]] * (-len(piece) % 16)
            want[at : at + len(piece)] = piece
            at += len(piece) + 16
    np.testing.assert_array_equal(loaded(load), want)


@pytest.mark.parametrize(("mode", "pitch"), [(PaddingMode.Normal, 16), (PaddingMode.Compact, 5)])
@pytest.mark.parametrize("is_atomic", [False, True])
def test_stores_in_loop_mode(mode, pitch, is_atomic):
    step = 0 if is_atomic else 40

    async def aiv(core, gm):
        tile = core.ub.alloc(SIZE, int16)
        core.data_copy(tile, gm.data)
        core.signal(HardEvent.MTE2_MTE3)
        core.data_copy(gm.out, tile)
        core.pipe_barrier(Pipe.MTE3)
        if is_atomic:
            core.set_atomic_add()
        core.set_loop_mode_para(LoopModeParams(2, 1, 2 * 64, 2 * step), STORES)
        core.data_copy_pad(gm.out[100:], tile, DataCopyExtParams(3, 2 * 5, 0, 2 * 2), mode=mode)
        core.reset_loop_mode_para(STORES)
        core.set_atomic_none()

    want = DATA.copy()
    for turn, row, element in product(range(2), range(3), range(5)):
        at = 100 + turn * step + row * 7 + element
        want[at] = want[at] * is_atomic + DATA[turn * 64 + row * pitch + element]
    result = run_adhoc(aiv=aiv, inputs={"data": DATA}, outputs={"out": (SIZE, int16)}, soc=SOC)
    assert_silent(result)
    np.testing.assert_array_equal(result.outputs["out"], want)


def test_loop_mode_repeats_copies_of_blocks_until_it_is_reset():
    def load(core, tile, source):
        core.set_loop_mode_para(LoopModeParams(2, 1, 2 * 100, 32), LOADS)  # here
        core.data_copy(tile, source, DataCopyParams(1, 1))

    result = run(load)
    assert_reported(result, "state_at_exit", says=["reset_loop_mode_para"], severity="warning")
    np.testing.assert_array_equal(result.outputs["out"][:33], [*DATA[:16], *DATA[100:116], FILL])


@pytest.mark.parametrize(
    ("loops", "params", "kind"),
    [
        (LoopModeParams(2, 1, 0, 48), DataCopyExtParams(1, 32), "alignment"),
        (LoopModeParams(2, 1, 2 * SIZE + 64, 32), DataCopyExtParams(1, 32), "out_of_bounds"),
        (LoopModeParams(1, 1), DataCopyExtParams(2, 32, -34), "field_range"),
        (LoopModeParams(1, 1), DataCopyExtParams(2, 32, 0, 65536), "field_range"),
    ],
)
def test_faulty_fields_are_refused(loops, params, kind):
    def load(core, tile, source):
        core.set_loop_mode_para(loops, LOADS)
        core.data_copy_pad(tile, source, params)  # here
        core.reset_loop_mode_para(LOADS)

    assert_reported(run(load), kind)


NDDMA = {
    "transpose": NdDmaLoopInfo((1, 20), (7, 1), (20, 7)),
    "broadcast": NdDmaLoopInfo((0, 3), (1, 40), (33, 6)),
    "padding": NdDmaLoopInfo((1, 30), (1, 16), (8, 3), (3, 1), (2, 2)),
    "five": NdDmaLoopInfo(
        (2, 0, 50, 7, 300), (1, 4, 8, 24, 96), (3, 2, 3, 2, 2), (1, 0, 0, 0, 1), (0, 0, 0, 2, 0)
    ),
}


@pytest.mark.parametrize("name", NDDMA)
@pytest.mark.parametrize(("dtype", "is_nearest"), [(int16, False), (uint8, True), (int64, False)])
def test_nddma(name, dtype, is_nearest):
    info, data, constant = NDDMA[name], DATA.astype(dtype), 0 if dtype == int64 else 99
    params, config = NdDmaParams(info, constant), NdDmaConfig(is_nearest)
    got = loaded(lambda core, tile, source: core.data_copy(tile, source, params, config=config), data)

    want, sizes = np.full(SIZE, FILL).astype(dtype), np.array(info.loop_size)
    left, right = (np.array(each or 0) for each in info[3:])
    for place in np.ndindex(*(left + sizes + right)):
        nearest = np.clip(place - left, 0, sizes - 1)
        is_data = is_nearest or (nearest == place - left).all()
        want[np.dot(place, info.loop_dst_stride)] = (
            data[nearest @ info.loop_src_stride] if is_data else constant
        )
    np.testing.assert_array_equal(got, want)


@pytest.mark.parametrize("refreshes", [True, False])
def test_nddma_needs_its_cache_emptied_after_a_store(refreshes):
    async def aiv(core, gm):
        tile, params = core.ub.alloc(64, gm.x.dtype), NdDmaParams(NdDmaLoopInfo((1,), (1,), (64,)))
        core.data_copy(tile, gm.x[0], params)
        core.signal(HardEvent.MTE2_MTE3)
        core.data_copy(gm.x[0, 32:], tile, 32)
        core.signal(HardEvent.MTE3_MTE2)
        if refreshes:
            core.nd_dma_dci()
        core.data_copy(tile, gm.x[0], params)

    assert [x.kind for x in run_adhoc(aiv=aiv, soc=SOC).diagnostics] == ["stale_load"] * (not refreshes)


def test_a_count_of_4_bit_elements_takes_half_as_many_bytes():
    def load(core, tile, source):
        core.data_copy(tile.reinterpret_cast(fp4_e2m1), source.reinterpret_cast(fp4_e2m1), 128)

    np.testing.assert_array_equal(loaded(load)[:33], [*DATA[:32], FILL])


def test_nd2nz_into_ub_cuts_fp32_into_strips_of_32_bytes():
    params, data = Nd2NzParams(1, 4, 16, 0, 16, 4, 1, 0), DATA.astype(float32)
    got = loaded(lambda core, tile, source: core.data_copy(tile, source, params), data)
    np.testing.assert_array_equal(got[:64], data[:64].reshape(4, 2, 8).swapaxes(0, 1).ravel())
