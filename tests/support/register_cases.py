"""Each call of the Reg API as a line of C++, beside a plain loop over the lanes.

A case has the registers `a`, `b` and `c`, loaded from the pointer `x` on, and the random mask `m`. It
leaves its result in `d` and `e`, or in the masks `p` and `q`, or stores it at the pointer `y` itself.
"""

import math
import operator
from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

import ml_dtypes
import numpy as np

TYPES = {
    "half": np.float16,
    "bfloat16_t": ml_dtypes.bfloat16,
    "float": np.float32,
    "complex64": np.complex64,
    **{f"{sign}int{bits}_t": f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)},
}
UNTOUCHED = None  # in what a store's loop gives


class Given(NamedTuple):
    """A case's inputs, as Python's numbers. `x` has a, b and c one after another."""

    x: list
    bits: list
    lanes: int

    a = property(lambda self: self.x[: self.lanes])
    b = property(lambda self: self.x[self.lanes : 2 * self.lanes])
    c = property(lambda self: self.x[2 * self.lanes : 3 * self.lanes])
    on = property(lambda self: self.bits[:: 256 // self.lanes])


class Case(NamedTuple):
    type: str
    code: str
    loop: Callable
    result: str = "d"  # "d", "de", "p", "pq" or "y"
    to: str = ""  # the result's type, if it is another
    data: str = ""  # "positive" or "small", if any numbers will not do
    registers: int = 1


def masked(function, sources="ab"):
    def loop(given):
        lanes = zip(*(getattr(given, name) for name in sources), strict=True)
        return [function(*lane) if on else 0 for lane, on in zip(lanes, given.on, strict=True)]

    return loop


def fused(first, second, addend):
    exact = Fraction(first) * Fraction(second) + Fraction(addend)
    return int(exact) if isinstance(first, int) else float(exact)


def tree(values, dtype):
    while len(values) > 1:
        values = [
            np.array(one + other).astype(dtype).item()
            for one, other in zip(values[::2], values[1::2], strict=True)
        ]
    return values[0]


def groups(given, size):
    kept = [value if on else None for value, on in zip(given.a, given.on, strict=True)]
    return [kept[first : first + size] for first in range(0, len(kept), size)]


def sums(size, dtype):
    return lambda given: [
        tree([x or 0 for x in group], dtype) for group in groups(given, size or given.lanes)
    ]


def extremes(best, size, nothing):
    return lambda given: [
        best((x for x in group if x is not None), default=nothing) for group in groups(given, size)
    ]


def extreme_and_index(best):
    def loop(given):
        (kept,) = groups(given, given.lanes)
        found = best(x for x in kept if x is not None)
        return [found, kept.index(found)]

    return loop


def as_mask(lanes, width):
    return [bit for lane in lanes for bit in (int(lane), *[0] * (width - 1))]


def in_turn(first, second, width=1):
    return [
        x for at in range(0, len(first), width) for x in (*first[at : at + width], *second[at : at + width])
    ]


def apart(both, width=1):
    return [x for odd in (0, 1) for at, x in enumerate(both) if at // width % 2 == odd]


def spaced(values, slot, slots):
    return [value if place == slot else 0 for value in values for place in range(slots)]


def low(value, bits):
    return value % 2**bits


def truncated(first, second):
    return int(Fraction(first, second))


def scattered(given, indices, values):
    result = [UNTOUCHED] * (max(indices) + 1)
    for index, value in zip(indices, values, strict=True):
        result[index] = value
    return result


def where_on(values, ons):
    return [value if on else UNTOUCHED for value, on in zip(values, ons, strict=True)]


def packed_bits(bits):
    return [sum(bit << place for place, bit in enumerate(bits[at : at + 8])) for at in range(0, len(bits), 8)]


def bits_of(values):
    return [value >> place & 1 for value in values for place in range(8)]


def carrying(sign, takes_carry):
    def loop(given):
        carries = given.on if takes_carry else [sign < 0] * given.lanes
        totals = [
            a + low(sign * b - (sign < 0), 32) + c for a, b, c in zip(given.a, given.b, carries, strict=True)
        ]
        return [x for total in totals for x in [low(total, 32)]] + [total >> 32 for total in totals]

    return loop


def _arithmetic():
    binary = {
        "Add": (operator.add, "half bfloat16_t float int8_t uint32_t int64_t"),
        "Sub": (operator.sub, "float int16_t complex64"),
        "Mul": (operator.mul, "half int32_t uint64_t"),
        "Max": (max, "float uint8_t"),
        "Min": (min, "bfloat16_t int64_t"),
        "And": (operator.and_, "uint16_t"),
        "Or": (operator.or_, "int32_t"),
        "Xor": (operator.xor, "uint8_t"),
        "AbsSub": (lambda a, b: abs(a - b), "float"),
        "FusedAbsSub": (lambda a, b: abs(a - b), "half"),
        "Prelu": (lambda a, b: a if a > 0 else a * b, "float"),
    }
    for name, (function, types) in binary.items():
        yield from (Case(each, f"{name}(d, a, b, m)", masked(function)) for each in types.split())
    yield Case("float", "Div(d, a, b, m)", masked(operator.truediv))
    yield Case(
        "int32_t", "ShiftRights(b, b, 20, all); Div(d, a, b, m)", masked(lambda a, b: truncated(a, b >> 20))
    )
    yield Case("int64_t", "Add(d, a, b, m)", masked(operator.add), registers=2)
    yield Case("int64_t", "Muls(d, a, -3, m)", masked(lambda a: -3 * a, "a"), registers=2)
    unary = {"Abs": abs, "Neg": operator.neg, "Relu": lambda a: max(a, 0), "Exp": math.exp}
    yield from (Case("float", f"{name}(d, a, m)", masked(function, "a")) for name, function in unary.items())
    yield Case("int16_t", "Not(d, a, m)", masked(operator.invert, "a"))
    yield Case("complex64", "Abs(d, a, m)", lambda given: spaced(masked(abs, "a")(given), 0, 2), to="float")
    positive = {"Sqrt": math.sqrt, "Ln": math.log, "Log": math.log, "Log2": math.log2, "Log10": math.log10}
    for name, function in positive.items():
        yield Case("half", f"{name}(d, a, m)", masked(function, "a"), data="positive")
    with_scalar = {"Adds": operator.add, "Muls": operator.mul, "Maxs": max, "Mins": min}
    with_scalar["LeakyRelu"] = lambda a, slope: a if a > 0 else a * slope
    for name, function in with_scalar.items():
        yield Case("float", f"{name}(d, a, 0.75f, m)", masked(lambda a, f=function: f(a, 0.75), "a"))
    yield Case("uint16_t", "ShiftLefts(d, a, 3, m)", masked(lambda a: a << 3, "a"))
    yield Case("int32_t", "ShiftRights(d, a, 40, m)", masked(lambda a: a >> 40, "a"))
    yield Case("int16_t", "ShiftLeft(d, a, b, m)", masked(operator.lshift), data="small")
    yield Case("int8_t", "Neg(a, a, all); ShiftRight(d, a, b, m)", masked(lambda a, b: -a >> b), data="small")
    for name in ("MulAddDst", "Mula"):
        yield Case("float", f"d = c; {name}(d, a, b, m)", masked(fused, "abc"))
    for name in ("MulDstAdd", "FusedMulDstAdd"):
        yield Case("half", f"d = c; {name}(d, a, b, m)", masked(fused, "cab"))
    yield Case("float", "d = c; Axpy(d, a, 1.5f, m)", masked(lambda a, c: fused(a, 1.5, c), "ac"))
    yield Case("float", "ExpSub(d, a, b, m)", masked(lambda a, b: math.exp(np.float32(a - b))))
    odd_exp = masked(lambda a, b: math.exp(np.float32(a - b)))
    yield Case(
        "half", "FusedExpSub<float, half, RegLayout::ONE>(d, a, b, m)", lambda x: odd_exp(x)[1::2], to="float"
    )
    doubled = masked(lambda a: 2 * a, "a")
    code = "Truncate<float, RoundMode::CAST_FLOOR>(a, a, all); MulsCast(d, a, 2.0f, m)"
    yield Case(
        "float", code, lambda x: spaced(doubled(x._replace(x=[math.floor(v) for v in x.x])), 0, 2), to="half"
    )
    product = masked(operator.mul)
    yield Case("int32_t", "Mull(d, e, a, b, m)", lambda x: product(x) + [v >> 32 for v in product(x)], "de")
    for name, sign, carried in (("Add", 1, ""), ("Sub", -1, ""), ("AddC", 1, "m, "), ("SubC", -1, "m, ")):
        code = f"{name}(p, d, a, b, {carried}all); Duplicate(e, 1, p)"
        yield Case("uint32_t", code, carrying(sign, carried), "de")
    merged = "d = c; Add<float, MaskMergeMode::MERGING>(d, a, b, m)"
    yield Case(
        "float",
        merged,
        lambda x: [a + b if on else c for a, b, c, on in zip(x.a, x.b, x.c, x.on, strict=True)],
    )
    picked = lambda x: [a if on else b for a, b, on in zip(x.a, x.b, x.on, strict=True)]  # noqa: E731
    yield Case("half", "Select(d, a, b, m)", picked)
    yield Case("int64_t", "Select(d, a, b, m)", picked, registers=2)
    yield Case("uint8_t", "d = b; Move(d, a, m)", picked)
    yield Case("float", "Copy(d, a)", lambda x: x.a)
    yield Case("int16_t", "Duplicate(d, -7)", lambda x: [-7] * x.lanes)
    yield Case("float", "Duplicate(d, 2.5f, m)", masked(lambda _: 2.5, "a"))
    yield Case("half", "Duplicate(d, a, m)", lambda x: [x.a[0] * on for on in x.on])
    yield Case("int8_t", "Arange(d, 100)", lambda x: list(range(100, 356)))
    yield Case("float", "Arange<float, IndexOrder::DECREASE_ORDER>(d, 3)", lambda x: list(range(66, 2, -1)))
    yield Case("int64_t", "Arange(d, -5)", lambda x: list(range(-5, 59)), registers=2)


def _casts():
    def cast(source, to, layout, rounding):
        trait = f"RegLayout::{layout}, SatMode::SAT, MaskMergeMode::ZEROING, RoundMode::{rounding}"
        return f"static constexpr CastTrait trait = {{{trait}}}; Cast<{to}, {source}, trait>(d, a, m)"

    same, floor = masked(lambda a: a, "a"), masked(math.floor, "a")
    yield Case("half", cast("half", "float", "ONE", "UNKNOWN"), lambda x: same(x)[1::2], to="float")
    yield Case("float", cast("float", "half", "ONE", "CAST_RINT"), lambda x: spaced(same(x), 1, 2), to="half")
    yield Case("float", cast("float", "int32_t", "UNKNOWN", "CAST_FLOOR"), floor, to="int32_t")
    yield Case("int8_t", cast("int8_t", "int32_t", "TWO", "UNKNOWN"), lambda x: same(x)[2::4], to="int32_t")
    clamped = masked(lambda a: min(max(a, 0), 255), "a")
    yield Case(
        "int32_t",
        cast("int32_t", "uint8_t", "THREE", "UNKNOWN"),
        lambda x: spaced(clamped(x), 3, 4),
        to="uint8_t",
    )
    yield Case("int32_t", cast("int32_t", "int64_t", "ZERO", "UNKNOWN"), lambda x: same(x)[::2], to="int64_t")
    nibbles = (
        "static constexpr CastTrait trait = {RegLayout::ONE}; "
        "Cast<half, int4x2_t, trait>(d, (RegTensor<int4x2_t>&)a, m)"
    )
    halves = lambda x: [(v >> shift & 15 ^ 8) - 8 for v in same(x)[1::4] for shift in (0, 4)]  # noqa: E731
    yield Case("uint8_t", nibbles, halves, to="half")
    yield Case("half", "Truncate<half, RoundMode::CAST_CEIL>(d, a, m)", masked(math.ceil, "a"))


def _masks():
    comparisons = {
        "LT": operator.lt,
        "GT": operator.gt,
        "EQ": operator.eq,
        "LE": operator.le,
        "GE": operator.ge,
        "NE": operator.ne,
    }
    for name, holds in comparisons.items():
        code = f"Compare<int16_t, CMPMODE::{name}>(p, a, b, m)"
        yield Case("int16_t", code, lambda x, f=holds: as_mask(masked(f)(x), 2), "p", data="small")
    for name in ("Compares", "CompareScalar"):
        yield Case(
            "float",
            f"{name}<float, CMPMODE::GT>(p, a, 1, m)",
            lambda x: as_mask(masked(lambda a: a > 1, "a")(x), 4),
            "p",
        )
    patterns = {
        "VL3": lambda i: i < 3,
        "M3": lambda i: i % 3 == 0,
        "Q": lambda i: i < 32,
        "ALLF": lambda i: False,
    }
    for name, is_on in patterns.items():
        yield Case(
            "half",
            f"p = CreateMask<half, MaskPattern::{name}>()",
            lambda x, f=is_on: as_mask(map(f, range(128)), 2),
            "p",
        )
    code = "uint32_t left = 70; p = UpdateMask<float>(left); q = UpdateMask<float>(left)"
    yield Case("float", code, lambda x: as_mask([1] * 70 + [0] * 58, 4), "pq")
    yield Case("float", "p = MoveMask<float>()", lambda x: [1] * 20 + [0] * 236, "p")
    others = "LoadAlign(p, x); LoadAlign(q, x + 32); "
    first, second = lambda x: bits_of(x.x[:32]), lambda x: bits_of(x.x[32:64])
    logic = {"And": operator.and_, "MaskOr": operator.or_, "Xor": operator.xor}
    for name, function in logic.items():

        def loop(x, f=function):
            return [f(p, q) & m for p, q, m in zip(first(x), second(x), x.bits, strict=True)]

        yield Case("uint8_t", f"{others}{name}(p, p, q, m)", loop, "p")
    pick = lambda x: [p if m else q for p, q, m in zip(first(x), second(x), x.bits, strict=True)]  # noqa: E731
    yield Case("uint8_t", f"{others}Select(p, p, q, m)", pick, "p")
    yield Case(
        "uint8_t",
        f"{others}Not(p, p, m)",
        lambda x: [m > p for p, m in zip(first(x), x.bits, strict=True)],
        "p",
    )
    yield Case("uint8_t", f"{others}Move(p, q); Move(q, m, all)", lambda x: second(x) + x.bits, "pq")
    yield Case(
        "uint8_t", f"{others}Interleave<half>(p, q, p, q)", lambda x: in_turn(first(x), second(x), 2), "pq"
    )
    yield Case(
        "uint8_t", f"{others}DeInterleave<float>(p, q, p, q)", lambda x: apart(first(x) + second(x), 4), "pq"
    )
    yield Case("uint8_t", "Pack<HighLowPart::HIGHEST>(p, m)", lambda x: [0] * 128 + x.bits[::2], "p")
    yield Case("uint8_t", "UnPack<HighLowPart::HIGHEST>(p, m)", lambda x: as_mask(x.bits[128:], 2), "p")
    third = lambda x: [x.a[4 + lane // 32] >> lane % 32 & 1 for lane in range(64) for _ in range(4)]  # noqa: E731
    yield Case("uint32_t", "MaskGenWithRegTensor<uint32_t, 2>(p, a)", third, "p")
    yield Case(
        "uint8_t",
        "LoadAlign<uint8_t, MaskDist::DIST_US>(p, x + 16)",
        lambda x: in_turn(*[bits_of(x.x[16:32])] * 2),
        "p",
    )
    yield Case(
        "uint8_t", "LoadAlign<uint8_t, MaskDist::DIST_DS>(p, x)", lambda x: bits_of(x.x[:64])[::2], "p"
    )
    yield Case(
        "uint8_t", "StoreAlign<uint8_t, MaskDist::DIST_PACK>(y, m)", lambda x: packed_bits(x.bits[::2]), "y"
    )
    code = (
        "auto* at = (__ubuf__ float*)y + 2; StoreUnAlign(at, m, u); StoreUnAlign(at, all, u); "
        "StoreUnAlignPost(at, u, 0)"
    )
    yield Case("uint8_t", code, lambda x: [UNTOUCHED] * 8 + packed_bits(x.bits[::4]) + [255] * 8, "y")


def _across_lanes():
    yield Case("half", "Reduce<ReduceType::SUM>(d, a, m)", sums(0, np.float16))
    yield Case("int16_t", "ReduceSum(d, a, m)", sums(0, np.int32), to="int32_t")
    yield Case("int64_t", "Reduce(d, a, m)", sums(0, np.int64), data="small", registers=2)
    yield Case("int32_t", "Reduce<ReduceType::MAX>(d, a, m)", extreme_and_index(max), data="small")
    yield Case("int16_t", "ReduceMin(d, a, m)", extreme_and_index(min))
    yield Case("float", "ReduceDataBlock<ReduceType::SUM>(d, a, m)", sums(8, np.float32))
    yield Case("half", "ReduceMaxWithDataBlock(d, a, m)", extremes(max, 16, -math.inf))
    yield Case("uint32_t", "ReduceDataBlock<ReduceType::MIN>(d, a, m)", extremes(min, 8, 2**32 - 1))
    yield Case("float", "PairReduceElem(d, a, m)", sums(2, np.float32))
    yield Case("half", "Interleave(d, e, a, b)", lambda x: in_turn(x.a, x.b), "de")
    yield Case("uint8_t", "DeInterleave(d, e, a, b)", lambda x: apart(x.a + x.b), "de")
    yield Case("int64_t", "Interleave(e, d, a, b)", lambda x: in_turn(x.a, x.b)[64:], registers=2)
    yield Case(
        "int32_t",
        "Pack<uint16_t, int32_t, HighLowPart::HIGHEST>(d, a)",
        lambda x: [0] * 64 + x.a,
        to="uint16_t",
    )
    yield Case(
        "int8_t", "UnPack<int16_t, int8_t, HighLowPart::HIGHEST>(d, a)", lambda x: x.a[128:], to="int16_t"
    )
    yield Case("uint32_t", "UnPack(d, a)", lambda x: x.a[:32], to="uint64_t")
    code = (
        "RegTensor<int64_t, RegTraitNumTwo> wide; UnPack(wide, a); ShiftRights(wide, wide, 4, all); "
        "Pack((RegTensor<uint32_t>&)d, wide)"
    )
    yield Case("int32_t", code, lambda x: [a >> 4 for a in x.a])
    kept = lambda x: [a for a, on in zip(x.a, x.on, strict=True) if on]  # noqa: E731
    yield Case("float", "Squeeze(d, a, m)", kept)
    squeeze = "GatherMask<half, Reg::GatherMaskMode::STORE_REG>(d, a, m); StoreUnAlign(y, d, u); "
    code = f"Reg::ClearSpr<SpecialPurposeReg::AR>(); {squeeze * 2}StoreUnAlignPost(y, u)"
    yield Case("half", code, lambda x: kept(x) * 2, "y")
    yield Case("int16_t", "Unsqueeze(d, m)", lambda x: [sum(x.on[:lane]) for lane in range(128)])
    yield Case("uint16_t", "Gather(d, a, b)", lambda x: [x.a[index % 128] for index in x.b])
    for kind, counts in (("FREQUENCY", operator.eq), ("ACCUMULATE", operator.le)):
        code = (
            "Duplicate(d, 5); "
            f"Histograms<uint8_t, uint16_t, HistogramsBinType::BIN1, HistogramsType::{kind}>(d, a, m)"
        )
        loop = lambda x, f=counts: [5 + sum(f(a, n) for a in kept(x)) for n in range(128, 256)]  # noqa: E731
        yield Case("uint8_t", code, loop, to="uint16_t")


def _copies():
    loads = {
        ("float", "BRC_B32", 3): lambda x: [x[0]] * 64,
        ("uint16_t", "US_B16", 16): lambda x: in_turn(x[:64], x[:64]),
        ("uint8_t", "DS_B8", 32): lambda x: x[:512:2],
        ("uint16_t", "UNPACK_B16", 16): lambda x: spaced(x[:64], 0, 2),
        ("uint8_t", "UNPACK4_B8", 32): lambda x: spaced(x[:64], 0, 4),
        ("half", "BLK", 16): lambda x: x[:16] * 8,
        ("half", "E2B_B16", 8): lambda x: [value for value in x[:8] for _ in range(16)],
    }
    for (type_, dist, first), loop in loads.items():
        code = f"LoadAlign<T, LoadDist::DIST_{dist}>(d, x + {first})"
        yield Case(type_, code, lambda given, f=loop, first=first: f(given.x[first:]))
    yield Case("float", "DataCopy<T, LoadDist::DIST_DINTLV_B32>(d, e, x)", lambda x: apart(x.a + x.b), "de")
    code = (
        "LoadAlign<T, PostLiteral::POST_MODE_UPDATE>(d, x, 8); LoadAlign(e, x, CreateAddrReg<T>(2, 8, 1, 16))"
    )
    yield Case("float", code, lambda x: x.a + x.x[40:104], "de")
    blocks = lambda x: [x.x[at // 8 * 16 + at % 8] * any(x.bits[at // 8 * 32 :][:32]) for at in range(64)]  # noqa: E731
    yield Case("float", "LoadAlign<T, DataCopyMode::DATA_BLOCK_COPY>(d, x, 2, m)", blocks)
    code = "x += 3; LoadUnAlignPre(u, x); LoadUnAlign(d, u, x, 10); LoadUnAlign(e, u, x)"
    yield Case("half", code, lambda x: x.x[3:131] + x.x[13:141], "de")
    yield Case("int64_t", "Load(d, x + 1)", lambda x: x.x[1:33])
    yield Case(
        "uint32_t",
        "Gather(d, x, b, m)",
        lambda x: [x.x[b] * on for b, on in zip(x.b, x.on, strict=True)],
        data="small",
    )
    code = (
        "RegTensor<int16_t> i; Arange(i, 0); Muls(i, i, 3, all); "
        "DataCopyGather(d, x, (RegTensor<uint16_t>&)i, all)"
    )
    yield Case("uint8_t", code, lambda x: x.x[:384:3], to="uint16_t")
    by_block = lambda x: [x.x[8 * x.b[at // 8] + at % 8] for at in range(64)]  # noqa: E731
    yield Case("uint32_t", "ShiftLefts(b, b, 5, all); GatherB(d, x, b, all)", by_block, data="small")
    yield Case("half", "StoreAlign(y, a, m)", lambda x: where_on(x.a, x.on), "y")
    yield Case("int64_t", "StoreAlign(y, a, m)", lambda x: where_on(x.a, x.on), "y", registers=2)
    code = "StoreAlign<T, StoreDist::DIST_FIRST_ELEMENT_B32>(y + 1, a, m)"
    yield Case("float", code, lambda x: [UNTOUCHED, x.a[0]], "y")
    for to, dist in (("uint16_t", "PACK_B32"), ("uint8_t", "PACK4_B32")):
        code = f"StoreAlign<To, StoreDist::DIST_{dist}>(y, (RegTensor<To>&)a, m)"
        yield Case("uint32_t", code, lambda x: where_on(x.a, x.on), "y", to=to)
    yield Case(
        "half", "StoreAlign<T, StoreDist::DIST_INTLV_B16>(y, a, b, m)", lambda x: in_turn(x.a, x.b), "y"
    )
    code = (
        "StoreAlign<T, PostLiteral::POST_MODE_UPDATE>(y, a, 32, all); "
        "DataCopy(y, b, CreateAddrReg<T>(1, 32), all)"
    )
    yield Case("float", code, lambda x: x.a + x.b, "y")
    strided = lambda x: scattered(x, [at // 8 * 16 + at % 8 for at in range(64)], where_on(x.a, x.on))  # noqa: E731
    yield Case("float", "StoreAlign<T, DataCopyMode::DATA_BLOCK_COPY>(y, a, 2, m)", strided, "y")
    code = (
        "y += 1; StoreUnAlign(y, a, u, 5); StoreUnAlign(y, b, u, 64); StoreUnAlignPost(y, u, 0); "
        "Store(y, c, 3)"
    )
    yield Case("float", code, lambda x: [UNTOUCHED, *x.a[:5], *x.b, *x.c[:3]], "y")
    code = (
        "RegTensor<int32_t> i; Arange<int32_t, IndexOrder::DECREASE_ORDER>(i, 2); "
        "Scatter(y, a, (RegTensor<uint32_t>&)i, m)"
    )
    yield Case("float", code, lambda x: scattered(x, range(65, 1, -1), where_on(x.a, x.on)), "y")
    code = "y[1] = x[70] + 1; LocalMemBar<MemType::SCALAR_STORE, MemType::VEC_LOAD>(); "
    code += "LoadAlign<T, LoadDist::DIST_BRC_B32>(d, y + 1); StoreAlign(y + 8, d, all)"
    yield Case(
        "int32_t",
        code,
        lambda x: [UNTOUCHED, x.x[70] + 1, *[UNTOUCHED] * 6, *[x.x[70] + 1] * 64],
        "y",
        data="small",
    )


CASES = [*_arithmetic(), *_casts(), *_masks(), *_across_lanes(), *_copies()]
