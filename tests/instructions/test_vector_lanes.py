"""Masks, strides and overlap, against a plain loop over repeats and lanes."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.adhoc import assert_reported, assert_silent, on_vector_unit, run_adhoc
from support.tampering import IssueLog, observing

from ascend_sim.arch.a2.vector.banks import extra_passes, lowered
from ascend_sim.arch.a2.vector.lanes import Walk
from ascend_sim.lang import (
    MASK_PLACEHOLDER,
    BinaryRepeatParams,
    CopyRepeatParams,
    HardEvent,
    MaskMode,
    Pipe,
    Repeat,
    RoundMode,
    UnaryRepeatParams,
    float16,
    float32,
    int8,
    int16,
    int32,
    uint8,
    uint16,
    uint32,
)

UB_BYTES = 192 * 1024
TOO_FAR = CopyRepeatParams(1, 1, 4096)

# The call, the types of its sources and destination, and one lane's result from the old dst and the sources.
BINARY = [
    ("sub", int32, int32, lambda z, x, y: x - y),
    ("max", float16, float16, lambda z, x, y: max(x, y)),
    ("or_", int16, int16, lambda z, x, y: int(x) | int(y)),
    ("add_relu", int16, int16, lambda z, x, y: max(x + y, 0)),
    ("sub_relu", float32, float32, lambda z, x, y: max(x - y, 0)),
    ("mul_add_dst", float16, float32, lambda z, x, y: x * y + z),
    ("mul_add_relu", float16, float16, lambda z, x, y: max(x * z + y, 0)),
    ("fused_mul_add_relu", float32, float32, lambda z, x, y: max(x * z + y, 0)),
    ("add_relu_cast", float32, float16, lambda z, x, y: max(x + y, 0)),
    ("add_relu_cast", int16, int8, lambda z, x, y: max(x + y, 0)),
    ("sub_relu_cast", float16, int8, lambda z, x, y: max(x - y, 0)),
    ("mul_cast", float16, int8, lambda z, x, y: min(max(x * y, -128), 127)),
    ("mul_cast", float16, uint8, lambda z, x, y: min(max(x * y, 0), 255)),
]
UNARY = [
    ("relu", (), int32, int32, lambda z, x: max(x, 0)),
    ("muls", (3,), int16, int16, lambda z, x: 3 * x),
    ("leaky_relu", (0.5,), float16, float16, lambda z, x: x if x >= 0 else x / 2),
    ("axpy", (0.5,), float16, float32, lambda z, x: z + x / 2),
    ("shift_right", (2,), int32, int32, lambda z, x: x // 4),
    ("cast", (RoundMode.CAST_NONE,), int8, float16, lambda z, x: x),
    ("cast", (RoundMode.CAST_RINT,), float32, int16, lambda z, x: x),
]


def place(repeat, lane, dtype, block_stride, repeat_stride):
    per_block = 32 // dtype.itemsize
    return (repeat * repeat_stride + lane // per_block * block_stride) * per_block + lane % per_block


@st.composite
def masks(draw, lanes):
    """A way to give the mask, as a function of the core, and the (repeat, lane) pairs that it chooses."""
    times, inside = draw(st.integers(0, 3)), draw(st.booleans())
    form = draw(st.sampled_from(["length", "bits", "counter"]))
    if form == "counter":
        total = draw(st.integers(0, 3 * lanes))
        mask, outside, chosen = (total, 0), (total,), [divmod(i, lanes) for i in range(total)]
    else:
        length = draw(st.integers(0, lanes))
        bits = 2**length - 1 if form == "length" else draw(st.integers(0, 2**lanes - 1))
        high, low = divmod(bits, 2**64)
        mask, outside = (length, (length,)) if form == "length" else ((low, high), (high, low))
        chosen = [(repeat, lane) for repeat, lane in np.ndindex(times, lanes) if bits >> lane & 1]

    def issue(core, method, *operands, params):
        if form == "counter":
            core.set_mask_count()
        if not inside:
            core.set_vector_mask(*outside, mode=MaskMode.COUNTER if form == "counter" else MaskMode.NORMAL)
        method(*operands, mask if inside else MASK_PLACEHOLDER, times, *params, is_set_mask=inside)
        core.reset_mask()
        core.set_mask_norm()

    return issue, chosen


def check_against_a_loop(data, name, scalars, types, lane_result, params_of):
    issue, chosen = data.draw(masks(256 // max(dtype.itemsize for dtype in types)))
    blocks = [data.draw(st.integers(int(place == 0), 2)) for place in range(len(types))]
    repeats = [data.draw(st.integers(16 * (place == 0), 18)) for place in range(len(types))]
    random = np.random.default_rng(0)
    wanted, *sources = (random.integers(-20, 20, 1728 // dtype.itemsize).astype(dtype) for dtype in types)

    def operation(core, *tensors):
        issue(core, getattr(core, name), *tensors, *scalars, params=params_of(*blocks, *repeats))

    got = on_vector_unit(
        operation,
        *sources,
        out=(wanted.size, types[0]),
        fill=wanted.copy(),
        warns=["no_effect"] * (not chosen),
    )
    for repeat, lane in chosen:
        at = [place(repeat, lane, *walk) for walk in zip(types, blocks, repeats, strict=True)]
        wanted[at[0]] = lane_result(*(float(v[i]) for v, i in zip((wanted, *sources), at, strict=True)))
    np.testing.assert_array_equal(got, wanted)


@pytest.mark.parametrize(("name", "source", "to", "lane_result"), BINARY)
@settings(max_examples=12)
@given(data=st.data())
def test_two_sources_in_every_form(name, source, to, lane_result, data):
    types = (to, source, source)
    check_against_a_loop(data, name, (), types, lane_result, lambda *all: [BinaryRepeatParams(*all)])


@pytest.mark.parametrize(("name", "scalars", "source", "to", "lane_result"), UNARY)
@settings(max_examples=12)
@given(data=st.data())
def test_one_source_in_every_form(name, scalars, source, to, lane_result, data):
    check_against_a_loop(
        data, name, scalars, (to, source), lane_result, lambda *all: [UnaryRepeatParams(*all)]
    )


@settings(max_examples=20)
@given(data=st.data())
def test_duplicate_in_every_form(data):
    check_against_a_loop(data, "duplicate", (77,), (int32,), lambda z: 77, lambda *strides: strides)


@settings(max_examples=20)
@given(st.integers(0, 3), st.integers(0, 150), st.integers(1, 2), st.integers(0, 2), st.integers(0, 300))
def test_in_counter_mode_copy_takes_the_count_in_each_repeat(times, count, dst_block, src_block, src_repeat):
    """From the manual's page on Copy."""
    x, wanted = np.arange(5200, dtype=float32), np.full(1000, -1, float32)

    def operation(core, dst, src):
        core.set_mask_count()
        core.set_vector_mask(count, mode=MaskMode.COUNTER)
        params = CopyRepeatParams(dst_block, src_block, 40, src_repeat)
        core.copy(dst, src, MASK_PLACEHOLDER, times, params, is_set_mask=False)
        core.set_mask_norm()
        core.reset_mask()

    got = on_vector_unit(
        operation, x, out=(1000, float32), fill=wanted.copy(), warns=["no_effect"] * (not times * count)
    )
    for at in np.ndindex(times, count):
        wanted[place(*at, float32, dst_block, 40)] = x[place(*at, float32, src_block, src_repeat)]
    np.testing.assert_array_equal(got, wanted)


