"""Where a value came from: the chain, its marks, and the lines that a mismatch names."""

import inspect
import json
from pathlib import Path

import numpy as np
import pytest
from support.adhoc import kernel_of, run_adhoc, stage_operands

from ascend_sim import UsageError, run
from ascend_sim.lang import CmpMode, DataCopyParams, HardEvent, Pipe, float16, float32, uint8, uint32

RAMP = np.arange(1, 129, dtype=float32)


def wrong(aiv, want=2 * RAMP[:64], v=RAMP, **options):
    """Run a kernel that should turn `v` into `want`."""
    outputs = {"out": (want.shape, want.dtype)}
    return run_adhoc(aiv=aiv, inputs={"v": v}, outputs=outputs, expect={"out": want}, **options)


def only(result, kind):
    (found,) = (found for found in result.diagnostics if found.kind == kind)
    return found


def assert_blames(result, element, mark, says):
    """The mismatch starts with the lines that end in `# here`, and the chain's first suspect has the mark."""
    found, chain = only(result, "mismatch"), result.explain(element)
    is_marked = [at.code.endswith("# here") for at in found.locations]
    assert is_marked[0] and is_marked == sorted(is_marked, reverse=True), found
    assert chain.suspects[0].marks[0] == mark and says in chain.suspects[0].note, chain
    assert f"the first is {element}" in found.message and says in found.message, found


async def store(core, gm, ub):
    await core.pipe_barrier(Pipe.ALL)
    core.data_copy(gm.out, ub)


@pytest.mark.parametrize(
    ("command", "element", "reads"),
    [
        ("basic_matmul 70 40 300 --layout-a col", "c[60,3]", ["a[60, 0:300]", "b[0:300, 3]"]),
        ("basic_matmul_preload_zn 20 40 70 --layout-b zN", "c[-1,33]", ["a[19, 0:70]", "b[0:70, 33]"]),
        ("quant_matmul 20 40 70", "d[7,9]", ["a[7, 0:70]", "b[0:70, 9]", "scale[9]", "per_token_scale[7]"]),
        ("matmul_add 20 40 33", "d[7,9]", ["a[7, 0:33]", "b[0:33, 9]", "x[7, 9]"]),
        ("acl_gemm 16 16 16 --cores 1", "aclnn[3,7]", ["a[3, 0:16]", "b[0:16, 7]", "c[3, 7]"]),
        ("vector_add 9000 --tile 128 --l2 warm", "z[8999]", ["x[8999]", "y[8999]"]),
    ],
)
def test_a_sound_chain_ends_at_just_the_inputs_of_its_formula(ascend_sim, command, element, reads):
    steps = json.loads(ascend_sim(f"run {command} --explain {element} --json").stdout)["provenance"]
    named = [step["note"].removeprefix("reads ") for step in steps if step["note"].startswith("reads ")]
    assert sorted(" and ".join(named).split(" and ")) == sorted(reads)
    assert not any(step["marks"] for step in steps)
    lines = [(step["instruction"], step["location"]["file"], step["location"]["line"]) for step in steps]
    assert len(set(lines)) == len(lines) and "to GM" in steps[0]["note"]


def test_the_text_fits_a_small_screen(ascend_sim):
    lines = ascend_sim("run basic_matmul 64 64 600 --explain c[60,3]").stdout.splitlines()
    assert len(lines) <= 24 and max(map(len, lines)) <= 132 and "a[60, 0:600]" in lines[-1]


def test_data_decide_what_a_select_and_a_gather_take():
    async def aiv(core, gm):
        v, at, bits = core.ub.alloc(128, float32), core.ub.alloc(64, uint32), core.ub.alloc(32, uint8)
        taken, out = core.ub.alloc(64, float32), core.ub.alloc(64, float32)
        core.data_copy(v, gm.v)
        core.data_copy(at, gm.at)
        await core.pipe_barrier(Pipe.ALL)
        core.gather(taken, v, at, 0, 64)
        core.compare(bits, v[64:128], 96.5, CmpMode.LT)
        core.pipe_barrier(Pipe.V)
        core.select(out, bits, taken, v[64:128])
        await store(core, gm, out)

    inputs = {"v": RAMP, "at": np.arange(63, -1, -1, dtype=uint32) * 4}
    result = run_adhoc(aiv=aiv, inputs=inputs, outputs={"out": (64, float32)})
    gathered, kept = result.explain("out[3]"), result.explain("out[40]")
    assert (gathered.value, kept.value) == ("61", "105") and "reads at[3]" in str(gathered)
    assert "VGATHER" not in str(kept)


