"""Writes api-reference.md from the signatures and docstrings of the public Python names."""

import enum
import inspect
from functools import cached_property
from pathlib import Path

import numpy as np

import ascend_sim
from ascend_sim import acl, blocks, lang
from ascend_sim.arch.a2.table import TABLE
from ascend_sim.arch.ascend950.core import Core as Core950
from ascend_sim.arch.ascend950.registers.builder import VectorFunctionBuilder
from ascend_sim.instructions.calls import Enumeration, Struct
from ascend_sim.instructions.issuer import Issuer

PAGE = Path(__file__).with_name("api-reference.md")
MODULES = (ascend_sim, lang, blocks, acl, acl.aclnn)
ON_THE_ASCEND_C_PAGE = {entry.python.__name__ for entry in TABLE if isinstance(entry, Struct | Enumeration)}
FOR_LOWERINGS = ("buffer", "give_back", "release", "set_aside")
PROPERTY = property | cached_property

INTRODUCTION = """# Python reference

Every public name of `ascend_sim`, `.lang`, `.blocks` and `.acl`. The core's calls, the queues' methods and
the parameter structs are in [The Ascend C basic API](ascend-c-api.md). For examples, start from
[The Python API](python-api.md) or [Writing a kernel](writing-kernels.md). `help()` also gives the types,
and the defaults that are shown as `...`.
`python docs/api_reference.py` writes this page.
"""


class Verbatim(str):
    """Text that a signature prints without quotes."""

    __repr__ = str.__str__


def is_ours(thing):
    return getattr(thing, "__module__", "").startswith("ascend_sim")


def is_code(thing):
    return inspect.isclass(thing) or inspect.isfunction(inspect.unwrap(thing))


def exported(module):
    """The module's public names with their objects, less those that are described elsewhere."""
    names = sorted(set(module.__all__) - ON_THE_ASCEND_C_PAGE, key=lambda name: (name.lower(), name))
    things = {name: getattr(module, name) for name in names}
    return {name: thing for name, thing in things.items() if not inspect.ismodule(thing)}


def is_public(owner):
    return any(getattr(module, owner.__name__, None) is owner for module in MODULES)


def is_internal(base):
    """The chip's calls have a page of their own, and the issuer is for those who write lowerings."""
    return base in Issuer.__mro__ or (
        ".arch." in base.__module__ and base not in (lang.Core, VectorFunctionBuilder)
    )


def members(owner):
    """The methods and properties that a class has, but for those of a public base and of the chip's calls."""
    listed_with_a_base = {each for base in owner.__mro__[1:] if is_public(base) for each in base.__mro__}
    found = {}
    for base in reversed(owner.__mro__):
        if is_ours(base) and base not in listed_with_a_base and not is_internal(base):
            found |= vars(base)
    return {
        name: getattr(owner, name)
        for name, member in sorted(found.items())
        if not (issubclass(owner, Issuer) and (name in FOR_LOWERINGS or hasattr(member, "relocations")))
        and (not name.startswith("_") or name == "__call__")
        and (inspect.isfunction(member) or isinstance(member, PROPERTY | classmethod | staticmethod))
        and ":meta private:" not in docstring(getattr(owner, name))  # as in Sphinx: it is for front ends
    }


def docstring(thing):
    """What an author wrote. A dataclass or a named tuple without a docstring makes one of its signature."""
    if not inspect.isclass(thing):
        return inspect.getdoc(thing) or ""
    own = vars(thing).get("__doc__") or ""
    return "" if own.startswith(f"{thing.__name__}(") else inspect.cleandoc(own)


def _default(value):
    """Only plain values print alike under every version of Python and NumPy."""
    if isinstance(value, enum.Enum):
        return Verbatim(f"{type(value).__name__}.{value.name}")
    if isinstance(value, np.dtype):
        return Verbatim(value.name)
    if isinstance(value, tuple) and not value:
        return ()
    is_plain = value is inspect.Parameter.empty or value is None or type(value) in (bool, int, float, str)
    return value if is_plain else Verbatim("...")


def _has_constructor(owner):
    """Whether it is made by a constructor of ours, and not by a library's."""
    bases = [base for base in owner.__mro__ if is_ours(base)]
    is_special = issubclass(owner, enum.Enum) or getattr(owner, "_is_protocol", False)
    return not is_special and any({"__init__", "__new__"} & vars(base).keys() for base in bases)


def _usage(name, thing):
    if isinstance(thing, PROPERTY) or (inspect.isclass(thing) and not _has_constructor(thing)):
        return name
    parameters = [
        parameter.replace(annotation=parameter.empty, default=_default(parameter.default))
        for parameter in inspect.signature(thing).parameters.values()
        if parameter.name != "self"
    ]
    prefix = "await " if inspect.iscoroutinefunction(thing) else ""
    return f"{prefix}{name}{inspect.Signature(parameters)}"


def _member_row(name, member):
    summary = " ".join(docstring(member).split("\n\n")[0].split()).replace("|", r"\|")
    return f"| `{_usage(name, member)}` | {summary} |\n"


def _entry(name, thing):
    parts = [f"### `{name}`\n"]
    if (usage := _usage(name, thing)) != name:
        parts.append(f"`{usage}`\n")
    parts.append(f"{docstring(thing)}\n")
    if inspect.isclass(thing):
        if bases := [f"`{base.__name__}`" for base in thing.__mro__[1:] if is_public(base)]:
            parts.append(f"It has the members of {bases[0]}.\n")
        if issubclass(thing, enum.Enum):
            parts.append(f"Values: {', '.join(f'`{value}`' for value in thing.__members__)}.\n")
        if rows := [_member_row(*item) for item in members(thing).items()]:
            parts.append("| Member | What it does |\n|---|---|\n" + "".join(rows))
    return "\n".join(parts)


def undocumented():
    """The public functions, classes and members that have no docstring."""
    things = {
        f"{module.__name__}.{name}": thing
        for module in MODULES
        for name, thing in exported(module).items()
        if is_code(thing)
    }
    for name, owner in list(things.items()):
        if inspect.isclass(owner):
            things |= {f"{name}.{key}": member for key, member in members(owner).items()}
    return {name: thing for name, thing in things.items() if not docstring(thing)}


def _of_the_950():
    """The calls that its core adds, and those of a vector function."""
    added = sorted(name for name in set(dir(Core950)) - set(dir(lang.Core)) if not name.startswith("_"))
    rows = "".join(_member_row(name, getattr(Core950, name)).replace("(core, ", "(") for name in added)
    return [
        "## The Ascend 950\n",
        "On [that chip](ascend-950.md) the core also has these calls, and `ascend_sim.lang` their structs.\n",
        "| Call | What it does |\n|---|---|\n" + rows.replace("(core)", "()"),
        _entry("vf", VectorFunctionBuilder).replace("`vf(core)`\n\n", ""),
    ]


def page():
    parts = [INTRODUCTION]
    for module in MODULES:
        things = exported(module)
        parts.append(f"## `{module.__name__}`\n")
        if constants := [f"`{name}`" for name, thing in things.items() if not is_code(thing)]:
            parts.append(f"Constants: {', '.join(constants)}.\n")
        parts += [_entry(name, thing) for name, thing in things.items() if is_code(thing)]
    return "\n".join([*parts, *_of_the_950()])


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