def test_a_mask_stays_set_until_a_count_form_resets_it():
    def operation(core, dst):
        core.duplicate(dst, 1, 3, 1)
        core.duplicate(dst[64:], 2, MASK_PLACEHOLDER, 1, is_set_mask=False)
        core.duplicate(dst[128:], 3, 5)
        core.duplicate(dst[192:], 4, MASK_PLACEHOLDER, 1, is_set_mask=False)

    got = on_vector_unit(operation, out=(256, int32), fill=np.zeros(256, int32))
    assert np.bincount(got)[1:].tolist() == [3, 3, 5, 64]


def shifted(name, values, dtype, bits, *more):
    def operation(core, dst, src):
        getattr(core, name)(dst, src, bits, len(values), 1, UnaryRepeatParams(), *more)

    return on_vector_unit(operation, np.array(values).astype(dtype)).view(f"u{dtype.itemsize}").tolist()


def test_shifts_give_the_manuals_examples():
    pattern = [0b1010101010101010]
    assert shifted("shift_left", pattern, uint16, 1) == [0b0101010101010100]
    assert shifted("shift_left", pattern, int16, 1) == [0b1101010101010100]
    assert shifted("shift_left", pattern, int16, 3) == [0b1101010101010000]
    assert shifted("shift_right", pattern, uint16, 1) == [0b0101010101010101]
    assert shifted("shift_right", pattern, int16, 3) == [0b1111010101010101]
    assert shifted("shift_right", [17, 15, -17, -16], int16, 5, True) == [1, 0, 0xFFFF, 0]