def test_bytes_that_nothing_wrote():
    async def aiv(core, gm):
        v, out = core.ub.alloc(64, float32), core.ub.alloc(64, float32)
        core.data_copy(v[:32], gm.v[:32])
        core.signal(HardEvent.MTE2_V)
        core.muls(out, v, 2)  # here
        await store(core, gm, out)

    assert_blames(wrong(aiv), "out[32]", "unwritten", "nothing had written UB bytes 128..132")


def test_an_element_that_nothing_stored():
    async def aiv(core, gm):
        core.scalar_work(1)

    result = wrong(aiv)
    assert "host.output(" in only(result, "mismatch").locations[0].code
    assert "nothing stored it" in str(result.explain("out[5]")) and "as the host gave" in str(
        result.explain("v[5]")
    )


def test_a_read_that_comes_before_its_load():
    async def aiv(core, gm):
        v, out = core.ub.alloc(64, float32), core.ub.alloc(64, float32)
        core.duplicate(v, 0)
        await core.pipe_barrier(Pipe.ALL)
        core.data_copy(v, gm.v[:64])  # here
        core.muls(out, v, 2)  # here
        await store(core, gm, out)

    assert_blames(wrong(aiv, checks=False), "out[0]", "stale", "before MOV_OUT_TO_UB")


def test_a_read_that_comes_before_another_cores_store():
    async def aiv(core, gm):
        ub = core.ub.alloc(64, float32)
        if core.block_idx:
            core.data_copy(ub, gm.v[:64])
            await core.pipe_barrier(Pipe.ALL)
            core.data_copy(gm.v[64:128], ub)  # here
        else:
            core.data_copy(ub, gm.v[64:128])  # here
            await store(core, gm, ub)

    assert_blames(wrong(aiv, RAMP[:64], cores=2), "out[0]", "stale", "on aiv1 wrote them")


@pytest.mark.parametrize(
    ("length", "slot", "first", "says"), [(32, 0, 96, "only 128 bytes"), (64, 1, 64, "nothing reads")]
)
def test_bytes_left_from_an_earlier_pass(length, slot, first, says):
    async def aiv(core, gm):
        slots, out = [core.ub.alloc(64, float32) for _ in range(2)], core.ub.alloc(128, float32)
        for at, count, into in [(0, 64, 0), (64, length, slot)]:
            core.data_copy(slots[into][:count], gm.v[at : at + count])  # here
            core.signal(HardEvent.MTE2_V)
            core.muls(out[at:], slots[0], 2, 64)  # here
            core.signal(HardEvent.V_MTE2)
        await store(core, gm, out)

    assert_blames(wrong(aiv, 2 * RAMP), f"out[{first}]", "stale", says)


def test_a_write_that_overtakes_a_store():
    async def aiv(core, gm):
        ub = core.ub.alloc(64, float32)
        core.data_copy(ub, gm.v[:64])
        await core.pipe_barrier(Pipe.ALL)
        for row in range(40):
            core.data_copy(gm.y[row, :64], ub)
        core.data_copy(gm.out, ub)  # here
        core.duplicate(ub, 0)  # here

    assert_blames(wrong(aiv, RAMP[:64]), "out[0]", "overwritten", "issued after it")


def test_a_tensor_placed_over_a_live_one():
    async def aiv(core, gm):
        v = core.ub.alloc(64, float32)
        scratch = core.ub.at(128, 64, float32)
        core.data_copy(v, gm.v[:64])  # here
        core.signal(HardEvent.MTE2_V)
        core.duplicate(scratch, 0)  # here
        core.pipe_barrier(Pipe.V)
        core.muls(v, v, 2)  # here
        await store(core, gm, v)

    assert_blames(wrong(aiv), "out[32]", "overwritten", "as another tensor")


