"""An operator project gives each generation its own host part, kernel and types."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from support import ROOT

import ascend_sim as sim
from ascend_sim.arch import generation_named
from ascend_sim.arch.catalog import load_soc
from ascend_sim.layout.dtypes import fp4_e1m2, fp8_e4m3, hifloat8
from ascend_sim.operators.call import bind_call
from ascend_sim.operators.columns import matching_columns
from ascend_sim.operators.data_types import code_of, cpp_name, require_type
from ascend_sim.operators.definition import Declarations, Definition, Port, Presence
from ascend_sim.operators.host_sources import Library
from ascend_sim.operators.kernel_build import kernel_sources
from ascend_sim.operators.loading import LoadedProject
from ascend_sim.operators.operands import described
from ascend_sim.operators.planning import Plan
from ascend_sim.operators.project import Project
from ascend_sim.operators.tiling import Tiling

SOC, OLDER = "Ascend950PR_9589", "Ascend910B3"
EXAMPLE = ROOT / "examples" / "row_rms_norm"
GIVEN = {"input": {"x": "fp16:3xC", "gamma": "fp16:C"}, "dim": {"C": "1..200"}, "as_given": True}
SEARCH = GIVEN | {"soc": SOC, "budget": 6, "jobs": 1}


def reference(x, gamma):
    x = x.astype(np.float64)
    return {"y": x / np.sqrt((x * x).mean(-1, keepdims=True) + 1e-6) * gamma.astype(np.float64)}


def project_of(*files, generation):
    for name in files:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text("__global__ void scale_add() {}")
    return Project(Path.cwd(), generation=generation)


@pytest.mark.parametrize(
    ("files", "op_file", "older", "newer"),
    [
        ("scale_add scale_add_apt", "ScaleAdd", "scale_add", "scale_add_apt"),
        ("scale_add arch35/scale_add", "ScaleAdd", "scale_add", "arch35/scale_add"),
        ("scale_add arch35/scale_add", "scale_add_apt", None, "arch35/scale_add"),
        ("arch22/entry arch35/entry", "ScaleAdd", "arch22/entry", "arch35/entry"),
        ("scale_add", "ScaleAdd", "scale_add", "scale_add"),
    ],
)
def test_each_generation_takes_its_own_kernel(files, op_file, older, newer):
    for generation, wanted in (("a2", older), ("ascend950", newer))[older is None :]:
        project = project_of(*(f"op_kernel/{name}.cpp" for name in files.split()), generation=generation)
        assert project.kernel_source(op_file, "ScaleAdd") == str(Path(f"op_kernel/{wanted}.cpp").absolute())


@pytest.mark.parametrize(("generation", "own"), [("a2", "arch22"), ("ascend950", "arch35")])
def test_each_generation_takes_its_own_tiling(generation, own):
    tilings = (f"op_host/{folder}/tiling.cpp" for folder in ("arch22", "arch35", "arch38"))
    sources = Library(project_of("op_host/def.cpp", *tilings, generation=generation)).own_sources()
    assert [path.parent.name for path in sources] == ["op_host", own]


@pytest.mark.parametrize(
    ("name", "dtype", "code", "spelt"),
    [
        ("fp8_e4m3", fp8_e4m3, 36, "fp8_e4m3fn_t"),
        ("hifloat8", hifloat8, 34, "hifloat8_t"),
        ("fp4_e1m2", fp4_e1m2, 41, "fp4x2_e1m2_t"),
    ],
)
def test_the_small_floats_are_for_the_950_alone(name, dtype, code, spelt):
    newer, older = generation_named("ascend950"), generation_named("a2")
    assert described("x", f"{name}:4x64").dtype == dtype and code_of(dtype) == code
    assert (cpp_name(code, newer.cpp.operators), cpp_name(code, older.cpp.operators)) == (spelt, "void")
    require_type(dtype, newer)
    with pytest.raises(sim.UsageError, match=f"{name} are for Ascend 950"):
        require_type(dtype, older)


@pytest.mark.parametrize(
    ("chips", "soc", "offered"),
    [(("ascend950",), OLDER, SOC), (("ascend910_95",), OLDER, SOC), (("ascend910b",), SOC, OLDER)],
)
def test_an_operator_for_other_chips_names_them(chips, soc, offered):
    definition = Definition("Lonely", chips, True, True, False, False)
    LoadedProject(None, load_soc(offered), None, None).require_chip(definition)
    with pytest.raises(sim.UsageError, match=f"registered for {chips[0]}, .* such as {offered},"):
        LoadedProject(None, load_soc(soc), None, None).require_chip(definition)


def test_the_950_has_its_own_tiling_and_types():
    op = sim.operator(EXAMPLE, soc=SOC)
    facts = op.run(x="fp16:6400x1024", gamma="fp16:1024", timing_only=True).details["operator"]
    # Beside gamma, 248 KiB hold four tiles of 30 rows of 2 KiB.
    assert (facts["block_dim"], facts["tiling"]["tileRows"]) == (64, 30)
    with pytest.raises(sim.UsageError, match=r"x=fp16 gamma=fp16\n.*\n *x=fp32 gamma=fp32$"):
        op.run(x="int8:2x8", gamma="int8:8")


def test_nd_takes_a_format_that_names_the_axes():
    op = sim.operator(EXAMPLE, soc=SOC)
    assert op.run(x="fp16:1x2x3x8:NCHW", gamma="fp16:8", reference=reference).verified
    with pytest.raises(sim.UsageError, match="does not allow x=fp16:FRACTAL_NZ"):
        op.run(x="fp16:16x16:NZ", gamma="fp16:16")


@pytest.mark.parametrize(("soc", "is_defined"), [(OLDER, True), (SOC, False)])
def test_a_kernel_may_ask_whether_an_input_is_given(soc, is_defined):
    def port(name, presence):
        return Port(name, presence, (0,), False, (2,), False, False, "", "", "", (), *[False] * 4)

    inputs = [port("x", Presence.REQUIRED), port("bias", Presence.OPTIONAL)]
    call = bind_call(
        Definition("ScaleAdd", (), True, True, False, False, {}, inputs), {"x": ["fp32:8"]}, {}, {}
    )
    plan = Plan(call, matching_columns(call)[0], Tiling(0, 1, 0, b"", {}), "", False)
    project = project_of("op_kernel/scale_add.cpp", generation=load_soc(soc).generation)
    Path("op_kernel/scale_add.cpp").write_text("#if !defined(ORIG_DTYPE_BIAS) || !defined(DTYPE_X)\n#endif")
    header = kernel_sources(project, Declarations(), plan).glue.header
    assert ("#define ORIG_DTYPE_BIAS 0" in header) == is_defined
    assert "#define DTYPE_BIAS float" in header and "#define DTYPE_X float" in header


def test_check_reaches_every_register_call_of_the_sound_kernel():
    report = sim.check(EXAMPLE, **SEARCH, reference=reference)
    assert report.ok, report
    missed = [line["code"] for line in report.to_dict()["unreached"]["lines"]]
    assert missed == ["Reg::LoadAlign(floats, from);", "Reg::StoreAlign(to, floats, mask);"]  # for fp32


def test_check_finds_a_sum_that_runs_past_its_row():
    shutil.copytree(EXAMPLE, "twin")
    kernel = Path("twin/op_kernel/arch35/row_rms_norm.cpp")
    kernel.write_text(kernel.read_text().replace("mask = Reg::UpdateMask<float>(unsummed);", "mask = all;"))
    failure, *_ = sim.check("twin/", **SEARCH).to_dict()["failures"]
    assert failure["dims"]["C"] % 64 and f"--soc {SOC}" in failure["command"]
    assert "uninitialised" in {found["kind"] for found in failure["diagnostics"]}


@pytest.mark.slow
@pytest.mark.parametrize(("kib", "kinds"), [(216, []), (217, ["out_of_bounds"])])
def test_a_tiling_must_leave_the_simt_cache_its_room(kib, kinds):
    shutil.copytree(EXAMPLE, "twin")
    tiling = Path("twin/op_host/row_rms_norm_rows.h")
    asks = f"context->SetLocalMemorySize({kib} * 1024), context->SetBlockDim("
    tiling.write_text(tiling.read_text().replace("context->SetBlockDim(", asks))
    Path("twin/op_kernel/arch35/row_rms_norm.cpp").write_text(
        """#include "kernel_operator.h"
        #include "simt_api/asc_simt.h"
        __simt_vf__ __aicore__ inline void Clear(__gm__ uint16_t* y) { y[threadIdx.x] = 0; }
        extern "C" __global__ __aicore__ void row_rms_norm(
            GM_ADDR x, GM_ADDR gamma, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
        { (void)x, (void)gamma, (void)workspace, (void)tiling;
          asc_vf_call<Clear>(dim3(32), (__gm__ uint16_t*)y); }"""
    )
    result = sim.operator("twin/", soc=SOC).run(x="fp16:1x32", gamma="fp16:32")
    assert [found.kind for found in result.diagnostics] == kinds


def test_tune_varies_a_field_of_the_950s_tiling():
    given = {"x": "fp16:256x512", "gamma": "fp16:512"}
    sweep = sim.tune(EXAMPLE, input=given, vary={"tileRows": [2, 4, 200]}, soc=SOC, jobs=1).to_dict()
    assert sorted(int(row["macros"]["tileRows"]) for row in sweep["results"]) == [2, 4]
    assert [row["reason"].partition(":")[0] for row in sweep["rejected"]] == ["out_of_bounds"]


@pytest.mark.slow
@pytest.mark.parametrize("dtype", ["bf16", "fp32"])
def test_the_other_types_match_numpy(dtype):
    op = sim.operator(EXAMPLE, soc=SOC)
    result = op.run(x=f"{dtype}:70x333", gamma=f"{dtype}:333", reference=reference)
    assert result.verified and not result.diagnostics, result
