"""Makes a high-level call of a formula that works element by element."""

import inspect
import re
from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple

import numpy as np

from ascend_sim.arch.a2.high_level.declaring import TYPED
from ascend_sim.arch.a2.vector.forms import as_scalar, whole
from ascend_sim.arch.ascend950.high_level.composite import (
    Formula,
    Mix,
    high_level,
    issue_composite,
    scratch,
    shaped,
)
from ascend_sim.arch.ascend950.numerics.arithmetic import REALS
from ascend_sim.arch.ascend950.table import cpp
from ascend_sim.instructions.issuer import Issuer
from ascend_sim.instructions.rules import illegal, require_field, require_same_type, require_type
from ascend_sim.layout.dtypes import FLOATS, DType, float32
from ascend_sim.layout.tensor import Tensor

ONE, TWO = "Local<T> dst, Local<T> src", "Local<T> dst, Local<T> src0, Local<T> src1"
ANY_END, COUNTED = "?Local<uint8_t> tmp, ?uint32_t count", "?Local<uint8_t> tmp, uint32_t count"
_CASTS = 2  # to fp32 and back
_NOT_OPERANDS = ("tmp", "count")


class Work(NamedTuple):
    """`widens` if a 16-bit float is computed in fp32. `scratch` is in bytes for each element."""

    mix: Mix
    widens: bool = True
    scratch: int = 0


Choice = Callable[..., Work]  # gets the type, and the call's options by name


def usual(name: str, operands: str = ONE, end: str = ANY_END) -> str:
    return f"{TYPED} void {name}({operands}, {end})"


def with_algorithms(
    name: str, algorithms: str, default: str, *operands: str, fields: str = "", derived: str = ""
) -> list[str]:
    """The second of the two algorithms arrives as `is_precise`. With none named, a header has the config."""
    if algorithms:
        cpp(f"enum class {name}Algo {{ {algorithms} }};")
        cpp(f"struct {name}Config {{ {name}Algo algo{{}};{fields} }};")
    cpp(f"constexpr {name}Config {default}{{}};")
    template = f"{TYPED[:-1]}, const {name}Config& Config = {default}, bool is_precise = bool(Config.algo)"
    return [f"{template}{derived}> void {name}({each}, {ANY_END})" for each in operands or [ONE]]


def with_config(name: str, types: str, parameters: str, fields: str = "", derived: str = "") -> str:
    """Of a call that only this generation has. Its config lets it spoil a source, which none does."""
    default = (
        "DEFAULT_" + re.sub(r"(?<=.)(?=[A-Z])", "_", name.replace("SinCos", "Sincos")).upper() + "_CONFIG"
    )
    cpp(f"struct {name}Config {{ bool isReuseSource = false;{fields} }};")
    cpp(f"constexpr {name}Config {default}{{}};")
    deduced = ", ".join(f"typename {each}" for each in types)
    return f"template <const {name}Config& Config = {default}, {deduced}{derived}> void {name}({parameters})"


def lanewise(
    declarations: str | Sequence[str],
    work: Mix | Work | Choice,
    types: Collection[DType] = REALS,
    *,
    in_place: str = "right",
    mixes_types: bool = False,
    carry: Callable[..., np.ndarray] | None = None,
) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """The formula's parameters are the declaration's sources, and any options of its template by name.

    A source is a tensor or a scalar. A float arrives in the type that it is computed in, and the result is
    rounded to dst's. The option `single` names a source that is a tensor, and stands for its first element.
    """
    texts = [declarations] if isinstance(declarations, str) else declarations
    name, listed = re.findall(r"void (\w+)\((.*)\)", texts[0])[0]
    parameters = [each.split()[-1] for each in listed.split(", ")]
    operands = [each for each in parameters if each not in _NOT_OPERANDS]

    def decorate(formula: Callable[..., Any]) -> Callable[..., Any]:
        own = inspect.signature(formula).parameters

        def compute(
            kinds: tuple[bool, ...], wide: DType | None, options: tuple[Any, ...], *given: Any
        ) -> Any:
            tensors, scalars = iter(given), iter(given[sum(kinds) :])
            values = [np.atleast_1d(next(tensors if is_tensor else scalars)) for is_tensor in kinds]
            widened = (x.astype(wide) if wide and x.dtype in FLOATS else x for x in values)
            return formula(*widened, **dict(options))

        def lowering(core: Issuer, first: Tensor, tmp: Any = None, count: Any = None, **named: Any) -> None:
            if missing := [role for role in operands[1:] if role not in named]:
                raise illegal(f"{name} needs {' and '.join(missing)}")
            given = {operands[0]: first} | {role: named.pop(role) for role in operands[1:]}
            results = {role: given.pop(role) for role in operands if role.startswith("dst")}
            tensors = {role: each for role, each in given.items() if isinstance(each, Tensor)}
            typed = tensors.get(next(iter(given)), first)
            require_type(name, typed.dtype, types)
            if not mixes_types:
                require_same_type(name, *results.values(), *tensors.values())
            count = whole(typed) if count is None else count
            require_field(f"{name}'s count", count, 2**31)
            if not count:
                return
            single = f"src{named.pop('single', '')}" if "single" in named and len(tensors) > 1 else ""
            chosen = _chosen(work, typed.dtype, named)
            is_widened = chosen.widens and typed.dtype in FLOATS and typed.dtype != float32
            more = _CASTS * is_widened
            mix = chosen.mix._replace(simple=chosen.mix.simple + more, depth=chosen.mix.depth + more)
            options = tuple(sorted((key, value) for key, value in named.items() if key in own))
            settings = tuple(role in tensors for role in given), float32 if is_widened else None, options
            issue_composite(
                core,
                Formula(compute, settings, carry),
                mix.timing(count, float32 if is_widened else typed.dtype),
                {role: shaped(each, count) for role, each in results.items()},
                {role: shaped(each, 1 if role == single else count) for role, each in tensors.items()},
                [
                    as_scalar(x, _type_of_scalar(role, typed))
                    for role, x in given.items()
                    if role not in tensors
                ],
                tmp=scratch(core, tmp, chosen.scratch * count) if chosen.scratch else (),
                in_place=in_place,
            )

        lowering.__name__, lowering.__doc__ = formula.__name__, formula.__doc__
        lowering.__signature__ = _signature(parameters, texts[0])  # type: ignore[attr-defined]
        return high_level(*texts)(lowering)

    return decorate


def _chosen(work: Mix | Work | Choice, dtype: DType, options: dict[str, Any]) -> Work:
    if isinstance(work, tuple):
        return Work(work) if isinstance(work, Mix) else work
    return work(dtype, **{key: options[key] for key in inspect.signature(work).parameters if key in options})


def _type_of_scalar(role: str, typed: Tensor) -> DType:
    return float32 if role == "beta" else typed.dtype


def _signature(parameters: Sequence[str], declaration: str) -> inspect.Signature:
    """As Python's kernels see the call: the C++ parameters, and then its template's options by name."""
    parameter = inspect.Parameter
    options = re.findall(r"(?:bool|\w+_t) ([a-z]\w+)", declaration.partition(" void ")[0])
    first_optional = min(map(parameters.index, set(parameters) & set(_NOT_OPERANDS)))
    return inspect.Signature(
        [
            parameter(
                name,
                parameter.POSITIONAL_OR_KEYWORD,
                default=None if place >= first_optional else parameter.empty,
            )
            for place, name in enumerate(["core", *parameters], -1)
        ]
        + [parameter(name, parameter.KEYWORD_ONLY, default=False) for name in options]
    )
