"""The default rule against NumPy's own fp16 arithmetic, and the user's rule."""

import json
from dataclasses import dataclass

import numpy as np
import pytest
from support.adhoc import kernel_of

from ascend_sim import UsageError, run
from ascend_sim.lang import Kernel, bfloat16, float16, float32
from ascend_sim.runtime.verification import compare

SCALES = [1e-3, 1e-2, 1, 1e2]


def drawn(*shape, scale=1, dtype=float16, seed=0):
    return (np.random.default_rng(seed).uniform(-1, 1, shape) * scale).astype(dtype)


def verdict(got, formula, **inputs):
    """`formula` gets the inputs in float64."""

    class Judge(Kernel):
        def reference(self, **given):
            return {"y": formula(**{name: x.astype(np.float64) for name, x in given.items()})}

    return Judge().verify(inputs, {"y": got})[0]


def softmax(x):
    e = np.exp(x - x.max(axis=-1, keepdims=True))
    return e / e.sum(axis=-1, keepdims=True)


@pytest.mark.parametrize("dtype", [float16, bfloat16, float32])
@pytest.mark.parametrize("scale", SCALES)
def test_zeros_and_a_dropped_term_fail_and_rounding_passes(scale, dtype):
    a, b = drawn(8, 256, scale=scale, dtype=dtype), drawn(256, 64, dtype=dtype, seed=1)
    wide_a, wide_b = a.astype(float32), b.astype(float32)
    for got, passes in [
        (wide_a @ wide_b, True),
        (0 * wide_a @ wide_b, False),
        (wide_a[:, 1:] @ wide_b[1:], False),
    ]:
        assert verdict(got.astype(dtype), lambda a, b: a @ b, a=a, b=b).passed == passes


@pytest.mark.parametrize("scale", SCALES)
def test_a_long_softmax(scale):
    x = drawn(4, 4096, scale=5 * scale)
    honest = softmax(x.astype(float32))
    assert verdict(honest.astype(float16), softmax, x=x).passed
    for factor in (0, 1.02):
        assert not verdict((honest * factor).astype(float16), softmax, x=x).passed


def test_a_mask_that_leaks_one_key():
    def causal(x, reach=0):
        return softmax(np.where(np.tri(*x.shape, 2000 + reach), x, -np.inf))

    x = drawn(4, 2048)
    assert verdict(causal(x.astype(float32)).astype(float16), causal, x=x).passed
    assert verdict(causal(x.astype(float32), 1).astype(float16), causal, x=x).wrong == 4


def test_large_values_hide_no_error_in_small_ones():
    want = drawn(4, 64, dtype=np.float64) * [[1e3], [1e-3], [1], [1]]
    want[2:, 32:] = -1e4
    got = want.astype(float16)
    assert compare("y", got, want).passed
    got[1], got[2, :32] = 0, got[2, :32] + 0.5
    assert compare("y", got, want).mask.any(axis=1).tolist() == [False, True, True, False]


def test_sums_in_a_column_may_cancel():
    x = drawn(512, 64)
    halves = [half.astype(float32).sum(axis=1, keepdims=True).astype(float16) for half in np.hsplit(x, 2)]
    assert compare("y", halves[0] + halves[1], x.astype(np.float64).sum(axis=1, keepdims=True)).passed


def test_whole_rows_may_cancel_but_not_be_zeros():
    a, b = drawn(4, 256, scale=5), drawn(4, 256, scale=5, seed=1)
    c = (a * b * (1 + drawn(4, 256, scale=0.03, seed=2))).astype(float16)
    honest = verdict(a * b - c, lambda a, b, c: a * b - c, a=a, b=b, c=c)
    assert honest.passed and "cancel" in honest.rule
    assert not verdict(0 * c, lambda a, b, c: a * b - c, a=a, b=b, c=c).passed


def test_a_difference_that_is_exactly_zero():
    a = drawn(4, 64)
    assert verdict(a / 3 * 3 - a, lambda a, b: a - b, a=a, b=a.copy()).passed
    assert not verdict(a / 16, lambda a, b: a - b, a=a, b=a.copy()).passed


def test_integers_are_equal_to_the_last_bit():
    assert not compare("y", np.array([2**60 + 1]), np.array([2**60])).passed


def test_the_users_rule_replaces_any_other(ascend_sim):
    x, y = drawn(64), drawn(64, seed=1)
    inputs, off = {"x": x, "y": y}, (x + y).astype(np.float64) * 1.1 + 0.01
    for rule, passes in [({}, False), ({"rtol": 0.1}, False), ({"rtol": 0.1, "atol": 0.02}, True)]:
        assert run("vector_add", 64, inputs=inputs, expect={"z": off}, **rule).verified == passes
    assert run("basic_matmul", 16, 16, 64, rtol=1e-6).verified is False
    command = "run basic_matmul 16 16 64 --rtol 0.01 --atol 2"
    assert "c: atol 2 + rtol 0.01 × |want|" in ascend_sim(command).stdout
    assert json.loads(ascend_sim(command + " --json").stdout)["comparisons"][0]["rule"].startswith("atol 2")


@pytest.mark.parametrize(
    ("kernel", "rtol", "message"),
    [
        ("matrix_inverse", 0.1, "give --expect"),
        ("vector_add", -1, "zero or more"),
        ("vector_add", "x", "number"),
    ],
)
def test_a_rule_that_cannot_apply(kernel, rtol, message):
    with pytest.raises(UsageError, match=message):
        run(kernel, 8, rtol=rtol)


def test_a_kernels_own_option_keeps_its_name():
    async def aiv(core, gm):
        core.scalar_work(1)

    @dataclass(kw_only=True)
    class Own(kernel_of(aiv=aiv)):
        atol: float = 0

        def details(self, outputs):
            return {"given": self.atol}

    assert run(Own, atol=3, cores=1).details == {"given": 3}