def test_shifts_by_the_whole_width():
    assert shifted("shift_left", [-1, 2**30], int32, 32) == [2**31, 0]
    assert shifted("shift_left", [2**30], int32, 1) == [0]
    assert shifted("shift_right", [-5, 5], int32, 32) == [2**32 - 1, 0]
    assert shifted("shift_right", [2**32 - 1], uint32, 32) == [0]


def run_on_ones(body, dtype=float32):
    """Run `body(core, x, y)` on 512 ones each, and keep what x then holds as the output."""

    async def aiv(core, gm):
        x, y = core.ub.alloc(512, dtype), core.ub.alloc(512, dtype)
        core.duplicate(x, 1)
        core.duplicate(y, 1)
        core.pipe_barrier(Pipe.V)
        body(core, x, y)
        core.signal(HardEvent.V_MTE3)
        core.data_copy(gm.out, x)

    return run_adhoc(aiv=aiv, outputs={"out": (512, dtype)})


@pytest.mark.parametrize(("dst_stride", "wanted"), [(0, [4, 1, 1]), (8, [2, 3, 3])])
def test_repeats_may_accumulate_through_src1(dst_stride, wanted):
    """The exception in the manual's general rule on overlap."""
    params = BinaryRepeatParams(1, 1, 1, dst_stride, 8, 0)
    result = run_on_ones(lambda core, x, y: core.add(x, y, x, 64, 3, params))
    assert_silent(result)
    assert result.outputs["out"][:192:64].tolist() == wanted


@pytest.mark.parametrize(
    "body",
    [
        lambda core, x, y: core.add(x, x, x[32:], 32, 8, BinaryRepeatParams()),
        lambda core, x, y: core.add(x, x, x[64:], 64, 4, BinaryRepeatParams(1, 1, 1, 8, 16, 16)),
        lambda core, x, y: core.adds(x, x[64:], 1, 448),
        lambda core, x, y: core.muls(x, x, 2, 16, 32, UnaryRepeatParams(1, 1, 2, 2)),
        lambda core, x, y: core.cast(x, x.reinterpret_cast(float16)[512:], RoundMode.CAST_NONE, 512),
    ],
    ids=["halves of a row", "pairs of rows", "moving down", "short rows", "widening from the upper half"],
)
def test_overlap_that_is_safe(body):
    assert_silent(run_on_ones(body))


@pytest.mark.parametrize(
    "body",
    [
        lambda core, x, y: core.adds(x[64:], x, 1, 128),  # here
        lambda core, x, y: core.adds(x, x[8:], 1, 64),  # here
        lambda core, x, y: core.div(x, y, x, 64, 3, BinaryRepeatParams(1, 1, 1, 8, 8, 0)),  # here
        lambda core, x, y: core.cast(x, x.reinterpret_cast(float16), RoundMode.CAST_NONE, 512),  # here
        lambda core, x, y: core.axpy(x, x.reinterpret_cast(float16), 2, 64),  # here
    ],
)
def test_overlap_that_is_a_race(body):
    assert_reported(run_on_ones(body), "race", says=["same vector instruction"])


@pytest.mark.parametrize(
    ("kind", "says", "body"),
    [
        ("field_range", "64 lanes", lambda core, x, y: core.adds(x, y, 1, 128, 1)),  # here
        ("illegal_instruction", "16-bit lanes", lambda core, x, y: core.and_(x, x, y, 64)),  # here
        ("race", "src1", lambda core, x, y: core.adds(x, x, 1, Repeat(3, repeat_strides=(0, 0)))),  # here
    ],
)
def test_what_the_chip_does_in_silence_is_a_warning(kind, says, body):
    assert_reported(run_on_ones(body, int32), kind, says=[says], severity="warning")


