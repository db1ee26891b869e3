"""The calls that round, clamp, choose, test and combine bits, element by element."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ascend_sim.arch.a2.high_level.declaring import snake_case
from ascend_sim.arch.ascend950.high_level.composite import Mix
from ascend_sim.arch.ascend950.high_level.functions import Values
from ascend_sim.arch.ascend950.high_level.lanewise import (
    COUNTED,
    ONE,
    TWO,
    Work,
    lanewise,
    usual,
    with_algorithms,
    with_config,
)
from ascend_sim.arch.ascend950.numerics.arithmetic import INTEGERS, NUMBERS, REALS
from ascend_sim.arch.ascend950.table import cpp
from ascend_sim.instructions.marks import worst_mark
from ascend_sim.layout.dtypes import FLOATS, DType, int16, int64, uint16

_ANY = (*NUMBERS, np.dtype(bool))
_ROUNDING, _ONE_STEP, _TEST = (Work(Mix(*counts), widens=False) for counts in ((3, 2), (2, 2), (3, 3)))
_OF_TWO, _LOGIC = (Work(Mix(*counts, accesses=3), widens=False) for counts in ((2, 2), (5, 4)))
_COUNT = "uint32_t count"


def _made(
    declaration: str, function: Callable[..., Any], doc: str, work: Work, *more: Any, **options: Any
) -> Any:
    def formula(*sources: Values) -> Values:
        return function(*sources)

    formula.__name__, formula.__doc__ = snake_case(declaration.split("void ")[1].partition("(")[0]), doc
    return lanewise(declaration, work, *more, **options)(formula)


_TO_EVEN = "dst = src rounded to the nearest whole number, and a tie to the even one."
floor = _made(usual("Floor", end=COUNTED), np.floor, "dst = src rounded down.", _ROUNDING)
ceil = _made(usual("Ceil", end=COUNTED), np.ceil, "dst = src rounded up.", _ROUNDING)
round = _made(usual("Round", end=COUNTED), np.rint, _TO_EVEN, _ROUNDING, in_place="allowed")
rint = _made(with_config("Rint", "T", f"{ONE}, {COUNTED}"), np.rint, _TO_EVEN, _ROUNDING)
trunc = _made(usual("Trunc"), np.trunc, "dst = src rounded towards 0.", _ROUNDING, in_place="allowed")
frac = _made(usual("Frac"), lambda x: x - np.trunc(x), "dst = src - trunc(src).", Work(Mix(4, 3)))


_MOST_ROUNDS = 11
cpp(f"constexpr uint32_t FMOD_ITERATION_NUM_MAX = {_MOST_ROUNDS};")


def _remainders(dtype: DType, is_precise: bool = False, rounds: int = _MOST_ROUNDS) -> Work:
    return Work(Mix(19 + 10 * rounds, 14, 0, rounds, 4 + 3 * rounds) if is_precise else Mix(26, 8, 0, 1, 3))


@lanewise(
    with_algorithms(
        "Fmod",
        "NORMAL, ITERATION_COMPENSATION",
        "DEFAULT_FMOD_CONFIG",
        TWO,
        fields=" uint32_t iterationNum = FMOD_ITERATION_NUM_MAX;",
        derived=", uint32_t rounds = Config.iterationNum",
    ),
    _remainders,
)
def fmod(src0: Values, src1: Values, *, is_precise: bool = False) -> Values:
    """dst = src0 - trunc(src0 / src1) × src1, which loses the remainder of a large quotient.

    With `is_precise` it is exact, as the chip's is after enough rounds.
    """
    exact = np.fmod(src0, src1)
    by_formula = src0 - np.trunc(src0 / src1).astype(np.float64) * src1
    return exact if is_precise else np.where(np.isfinite(by_formula), by_formula, exact)


@lanewise(usual("Sign"), Work(Mix(5, 4), widens=False), (*REALS, int64))
def sign(src: Values) -> Values:
    """dst = 1, -1 or 0, as src is positive, negative or neither. A NaN gives 0."""
    return (src > 0).astype(np.int8) - (src < 0)


@lanewise(
    with_config("Fma", "T", f"{TWO}, Local<T> src2, {COUNTED}"), Work(Mix(2, 2, accesses=4), widens=False)
)
def fma(src0: Values, src1: Values, src2: Values) -> Values:
    """dst = src0 × src1 + src2, with one rounding."""
    return src0.astype(np.float64) * src1 + src2


def _on_either_side(declaration: str, *roles: str) -> list[str]:
    """Its overloads, in which each of these sources is a tensor of T or a scalar."""
    texts = [declaration]
    for role, scalar in zip(roles, "US", strict=True):
        tensors = [text.replace(f"{scalar} {role}", f"Local<T> {role}") for text in texts]
        texts = [text.replace(f"typename {scalar}", f"typename {scalar} = void") for text in tensors] + [
            text.replace(f"{scalar} {role}", f"const {scalar}& {role}") for text in texts
        ]
    return texts


@lanewise(
    _on_either_side(with_config("Clamp", "TUS", f"{ONE}, U least, S most, {_COUNT}"), "least", "most"),
    Work(Mix(3, 3), widens=False),
    NUMBERS,
)
def clamp(src: Values, least: Values, most: Values) -> Values:
    """dst = min(max(src, least), most). Each limit is a tensor or a scalar."""
    return np.minimum(np.maximum(src, least), most)


_LIMITED = f"?Local<uint8_t> tmp, const T limit, {_COUNT}"
clamp_max = _made(usual("ClampMax", end=_LIMITED), np.minimum, "dst = min(src, limit).", _ONE_STEP)
clamp_min = _made(usual("ClampMin", end=_LIMITED), np.maximum, "dst = max(src, limit).", _ONE_STEP)


def _marks_of_chosen(values: Sequence[Values], marks: Sequence[Values], is_tensor: Sequence[bool]) -> Values:
    """Junk in the source that is not chosen does not reach the result."""
    given = iter(marks)
    return worst_mark(
        np.where(values[-1], *(next(given) if each else np.uint8(0) for each in is_tensor[:2])), marks[-1]
    )


@lanewise(
    _on_either_side(
        "template <typename T, typename U, typename S, typename V> "
        f"void Where(Local<T> dst, U src0, S src1, Local<V> condition, {_COUNT})",
        "src0",
        "src1",
    ),
    Work(Mix(3, 3, accesses=4), widens=False),
    _ANY,
    mixes_types=True,
    carry=_marks_of_chosen,
)
def where(src0: Values, src1: Values, condition: Values) -> Values:
    """dst = src0 where the condition's byte is not 0, and else src1. Each is a tensor or a scalar."""
    return np.where(condition, src0, src1)


