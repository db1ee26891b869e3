"""The basic calls that compute lane by lane, with more types than A2's and scalars on either side."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from ascend_sim.arch.a2.vector.dequant import fp16_scale
from ascend_sim.arch.a2.vector.forms import Extent, overloads, require_tensors
from ascend_sim.arch.a2.vector.makers import BINARY_PARAMS, UNARY_PARAMS, Method, published
from ascend_sim.arch.ascend950.numerics.algorithms import default_config, keeps_subnormals
from ascend_sim.arch.ascend950.numerics.arithmetic import ARITHMETIC, COMPLEX, arithmetic, as_complex64
from ascend_sim.arch.ascend950.numerics.control import CONTROL, Control
from ascend_sim.arch.ascend950.registers.costs import cast_usage, usage_of
from ascend_sim.arch.ascend950.table import TABLE, call
from ascend_sim.arch.ascend950.vector.forms import (
    BinaryConfig,
    CallForm,
    counted,
    flexible,
    form_of,
    scalar_of,
)
from ascend_sim.arch.ascend950.vector.lanewise import Loop, issue_loop
from ascend_sim.instructions.issuer import Issuer
from ascend_sim.instructions.rules import illegal, require_same_type, require_type
from ascend_sim.layout.dtypes import DType, float16, float32, int16, int32, uint32
from ascend_sim.layout.tensor import Tensor

# The calls that are several steps, each from the table of arithmetic. A step takes the last one's result
# as "r", the sources as "a" and "b", what dst held as "d", and the number one as "1".
_STEPS = {
    "reciprocal": "div 1a",
    "rsqrt": "sqrt a, div 1r",
    "add_relu": "add ab, relu r",
    "sub_relu": "sub ab, relu r",
    "mul_add_dst": "mul_add abd",
    "fused_mul_add": "mul_add adb",
    "mul_add_relu": "mul_add adb, relu r",
    "exp_sub": "sub ab, exp r",
}
_WIDEN = ("mul_add_dst", "exp_sub")  # these take fp16 sources for an fp32 result
_ONE_SOURCE, _TWO_SOURCES = "Local<T> dst, Local<T> src", "Local<T> dst, Local<T> src0, Local<T> src1"


@cache
def loop_of(name: str, dtype: DType, control: Control, is_exact: bool = False, order: str = "") -> Loop:
    """`order` names the operands as the instruction gives them, if they are not "a", "b" and then "d"."""
    text = _STEPS.get(name) or f"{name} {'ab'[: ARITHMETIC[name].sources]}"
    steps = [step.split() for step in text.split(", ")]
    require_type(name, dtype, ARITHMETIC[steps[0][0]].types)
    functions = [(arithmetic(step, dtype, control, is_exact), given) for step, given in steps]
    order = order or "".join(letter for letter in "abd" if any(letter in given for _, given in steps))
    keeps_types = name.startswith("shift")

    def compute(*operands: Any) -> np.ndarray:
        values = {x: y if keeps_types else np.asarray(y, dtype) for x, y in zip(order, operands, strict=True)}
        for function, given in functions:
            values["r"] = function(
                *(np.ones(1, dtype) if x == "1" else np.atleast_1d(values[x]) for x in given)
            )
        return values["r"]

    return Loop(
        f"V{name.replace('_', '').upper()}",
        compute,
        reads_dst="d" in order,
        accumulates=name in ("add", "sub", "mul", "max", "min"),
        is_arithmetic=not ARITHMETIC[steps[0][0]].is_on_bits,
        work=tuple(usage_of(ARITHMETIC[step].unit, dtype, is_exact) for step, _ in steps),
    )


def _on_tensors(
    name: str, sources: int, doc: str, declarations: Sequence[str] = (), entry: str = ""
) -> Method:
    entry = entry or name.rstrip("_")

    def method(
        core: Issuer,
        dst: Tensor,
        *args: Any,
        count: Extent = None,
        repeat_times: int | None = None,
        params: Any = None,
        is_set_mask: bool = True,
        config: Any = None,
    ) -> None:
        given, tensors = args[:sources], (dst, *args[:sources])
        require_tensors(name, *tensors)
        if name == "abs" and given[0].dtype in COMPLEX:
            loop = _MODULUS
        else:
            is_widened = name in _WIDEN and (dst.dtype, given[0].dtype) == (float32, float16)
            require_same_type(name, *(given if is_widened else tensors))
            loop = loop_of(
                entry, dst.dtype, core.register(CONTROL), bool(config) and keeps_subnormals(config.algo)
            )
        issue_loop(core, loop, tensors, form_of(args[sources:], is_set_mask, count, repeat_times, params))

    return published(method, name, doc, list(declarations), table=TABLE)


def _with_scalar(name: str, entry: str, doc: str, cpp_name: str = "") -> Method:
    """Either source may be the scalar, and a tensor's first element may stand for it."""

    def method(
        core: Issuer,
        dst: Tensor,
        src0: Any,
        src1: Any,
        count: Extent = None,
        repeat_times: int | None = None,
        params: Any = None,
        *,
        is_set_mask: bool = True,
        config: BinaryConfig | None = None,
    ) -> None:
        strides = params and params.strides()
        sources = [each for each in (src0, src1) if isinstance(each, Tensor)]
        require_tensors(name, dst, *sources or (src0,))
        require_same_type(name, dst, *sources)
        if len(sources) == 2:
            single = 1 + (config or BinaryConfig()).scalar_tensor_index
            form = CallForm(count, repeat_times, strides and (*strides, strides[1]), is_set_mask)
            issue_loop(
                core,
                loop_of(entry, dst.dtype, core.register(CONTROL)),
                (dst, src0, src1),
                form,
                single=single,
            )
            return
        is_first = src1 is sources[0]
        loop = loop_of(entry, dst.dtype, core.register(CONTROL), order="ba" if is_first else "ab")
        value = scalar_of(core, src0 if is_first else src1, dst.dtype)
        issue_loop(core, loop, (dst, *sources), CallForm(count, repeat_times, strides, is_set_mask), (value,))

    return published(method, name, doc, flexible(cpp_name, "Local<T> dst") if cpp_name else [], "src1", TABLE)