def test_a_store_over_another():
    async def aiv(core, gm):
        v = core.ub.alloc(64, float32)
        core.data_copy(v, gm.v[:64])
        await core.pipe_barrier(Pipe.ALL)
        core.data_copy(gm.out, v)  # here
        core.pipe_barrier(Pipe.MTE3)
        core.data_copy(gm.out[8:16], v[:8])  # here

    assert_blames(wrong(aiv, RAMP[:64]), "out[8]", "overwritten", "before anything had read them")


def test_bytes_written_as_another_type():
    async def aiv(core, gm):
        v = core.ub.alloc(64, float32)
        core.data_copy(v.reinterpret_cast(float16), gm.v)  # here
        core.signal(HardEvent.MTE2_V)
        core.muls(v, v, 2)  # here
        await store(core, gm, v)

    assert_blames(wrong(aiv, v=RAMP.astype(float16)), "out[0]", "other_tensor", "of fp16, and it reads fp32")


def test_short_bursts_taken_as_packed():
    async def aiv(core, gm):
        v, out = core.ub.alloc(256, float32), core.ub.alloc(64, float32)
        core.data_copy_pad(v, gm.v, DataCopyParams(22, 12, 0, 0))  # here
        core.signal(HardEvent.MTE2_V)
        core.muls(out, v, 2, 64)  # here
        await store(core, gm, out)

    assert_blames(wrong(aiv), "out[3]", "padding", "bursts of 12 B lie 32 B apart")


async def ratio_of_exponentials(core, gm):
    v, masked = core.ub.alloc(64, float32), core.ub.alloc(64, float32)
    core.data_copy(v, gm.v[64:128])
    core.duplicate(masked, -np.inf)
    await core.pipe_barrier(Pipe.ALL)
    core.exp(masked, masked)
    core.exp(v, v)  # here
    core.pipe_barrier(Pipe.V)
    core.add(v, v, masked)
    core.pipe_barrier(Pipe.V)
    core.div(v, v, v)  # here
    await store(core, gm, v)


def test_the_first_nan_and_the_infinity_behind_it():
    result = wrong(ratio_of_exponentials, np.ones(64, float32))
    assert_blames(result, "out[24]", "made_nan", "made the NaN from inf and inf")
    assert [step.instruction for step in result.explain("out[24]").suspects] == ["VDIV", "VEXP"]
    assert len(result.diagnostics) == 1


def test_an_overflow_that_ends_as_zero():
    async def aiv(core, gm):
        v, square = core.ub.alloc(128, float16), core.ub.alloc(128, float16)
        core.data_copy(v, gm.v)
        core.signal(HardEvent.MTE2_V)
        core.mul(square, v, v)  # here
        core.pipe_barrier(Pipe.V)
        core.div(v, v, square)
        await store(core, gm, v)

    result = wrong(aiv, (1 / (4 * RAMP)).astype(float16), (4 * RAMP).astype(float16))
    assert_blames(result, "out[63]", "overflowed", "from 256 and 256")


def test_a_nan_is_traced_with_no_reference_or_behind_another_fault():
    bare = run_adhoc(aiv=ratio_of_exponentials, inputs={"v": RAMP}, outputs={"out": (64, float32)})
    for result in (bare, wrong(ratio_of_exponentials)):
        found = only(result, "not_finite")
        assert [at.code[:8] for at in found.locations] == [
            "core.div",
            "core.exp",
        ] and "out[24] is NaN" in found.message
    assert bare.ok


def test_a_nan_is_followed_through_a_reduction_and_the_scalar_unit():
    async def aiv(core, gm):
        v, total = core.ub.alloc(64, float32), core.ub.alloc(8, float32)
        core.data_copy(v, gm.v[:64])
        core.signal(HardEvent.MTE2_V)
        core.ln(v, v)  # here
        core.pipe_barrier(Pipe.V)
        core.reduce_sum(total, v, 64)
        core.signal(HardEvent.V_S)
        core.muls(v, v, await core.get_value(total, 0))
        await store(core, gm, v)

    result = wrong(aiv, v=np.where(RAMP == 9, -1, RAMP))
    assert_blames(result, "out[0]", "made_nan", "made the NaN from -1")
    assert len(result.explain("out[0]").suspects) == 1


