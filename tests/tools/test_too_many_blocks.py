"""A barrier of all cores cannot be met by blocks that start only when others have ended."""

import pytest


@pytest.mark.parametrize(
    "kernel",
    [
        "optimized_matmul 70 60 150",
        "quant_optimized_matmul 70 60 150",
        "splitk_matmul 32 32 1100",
        "matrix_inverse 8",
    ],
)
def test_a_built_in_kernel_refuses_them_with_the_reason(kernel, ascend_sim):
    said = ascend_sim(f"run {kernel} --soc Ascend910B3 --cores 21", status=2).output
    assert "barrier of all cores" in said and "at most the 20 blocks" in said
    ascend_sim(f"run {kernel} --soc Ascend910B3 --cores 20 --timing-only")


@pytest.mark.parametrize(
    "kernel",
    ["optimized_matmul 64 256 256", "matmul_add 64 64 64", "quant_matmul 64 64 64", "acl_gemm 40 56 72"],
)
def test_one_without_such_a_barrier_takes_them(kernel, ascend_sim):
    ascend_sim(f"run {kernel} --soc Ascend910B3 --cores 21")
