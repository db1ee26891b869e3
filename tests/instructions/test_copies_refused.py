"""Copies that the chip cannot make are refused, with the user's line and the limit."""

import pytest
from support.adhoc import assert_reported, assert_silent, run_adhoc
from support.raw_copies import run_copy

from ascend_sim.lang import (
    AtomicDtype,
    AtomicOp,
    DataCopyExtParams,
    DataCopyPadExtParams,
    DataCopyParams,
    Nd2NzParams,
    Nz2NdParamsFull,
    SliceInfo,
    float16,
    float32,
    int8,
    int64,
    uint8,
)

RANGE, ILLEGAL = "field_range", "illegal_instruction"
ROW = [SliceInfo(0, 15, 0, 1, 16)]


@pytest.mark.parametrize(
    ("path", "dtype", "params", "kind", "words"),
    [
        ("gm>ub", float16, [DataCopyParams(4096, 0, 0, 0)], RANGE, "0 to 4095"),
        ("gm>l1", float16, [Nd2NzParams(1, 2, 16, 0, 0, 1, 1, 0)], RANGE, "srcDValue"),
        ("gm>l1", float16, [Nd2NzParams(2, 1, 16, 16, 16, 1, 1, 8)], "alignment", "16 bytes apart"),
        ("gm>l1", int64, [Nd2NzParams(1, 1, 4, 0, 4, 1, 1, 0)], ILLEGAL, "up to 32 bits"),
        ("ub>gm", float16, [Nd2NzParams(1, 1, 16, 0, 16, 1, 1, 0)], ILLEGAL, "from GM to L1"),
        ("gm>ub", float32, [Nd2NzParams(1, 2, 16, 0, 16, 4, 1, 0)], RANGE, "two blocks"),
        ("ub>gm", int8, [Nz2NdParamsFull(1, 1, 16, 1, 1, 16, 1)], ILLEGAL, "16 or 32 bits"),
        ("ub>gm", float16, [Nz2NdParamsFull(1, 1, 20, 1, 1, 32, 1)], ILLEGAL, "multiple of 16"),
        ("gm>ub", float16, [ROW, [SliceInfo(0, 20, 0, 1, 32)]], ILLEGAL, "whole number of bursts"),
        ("gm>ub", float16, [ROW, [SliceInfo(0, 31, 0, 1, 32)]], ILLEGAL, "the same burstLen"),
        ("gm>ub", float16, [ROW, ROW, 2], RANGE, "dimValue"),
        ("gm>l1", float16, [ROW, ROW], ILLEGAL, "from GM to UB"),
        ("gm>ub", float16, [DataCopyExtParams(1, 32)], ILLEGAL, "parameter structs"),
        ("gm>ub", float16, [16.0], ILLEGAL, "not 16.0"),
    ],
)
def test_data_copy(path, dtype, params, kind, words):
    def copy(core, dst, src):
        core.data_copy(dst, src, *params)  # here

    assert_reported(run_copy(path, dtype, copy), kind, says=[words])


@pytest.mark.parametrize(
    ("path", "dtype", "params", "kind", "words"),
    [
        ("gm>ub", float16, [DataCopyExtParams(1, 3)], ILLEGAL, "whole number of elements"),
        ("gm>ub", float16, [DataCopyExtParams(1, 2), DataCopyPadExtParams(True, 17)], RANGE, "0 to 32"),
        (
            "gm>ub",
            int64,
            [DataCopyExtParams(1, 8), DataCopyPadExtParams(True, 1, 0, 5)],
            ILLEGAL,
            "only with 0",
        ),
        (
            "gm>ub",
            int8,
            [DataCopyExtParams(1, 8), DataCopyPadExtParams(True, 1, 0, 300)],
            ILLEGAL,
            "fit int8",
        ),
        ("ub>gm", float16, [DataCopyExtParams(1, 2), DataCopyPadExtParams()], ILLEGAL, "takes no"),
        ("gm>l1", float16, [DataCopyExtParams(1, 2)], ILLEGAL, "between GM and UB"),
    ],
)
def test_data_copy_pad(path, dtype, params, kind, words):
    def copy(core, dst, src):
        core.data_copy_pad(dst, src, *params)  # here

    assert_reported(run_copy(path, dtype, copy), kind, says=[words])


def test_a_loop_of_like_copies_is_checked_at_every_address():
    def copy(core, dst, src):
        for first in range(0, src.size + 1, 4096):
            core.data_copy(dst[first // 64 :], src[first:], 32)  # here

    assert_reported(run_copy("gm>ub", float16, copy), "out_of_bounds", says=["64 bytes"])


def test_an_atomic_type_that_the_chip_lacks():
    async def aiv(core, gm):
        core.set_atomic_add(uint8)  # here

    found = run_adhoc(aiv=aiv).diagnostics[0]
    assert found.kind == ILLEGAL and "not uint8" in found.message


def test_the_store_config_reads_back():
    seen = []

    async def aiv(core, gm):
        seen.append(core.get_store_atomic_config())
        core.set_store_atomic_config(AtomicDtype.ATOMIC_F16, AtomicOp.ATOMIC_SUM)
        seen.append(core.get_store_atomic_config())

    assert_silent(run_adhoc(aiv=aiv))
    assert seen == [(0, 0), (2, 0)]
