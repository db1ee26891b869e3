"""What stands behind a generation's times, in the words that a report uses."""

from collections.abc import Callable, Collection, Mapping
from types import MappingProxyType
from typing import NamedTuple, TypeVar

from ascend_sim.instructions.costs import Cost

_Formula = TypeVar("_Formula", bound=Callable[..., float])
_KIND_OF_FORMULA: dict[Callable[..., float], str] = {}
_NONE: Mapping[str, str] = MappingProxyType({})


class Evidence(NamedTuple):
    """docs/accuracy.md has the detail. A kind of work is one that has an `accuracy.<kind>_error`."""

    chips: Collection[str] = ()  # those whose times its constants were fitted to
    kernels: Mapping[str, str] = _NONE  # by kind of work, the measured ones that are mostly of it
    kind_of: Callable[[Cost], str | None] = lambda cost: None  # where it sorts costs in a way of its own
    names: Mapping[str, str] = _NONE  # of the kinds that it sorts so
    estimates: Mapping[str, str] = _NONE  # names the kinds whose times are only rough
    unmeasured: Mapping[str, str] = _NONE  # by a constant, a use that depends on it and was never measured


def kind_of_work(name: str) -> Callable[[_Formula], _Formula]:
    """Marks a cost's formula as one of its generation's `estimates`, which has an interval of its own."""

    def mark(formula: _Formula) -> _Formula:
        _KIND_OF_FORMULA[formula] = name
        return formula

    return mark


def marked_kind(cost: Cost) -> str | None:
    return _KIND_OF_FORMULA.get(cost.formula)
