"""Frozen tables of checked values, which a SoC is made of.

They are not pydantic's models, as loading that takes a fifth of a short run's time. They have two of
its methods, which programs for release 0.1.0 may call.
"""

import operator
from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import Any, Literal, NamedTuple, NoReturn, Self, dataclass_transform, get_args, get_origin

_RELATIONS = {
    "above": (operator.gt, "greater than"),
    "at_least": (operator.ge, "greater than or equal to"),
    "below": (operator.lt, "less than"),
    "at_most": (operator.le, "less than or equal to"),
}


class Range(NamedTuple):
    """The limits of a number, for a field that is annotated as `Annotated[float, Range(above=0)]`."""

    above: float | None = None
    at_least: float | None = None
    below: float | None = None
    at_most: float | None = None


@dataclass_transform(kw_only_default=True, frozen_default=True)
class Section:
    """Subclass it with annotated fields. Whoever makes one has put their values through `checked`."""

    def __init__(self, **fields: Any) -> None:
        vars(self).update(fields)

    def __setattr__(self, name: str, value: Any) -> NoReturn:
        raise AttributeError(f"{name} cannot be set; give `changes` to load_soc")

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __hash__(self) -> int:
        return hash(frozenset(vars(self).items()))

    def __repr__(self) -> str:
        shown = (f"{name}={value!r}" for name, value in vars(self).items() if not isinstance(value, dict))
        return f"{type(self).__name__}({', '.join(shown)})"

    def model_dump(self, *, exclude: Collection[str] = ()) -> dict[str, Any]:
        """Its fields as nested dicts."""
        return {name: _as_plain(value) for name, value in vars(self).items() if name not in exclude}

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        """A copy with other fields, unchecked. Their names may be dotted. As it is frozen, `deep` is met."""
        fields = dict(vars(self))
        inner: dict[str, dict[str, Any]] = defaultdict(dict)
        for name, value in (update or {}).items():
            head, _, rest = name.partition(".")
            if rest:
                inner[head][rest] = value
            else:
                fields[name] = value
        fields |= {head: fields[head].model_copy(update=own) for head, own in inner.items()}
        return type(self)(**fields)


def _as_plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _as_plain(entry) for name, entry in value.items()}
    return value.model_dump() if isinstance(value, Section) else value


def is_section(annotation: Any) -> bool:
    """Whether a field holds a table, and not one value."""
    return isinstance(annotation, type) and issubclass(annotation, Section)


def checked(annotation: Any, value: Any) -> Any:
    """The value as a field of this type holds it. Raise ValueError if it cannot."""
    if annotation is str:
        if not isinstance(value, str):
            raise ValueError("input should be a valid string")
        return value
    if get_origin(annotation) is Literal:
        *others, last = choices = get_args(annotation)
        if value not in choices:
            raise ValueError(f"input should be {', '.join(map(repr, others))} or {last!r}")
        return choices[choices.index(value)]
    number_type, limits = get_args(annotation)
    is_number = isinstance(value, int) if number_type is int else hasattr(value, "__float__")
    if not is_number or isinstance(value, bool):
        raise ValueError(f"input should be a valid {'integer' if number_type is int else 'number'}")
    for relation, limit in limits._asdict().items():
        holds, words = _RELATIONS[relation]
        if limit is not None and not holds(value, limit):
            raise ValueError(f"input should be {words} {limit}")
    return number_type(value)
