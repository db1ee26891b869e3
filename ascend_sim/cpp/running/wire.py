"""Reads the records that runner/records.h writes. A record is a call without its relocated values."""

import struct
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

from ascend_sim.cpp.running.symbols import Stack
from ascend_sim.hardware.units import HardEvent
from ascend_sim.instructions.api_tilings import tiling_type
from ascend_sim.instructions.calls import Enumeration, Struct
from ascend_sim.instructions.generation import Generation
from ascend_sim.layout.dtypes import DType, dtype_named

_FIELD = struct.Struct("=BQ")
_UNSIGNED, _NEGATIVE, _TRUTH, _RELOCATED, _TEXT, _BYTES, _OPEN, _CLOSE = b"unbrty()"


class Call(NamedTuple):
    name: str
    arguments: list[Any]
    keywords: dict[str, Any]
    stack: Stack


class Relocation(NamedTuple):
    """Stands for one of the words that follow the record's number each time."""

    place: int
    is_real: bool = False


class Record:
    """It is sent once, and then known by its number. `size` counts its relocations."""

    def __init__(self, call: Call, size: int) -> None:
        self.call = call
        self.size = size
        self.moves: Any = None  # replay.Moves, once it has been lowered

    def call_with(self, words: Sequence[int]) -> Call:
        """The call, with these values for its relocations."""
        if not self.size:
            return self.call
        name, arguments, keywords, stack = self.call
        keywords = {key: _filled(value, words) for key, value in keywords.items()}
        return Call(name, [_filled(value, words) for value in arguments], keywords, stack)


class Local(NamedTuple):
    """A LocalTensor. Its buffer is one that the simulator numbered, or the bytes that it was made over."""

    dtype: DType
    position: int
    address: int
    size: int  # in bytes
    buffer: int
    buffer_start: int
    buffer_size: int

    @property
    def is_plain_pointer(self) -> bool:
        return self.buffer < 0


class Global(NamedTuple):
    dtype: DType
    address: int
    count: int  # type: ignore[assignment]  # of elements; 0 if the kernel did not say
    cache_mode: Any = None  # the generation's CacheMode, if the record has one


class _Keyword(NamedTuple):
    name: str
    value: Any


def read_records(data: bytes, generation: Generation, records: list[Record]) -> None:
    """Add them to the list. One may only hold bytes, for later ones to refer to."""
    makers = _makers(generation)
    outer: list[tuple[str, list[Any]]] = []  # the open objects, with the fields that come before each
    fields: list[Any] = []
    at = relocations = 0
    while at < len(data):
        tag, word = _FIELD.unpack_from(data, at)
        at += _FIELD.size
        if tag == _UNSIGNED:
            fields.append(word)
        elif tag in (_OPEN, _TEXT):
            text, at = data[at : at + word].decode(errors="replace"), at + word
            if tag == _OPEN:
                outer.append((text, fields))
                fields = []
            else:
                fields.append(text)
        elif tag == _CLOSE:
            name, before = outer.pop()
            made, fields = records[fields[0]].call if name == "Earlier" else makers[name](*fields), before
            if outer:
                fields.append(made)
            else:
                records.append(Record(made, relocations))
                relocations = 0
        elif tag == _BYTES:
            fields.append(data[at : at + word])
            at += word
        elif tag == _RELOCATED:
            fields.append(Relocation(word))
            relocations = word + 1
        else:
            fields.append(bool(word) if tag == _TRUTH else word - 2**64)


def _filled(value: Any, words: Sequence[int]) -> Any:
    kind = type(value)
    if kind is Relocation:
        word = words[value.place]
        return struct.unpack("d", struct.pack("Q", word))[0] if value.is_real else word
    if kind is Local or not isinstance(value, tuple):
        return value
    return tuple.__new__(kind, [_filled(item, words) for item in value])


def _call(name: str, *rest: Any) -> Call:
    *given, stack = rest
    keywords = dict(value for value in given if type(value) is _Keyword)
    return Call(name, [value for value in given if type(value) is not _Keyword], keywords, stack)


def _member_of(entry: Enumeration) -> Callable[[int], Any]:
    """A number that names no member stays a number, for the call to refuse."""
    named = {**entry.python.__members__, **(entry.added.__members__ if entry.added else {})}
    members = {number: named[name] for name, number in entry.values.items()}
    return lambda number: members.get(number, number)


@cache
def _makers(generation: Generation) -> dict[str, Callable[..., Any]]:
    table = generation.table
    return {
        **{entry.name: entry.python for entry in table if isinstance(entry, Struct)},
        **{entry.name: _member_of(entry) for entry in table if isinstance(entry, Enumeration)},
        "Array": lambda *items: items,
        "Bytes": bytes,
        "Call": _call,
        "Event": list(HardEvent).__getitem__,
        "Global": Global,
        "Handle": lambda number: number,  # by the order in which its core made it
        "Keyword": _Keyword,
        "Local": Local,
        "Real": lambda bits: Relocation(bits.place, is_real=True),
        "Space": generation.architecture.memories.__getitem__,
        "Tiling": lambda name, *fields: tiling_type(name)(*fields),
        "Type": dtype_named,
    }
