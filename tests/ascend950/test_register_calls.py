"""Each register call, through its C++ header, against a plain loop over the lanes."""

import re

import numpy as np
import pytest
from support.register_cases import CASES, TYPES, UNTOUCHED, Given

import ascend_sim as sim
from ascend_sim.arch.ascend950.cpp_target import CPP_TARGET

IN_BYTES, OUT_BYTES, FILLING = 2048, 512, 0x55
MASK_AT = IN_BYTES - 32
RESULTS = {
    "d": "StoreAlign(y, d, all)",
    "de": "StoreAlign(y, d, all); StoreAlign(y + 256 / sizeof(To), e, all)",
    "p": "StoreAlign(out, p)",
    "pq": "StoreAlign(out, p); StoreAlign(out + 32, q)",
    "y": "",
}
CASE = """
__simd_vf__ __attribute__((noinline)) void Case{number}(__ubuf__ uint8_t* in, __ubuf__ uint8_t* out)
{{
    using T = {type};
    using To = {to};
    auto* x = (__ubuf__ T*)in;
    auto* y = (__ubuf__ To*)out;
    RegTensor<T, {trait}> a, b, c;
    RegTensor<To, {trait}> d, e;
    MaskReg m, p, q, all = CreateMask<uint8_t>();
    UnalignReg u;
    {loads} LoadAlign(m, in + {mask_at});
    {code};
    {results};
}}"""
KERNEL = """
__global__ __vector__ void cases(GM_ADDR given, GM_ADDR filling, GM_ADDR results)
{{
    GlobalTensor<uint8_t> givenGm, fillingGm, resultsGm;
    givenGm.SetGlobalBuffer(given), fillingGm.SetGlobalBuffer(filling), resultsGm.SetGlobalBuffer(results);
    const LocalTensor<uint8_t> in(TPosition::VECIN, 0, {in_bytes});
    const LocalTensor<uint8_t> out(TPosition::VECOUT, {in_bytes}, {out_bytes});
    SetVectorMask<float>(5);
    for (int number = 0; number < {count}; ++number) {{
        AscendC::DataCopy(in, givenGm[number * {in_bytes}], {in_bytes});
        AscendC::DataCopy(out, fillingGm, {out_bytes});
        PipeBarrier<PIPE_ALL>();
        auto* inAt = (__ubuf__ uint8_t*)in.GetPhyAddr();
        auto* outAt = (__ubuf__ uint8_t*)out.GetPhyAddr();
        switch (number) {{ {calls} }}
        PipeBarrier<PIPE_ALL>();
        AscendC::DataCopy(resultsGm[number * {out_bytes}], out, {out_bytes});
        PipeBarrier<PIPE_ALL>();
    }}
    ResetMask();
}}"""


def source():
    parts = ['#include "kernel_operator.h"', "using namespace AscendC;", "using namespace AscendC::MicroAPI;"]
    for number, case in enumerate(CASES):
        used = [name for name in "abc" if re.search(rf"\b{name}\b", case.code)]
        loads = "".join(
            f"LoadAlign({x}, x + {'abc'.index(x) * 256 * case.registers} / sizeof(T));" for x in used
        )
        fields = case._asdict() | {"to": case.to or case.type, "results": RESULTS[case.result]}
        trait = "RegTraitNumTwo" if case.registers == 2 else "RegTraitNumOne"
        parts.append(CASE.format(number=number, trait=trait, loads=loads, mask_at=MASK_AT, **fields))
    calls = "".join(f"case {number}: Case{number}(inAt, outAt); break;" for number in range(len(CASES)))
    return "\n".join(
        [*parts, KERNEL.format(in_bytes=IN_BYTES, out_bytes=OUT_BYTES, count=len(CASES), calls=calls)]
    )


def inputs_of(number):
    case, random = CASES[number], np.random.default_rng(number)
    dtype = np.dtype(TYPES[case.type])
    data = random.integers(0, 256, IN_BYTES, np.uint8)
    values = data[:MASK_AT].view(dtype)
    if case.data == "small":
        values[:] = random.integers(0, 7, len(values))
    elif dtype.kind not in "iu":
        values[:] = random.uniform(0.1 if case.data else -4, 4, len(values))
        if dtype.kind == "c":
            values.imag = random.uniform(-4, 4, len(values))
    data[MASK_AT + 4 : MASK_AT + 8] = 0  # a whole block is off
    return data


def given_of(number):
    case, data = CASES[number], inputs_of(number)
    dtype = np.dtype(TYPES[case.type])
    values = data[:MASK_AT].view(dtype)
    numbers = (values if dtype.kind in "iuc" else values.astype(float)).tolist()
    bits = np.unpackbits(data[MASK_AT:], bitorder="little").tolist()
    return Given(numbers, bits, 256 * case.registers // dtype.itemsize)


def mismatch(number, got):
    case, want = CASES[number], CASES[number].loop(given_of(number))
    if case.result.startswith("p"):
        bits = np.unpackbits(got[: 32 * len(case.result)], bitorder="little").tolist()
        return bits != [int(bit) for bit in want]
    dtype = np.dtype(TYPES[case.to or case.type])
    whole = np.full(OUT_BYTES, FILLING, np.uint8).view(dtype)
    if case.result != "y":
        whole[: 256 * len(case.result) * case.registers // dtype.itemsize] = 0
    for place, value in enumerate(want):
        if value is not UNTOUCHED:
            is_integer = dtype.kind in "iu"
            whole[place] = np.array(int(value) % 2**64, np.uint64).astype(dtype) if is_integer else value
    if case.type == "complex64" and case.to:  # NumPy's modulus is not correctly rounded
        return not np.allclose(got.view(dtype), whole, rtol=2**-22)
    return not np.array_equal(got.view(dtype), whole)


def test_each_call_against_a_plain_loop(tmp_path):
    (tmp_path / "cases.cpp").write_text(source())
    given = np.stack([inputs_of(number) for number in range(len(CASES))])
    results = sim.Output((len(CASES), OUT_BYTES), np.uint8)
    kernel = sim.compile(tmp_path / "cases.cpp", "cases", soc="Ascend950PR_9589")
    result = kernel.run(given, np.full(OUT_BYTES, FILLING, np.uint8), results)
    assert not result.diagnostics
    got = result.outputs["results"]
    assert [CASES[n][:2] for n in range(len(CASES)) if mismatch(n, got[n])] == []


# Older names of calls that have a case under their newer one, with the same step.
SAME_STEPS = """AddCarryOut AddCarryOuts SubCarryOut SubCarryOuts FusedMulsCast MaskAnd MaskXor MaskSel
    MaskNot MaskMov MaskPack MaskUnPack MaskInterleave MaskDeInterleave PrefixSum ReduceMax
    ReduceSumWithDataBlock ReduceMinWithDataBlock"""


@pytest.mark.parametrize("header", ["arithmetic", "across_lanes", "masks"])
def test_no_call_lacks_a_case(header):
    text = CPP_TARGET.headers()[f"ascend_sim/reg/{header}.h"]
    made = re.findall(r"^ASCEND_SIM_(?!SPECIFIC|INLINE)\w+\(([\w, ]+)", text, re.MULTILINE)
    names = {name for each in made for name in re.findall(r"\b[A-Z][a-z]\w*", each)}
    names |= set(re.findall(r"^ASCEND_SIM_INLINE \w+ (\w+)\(", text, re.MULTILINE))
    assert names
    assert names - set(re.findall(r"\w+", source() + SAME_STEPS)) <= {"MakeInMode"}
