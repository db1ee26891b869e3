"""Finds SoC files, follows their `extends` chains and validates the result."""

import os
import tomllib
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from ascend_sim.arch import DEFAULT_GENERATION, generation_named, generation_names
from ascend_sim.common.errors import UsageError, suggestion
from ascend_sim.common.files import PathLike, read_text
from ascend_sim.hardware.retired import migrated
from ascend_sim.hardware.schema import dotted_names, trusted, validated
from ascend_sim.hardware.soc import Accuracy, Origin, Soc, flatten, shipped_folder

DEFAULT_SOC = "Ascend910B3"
FORMAT_VERSION = 1

SocLike = Soc | PathLike | None


def soc_names() -> list[str]:
    """The names of the chips that ship with the simulator."""
    return sorted(path.stem for path in _shipped().values() if path.stem.startswith("Ascend"))


def load_soc(soc: SocLike = None, changes: Mapping[str, float] | None = None) -> Soc:
    """Load a chip by name or from a TOML file, with `changes` such as {"buffers.l1_kib": 1024}.

    The default is the environment's SOC_VERSION, else Ascend910B3.
    """
    if not isinstance(soc, Soc):
        path = _find(str(soc or os.environ.get("SOC_VERSION") or DEFAULT_SOC), Path())
        soc = _load_shipped(path) if path in _shipped().values() else _validate(_fields(path), str(path))
    if not changes:
        return soc
    fields = {name: {"value": v, **vars(soc.origins[name])} for name, v in soc.constants().items()}
    source = f"changes to {soc.name}"
    fields |= _migrated(flatten(dict(changes)), soc.generation, source)
    if "generation" in fields:
        raise UsageError(f"{source}: only a SoC file can choose a generation")
    return _validate(
        fields | {"name": soc.name, "based_on": soc.based_on, "generation": soc.generation}, source
    )


def shipped_accuracy(soc: Soc) -> Accuracy:
    """That of its generation's own constants."""
    values, _ = _values_and_marks(_shared(soc.generation))
    schema = type(soc.accuracy)
    return schema(**{name: values[f"accuracy.{name}"] for name in dotted_names(schema)})


def usual_chip(generation: str) -> Soc:
    """The shipped chip that stands for a generation."""
    return load_soc(generation_named(generation).usual_chip or DEFAULT_SOC)


@cache
def _shipped() -> dict[str, Path]:
    return {path.stem.lower(): path for path in shipped_folder().glob("*.toml")}


def _find(name: str, folder: Path) -> Path:
    key = name.strip().lower()
    if key.endswith(".toml"):
        return folder / name
    path = _shipped().get(key) or _shipped().get("ascend" + key)
    if path is not None and path.stem.startswith("Ascend"):
        return path
    for generation in map(generation_named, generation_names()):
        if {key, "ascend" + key} & {alias.lower() for alias in generation.aliases}:
            return _shipped()[generation.usual_chip.lower()]
    family = "Ascend" + key.removeprefix("ascend")[:3]
    alike = [each for each in soc_names() if each.startswith(family)] or soc_names()
    raise UsageError(
        f"unknown SoC {name!r}{suggestion(name, alike)}; give a .toml file or one of {', '.join(alike)}"
    )


def _fields(path: Path) -> dict[str, Any]:
    own = _read_chain(path, ())
    return {**_shared(own["generation"]), "name": path.stem, "based_on": "", **own}


@cache
def _shared(generation: str) -> dict[str, Any]:
    """What a generation's chips share. A file gets from here whatever it does not give."""
    return _read_chain(generation_named(generation).constants, ())


def _migrated(fields: dict[str, Any], generation: str, source: str) -> dict[str, Any]:
    retired = generation_named(generation).retired
    return migrated(fields, retired, _shared(generation), source) if retired.keys() & fields else fields


@cache
def _load_shipped(path: Path) -> Soc:
    values, marks = _values_and_marks(_fields(path))
    schema = generation_named(values.pop("generation")).schema
    return trusted(schema, values | {"origins": {name: Origin(**each) for name, each in marks.items()}})


@cache
def _read_shipped(path: Path) -> dict[str, Any]:
    return tomllib.loads(path.read_text("utf-8"))


def _read_chain(path: Path, children: tuple[Path, ...]) -> dict[str, Any]:
    if path.resolve() in children:
        raise UsageError(f"{path}: `extends` leads back to this file")
    is_shipped = path in _shipped().values()
    try:
        fields = flatten(_read_shipped(path) if is_shipped else tomllib.loads(read_text(path)))
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path} is not valid TOML: {error}") from None
    version = fields.pop("format", FORMAT_VERSION)
    if version != FORMAT_VERSION:
        raise UsageError(f"{path} has format {version!r}; this release reads format {FORMAT_VERSION}")
    parent = {}
    if "extends" in fields:
        parent = _read_chain(_find(str(fields.pop("extends")), path.parent), (*children, path.resolve()))
        parent.pop("name", None)
    generation = fields.setdefault("generation", parent.get("generation", DEFAULT_GENERATION))
    if is_shipped:
        return parent | fields | {"based_on": path.stem}
    if generation not in generation_names():
        known = ", ".join(generation_names())
        raise UsageError(f"{path}: unknown generation {generation!r}; give one of {known}")
    if generation != parent.get("generation"):
        parent.pop("based_on", None)  # it borrows that chip's constants, and is not that chip
    return parent | _migrated(fields, generation, str(path))


def _values_and_marks(fields: dict[str, Any]) -> tuple[dict[str, Any], dict[str, dict[str, Any]]]:
    """Take each constant's value apart from its marks, which are its `origin` and its `source`."""
    values, marks = dict(fields), {}
    for name, entry in fields.items():
        if "." in name:
            given = entry if isinstance(entry, dict) else {"value": entry}
            marks[name] = {"origin": "assumed", "source": ""} | given
            values[name] = marks[name].pop("value")
    return values, marks


def _validate(fields: dict[str, Any], source: str) -> Soc:
    values, marks = _values_and_marks(fields)
    schema = generation_named(values.pop("generation")).schema
    known = [name for name in dotted_names(schema) if name != "origins"]
    for name in values:
        if name not in known:
            misplaced = [other for other in known if other.endswith("." + name.rpartition(".")[2])]
            hint = suggestion(name, misplaced) or suggestion(name, [*known, "extends"])
            raise UsageError(f"{source}: unknown field {name!r}{hint}")
    known_marks = dotted_names(Origin)
    for name, own in marks.items():
        for mark in own.keys() - known_marks:
            raise UsageError(f"{source}: unknown field '{name}.{mark}'{suggestion(mark, known_marks)}")
    if missing := [name for name in known if name not in values]:
        raise UsageError(f'{source}: {missing[0]} is missing; start the file with extends = "{DEFAULT_SOC}"')
    return validated(schema, values | {"origins": marks}, source)
