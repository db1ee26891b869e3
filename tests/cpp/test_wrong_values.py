"""--explain, --dump, --output and --expect on a C++ program, whose GM is gm0, gm1, ... by byte."""

import json
from pathlib import Path

import numpy as np
import pytest

import ascend_sim as sim

SOURCE = """\
#include <cstdlib>
#include "acl/acl.h"
#include "kernel_operator.h"
using namespace AscendC;
constexpr int N = 128;

__global__ __aicore__ void exp_of_half(GM_ADDR in, GM_ADDR out) {
    GlobalTensor<float> x, y;
    x.SetGlobalBuffer((__gm__ float*)in, N);
    y.SetGlobalBuffer((__gm__ float*)out, N);
    TPipe pipe;
    TQue<TPosition::VECIN, 1> loaded;
    TQue<TPosition::VECOUT, 1> done;
    pipe.InitBuffer(loaded, 1, 256);
    pipe.InitBuffer(done, 1, 256);
    for (int at = 0; at < N; at += 64) {
        auto a = loaded.AllocTensor<float>();
        DataCopy(a, x[at], 64);
        loaded.EnQue(a);
        a = loaded.DeQue<float>();
        auto b = done.AllocTensor<float>();
        Muls(a, a, 0.5f, 64);
        Exp(b, a, 64);
        loaded.FreeTensor(a);
        done.EnQue(b);
        b = done.DeQue<float>();
        DataCopy(y[at], b, 64);
        done.FreeTensor(b);
    }
}

int main(int, char** argv) {
    float values[N];
    for (int i = 0; i < N; i++) values[i] = i * atof(argv[1]);
    aclInit(nullptr);
    aclrtSetDevice(0);
    aclrtStream stream;
    aclrtCreateStream(&stream);
    void *x, *y;
    aclrtMalloc(&x, sizeof values, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMalloc(&y, sizeof values, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMemcpy(x, sizeof values, values, sizeof values, ACL_MEMCPY_HOST_TO_DEVICE);
    exp_of_half<<<1, nullptr, stream>>>((GM_ADDR)x, (GM_ADDR)y);
    aclrtSynchronizeStream(stream);
    aclrtMemcpy(values, sizeof values, y, sizeof values, ACL_MEMCPY_DEVICE_TO_HOST);
    aclrtFree(x);
    aclrtFree(y);
    return 0;
}
"""
X = np.arange(128, dtype=np.float32) / 8
WANT = np.exp(X.astype(np.float64) / 2)
STORE, EXP, MULS, LOAD = 27, 23, 22, 18


@pytest.fixture
def program(ascend_sim, tmp_path_factory):
    """At one path for all tests, so that it is compiled once."""
    path = tmp_path_factory.getbasetemp() / "exp.cpp"
    path.write_text(SOURCE)

    def run(options, step=0.125, status=0):
        return json.loads(ascend_sim(f"run {path} --json {options} -- {step}", status).stdout)

    return run


def lines(locations):
    return [at["line"] for at in locations]


def test_looking_inside_a_sound_program(program):
    WANT.astype(np.float32).tofile("golden.bin")
    files = "--output gm0=x.bin --output gm1=y.npy --expect gm1=golden.bin"
    result = program(f"--explain gm1[282] --dump exp.cpp:{MULS} {files}")
    steps = result["provenance"]
    assert lines(step["location"] for step in steps) == [STORE, EXP, MULS, LOAD]
    assert steps[-1]["note"] == "reads gm0[280:284]" and not any(step["marks"] for step in steps)
    assert result["dumps"][f"exp.cpp:{MULS} VMULS dst"]["aiv0"] == (X / 2).reshape(2, 64).tolist()
    assert result["verified"] and not result["diagnostics"] and Path("x.bin").read_bytes() == X.tobytes()
    np.testing.assert_allclose(np.load("y.npy"), WANT, rtol=1e-6)


def test_a_mismatch_with_a_file(program):
    np.save("golden.npy", np.where(X == 9, 0, WANT).reshape(4, 32))
    result = program("--expect gm1=golden.npy", status=1)
    (found,) = result["diagnostics"]
    assert lines(found["locations"]) == [STORE, EXP, MULS, LOAD] and result["verified"] is False
    assert "the worst is element [2, 8]" in found["message"] and "the first is gm1[288]" in found["message"]


def test_a_compiled_kernel_against_a_reference():
    Path("exp.cpp").write_text(SOURCE)
    kernel, out = sim.compile("exp.cpp"), sim.Output(128, np.float32)
    assert kernel.run(X, out, expect={"out": WANT}).verified
    assert kernel.run(X, out, expect={"out": 1.01 * WANT}, rtol=0.02).verified
    result = kernel.run(X, out, reference=lambda **_: {"out": 1.01 * WANT})
    (found,) = result.diagnostics
    assert [at.line for at in found.locations] == [STORE, EXP, MULS, LOAD]
    assert result.explain("out[70]").steps[-1].note == "reads in[70]"


def test_an_overflow_that_the_program_does_not_notice(program):
    (found,) = program("", step=2)["diagnostics"]
    assert (found["kind"], lines(found["locations"])) == ("not_finite", [EXP])
    assert "gm1[356] is inf" in found["message"]
