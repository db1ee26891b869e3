"""What the loads refuse or warn of, and how the tile form relates to them."""

import itertools

import numpy as np
import pytest
from support.adhoc import assert_reported, assert_silent, run_adhoc

from ascend_sim.lang import (
    AippInputFormat,
    AippParams,
    HardEvent,
    InitConstValueParams,
    LoadData2DParams,
    LoadData2dTransposeParams,
    LoadData3DParamsV2,
    LoadImageToLocalParams,
    float16,
    float32,
    int4,
    int8,
    l0c_layout,
    nZ,
    uint8,
    zN,
    zZ,
)

FLAT = LoadData2DParams(repeat_times=2, src_stride=1)
SQUARES = LoadData2dTransposeParams(repeat_times=2, src_stride=1, dst_gap=3)
IMAGE = LoadData3DParamsV2(l1_h=8, l1_w=8, channel_size=32, k_extension=32, m_extension=32)
ILLEGAL, RANGE, IGNORED = "illegal_instruction", "field_range", "ignored_parameter"


@pytest.mark.parametrize(
    ("name", "spaces", "dtype", "params", "kind", "says"),
    [
        ("load_data", "l0a l1", float16, FLAT._replace(repeat_times=256), RANGE, "0 to 255"),
        ("load_data", "l0a l1", float16, FLAT._replace(dst_gap=200), "out_of_bounds", "65536"),
        ("load_data", "l1 l1", float16, FLAT, ILLEGAL, "L0A or L0B"),
        ("load_data", "l0a l1", int8, FLAT._replace(if_transpose=True), ILLEGAL, "16-bit"),
        ("load_data", "l0a gm", int4, FLAT, ILLEGAL, "not int4"),
        ("load_data", "l1 gm", float16, FLAT._replace(addr_mode=1), ILLEGAL, "below 0"),
        ("load_data", "l0a l1", float16, SQUARES, ILLEGAL, "not LoadData2dTransposeParams"),
        # dav_c220's kernel_operator_mm_impl.h does not pass these fields on.
        ("load_data", "l0a l1", float16, FLAT._replace(addr_mode=1), IGNORED, "addrMode"),
        ("load_data", "l0b l1", int4, FLAT._replace(if_transpose=True), IGNORED, "ifTranspose"),
        ("load_data", "l0b gm", float16, FLAT._replace(if_transpose=True), IGNORED, "ifTranspose"),
        ("load_data_with_transpose", "l0a l1", int8, SQUARES._replace(addr_mode=1), IGNORED, "addrMode"),
        ("load_data_with_transpose", "l0a l1", int4, SQUARES, ILLEGAL, "not int4"),
        ("load_data_with_transpose", "l0b l1", int8, SQUARES._replace(dst_gap=0), ILLEGAL, "overlap"),
        ("load_data", "l0b l1", int8, IMAGE, ILLEGAL, "not int8"),
        ("load_data", "l0a l1", float16, IMAGE._replace(channel_size=18), ILLEGAL, "plus 4 or 8"),
        ("load_data", "l0a l1", float16, IMAGE._replace(m_extension=20), ILLEGAL, "multiple of 16"),
        ("load_data", "l0a l1", float16, IMAGE._replace(k_start_pt=8), ILLEGAL, "kStartPt"),
        ("load_data", "l0a l1", float16, IMAGE._replace(stride_w=64), RANGE, "1 to 63"),
        ("load_data", "l0a l1", float16, IMAGE._replace(filter_h=9), ILLEGAL, "larger"),
        ("load_data", "l0a l1", float16, IMAGE._replace(m_extension=65520), "out_of_bounds", "65536"),
        ("load_data", "l0a l1", float16, IMAGE._replace(f_matrix_ctrl=True), "no_effect", "FMATRIX_RIGHT"),
        ("fill", "l1", int8, InitConstValueParams(1, 1), ILLEGAL, "not int8"),
        ("fill", "l1", np.int16, InitConstValueParams(1, 1, 0, 40000), RANGE, "32767"),
        ("fill", "l0a", float16, InitConstValueParams(1), "no_effect", "blockNum"),
        ("load_image_to_local", "l1", int8, LoadImageToLocalParams(), ILLEGAL, "set_aipp_functions"),
    ],
)
def test_a_bad_load_is_reported_at_its_line(name, spaces, dtype, params, kind, says):
    async def aic(core, gm):
        operands = [gm.h if at == "gm" else getattr(core, at).alloc(8192, uint8) for at in spaces.split()]
        operands = [tensor.reinterpret_cast(dtype) for tensor in operands]
        getattr(core, name)(*operands, params)  # here

    severity = "warning" if kind in (IGNORED, "no_effect") else "error"
    assert_reported(run_adhoc(aic), kind, says=[says], severity=severity)


