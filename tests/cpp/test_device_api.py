"""The parts of the device headers that are written by hand, and a launch by name."""

from pathlib import Path

import numpy as np
import pytest

import ascend_sim as sim

FOLDER = Path(__file__).parent / "programs" / "api"
X = np.arange(1.0, 65)
QUADRUPLED = 4 * X + 1


def run(*args):
    files = [FOLDER / "main.cpp", FOLDER / "kernels.cpp"]
    return sim.run(files[0], *args, files=files, define=["TILING_KEY_VAR=2"])


def printed(result):
    return np.array(result.program.stdout.split(), float)


@pytest.mark.parametrize(
    ("name", "wanted"),
    [
        ("operators", np.where(X > 3, X - 3, X)),
        ("layouts", X.reshape(8, 8).T.ravel()),
        ("pool", X + 7 + 256 + 512),  # the tag, the first buffer's address, and the pool's top
        ("intrinsics", [*QUADRUPLED[:56], QUADRUPLED.sum(), QUADRUPLED.max(), *QUADRUPLED[2:8]]),
        ("folds", np.repeat(8 * np.arange(1, 9) + X.reshape(8, 8).sum(axis=1), 8)),
        ("ub", [-1, *X.cumsum()[1:]]),
        ("gm", 511 / 256 + (X == 1)),
        ("list", 224 * X),
        ("uncached", 3 * (X == 2)),
        ("tiling", [0.5, *1.5 * X]),
    ],
)
def test_a_kernel_gives_what_numpy_does(name, wanted):
    result = run(name, 0, 3, 0)
    assert not result.diagnostics
    np.testing.assert_allclose(printed(result), wanted, rtol=1e-8)


def test_the_cubes_intrinsics_and_fixpipes_of_bursts_multiply():
    a, b = np.random.default_rng(0).integers(-4, 5, (2, 32, 32)).astype(np.float16)
    product, (row, column) = a.astype(float) @ b.T, np.indices((32, 32))

    def as_fractals(x, order):
        return x.reshape(2, 16, 2, 16).transpose(order).reshape(32, 32)

    by_bands, by_strips = (0, 2, 1, 3), (2, 0, 1, 3)
    ways = [
        (a, b, product),
        (a.T, b.T, product),
        (as_fractals(a, by_bands), as_fractals(b, by_strips), product),
        (a, b, as_fractals(product, by_strips)),
        (a, b, product * (row < 9) * (column < 20)),
        (a, b, as_fractals(np.maximum(product, 0) * (row < 20), by_strips)),
        (a, b, product),
    ]
    kernel, c = sim.compile(FOLDER / "cube.cpp"), sim.Output(a.shape, a.dtype, initial=np.zeros_like(a))
    for way, (left, right, wanted) in enumerate(ways):
        result = kernel.run(left, right, c, way)
        assert not result.diagnostics, way
        np.testing.assert_array_equal(result.outputs["c"], wanted, f"way {way}")


def test_intrinsics_get_no_automatic_barriers():
    found = run("unordered").diagnostics
    assert found and {each.kind for each in found} == {"race"}


def test_fresh_gm_holds_zeros_and_counts_as_uninitialised():
    result = run("tail", 64, 8, 8)
    assert not printed(result).any() and [found.kind for found in result.diagnostics] == ["uninitialised"]


def test_another_chips_call_compiles_and_is_refused_if_it_runs():
    (found,) = run("other").diagnostics
    assert found.kind == "illegal_instruction" and "belongs to Ascend 950" in found.message


def test_a_read_through_a_ub_pointer_is_checked_at_its_line():
    race = run("early").diagnostics[0]
    assert race.kind == "race" and any("the running sum" in each.code for each in race.locations)


@pytest.mark.parametrize(
    ("first", "kept", "stored", "wanted"),
    [
        (60, 4, 0, []),  # the load's last 16 bytes are aclrtMalloc's padding
        (60, 16, 0, [("out_of_bounds", "error")]),
        (60, 8, 8, [("uninitialised", "warning")]),
        (64, 8, 8, [("uninitialised", "error")]),
        (0, 3, 8, [("uninitialised", "warning")]),  # they fill up the result's block
        (0, 3, 16, [("uninitialised", "error")]),
    ],
)
def test_padding_may_be_read_and_holds_nothing(first, kept, stored, wanted):
    found = run("tail", first, kept, stored).diagnostics
    assert [(each.kind, each.severity) for each in found if each.kind != "no_effect"] == wanted
