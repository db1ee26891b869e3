"""The decorators that make a high-level call or a host function, with its C++ overloads."""

import inspect
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import wraps
from typing import Any, TypeVar, cast

from ascend_sim.arch.a2.high_level.scratch import NO_PIPE, stack_buffer
from ascend_sim.arch.a2.table import TABLE, call
from ascend_sim.common.errors import KernelError
from ascend_sim.hardware.units import BLOCK_BYTES, Pipe, Space
from ascend_sim.instructions.calls import NO_MEMORY, Call, CallTable, HostFunction, is_number
from ascend_sim.instructions.issuer import Issuer
from ascend_sim.instructions.rules import illegal, require_space
from ascend_sim.layout.dtypes import uint8
from ascend_sim.layout.tensor import Tensor

Function = TypeVar("Function", bound=Callable[..., Any])

# The template parameters that most calls have.
TYPED = "template <typename T, bool is_reuse_source = false>"
_OPTIONAL = re.compile(r", \?([^,)]*)")
_NUMBER = re.compile(r"\bconst [A-Z]& (\w+)")  # another overload may have a tensor of that name
_IN_UB = re.compile(r"\bLocal<\w+> (\w+)")


def high_level(
    *declarations: str,
    replays: bool = True,
    sends: Mapping[str, str] = {},
    optional: Collection[str] = (),
    by_element: Collection[str] = (),
    table: CallTable = TABLE,
) -> Callable[[Function], Function]:
    """Make a lowering a high-level call. The declarations are as `call`'s, with these differences.

    A parameter with `?` before it stands for two overloads, with and without it. C++ passes the first
    parameter by position and all others by name. `Tiling<SoftMaxTiling> x` arrives as a named tuple.
    The parameter `tmp` always arrives as a tensor of bytes: the caller's, or else the stack buffer.
    Every `Local` is held to be in UB, on a block. What is issued inside carries the call's name.
    `sends` has the C++ expression that goes in place of a parameter.
    C++ may leave the tensors in `optional` without memory, and they then arrive as None.
    Those in `by_element` need not start on a block.
    """
    overloads = [overload for text in declarations for overload in _overloads(text)]
    name = re.findall(r"(\w+)\(", overloads[0])[0]
    in_ub = {found for text in overloads for found in _IN_UB.findall(text)}
    numbers = {found for text in overloads for found in _NUMBER.findall(text)}

    def decorate(lowering: Function) -> Function:
        _, *parameters = inspect.signature(lowering).parameters

        @wraps(lowering)
        def lower(core: Issuer, first: Any, **named: Any) -> Any:
            site, was_in_call = core.site(), core.is_in_call_with_dst
            core.is_in_call_with_dst = True  # an empty call issues nothing, so it is no fault
            try:
                with core.at(site if site.call else site.inside(name)):
                    core.require_pipe(Pipe.V, name)
                    for role, value in {parameters[0]: first, **named}.items():
                        if role in in_ub and value is not None and not (role in numbers and is_number(value)):
                            _require_in_ub(f"{name}'s {role}", value, on_a_block=role not in by_element)
                    return lowering(core, first, **named)
            except KernelError as fault:
                if name not in fault.message and not site.call:
                    fault.message = f"in {name}: {fault.message}"
                raise
            finally:
                core.is_in_call_with_dst = was_in_call

        cached = call(replays=replays)(lower)

        @wraps(lowering)
        def enter(core: Issuer, *args: Any, **named: Any) -> Any:
            if len(args) > len(parameters) or not named.keys().isdisjoint(parameters[: len(args)]):
                raise TypeError(f"{lowering.__name__} takes {', '.join(parameters)}, each once")
            named.update(zip(parameters, args, strict=False))
            for role in [role for role, value in named.items() if value is NO_MEMORY]:
                if role != "tmp" and role not in optional:
                    raise illegal(f"{name}'s {role} is used before it has any memory", "allocate it first")
                named[role] = stack_buffer(core, NO_PIPE) if role == "tmp" else None
            if "tmp" in parameters:
                if len(args) > parameters.index("tmp") and not isinstance(named["tmp"], Tensor | None):
                    raise illegal(f"{name}'s tmp must be a tensor", "without one, name the later arguments")
                named["tmp"] = _as_scratch(core, named.get("tmp"))
            return cached(core, named.pop(parameters[0]), **named)

        table.enter(
            Call(enter, overloads, is_high_level=True, scratch="tmp" * ("tmp" in parameters), sends=sends)
        )
        return cast(Function, enter)

    return decorate


def host(*declarations: str, table: CallTable = TABLE) -> Callable[[Function], Function]:
    """Make a function one of the tiling API, for host code in C++. `ascend_sim.lang` has it too.

    All arguments arrive by name: `Shape x` as a tuple, and an enumerator as its number. The function returns
    the C++ result and then each `&` parameter, as a tuple if they are several. `Tiling<SoftMaxTiling> x` is
    such a result, in both of its C++ forms.
    """

    def decorate(function: Function) -> Function:
        table.enter(HostFunction(function, [each for text in declarations for each in _overloads(text)]))
        return function

    return decorate


def snake_case(name: str) -> str:
    """ "SwiGLUMaxMin" becomes "swi_glu_max_min"."""
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name).lower()


def _overloads(text: str) -> Iterator[str]:
    if not _OPTIONAL.search(text):
        yield text
        return
    for replacement in (r", \1", ""):
        yield from _overloads(_OPTIONAL.sub(replacement, text, count=1))


def _as_scratch(core: Issuer, given: Tensor | int | None) -> Tensor:
    """In place of a tensor, C++ sends where its TPipe's stack buffer starts."""
    return given.reinterpret_cast(uint8) if isinstance(given, Tensor) else stack_buffer(core, given)


def _require_in_ub(role: str, tensor: Any, on_a_block: bool) -> None:
    if not isinstance(tensor, Tensor):
        raise illegal(f"{role} must be a tensor, not {type(tensor).__name__}")
    require_space(role, tensor, Space.UB)
    if on_a_block and tensor.address % BLOCK_BYTES:
        problem = f"{role} starts at UB offset {tensor.address}, which is not a multiple of 32 bytes"
        raise KernelError("alignment", problem, "start it on a 32 B boundary", str(Space.UB))