def _configured(name: str, operands: str, params: str) -> list[str]:
    """With a choice of algorithm. They replace Atlas A2's."""
    sources = "Local<T> src0?, (Local<T> src1, )?"
    TABLE.drop(rf"void {name}\(Local<T> dst, {sources}(const )?(uint64_t mask|int32_t count)")
    config = f", const {name}Config& config = {default_config(name)}> void"
    return [each.replace("> void", config) for each in overloads(name, operands, params)]


_MODULUS = Loop("VABS", lambda x: np.abs(as_complex64(x)), work=(usage_of("divide", float32, True),))

add = _on_tensors("add", 2, "dst = src0 + src1.")
sub = _on_tensors("sub", 2, "dst = src0 - src1.")
mul = _on_tensors("mul", 2, "dst = src0 × src1.")
div = _on_tensors("div", 2, "dst = src0 / src1.", _configured("Div", _TWO_SOURCES, BINARY_PARAMS))
max = _on_tensors("max", 2, "dst = max(src0, src1).")
min = _on_tensors("min", 2, "dst = min(src0, src1).")
and_ = _on_tensors("and_", 2, "dst = src0 & src1.")
or_ = _on_tensors("or_", 2, "dst = src0 | src1.")
not_ = _on_tensors("not_", 1, "dst = ~src.")
relu = _on_tensors("relu", 1, "dst = max(src, 0).")
abs = _on_tensors(
    "abs", 1, "dst = |src|.", counted("Abs", "Local<T> dst, const LocalTensor<Complex<T>>& src")
)
neg = _on_tensors("neg", 1, "dst = -src.", counted("Neg", _ONE_SOURCE))
exp = _on_tensors("exp", 1, "dst = e to the power of src.", _configured("Exp", _ONE_SOURCE, UNARY_PARAMS))
ln = _on_tensors("ln", 1, "dst = the natural logarithm of src.", _configured("Ln", _ONE_SOURCE, UNARY_PARAMS))
sqrt = _on_tensors("sqrt", 1, "dst = √src.", _configured("Sqrt", _ONE_SOURCE, UNARY_PARAMS))
rsqrt = _on_tensors("rsqrt", 1, "dst = 1 / √src.", _configured("Rsqrt", _ONE_SOURCE, UNARY_PARAMS))
reciprocal = _on_tensors(
    "reciprocal", 1, "dst = 1 / src.", _configured("Reciprocal", _ONE_SOURCE, UNARY_PARAMS)
)
prelu = _on_tensors(
    "prelu", 2, "dst = src0 where it is positive, else src0 × src1.", counted("Prelu", _TWO_SOURCES)
)
abs_sub = _on_tensors(
    "abs_sub",
    2,
    "dst = |src0 - src1|.",
    [*counted("AbsSub", _TWO_SOURCES), *counted("FusedAbsSub", _TWO_SOURCES)],
)
_WIDENING = "Local<T> dst, Local<U> src0, Local<U> src1", "typename T, typename U"
exp_sub = _on_tensors(
    "exp_sub",
    2,
    "dst = exp(src0 - src1).",
    [*counted("ExpSub", *_WIDENING), *counted("FusedExpSub", *_WIDENING)],
)
add_relu = _on_tensors("add_relu", 2, "dst = max(src0 + src1, 0).")
sub_relu = _on_tensors("sub_relu", 2, "dst = max(src0 - src1, 0).")
mul_add_dst = _on_tensors("mul_add_dst", 2, "dst += src0 × src1, with one rounding.")
fused_mul_add = _on_tensors("fused_mul_add", 2, "dst = src0 × dst + src1, with one rounding.")
mul_add_relu = _on_tensors("mul_add_relu", 2, "dst = max(src0 × dst + src1, 0).")
fused_mul_add_relu = _on_tensors(
    "fused_mul_add_relu", 2, "The older name of `mul_add_relu`.", entry="mul_add_relu"
)
adds = _with_scalar("adds", "add", "dst = src0 + src1, of which one is a scalar.", "Adds")
subs = _with_scalar("subs", "sub", "dst = src0 - src1, of which one is a scalar.", "Subs")
muls = _with_scalar("muls", "mul", "dst = src0 × src1, of which one is a scalar.", "Muls")
divs = _with_scalar("divs", "div", "dst = src0 / src1, of which one is a scalar.", "Divs")
maxs = _with_scalar("maxs", "max", "dst = max(src0, src1), of which one is a scalar.", "Maxs")
mins = _with_scalar("mins", "min", "dst = min(src0, src1), of which one is a scalar.", "Mins")
ands = _with_scalar("ands", "and", "dst = src0 & src1, of which one is a scalar.", "Ands")
ors = _with_scalar("ors", "or", "dst = src0 | src1, of which one is a scalar.", "Ors")
leaky_relu = _with_scalar(
    "leaky_relu", "prelu", "dst = src0 where it is not negative, else src0 × the scalar."
)


