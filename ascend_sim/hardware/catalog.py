"""Finds SoC files, follows their `extends` chains and validates the result."""

import os
import tomllib
from collections.abc import Mapping
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic.fields import FieldInfo

from ascend_sim.common.errors import UsageError, suggestion
from ascend_sim.common.files import PathLike, read_text
from ascend_sim.hardware.retired import migrated
from ascend_sim.hardware.soc import Soc, flatten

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
    fields = {name: {"value": v, **soc.origins[name].model_dump()} for name, v in soc.constants().items()}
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
    try:
        fields = flatten(tomllib.loads(read_text(path)))
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path} is not valid TOML: {error}") from None
    version = fields.pop("format", FORMAT_VERSION)
    if version != FORMAT_VERSION:
        raise UsageError(f"{path} has format {version!r}; this release reads format {FORMAT_VERSION}")
    if path in _shipped().values():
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
    known = list(schema)
    # A file that spells out every constant may be older than those that have a default.
    fields = {name: field.default for name, field in schema.items() if not field.is_required()} | fields
    tree: dict[str, Any] = {"name": fields.pop("name"), "based_on": fields.pop("based_on"), "origins": {}}
    for name, entry in fields.items():
        if name not in known:
            misplaced = [other for other in known if other.endswith("." + name.rpartition(".")[2])]
            hint = suggestion(name, misplaced) or suggestion(name, [*known, "extends"])
            raise UsageError(f"{source}: unknown field {name!r}{hint}")
        marks = {"origin": "assumed", **(entry if isinstance(entry, dict) else {"value": entry})}
        *sections, leaf = name.split(".")
        table = tree
        for section in sections:
            table = table.setdefault(section, {})
        table[leaf] = marks.pop("value")
        tree["origins"][name] = marks
    if missing := [name for name in known if name not in fields]:
        raise UsageError(f'{source}: {missing[0]} is missing; start the file with extends = "{DEFAULT_SOC}"')
    try:
        return Soc.model_validate(tree)
    except ValidationError as error:
        first = error.errors()[0]
        name = ".".join(map(str, first["loc"]))
        raise UsageError(f"{source}: {name} = {first['input']!r}: {first['msg'].lower()}") from None


@cache
def _schema(model: type[BaseModel]) -> dict[str, FieldInfo]:
    fields: dict[str, FieldInfo] = {}
    for name, field in model.model_fields.items():
        if isinstance(field.annotation, type) and issubclass(field.annotation, BaseModel):
            fields |= {f"{name}.{inner}": each for inner, each in _schema(field.annotation).items()}
        elif name not in ("name", "based_on", "origins"):
            fields[name] = field
    return fields
