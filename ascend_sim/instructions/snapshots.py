"""Everything that a user's function can read, as one value: equal snapshots make it issue equal calls."""

import builtins
import collections
import dataclasses
import dis
import inspect
from collections.abc import Iterable
from enum import Enum
from functools import cache, lru_cache, partial
from types import BuiltinFunctionType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from ascend_sim.layout.layout import Layout
from ascend_sim.layout.tensor import Tensor

_MOST_VALUES = 1_000
_PLAIN = frozenset({int, bool, str, bytes, type(None), type(...), range, Layout})
# Those that neither keep state nor reach what the code does not name.
_PURE_BUILTINS = frozenset(
    getattr(builtins, name)
    for name in "abs all any bool dict divmod enumerate filter float frozenset int isinstance "  # noqa: SIM905
    "len list map max min pow range reversed round set slice sorted sum tuple zip".split()
)
_IMMUTABLE = (Enum, np.dtype, np.ufunc)
_ABSENT = object()
_WRAPPERS: dict[type, tuple[str, ...]] = {
    MethodType: ("__func__", "__self__"),
    partial: ("func", "args", "keywords"),
    property: ("fget", "fset"),
    staticmethod: ("__func__",),
    classmethod: ("__func__",),
    slice: ("start", "stop", "step"),
}
_IS_BUILT_IN = 1 << 8  # the flag of a type that cannot be changed, as those written in C
_TUPLE_FIELD = type(vars(Layout)[Layout._fields[0]])


class OpaqueError(Exception):
    """The function can reach state that cannot be seen, such as an iterator's or a library's."""


class _Names(NamedTuple):
    globals: tuple[str, ...]
    attributes: frozenset[str]
    imports: bool


@cache
def _names_in(code: CodeType) -> _Names:
    inner = [_names_in(constant) for constant in code.co_consts if isinstance(constant, CodeType)]
    steps = list(dis.get_instructions(code))
    used = {step.argval for step in steps if step.opname.endswith(("_GLOBAL", "_NAME"))}
    attributes = {step.argval for step in steps if step.opname.endswith(("_ATTR", "_METHOD"))}
    return _Names(
        tuple(sorted(used.union(*(each.globals for each in inner)))),
        frozenset(attributes.union(*(each.attributes for each in inner))),
        any(step.opname in ("IMPORT_NAME", "MATCH_CLASS") for step in steps) or any(x.imports for x in inner),
    )


def is_simulators(thing: Any) -> bool:
    """Whether a function or a class is the simulator's own."""
    return (getattr(thing, "__module__", None) or "").startswith("ascend_sim.")


@lru_cache(maxsize=1024)
def _is_constant_class(kind: type) -> bool:
    return is_simulators(kind) or kind in _PURE_BUILTINS or issubclass(kind, np.generic | Exception | Enum)