def test_no_instruction_is_blamed_for_an_inputs_nan_or_a_masks_infinity():
    async def aiv(core, gm):
        v = core.ub.alloc(64, float32)
        core.data_copy(v, gm.v[:64])
        core.signal(HardEvent.MTE2_V)
        core.adds(v, v, -np.inf)
        await store(core, gm, v)

    for v in (RAMP, np.where(RAMP == 1, np.nan, RAMP)):
        result = run_adhoc(aiv=aiv, inputs={"v": v}, outputs={"out": (64, float32)})
        assert not result.diagnostics
    assert "The input v[0] is not finite" in str(result.explain("out[0]"))


def test_a_run_that_passes_is_not_repeated_and_one_that_fails_is_silent(capsys):
    async def aiv(core, gm):
        print("turn")
        turns.append(core)
        ub = core.ub.alloc(64, float32)
        core.data_copy(ub, gm.v[:64])
        await store(core, gm, ub)

    for want, runs in [(RAMP[:64], 1), (-RAMP[:64], 2)]:
        turns = []
        wrong(aiv, want)
        assert len(turns) == runs and capsys.readouterr().out == "turn\n"


def test_a_lines_operands_without_editing_the_kernel():
    async def aic(core, gm):
        a, b, c = stage_operands(core, gm.h[:32, :48], gm.h[:48, :16])
        for init in (True, False):
            core.mmad(c, a, b, init=init)
            core.pipe_barrier(Pipe.M)

    line = f"{Path(__file__).name}:{inspect.getsourcelines(aic)[1] + 3}"
    result = run(kernel_of(aic), cores=2)
    dumps, h = result.dump(line), result.inputs["h"].astype(np.float64)
    np.testing.assert_array_equal(dumps[f"{line} MMAD src0"]["aic1"][1], h[:32, :48])
    np.testing.assert_array_equal(dumps[f"{line} MMAD src1"]["aic0"][0], h[:48, :16])
    for turns, product in enumerate(result.dumps[f"{line} MMAD dst"]["aic0"], 1):
        np.testing.assert_allclose(product, turns * h[:32, :48] @ h[:48, :16], atol=1e-3)
    with pytest.raises(UsageError, match=f"the nearest that do are .*{line.split(':')[1]}"):
        result.dump(f"{__file__}:1000")


def test_a_dump_on_the_command_line(ascend_sim):
    Path("k.py").write_text(
        "from ascend_sim.lang import *\n"
        "class K(Kernel):\n"
        "    async def aiv(self, core):\n"
        "        v = core.ub.alloc(64, float32)\n"
        "        core.duplicate(v, 90)\n"
        "        core.pipe_barrier(Pipe.V)\n"
        "        core.exp(v, v, 2)\n"
    )
    dumps = json.loads(ascend_sim("run k.py --cores 1 --dump k.py:7 --json").stdout)["dumps"]
    assert dumps == {"k.py:7 VEXP src0": {"aiv0": [[90, 90]]}, "k.py:7 VEXP dst": {"aiv0": [["inf", "inf"]]}}
    assert (
        "k.py:7 VEXP src0: 2 fp32 on aiv0\n[90. 90.]" in ascend_sim("run k.py --dump k.py:7 --cores 1").stdout
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--explain z", "named as in"),
        ("--explain q[1]", "there are x, y, z"),
        ("--explain z[64]", "has shape (64,)"),
        ("--explain z[1,1]", "has shape (64,)"),
        ("--explain z[1] --timing-only", "no --explain"),
        ("--dump nowhere.py", "kernel.py:42"),
        ("--dump nowhere.py:3", "nor does that file"),
    ],
)
def test_bad_requests(ascend_sim, options, message):
    assert message in ascend_sim(f"run vector_add 64 {options}", status=2).stderr