def test_an_image_takes_no_constant_padding_above_it():
    async def aic(core, gm):
        core.set_aipp_functions(gm.h.reinterpret_cast(uint8), AippInputFormat.RGB888_U8, AippParams())
        cut = LoadImageToLocalParams(4, 4, 0, 0, 8, top_pad_size=1)
        core.load_image_to_local(core.l1.alloc(4096, int8), cut)  # here

    assert_reported(run_adhoc(aic), ILLEGAL, says=["only to the left and right"])


@pytest.mark.parametrize(
    ("dtype", "source", "into"),
    list(itertools.product([int4, int8, float16, float32], [zN, nZ, zZ], ["l0a", "l0b"])),
)
def test_a_ragged_tile_keeps_its_elements_and_stays_inside_its_fractals(dtype, source, into):
    async def aic(core, gm):
        l1, raw = core.l1.alloc(source(128, 128, dtype), dtype), gm.h.reinterpret_cast(uint8)
        fractals = l1.reinterpret_cast(uint8)
        core.load_data(fractals, raw, LoadData2DParams(0, fractals.size // 512, 1))
        core.signal(HardEvent.MTE2_MTE1)
        dst = getattr(core, into).alloc((zZ if into == "l0a" else nZ)(40, 70, dtype), dtype)
        core.load_data(dst, l1[:40, :70])  # here
        core.dump(l1[:40, :70], "src")
        core.dump(dst, "dst")

    result = run_adhoc(aic)
    if (dtype, source, into) == (int4, nZ, "l0a"):
        assert_reported(result, ILLEGAL, says=["not int4"])
        return
    assert_silent(result)
    assert result.dumps["dst"]["aic0"][0].tobytes() == result.dumps["src"]["aic0"][0].tobytes()


@pytest.mark.parametrize("dtype", [float16, int8])
def test_a_tile_takes_the_time_of_a_load_for_each_band(dtype):
    def cycles(by_bands):
        async def aic(core, gm):
            l1a, l1b = (core.l1.alloc(zN(128, 128, dtype), dtype) for _ in range(2))
            a, b = core.l0a.alloc(zZ(128, 128, dtype), dtype), core.l0b.alloc(nZ(128, 128, dtype), dtype)
            c0 = 32 // dtype.itemsize
            for _ in range(50):
                if not by_bands:
                    core.load_data(a, l1a)
                    core.load_data(b, l1b)
                    continue
                for row in range(0, 128, 16):
                    core.load_data(a[row:], l1a[row:], LoadData2DParams(0, 128 // c0, 8))
                for row in range(0, 128, c0):
                    params = LoadData2dTransposeParams(0, 128 // c0, 128 // c0, c0 // 16 - 1)
                    core.load_data_with_transpose(b[row:], l1b[row:], params)

        return run_adhoc(aic).cycles

    assert cycles(True) == pytest.approx(cycles(False), rel=0.002)


@pytest.mark.parametrize("written_rows", [15, 16])
def test_a_3d_load_carries_unwritten_bytes_to_the_result_and_its_padding_is_defined(written_rows):
    async def aic(core, gm):
        l1 = core.l1.alloc(256, float16)
        a, b = core.l0a.alloc(zZ(32, 16, float16), float16), core.l0b.alloc(nZ(16, 16, float16), float16)
        c = core.l0c.alloc(l0c_layout(32, 16), float32)
        core.fill(l1, InitConstValueParams(1, written_rows, 0, 2))
        core.fill(b, InitConstValueParams(1, 1, 0, 1))
        core.signal(HardEvent.MTE2_MTE1)
        core.load_data(a, l1, LoadData3DParamsV2((8, 8, 0, 0), 1, 16, 16, 16, 32))  # here
        core.signal(HardEvent.MTE1_M)
        core.mmad(c, a, b, init=True)
        core.signal(HardEvent.M_FIX)
        core.fixpipe(gm.out, c)

    result = run_adhoc(aic, outputs={"out": ((32, 16), float32)})
    if written_rows == 16:
        assert_silent(result)
        np.testing.assert_array_equal(result.outputs["out"][:, 0], [0] * 8 + [32] * 16 + [0] * 8)
    else:
        assert_reported(result, "uninitialised", says=["L1 bytes 480..512", "[23:24, 0:16]"])
