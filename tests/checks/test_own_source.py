"""A call that writes over its own source is named as that overlap."""

import numpy as np
import pytest
from support.adhoc import assert_reported, assert_silent
from support.ub import in_ub, kinds, run_in_ub

from ascend_sim.lang import (
    CmpMode,
    GatherMaskParams,
    Pipe,
    TransDataTo5HDParams,
    float16,
    float32,
    uint32,
)

VALUES = np.arange(2048, dtype=float32)
REVERSED = np.arange(128, dtype=uint32)[::-1] * 4


def halves(tensor):
    return tensor.reinterpret_cast(float16)


def rows(tensor):
    return [tensor[8 * row :] for row in range(16)]


TWO_REPEATS = GatherMaskParams(1, 2)
TWICE = TransDataTo5HDParams(False, False, 2, 16, 16)


@pytest.mark.parametrize(
    ("call", "clash", "severity"),
    [
        (lambda core, to, x, at: core.brcb(to, x, 2), 0, "error"),  # here
        (lambda core, to, x, at: core.brcb(to, x[48:], 1), 0, "warning"),  # here
        (lambda core, to, x, at: core.gather(to, x, at, 0, 128), 0, "error"),  # here
        (lambda core, to, x, at: core.gather(to, x, at[64:], 0, 64), 0, "warning"),  # here
        (lambda core, to, x, at: core.block_reduce_sum(to, x, 128), 64, "error"),  # here
        (lambda core, to, x, at: core.whole_reduce_max(to, x, 256), 128, "error"),  # here
        (lambda core, to, x, at: core.reduce_sum(x[1024:], x, to, 64, 4, 8), 64, "error"),  # here
        (lambda core, to, x, at: core.sort32(to, x, at, 4), 0, "error"),  # here
        (lambda core, to, x, at: core.compare(to, x, x, CmpMode.LT, 128), 64, "error"),  # here
        (lambda core, to, x, at: core.gather_mask(to, x, 1, False, 0, TWO_REPEATS), 64, "error"),  # here
        (lambda core, to, x, at: core.trans_data_to_5hd(rows(to), rows(x), TWICE), 128, "error"),  # here
        (lambda core, to, x, at: core.transpose(halves(to), halves(x)), 8, "warning"),  # here
        (lambda core, to, x, at: core.data_copy(to, x, 256), 8, "error"),  # here
    ],
)
def test_a_result_over_its_source(call, clash, severity):
    def run(start):
        return run_in_ub(lambda core, x, at: call(core, x[start:], x, at), VALUES, REVERSED)

    assert_reported(run(clash), "overlap", says=["overlaps its own source"], severity=severity)
    assert_silent(run(512))


@pytest.mark.parametrize(
    "call",
    [
        lambda core, x: core.block_reduce_sum(x, x),
        lambda core, x: core.reduce_sum(x, x, x, 64, 32, 8),
        lambda core, x: core.reduce_max(x, x, x, 2048),
        lambda core, x: core.gather_mask(x, x, 2, False, 0, GatherMaskParams(1, 8)),
        lambda core, x: core.trans_data_to_5hd(rows(x), rows(x), TWICE),
        lambda core, x: core.data_copy(x, x[8:], 256),
    ],
)
def test_a_result_may_replace_what_has_been_read(call):
    assert_silent(run_in_ub(call, VALUES))


def test_junk_that_an_overlap_brings_to_the_output_is_not_reported_apart():
    def operation(core, out):
        whole = core.ub.alloc(64, float32)
        core.duplicate(whole[48:], 1, 2)
        core.pipe_barrier(Pipe.V)
        core.brcb(whole, whole[48:], 1)  # here
        core.pipe_barrier(Pipe.V)
        core.adds(out, whole[48:], 0, 2)

    assert_reported(run_in_ub(operation, VALUES[:2]), "overlap")


def test_the_tail_of_a_gather_reads_what_its_body_wrote():
    def gather(core, x, at):
        core.gather(x, x, at, 0, 72)  # here

    result = run_in_ub(gather, VALUES, REVERSED, auto_sync=True)
    assert_reported(result, "overlap", says=["UB bytes 224..256"])


def test_a_gather_may_leave_its_source():
    result = run_in_ub(
        lambda core, out, x, at: core.gather(out, x[:64], at, 0, 128), VALUES[:128], VALUES, REVERSED
    )
    assert kinds(result) == [("out_of_bounds", "warning")]
    assert result.outputs["out"].tolist() == list(range(128))[::-1]


@pytest.mark.parametrize(("name", "neutral"), [("muls", 1), ("adds", 0)])
@pytest.mark.parametrize(("dtype", "bits"), [(float16, 0x7F80), (float32, 2**32 - 5)], ids=str)
def test_arithmetic_that_is_used_to_move_other_bits(name, neutral, dtype, bits):
    def move(core, dst, src):
        getattr(core, name)(dst.reinterpret_cast(dtype), src.reinterpret_cast(dtype), neutral)  # here

    words = np.array([1, bits], f"u{dtype.itemsize}")
    found = assert_reported(run_in_ub(move, words, words), "unexpected_result", severity="warning")
    assert found.byte_range[1] - found.byte_range[0] == dtype.itemsize
    in_ub(move, words, np.array([1, np.nan], dtype).view(words.dtype))
