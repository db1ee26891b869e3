"""Tensors in .bin and .npy files, as inputs, outputs and expectations."""

import json
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

from ascend_sim import UsageError, run

RNG = np.random.default_rng(0)
A, B = (RNG.integers(-4, 5, shape).astype(np.float16) for shape in [(20, 32), (32, 48)])
PRODUCT = A.astype(np.float64) @ B
MATMUL = ("basic_matmul", 20, 48, 32)


def test_a_bin_file_is_the_bytes_as_they_lie_in_gm(ascend_sim):
    A.tofile("a.bin")
    B.T.copy().tofile("b.BIN")
    PRODUCT.astype(np.float16).tofile("golden.bin")
    files = "--input a=a.bin --input b=b.BIN --output c=c.bin --expect c=golden.bin"
    result = json.loads(ascend_sim(f"run basic_matmul 20 48 32 --layout-b col {files} --json").stdout)
    assert result["verified"] and Path("c.bin").read_bytes() == Path("golden.bin").read_bytes()


def test_a_fractal_bin_file():
    B.reshape(32, 3, 16).transpose(1, 0, 2).copy().tofile("b.bin")
    result = run("basic_matmul_preload_zn", 20, 48, 32, layout_b="zN", inputs={"a": A, "b": "b.bin"})
    np.testing.assert_array_equal(result.outputs["c"], PRODUCT)


def test_a_workspace_can_be_saved_and_expected(ascend_sim):
    for name, values in {"a": A, "b": B, "want": PRODUCT}.items():
        np.save(name, values)
    files = "--input a=a.npy --input b=b.npy --output product=p.npy --expect product=want.npy"
    result = json.loads(ascend_sim(f"run matmul_add 20 48 32 {files} --json").stdout)
    assert [(x["name"], x["passed"]) for x in result["comparisons"]] == [("product", True), ("d", True)]
    np.testing.assert_array_equal(np.load("p.npy"), PRODUCT)


def test_bf16_as_ml_dtypes_saves_it():
    for name, values in {"a": A, "b": B, "c": PRODUCT}.items():
        np.save(name, values.astype(ml_dtypes.bfloat16))
    result = run(
        *MATMUL, dtype="bf16", inputs={"a": "a.npy", "b": np.load("b.npy")}, expect={"c": "c.npy"}, atol=0
    )
    assert result.verified and (result.inputs["a"] == A).all()
    with pytest.raises(UsageError, match=r"looks like bf16.*view\(ml_dtypes.bfloat16\).astype\(np.float16\)"):
        run(*MATMUL, inputs={"a": "a.npy"})
    with pytest.raises(UsageError, match="cannot be compared with fp16"):
        run(*MATMUL, expect={"c": "c.npy"})


@pytest.mark.parametrize("values", [A, A.astype(">f2"), np.asfortranarray(A)])
def test_an_npy_array_is_one_under_any_name(values):
    with open("a.bin", "wb") as file:
        np.save(file, values)
    np.testing.assert_array_equal(run(*MATMUL, inputs={"a": "a.bin"}).inputs["a"], A)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"inputs": {"a": "wide.bin"}}, "wide.bin has 2560 bytes, and 'a' takes 1280 in GM: 20×32 fp16"),
        ({"inputs": {"a": "wide.dat"}}, "plain bytes ends in .bin"),
        ({"inputs": {"a": "absent.bin"}}, "cannot read absent.bin"),
        ({"expect": {"c": "wide.bin"}}, "'c' takes 1920"),
        ({"expect": {"c": PRODUCT.T}}, r"must have shape \(20, 48\)"),
        ({"expect": {"a": A}}, "no output 'a'; it has c"),
        ({"expect": {"c": PRODUCT}, "timing_only": True}, "computes no values"),
    ],
)
def test_files_that_do_not_fit(options, message):
    for name in ("wide.bin", "wide.dat"):
        A.astype(np.float32).tofile(name)
    with pytest.raises(UsageError, match=message):
        run(*MATMUL, **options)
