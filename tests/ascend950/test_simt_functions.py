"""SIMT functions among a vector core's other work on the Ascend 950."""

import numpy as np
import pytest
from support.simt import IN, Program

from ascend_sim.layout.dtypes import bfloat16

FUNCTIONS = Program("simt_functions.cpp")


def test_threads_work_between_queues():
    wanted = IN.astype(np.float32).astype(bfloat16).reshape(-1, 512)[:, ::-1]
    np.testing.assert_array_equal(FUNCTIONS.out("pipeline"), wanted.ravel().astype(np.int32))


def test_a_copy_may_fill_a_gap_between_scattered_stores():
    wanted = np.zeros_like(IN)
    wanted[IN[:60] ** 2], wanted[904:912] = IN[1:61], -1
    np.testing.assert_array_equal(FUNCTIONS.out("beside_copy"), wanted)


def test_a_barrier_of_the_cores_orders_their_threads():
    np.testing.assert_array_equal(FUNCTIONS.out("phases")[2048:3072], np.roll(IN[:1024], -256) + 2)


def test_threads_see_what_a_copy_has_stored():
    np.testing.assert_array_equal(FUNCTIONS.out("after_copy")[:96], np.repeat([20, 11, 21], 32))


def test_the_c_api_copies_locks_and_computes_around_threads():
    wanted = IN[:256].reshape(16, 16)[:, :8].ravel() ** 2
    wanted[:100] = np.where(wanted > 100, -wanted, wanted + 1)[:100]
    np.testing.assert_array_equal(FUNCTIONS.out("c_api")[:128], wanted)


@pytest.mark.parametrize(
    ("case", "flaw", "kind", "says"),
    [
        ("pipeline", 1, "race", ("MTE2 writes", "V reads (SIMT_LOAD")),
        ("pipeline", 2, "race", ("V writes (SIMT_STORE", "MTE3 reads")),
        ("pipeline", 3, "uninitialised", ("SIMT_LOAD of thread 120", "that the host copies")),
        ("beside_copy", 1, "race", ("bytes 3600..3604", "MTE3 writes", "SIMT_STORE")),
        ("phases", 1, "race", ("a write and a read on GM 'gm1'", "thread 0")),
        ("c_api", 1, "race", ("MTE2 writes", "SIMT_LOAD")),
        ("near_cache", 1, "out_of_bounds", ("thread 32 writes", "the SIMT data cache starts at 221184")),
    ],
)
def test_a_flawed_twin_is_reported(case, flaw, kind, says):
    FUNCTIONS.assert_reported(case, flaw, kind, *says)


def test_buffers_must_leave_room_for_the_data_cache():
    FUNCTIONS.out("near_cache")
    FUNCTIONS.assert_reported("near_cache", 2, "out_of_bounds", "takes 225280 bytes", severity="warning")


@pytest.mark.parametrize(
    ("bits", "wanted"), [(0, [2**31 - 1] * 2), (1, [65504, 2**31 - 1]), (2, [65504] * 2)]
)
def test_ctrl_decides_whether_a_conversion_saturates(bits, wanted):
    assert FUNCTIONS.out("saturation", bits)[:4].tolist() == [*wanted, -3, 1000 // 7]


def test_an_explanation_finds_a_scattered_store():
    assert "SIMT_STORE" in str(FUNCTIONS.run("beside_copy").explain("gm1[400]"))


def test_a_thread_prints():
    assert "thread 0 of 1" in FUNCTIONS.run("saturation").program.stdout
