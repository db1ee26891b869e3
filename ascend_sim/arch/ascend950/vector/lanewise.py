"""The instruction behind the basic calls that work lane by lane."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ascend_sim.arch.a2.vector.lanes import Elements, consecutive, lanes_in_repeat
from ascend_sim.arch.a2.vector.lanewise import Lanewise, Opcode
from ascend_sim.arch.ascend950.registers.costs import Usage
from ascend_sim.arch.ascend950.vector.forms import CallForm
from ascend_sim.arch.ascend950.vector.loops import timing_of_loop
from ascend_sim.instructions.base import Timing
from ascend_sim.instructions.footprint import Operand
from ascend_sim.instructions.issuer import Issuer
from ascend_sim.layout.tensor import Tensor


@dataclass(frozen=True, eq=False)
class Loop(Opcode):
    """`work` is what each round issues between its loads and its store."""

    work: tuple[Usage, ...] = ()


class Basic(Lanewise):
    """The source at `single` is one element, which serves every lane."""

    opcode: Loop
    single: int = 0

    @cached_property
    def operands(self) -> list[Elements]:
        operands = list(Lanewise.operands.func(self))  # type: ignore[attr-defined]
        if self.single:
            operands[self.single] = consecutive(self.dtypes[self.single], 1)
        return operands

    def placement(self, addresses: Sequence[int]) -> Hashable:
        return tuple(address - min(addresses) for address in addresses)

    def footprint(self) -> Sequence[Operand]:
        operands = list(super().footprint())
        if self.single:
            operands[self.single] = operands[self.single]._replace(
                alignment=self.dtypes[self.single].itemsize
            )
        return operands

    def timing(self, placement: tuple[int, ...]) -> Timing:
        strides = [each.block for place, each in enumerate(self.strides) if place != self.single or not place]
        return timing_of_loop(self.opcode.work, self.repeats, strides + strides[:1] * self.opcode.reads_dst)

    def _shares_bytes_with_dst(self, position: int, addresses: Sequence[int]) -> bool:
        """The single element is loaded before the loop."""
        return position != self.single and super()._shares_bytes_with_dst(position, addresses)

    def _is_chained(self, data: Sequence[Any]) -> bool:
        return not self.single and super()._is_chained(data)


def issue_loop(
    core: Issuer,
    loop: Loop,
    tensors: Sequence[Tensor],
    form: CallForm,
    immediates: tuple[Any, ...] = (),
    single: int = 0,
) -> None:
    dtypes = tuple(tensor.dtype for tensor in tensors)
    with form.lanes(core, tensors[0], lanes_in_repeat(dtypes)) as lanes:
        core.emit(
            Basic(loop, dtypes, lanes, form.strides_of(dtypes), single), *tensors, immediates=immediates
        )