_TESTED = "Local<T> dst, Local<U> src"
is_nan, is_inf = (
    _made(
        with_config(name, "TU", f"{_TESTED}, {COUNTED}"),
        test,
        f"dst = 1 where src is {what}, and else 0.",
        _TEST,
        mixes_types=True,
    )
    for name, test, what in (("IsNan", np.isnan, "NaN"), ("IsInf", np.isinf, "infinite"))
)
is_finite = _made(
    f"template <typename U, typename T> void IsFinite({_TESTED}, {_COUNT})",
    np.isfinite,
    "dst = 1 where src is a number, and else 0.",
    _TEST,
    FLOATS,
    mixes_types=True,
)

xor = _made(usual("Xor", TWO), np.bitwise_xor, "dst = src0 ^ src1.", _OF_TWO, (int16, uint16))
bitwise_and, bitwise_or, bitwise_xor = (
    _made(
        with_config(f"Bitwise{name}", "T", f"{TWO}, {_COUNT}"),
        function,
        f"dst = src0 {sign} src1.",
        _OF_TWO,
        INTEGERS,
    )
    for name, function, sign in (
        ("And", np.bitwise_and, "&"),
        ("Or", np.bitwise_or, "|"),
        ("Xor", np.bitwise_xor, "^"),
    )
)
bitwise_not = _made(
    with_config("BitwiseNot", "T", f"{ONE}, {_COUNT}"), np.invert, "dst = ~src.", _ONE_STEP, INTEGERS
)


def _logical(name: str, parameters: str, doc: str) -> Any:
    declaration = with_config(f"Logical{name}", "TU", f"{parameters}, {_COUNT}")
    return _made(declaration, getattr(np, f"logical_{name.lower()}"), doc, _LOGIC, _ANY, mixes_types=True)


logical_and, logical_or, logical_xor = (
    _logical(
        name, "Local<T> dst, Local<U> src0, Local<U> src1", f"dst = src0 {name.lower()} src1, as truths."
    )
    for name in ("And", "Or", "Xor")
)
logical_not = _logical("Not", _TESTED, "dst = 1 where src is 0, and else 0.")


def _logical_with_scalar(name: str) -> Any:
    """If both sources are tensors, the config says which one's first element is the scalar."""
    first = with_config(
        f"Logical{name}s",
        "TUS",
        f"Local<T> dst, Local<U> src0, Local<S> src1, {_COUNT}",
        " int8_t scalarTensorIndex = 1;",
        ", int8_t single = Config.scalarTensorIndex",
    )

    def formula(src0: Values, src1: Values) -> Values:
        return getattr(np, f"logical_{name.lower()}")(src0, src1)

    formula.__name__, formula.__doc__ = (
        f"logical_{name.lower()}s",
        f"As `logical_{name.lower()}`, with a scalar.",
    )
    with_scalars = [first.replace(f"Local<{each}> ", f"const {each}& ") for each in "SU"]
    return lanewise([first, *with_scalars], _LOGIC, _ANY, mixes_types=True)(formula)


logical_ands, logical_ors = map(_logical_with_scalar, ("And", "Or"))
