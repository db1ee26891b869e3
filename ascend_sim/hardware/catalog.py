"""Finds SoC files, follows their `extends` chains and validates the result."""

import os
import tomllib
from collections.abc import Mapping
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from ascend_sim.common.errors import UsageError, suggestion
from ascend_sim.common.files import PathLike, read_text
from ascend_sim.hardware.retired import migrated
from ascend_sim.hardware.sections import Section, checked, is_section
from ascend_sim.hardware.soc import Origin, Soc, flatten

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
        soc = _load_shipped(path) if path in _shipped().values() else _load(path)
    if not changes:
        return soc
    fields = {name: {"value": v, **vars(soc.origins[name])} for name, v in soc.constants().items()}
    source = f"changes to {soc.name}"
    fields |= migrated(flatten(dict(changes)), _shared(), source)
    return _build({**fields, "name": soc.name, "based_on": soc.based_on}, source)


@cache
def _shipped() -> dict[str, Path]:
    folder = Path(import_module("ascend_sim.configs").__path__[0])
    return {path.stem.lower(): path for path in folder.glob("*.toml")}


def _find(name: str, folder: Path) -> Path:
    key = name.strip().lower()
    if key.endswith(".toml"):
        return folder / name
    path = _shipped().get(key) or _shipped().get("ascend" + key)
    if path is None or not path.stem.startswith("Ascend"):
        raise UsageError(f"unknown SoC {name!r}; give a .toml file or one of {', '.join(soc_names())}")
    return path


def _load(path: Path) -> Soc:
    return _build({**_shared(), "name": path.stem, "based_on": "", **_read_chain(path, ())}, str(path))


@cache
def _shared() -> dict[str, Any]:
    """What all parts share. A file that extends nothing gets from here what it does not know of."""
    return _read_chain(_shipped()["atlas_a2"], ())


_load_shipped = cache(_load)


def _read_chain(path: Path, children: tuple[Path, ...]) -> dict[str, Any]:
    if path.resolve() in children:
        raise UsageError(f"{path}: `extends` leads back to this file")
    is_shipped = path in _shipped().values()
    try:
        fields = flatten(tomllib.loads(path.read_text("utf-8") if is_shipped else read_text(path)))
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path} is not valid TOML: {error}") from None
    version = fields.pop("format", FORMAT_VERSION)
    if version != FORMAT_VERSION:
        raise UsageError(f"{path} has format {version!r}; this release reads format {FORMAT_VERSION}")
    if is_shipped:
        fields["based_on"] = path.stem
    else:
        fields = migrated(fields, _shared(), str(path))
    if "extends" not in fields:
        return fields
    parent = _read_chain(_find(str(fields.pop("extends")), path.parent), (*children, path.resolve()))
    parent.pop("name", None)
    return parent | fields


def _build(fields: dict[str, Any], source: str) -> Soc:
    schema = _schema(Soc)
    names = {name: _checked(name, str, fields.pop(name), source) for name in ("name", "based_on")}
    values, origins = {}, {}
    for name, entry in fields.items():
        if name not in schema:
            misplaced = [other for other in schema if other.endswith("." + name.rpartition(".")[2])]
            hint = suggestion(name, misplaced) or suggestion(name, [*schema, "extends"])
            raise UsageError(f"{source}: unknown field {name!r}{hint}")
        marks = dict(entry) if isinstance(entry, dict) else {"value": entry}
        values[name] = _checked(name, schema[name], marks.pop("value"), source)
        origins[name] = _origin(name, marks, source)
    if missing := [name for name in schema if name not in fields]:
        raise UsageError(f'{source}: {missing[0]} is missing; start the file with extends = "{DEFAULT_SOC}"')
    return Soc(**names, **_fields_of(Soc, values, ""), origins=origins)


def _origin(name: str, marks: dict[str, Any], source: str) -> Origin:
    known, marks = Origin.__annotations__, {"origin": "assumed", "source": ""} | marks
    for mark, value in marks.items():
        if mark not in known:
            raise UsageError(f"{source}: unknown field '{name}.{mark}'{suggestion(mark, list(known))}")
        _checked(f"origins.{name}.{mark}", known[mark], value, source)
    return Origin(**marks)


def _checked(name: str, annotation: Any, value: Any, source: str) -> Any:
    try:
        return checked(annotation, value)
    except ValueError as error:
        raise UsageError(f"{source}: {name} = {value!r}: {error}") from None


def _fields_of(section: type[Section], values: dict[str, Any], prefix: str) -> dict[str, Any]:
    """A section's constants and inner sections, from values with dotted names."""
    fields = {}
    for name, annotation in section.__annotations__.items():
        if is_section(annotation):
            fields[name] = annotation(**_fields_of(annotation, values, f"{prefix}{name}."))
        elif prefix + name in values:
            fields[name] = values[prefix + name]
    return fields


@cache
def _schema(section: type[Section]) -> dict[str, Any]:
    """Each constant's annotation, by its dotted name."""
    fields: dict[str, Any] = {}
    for name, annotation in section.__annotations__.items():
        if is_section(annotation):
            fields |= {f"{name}.{inner}": each for inner, each in _schema(annotation).items()}
        elif name not in ("name", "based_on", "origins"):
            fields[name] = annotation
    return fields
