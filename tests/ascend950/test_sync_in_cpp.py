"""The copies and the synchronisation of the Ascend 950, through their C++ forms."""

from pathlib import Path

import numpy as np
import pytest
from support.adhoc import assert_silent

import ascend_sim as sim

CASES = [
    "PADDED",
    "DIMENSIONS",
    "INTRINSICS",
    "THROUGH_L1",
    "WRONG_PIPE",
    "MAILBOX",
    "EARLY_MAILBOX",
    "LIMITS",
]
GIVEN = np.arange(256, dtype=np.int32)
# What each case leaves, by the word that each run starts at. The rest is 0.
WANTED = {
    "PADDED": {
        0: [0, 1, 2, 1, 2, 3, 2, 3, 4, *[77] * 7],
        16: [100, 101, 102, 101, 102, 103, 102, 103, 104, *[77] * 7],
        32: [5, *[0x38383838] * 7],
    },
    "DIMENSIONS": {0: GIVEN[:12].reshape(3, 4).T.ravel(), 16: [10, 10, 10, 12, 14, 14], 24: [0x21212107]},
    "INTRINSICS": {0: [9, 0, 1, *[9] * 5], 8: [9, 20, 21, *[9] * 5], 16: [5, 5, 0, 3, 1, 4]},
    "THROUGH_L1": {0: GIVEN},
    "MAILBOX": {0: [1234]},
    "LIMITS": {0: [0x7FA00000], 8: [0xFBFF], 16: [0x0080], 24: [2**31 - 1]},
}


@pytest.fixture(scope="module")
def kernel():
    return sim.compile(Path(__file__).with_name("programs") / "sync_and_copies.asc", soc="Ascend950PR_9589")


def run(kernel, case):
    return kernel.run(GIVEN, sim.Output(256, np.int32), CASES.index(case))


@pytest.mark.parametrize("case", WANTED)
def test_a_sound_case_is_right_and_silent(kernel, case):
    want = np.zeros(256, np.int32)
    for start, words in WANTED[case].items():
        want[start : start + len(words)] = words
    assert_silent(result := run(kernel, case))
    np.testing.assert_array_equal(result.outputs["results"], want)


@pytest.mark.parametrize(("case", "words"), [("WRONG_PIPE", "holds only V"), ("EARLY_MAILBOX", "SSBuffer")])
def test_a_faulty_twin_races(kernel, case, words):
    assert any(found.kind == "race" and words in str(found) for found in run(kernel, case).diagnostics)
