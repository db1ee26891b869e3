"""The activations that work element by element, by the manual's formulas."""

import numpy as np

from ascend_sim.arch.ascend950.high_level.composite import Mix
from ascend_sim.arch.ascend950.high_level.functions import Values, exp
from ascend_sim.arch.ascend950.high_level.lanewise import (
    ANY_END,
    COUNTED,
    ONE,
    TWO,
    Choice,
    Work,
    lanewise,
    usual,
)
from ascend_sim.layout.dtypes import FLOATS

_CUBIC, _GELU_SCALE = 0.044715, 1.5957691216057308
_SWISH = Work(Mix(3, 5, 1, 1), widens=False)


def _swish(src: Values, beta: Values | float) -> Values:
    return src / (1 + exp(src * np.asarray(-beta, src.dtype)))


def _gelu_argument(src: Values) -> Values:
    return (src * src * src * _CUBIC + src) * _GELU_SCALE


def _gelu_form(name: str, mix: Mix) -> tuple[str, Choice]:
    template = "template <typename T, bool high_precision = false, bool high_performance = false>"
    return f"{template} void {name}({ONE}, {COUNTED})", lambda dtype, high_precision=False: Work(
        mix, high_precision
    )


@lanewise(usual("Sigmoid"), Mix(4, 5, 1, 1))
def sigmoid(src: Values) -> Values:
    """dst = 1 / (1 + e^-src)."""
    return 1 / (1 + exp(-src))


@lanewise(usual("Swish", end="uint32_t count, const T beta"), _SWISH)
def swish(src: Values, beta: Values) -> Values:
    """dst = src / (1 + e^(-beta × src))."""
    return _swish(src, beta)


@lanewise(usual("Silu", end="uint32_t count"), _SWISH)
def silu(src: Values) -> Values:
    """dst = src / (1 + e^-src)."""
    return _swish(src, 1)


@lanewise(*_gelu_form("Gelu", Mix(11, 12, 2, 1)))
def gelu(src: Values) -> Values:
    """GELU in its tanh form. `high_precision` computes fp16 in fp32."""
    argument = _gelu_argument(src)
    return src * exp(np.minimum(argument, 0)) / (1 + exp(-abs(argument)))


@lanewise(*_gelu_form("FasterGelu", _SWISH.mix))
def faster_gelu(src: Values) -> Values:
    """dst = src / (1 + e^(-1.702 × src)), with the options of `gelu`."""
    return _swish(src, 1.702)


@lanewise(*_gelu_form("FasterGeluV2", Mix(13, 11, divides=1)))
def faster_gelu_v2(src: Values) -> Values:
    """GELU by a clipped parabola. In fp16 the manual's formula is 0 / 0 at 0, which gives NaN."""
    sign, distance = (src + 1e-12) / abs(src + 1e-12), np.minimum(abs(src) * 0.7071 - 1.769, 0)
    return src * (sign * (distance * distance * -0.1444 + 0.5) + 0.5)


@lanewise(usual("SwiGLU", TWO, f"const float& beta, {ANY_END}"), Mix(4, 6, 1, 1, 3))
def swi_glu(src0: Values, src1: Values, beta: Values) -> Values:
    """dst = src0 × swish(src1, beta)."""
    return src0 * _swish(src1, beta)


@lanewise(usual("GeGLU", TWO), Mix(7, 9, 1, 1, 3))
def ge_glu(src0: Values, src1: Values) -> Values:
    """dst = src0 × gelu(src1)."""
    return src0 * (src1 / (1 + exp(-_gelu_argument(src1))))


@lanewise(usual("ReGlu", TWO, COUNTED), Mix(3, 3, accesses=3), FLOATS)
def re_glu(src0: Values, src1: Values) -> Values:
    """dst = src0 × max(src1, 0)."""
    return src0 * np.maximum(src1, 0)