class Snapshot:
    """Of `values`, with their closures, globals and defaults, and the attributes that their code names.

    `attributes` are names that are known already; it adds to them. Of the `core`, only those count.
    """

    def __init__(self, values: Iterable[Any], core: object, attributes: set[str]) -> None:
        self._core, self._attributes = core, attributes
        known = -1
        while known < len(attributes):  # a function that is found late may name more of an earlier object
            known = len(attributes)
            self.tensors: list[Tensor] = []
            self._seen: dict[int, int] = {}
            self._room = _MOST_VALUES
            self.key = (self._of_all(values), self._named(vars(core)))

    def _of_all(self, values: Iterable[Any]) -> tuple[object, ...]:
        return tuple(map(self._of, values))

    def _of(self, value: Any) -> object:
        kind = type(value)
        self._room -= 1
        if self._room < 0:
            raise OpaqueError
        if kind is Tensor:
            self.tensors.append(value)
            return value
        if kind in _PLAIN or value is _ABSENT:
            return kind, value
        if value is self._core:
            return None
        if isinstance(value, type) and _is_constant_class(value):
            return value
        if isinstance(value, _IMMUTABLE):
            return kind, value
        if kind is float or isinstance(value, np.generic):
            return kind, np.asarray(value).tobytes()  # 0.0 and -0.0 are equal, and a NaN is not itself
        if isinstance(value, tuple):
            return self._of_all(value), kind if kind is tuple else self._of(kind)
        if id(value) in self._seen:
            return self._seen[id(value)]
        self._seen[id(value)] = len(self._seen)
        return self._of_object(value)

    def _of_object(self, value: Any) -> object:
        kind = type(value)
        if kind in (list, set, frozenset):
            return kind, self._of_all(value)
        if kind is dict:
            return kind, self._of_all(value), self._of_all(value.values())
        if kind is np.ndarray and value.size < _MOST_VALUES and not value.dtype.hasobject:
            return value.dtype, value.shape, value.tobytes()
        if kind is FunctionType:
            return self._of_function(value)
        if kind in _WRAPPERS:
            return kind, self._of_all(getattr(value, part) for part in _WRAPPERS[kind])
        if kind is ModuleType:
            return value, self._named(vars(value))
        if kind is BuiltinFunctionType and (value in _PURE_BUILTINS or value.__module__ == "math"):
            return value
        if isinstance(value, type):
            return self._of_class(value)
        return self._of_instance(value)

    def _of_function(self, function: FunctionType) -> object:
        if is_simulators(function):
            if hasattr(function, "replays"):  # a routine
                return self._of(function.replays)
            if function.__closure__:
                raise OpaqueError
            return function
        names = _names_in(function.__code__)
        if names.imports:
            raise OpaqueError
        self._attributes |= names.attributes
        scope = function.__globals__
        used = [scope[name] if name in scope else getattr(builtins, name, _ABSENT) for name in names.globals]
        cells = [_contents(cell) for cell in function.__closure__ or ()]
        defaults = [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
        return function.__code__, self._of_all(used + cells + defaults), self._named(vars(function))

    def _of_class(self, kind: type) -> object:
        bases = [base for base in kind.__mro__ if base not in (object, tuple) and not is_simulators(base)]
        if any(base.__flags__ & _IS_BUILT_IN for base in bases):
            raise OpaqueError
        # Python calls these by itself, with no name in the code.
        implicit = [
            method for base in bases for name, method in vars(base).items() if _is_implicit(name, method)
        ]
        return kind, self._of_all(implicit), tuple(self._named(vars(base)) for base in bases)

    def _of_instance(self, value: Any) -> object:
        kind = type(value)
        if is_simulators(kind):
            if not getattr(getattr(kind, "__dataclass_params__", None), "frozen", False):
                raise OpaqueError
            return kind, self._of_all(getattr(value, name) for name in kind.__dataclass_fields__)
        if inspect.ismemberdescriptor(value) or inspect.isgetsetdescriptor(value) or kind is _TUPLE_FIELD:
            return None  # the instance gives the value
        slots = (name for base in kind.__mro__ for name in vars(base).get("__slots__", ()))
        fields = {name: getattr(value, name, _ABSENT) for name in slots} | getattr(value, "__dict__", {})
        if dataclasses.is_dataclass(kind):  # == reads all its fields
            self._attributes.update(kind.__dataclass_fields__)
        return self._of(kind), self._named(fields)

    def _named(self, fields: Any) -> object:
        names = sorted(filter(fields.__contains__, self._attributes))
        return tuple([(name, self._of(fields[name])) for name in names])


def _is_implicit(name: str, method: Any) -> bool:
    """One that a dataclass or a named tuple generates reads only the fields."""
    if not (name.startswith("__") and isinstance(method, FunctionType)):
        return False
    generated_in = ("<string>", collections.__file__, dataclasses.__file__)
    return inspect.unwrap(method).__code__.co_filename not in generated_in


def _contents(cell: Any) -> Any:
    try:
        return cell.cell_contents
    except ValueError:  # its variable has no value yet
        return _ABSENT
