"""What stands behind a generation's times, in the words that a report uses."""

from collections.abc import Callable, Collection, Mapping
from types import MappingProxyType
from typing import NamedTuple, TypeVar

from ascend_sim.instructions.costs import Cost

_Formula = TypeVar("_Formula", bound=Callable[..., float])
_KIND_OF_FORMULA: dict[Callable[..., float], str] = {}


class Evidence(NamedTuple):
    """docs/accuracy.md has the detail. A kind of work is one that has an `accuracy.<kind>_error`."""

    chips: Collection[str] = ()  # those whose times its constants were fitted to
    kernels: Mapping[str, str] = MappingProxyType(
        {}
    )  # by kind of work, the measured ones that are mostly of it
    estimates: Mapping[str, str] = MappingProxyType({})  # names its own kinds, whose times are only rough
    # By a constant, the use of the chip that depends on it and that no measurement covers.
    unmeasured: Mapping[str, str] = MappingProxyType({})


def kind_of_work(kind: str) -> Callable[[_Formula], _Formula]:
    """Marks a cost's formula as one of its generation's `estimates`, which has an interval of its own."""

    def mark(formula: _Formula) -> _Formula:
        _KIND_OF_FORMULA[formula] = kind
        return formula

    return mark


def marked_kind(cost: Cost) -> str | None:
    return _KIND_OF_FORMULA.get(cost.formula)
