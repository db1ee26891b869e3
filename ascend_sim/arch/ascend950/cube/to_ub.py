"""The fixpipe into the UB of one vector core, or split between the two."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from ascend_sim.arch.a2.cube.fixpipe import SOURCE_ROW_BYTES, Placement
from ascend_sim.arch.a2.cube.fixpipe_calls import issue_fixpipe, warn_of_fields
from ascend_sim.arch.a2.cube.quantisation import QuantMode_t
from ascend_sim.arch.a2.cube.unit_flag import track_unit_flag
from ascend_sim.arch.a2.hardware_flags import emit_between_flags
from ascend_sim.arch.ascend950.cube.fixpipe import Fixpipe
from ascend_sim.hardware.units import Peer, Pipe
from ascend_sim.instructions.base import Instruction, Timing
from ascend_sim.instructions.footprint import Bytes, Operand
from ascend_sim.instructions.issuer import Issuer
from ascend_sim.instructions.rules import illegal, require_field
from ascend_sim.layout.tensor import Tensor

BY_M, BY_N = 1, 2  # as dualDstCtl has them


class SplitFixpipe(Instruction):
    """Its operands are the first UB, the second, and the source. It writes both halves at once."""

    whole: Fixpipe
    split: int

    name = Fixpipe.name
    pipe = Pipe.FIX

    @cached_property
    def half(self) -> Fixpipe:
        whole = self.whole
        return replace(whole, m=whole.m // 2) if self.split == BY_M else replace(whole, n=whole.n // 2)

    @property
    def _second_source(self) -> int:
        half = self.half
        return (half.m if self.split == BY_M else half.n // 16 * half.src_stride) * SOURCE_ROW_BYTES

    def placement(self, addresses: Sequence[int]) -> Placement:
        return self.whole.placement(addresses[1:])

    def unit_flag_mode(self) -> int:
        return self.whole.unit_flag

    def check(self, placement: Placement) -> None:
        whole = self.whole
        whole.check(placement)
        if whole.nz2dn_step or whole.relu or whole.mode is not QuantMode_t.NoQuant:
            problem = "a fixpipe into both UBs takes no conversion, no ReLU and no NZ2DN"
            raise illegal(problem, "issue one for each vector core, with subBlockId")
        name, size, step = ("mSize", whole.m, 2) if self.split == BY_M else ("nSize", whole.n, 32)
        if size % step:
            problem = f"{name} is {size}; to be split between the two UBs it must be a multiple of {step}"
            raise illegal(problem, "round it up")

    def footprint(self) -> Sequence[Operand]:
        dst = self.half.footprint()[0]
        return dst, dst, self.whole.footprint()[1]

    def timing(self, placement: Placement) -> Timing:
        return self.whole.timing(placement)._replace(work=self.half.timing(placement).work)

    def execute(self, first: Bytes, second: Bytes, src: Bytes) -> None:
        self.half.execute(first, src)
        self.half.execute(second, src[self._second_source :])

    def spread(self, marks: Sequence[Bytes], operands: Sequence[Any]) -> None:
        first, second, src = marks
        self.half.spread((first, src), ())
        self.half.spread((second, src[self._second_source :]), ())


def issue_to_ub(
    core: Issuer, fixpipe: Fixpipe, dst: Tensor, src: Tensor, words: Tensor | None, split: int, sub_block: int
) -> None:
    require_field("dualDstCtl", split, BY_N, remedy="give 0 for one UB, 1 to split by M, or 2 to split by N")
    require_field("subBlockId", sub_block, 1, remedy="give 0 or 1")
    if not (split and fixpipe.m and fixpipe.n and (not fixpipe.nz2nd or fixpipe.nz2nd.count)):
        issue_fixpipe(core, fixpipe, core.in_peer(dst, Peer(Peer.VECTOR_0 + sub_block)), src, words)
        return
    both, halves = (
        SplitFixpipe(fixpipe, split),
        [core.in_peer(dst, x) for x in (Peer.VECTOR_0, Peer.VECTOR_1)],
    )
    track_unit_flag(core, emit_between_flags(core, both, *halves, src))
    warn_of_fields(core, both.half)
