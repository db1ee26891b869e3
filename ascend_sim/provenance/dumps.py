"""The operands of one source line, each time that it ran."""

import os
from typing import NamedTuple

import numpy as np

from ascend_sim.common.errors import UsageError
from ascend_sim.common.sites import Location
from ascend_sim.layout.dtypes import FOUR_BITS, unpacked
from ascend_sim.provenance.addresses import addresses_of, inside, whole_elements
from ascend_sim.provenance.history import Effect, History
from ascend_sim.provenance.replay import Places, Replay, events_behind
from ascend_sim.values.effects import Dumps


class Line(NamedTuple):
    """A line of source as a user names it. The file may be just the end of its path."""

    file: str
    line: int

    @classmethod
    def parse(cls, text: str) -> "Line":
        file, _, line = text.rpartition(":")
        if not file or not line.isdecimal():
            raise UsageError(f"a line is named as in kernel.py:42, not {text!r}")
        return cls(file, int(line))

    def is_file_of(self, at: Location) -> bool:
        """A notebook's cell is named as reports show it."""
        return (
            at.short == f"{self.file}:{at.line}"
            or at.file.endswith(os.sep + self.file)
            or os.path.realpath(at.file) == os.path.realpath(self.file)
        )

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


def dump_line(history: History, line: Line) -> Dumps:
    """Sources as each instruction found them, and destinations as it left them.

    A label is the line, the instruction and the operand, as in "add.py:12 VADD src0".
    """
    effects = {at: event for at, event in enumerate(history.events) if isinstance(event, Effect)}
    sites = {effect.op.site for effect in effects.values()}
    lines = {site: _lines_in_file(site.location, line) for site in sites}
    chosen = {at for at, effect in effects.items() if line.line in lines[effect.op.site]}
    if not chosen:
        with_instructions = set().union(*lines.values())
        nearest = sorted(with_instructions, key=lambda other: abs(other - line.line))[:3]
        others = f"the nearest that do are {', '.join(map(str, sorted(nearest)))}"
        raise UsageError(
            f"{line} runs no instruction with operands; {others if nearest else 'nor does that file'}"
        )
    dumps: Dumps = {}
    replay = Replay(history)
    for at in events_behind(history, effects=chosen):
        if at not in chosen:
            replay.apply(at)
            continue
        effect = effects[at]
        operands = range(len(effect.op.tensors))
        targets = [operand for operand in operands if effect.written_at(operand)]
        sources = [operand for operand in operands if operand not in targets and effect.read_at(operand)]
        taken = {f"src{n}": _array(effect, operand, replay.values) for n, operand in enumerate(sources)}
        replay.apply(at)
        taken |= {
            f"dst{n or ''}": _array(effect, operand, replay.values) for n, operand in enumerate(targets)
        }
        for role, values in taken.items():
            by_core = dumps.setdefault(f"{line} {effect.op.name} {role}", {})
            by_core.setdefault(effect.core.name, []).append(values)
    return dumps


def _lines_in_file(location: Location, wanted: Line) -> set[int]:
    """Those of a call stack that lie in the wanted line's file."""
    return {at.line for at in (location, *location.stack) if wanted.is_file_of(at)}


def _array(effect: Effect, operand: int, values: Places) -> np.ndarray:
    """The logical array, if the instruction touches just that; else the elements that it touches."""
    tensor, regions = effect.op.tensors[operand], effect.written_at(operand) or effect.read_at(operand)
    memory, touched = values[effect.place(tensor.allocation)], addresses_of(regions)
    whole = tensor.footprint()
    may_be_whole_matrix = len(tensor.shape) > 1 and whole.size <= len(touched)
    if may_be_whole_matrix and inside(addresses_of([whole]), *regions).all():
        return tensor.read(memory)
    data = memory[whole_elements(touched, tensor.address, tensor.dtype.itemsize)].ravel()
    return unpacked(data, tensor.dtype) if tensor.dtype in FOUR_BITS else data.view(tensor.dtype)