@call(scalar="scalar")
def axpy(core: Issuer, dst: Tensor, src: Tensor, scalar: Any, *form: Any, is_set_mask: bool = True) -> None:
    """dst += scalar × src, with one rounding. An fp32 dst may have an fp16 src."""
    require_tensors("axpy", dst, src)
    if (dst.dtype, src.dtype) != (float32, float16):
        require_same_type("axpy", dst, src)
    loop = loop_of("mul_add_dst", dst.dtype, core.register(CONTROL), order="adb")
    issue_loop(core, loop, (dst, src), form_of(form, is_set_mask), (scalar_of(core, scalar, src.dtype),))


def _shift(name: str, cpp_name: str, doc: str) -> Method:
    def method(
        core: Issuer, dst: Tensor, src: Tensor, bits: Any, *rest: Any, is_set_mask: bool = True
    ) -> None:
        require_tensors(name, dst, src)
        require_same_type(name, dst, src)
        loop, form = loop_of(name, dst.dtype, core.register(CONTROL)), form_of(rest, is_set_mask)
        if isinstance(bits, Tensor):
            issue_loop(core, loop, (dst, src, bits), form)
            return
        rounds = any(rest[3:]) and dst.dtype in (int16, int32) and bits > 0
        issue_loop(core, _ROUNDING_SHIFT if rounds else loop, (dst, src), form, (np.int64(bits),))

    by_tensor = counted(cpp_name, "Local<T> dst, Local<T> src, Local<U> bits", "typename T, typename U")
    return published(method, name, doc, by_tensor, table=TABLE)


_ROUNDING_SHIFT = Loop(
    "VSHIFTRIGHT",
    lambda x, by: (x >> int(by)) + (x >> int(by) - 1 & 1),
    is_arithmetic=False,
    work=(usage_of("add", int32),) * 3,
)
shift_left = _shift("shift_left", "ShiftLeft", "dst = src << bits, which is a number or a tensor.")
shift_right = _shift("shift_right", "ShiftRight", "dst = src >> bits, which is a number or a tensor.")


@call(*counted("Mull", "Local<T> dst0, Local<T> dst1, Local<T> src0, Local<T> src1"))
def mull(core: Issuer, dst0: Tensor, dst1: Tensor, src0: Tensor, src1: Tensor, count: int) -> None:
    """The low and the high half of each product."""
    require_type("mull", dst0.dtype, (int32, uint32))
    require_same_type("mull", dst0, dst1, src0, src1)
    halves = [(dst0, _LOW_HALF), (dst1, _HIGH_HALF)]
    is_source = [dst.footprint().shared_with(src.footprint()) for dst, _ in halves for src in (src0, src1)]
    if any(is_source[:2]) and any(is_source[2:]):
        raise illegal(
            "mull cannot be simulated with both of its results over its sources", "move one of them"
        )
    for dst, loop in reversed(halves) if any(is_source[:2]) else halves:
        issue_loop(core, loop, (dst, src0, src1), CallForm(count))


_LOW_HALF = Loop("VMULL", np.multiply, work=(usage_of("multiply", int32),))
_HIGH_HALF = Loop("VMULL", lambda x, y: x.astype(f"{x.dtype.kind}8") * y >> 32, work=_LOW_HALF.work)


@call()
def add_deq_relu(
    core: Issuer, dst: Tensor, src0: Tensor, src1: Tensor, *form: Any, is_set_mask: bool = True
) -> None:
    """dst = max((src0 + src1) × `set_deq_scale`'s scale, 0), from int32 to fp16."""
    require_type("the result of add_deq_relu", dst.dtype, (float16,))
    require_type("a source of add_deq_relu", src0.dtype, (int32,))
    require_same_type("add_deq_relu", src0, src1)
    issue_loop(core, _ADD_DEQ_RELU, (dst, src0, src1), form_of(form, is_set_mask), (fp16_scale(core),))


_ADD_DEQ_RELU = Loop(
    "VADDDEQRELU",
    lambda x, y, scale: np.maximum((x + y).astype(float32) * scale, 0),
    work=(
        usage_of("add", int32),
        cast_usage(float32, int32),
        *[usage_of("multiply", float32)] * 4,
        cast_usage(float16, float32),
    ),
)