@pytest.mark.parametrize(
    ("kind", "says", "body"),
    [
        ("field_range", "255", lambda core, x, y: core.adds(x, y, 1, 64, 256)),  # here
        ("field_range", "4095", lambda core, x, y: core.copy(x, y, 8, 1, TOO_FAR)),  # here
        ("field_range", "2147483647", lambda core, x, y: core.adds(x, y, 2**31)),  # here
        ("field_range", "0 to 32", lambda core, x, y: core.shift_left(x, y, 33)),  # here
        ("illegal_instruction", "fp16 to int8", lambda core, x, y: core.mul_cast(x, y, y)),  # here
        ("illegal_instruction", "not int32", lambda core, x, y: core.and_(x, y, y, 64, 1)),  # here
        ("illegal_instruction", "strides", lambda core, x, y: core.duplicate(x, 1, 8, None, 2)),  # here
    ],
)
def test_refusals_name_the_limit(kind, says, body):
    assert_reported(run_on_ones(body, int32), kind, says=[says])


def test_a_bit_mask_that_is_read_as_a_count_is_out_of_bounds():
    def body(core, x, y):
        core.set_mask_count()
        core.adds(x, y, 1, 64, 1, UnaryRepeatParams(2, 2, 16, 16))  # here

    assert_reported(run_on_ones(body), "out_of_bounds", says=["counter mode"])


def test_an_empty_mask_must_still_have_an_address_in_ub():
    def run(offset):
        async def aiv(core, gm):
            core.duplicate(core.ub.at(offset, 64, float32)[64:], 0, (0, 0), 1)  # here

        return run_adhoc(aiv=aiv)

    assert_reported(run(UB_BYTES - 256), "out_of_bounds")
    assert_reported(run(0), "no_effect", severity="warning")


def cycles_of_a_repeat(name, *offsets):
    def busy(repeats):
        async def aiv(core, gm):
            getattr(core, name)(*(core.ub.at(offset, 64 * repeats, float32) for offset in offsets))

        result = run_adhoc(aiv=aiv, timing_only=True)
        return result.pipes["aiv_vec"] * result.soc.chip.clock_mhz

    return round((busy(64) - busy(32)) / 32, 2)


def test_a_multiply_add_costs_by_where_its_operands_lie():
    """The manual states 1 and 2, and half the rate for three addresses. msKPP's curves show 6."""
    assert cycles_of_a_repeat("fused_mul_add", 0, 0, 65536 + 256) == 1
    assert cycles_of_a_repeat("mul_add_dst", 0, 0, 65536 + 256) == 2
    assert cycles_of_a_repeat("fused_mul_add", 0, 65536, 131072) == 6
    assert cycles_of_a_repeat("mul_add_dst", 0, 65536, 131072) == 6


@pytest.mark.parametrize(
    ("offsets", "block_stride", "wanted"),
    [
        ((131072, 0, 65536 + 256), 1, None),
        ((131072, 0, 65536), 1, ((1, 2), 16)),
        ((131072, 0, 65536 + 256), 16, ((0,), 7 * 16)),
    ],
)
def test_a_bank_conflict_keeps_its_operands_and_the_cycles_lost(offsets, block_stride, wanted):
    """Each further block that a bank group must serve costs a repeat one more cycle."""

    async def aiv(core, gm):
        tensors = [core.ub.at(offset, 4096, float32) for offset in offsets]
        core.add(*tensors, 64, 16, BinaryRepeatParams(dst_blk_stride=block_stride))

    with observing(IssueLog) as logs:
        soc = run_adhoc(aiv=aiv, timing_only=True).soc
    (conflict,) = [op.template.bank_conflict for _, op in logs[0].ops if op.name == "VADD"]
    assert (conflict and (conflict.operands(), conflict.lost.cycles(soc))) == wanted


@settings(max_examples=60)
@given(st.lists(st.integers(1900, 2200), min_size=3, max_size=3), st.integers(1, 3), st.integers(0, 20))
def test_moving_operands_down_keeps_their_bank_conflicts(blocks, block_stride, repeat_stride):
    def conflicts(addresses):
        dst, *sources = (Walk(address // 32, 8, block_stride, repeat_stride) for address in addresses)
        return extra_passes(dst, tuple(sources), 4)

    addresses = [32 * block for block in blocks]
    assert conflicts(lowered(addresses, [(block_stride, repeat_stride)] * 3, 4)) == conflicts(addresses)
