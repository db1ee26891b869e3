"""Vector functions in a Python kernel. Its loops run as the function is traced, as those of C++ do."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ascend_sim.arch.a2.selection.compare import CmpMode
from ascend_sim.arch.a2.selection.folds import ReduceType
from ascend_sim.arch.a2.vector.forms import as_scalar
from ascend_sim.arch.a2.vector.rounding import RoundMode
from ascend_sim.arch.ascend950.numerics.arithmetic import ARITHMETIC, COMPARISONS, INTEGERS, sum_type
from ascend_sim.arch.ascend950.numerics.rounding import ROUND_MODES, AnyRoundMode
from ascend_sim.arch.ascend950.registers.arithmetic import WITH_SCALAR
from ascend_sim.arch.ascend950.registers.function import Trace, issue_function
from ascend_sim.arch.ascend950.registers.modes import LoadDist, MemType, StoreDist
from ascend_sim.arch.ascend950.registers.operation import REGISTER_BYTES, Element, Form
from ascend_sim.arch.ascend950.registers.program import Structure
from ascend_sim.common.errors import KernelError
from ascend_sim.common.sites import Site
from ascend_sim.hardware.units import Space
from ascend_sim.instructions.issuer import Issuer
from ascend_sim.instructions.rules import illegal, require_space, require_type
from ascend_sim.layout.dtypes import DType, dtype_name, int16, uint8
from ascend_sim.layout.tensor import Tensor


class Reg(NamedTuple):
    """A vector register or a mask. It lives until its function ends."""

    function: "VectorFunctionBuilder"
    number: int
    dtype: DType
    is_mask: bool

    def view(self, dtype: DType) -> "Reg":
        """The same bytes, as another type."""
        return self._replace(dtype=np.dtype(dtype))


class VectorFunctionBuilder:
    """Each method is a register call, and returns its result. The lanes that a mask leaves out become zero.

    Arithmetic has the names of the Reg API, with the mask last: `add(x, y, mask)`, `muls(x, 2.0, mask)`,
    `exp(x, mask)`, `mul_add(x, y, z, mask)`, `and_(x, y, mask)` and so on.
    """

    def __init__(self, core: Issuer) -> None:
        self._core = core
        self._sites: dict[tuple[Form, Site], int] = {}
        self._steps: list[int] = []
        self._words: list[tuple[int, int, int]] = []
        self._results = 0

    def __getattr__(self, name: str) -> Callable[..., Reg]:
        if name.rstrip("_") not in ARITHMETIC and name not in WITH_SCALAR:
            raise AttributeError(f"a vector function has no call {name!r}")
        return partial(self._arithmetic, name.rstrip("_"))

    def mask(self, dtype: DType, count: int = REGISTER_BYTES) -> Reg:
        """The first `count` lanes of this type, or all if there are fewer."""
        return self._step("update_mask", dtype, words=(min(max(count, 0), REGISTER_BYTES), 0, 0))

    def load(self, src: Tensor, dist: str = "NORM") -> Reg:
        """A whole register, from a multiple of 32 B. `dist` is a LoadDist, such as "BRC_B32"."""
        return self._step("load", src.dtype, modes=(_mode(LoadDist, dist), 1), words=_at(src))

    def store(self, dst: Tensor, value: Reg, mask: Reg, dist: str = "NORM") -> None:
        """`dist` is a StoreDist, such as "PACK_B32"."""
        if self._type_of(value) != dst.dtype and dist == "NORM":
            raise _other_type("store", dst.dtype, value.dtype)
        self._step(
            "store", dst.dtype, value, mask, modes=(_mode(StoreDist, dist), 1), words=_at(dst), results=0
        )

    def gather(self, base: Tensor, indices: Reg, mask: Reg) -> Reg:
        """The elements of UB at these places after `base`."""
        modes = (base.dtype.itemsize,)
        return self._step(
            "gather",
            base.dtype,
            indices,
            mask,
            source=self._index_type(indices),
            modes=modes,
            words=_at(base),
        )

    def scatter(self, base: Tensor, value: Reg, indices: Reg, mask: Reg) -> None:
        """The reverse of `gather`."""
        if self._type_of(value) != base.dtype:
            raise _other_type("scatter", base.dtype, value.dtype)
        self._step(
            "scatter",
            base.dtype,
            value,
            indices,
            mask,
            source=self._index_type(indices),
            words=_at(base),
            results=0,
        )

    def barrier(self, earlier: str = "VEC_STORE", later: str = "VEC_LOAD") -> None:
        """LocalMemBar. Without it, the function's own loads and stores keep no order."""
        self._step("barrier", uint8, modes=(_mode(MemType, earlier), _mode(MemType, later)), results=0)

    def fill(self, value: Any, dtype: DType) -> Reg:
        """The same number in every lane."""
        return self._step("fill", dtype, words=_scalar(value, dtype))

    def arange(self, first: Any, dtype: DType) -> Reg:
        """Numbers that go up by one."""
        return self._step("arange", dtype, words=_scalar(first, dtype))

    def broadcast(self, value: Reg, mask: Reg) -> Reg:
        """Its first lane, in every lane."""
        return self._step("broadcast", self._type_of(value), value, mask)

    def cast(
        self,
        value: Reg,
        to: DType,
        mask: Reg,
        mode: AnyRoundMode = RoundMode.CAST_RINT,
        slot: int = 0,
        saturates: bool = True,
    ) -> Reg:
        """The narrower elements lie in that slot of each lane. `saturates` counts if CTRL's bit 60 is 0."""
        modes = (slot, int(saturates), ROUND_MODES.index(mode))
        return self._step("cast", to, value, mask, source=self._type_of(value), modes=modes)

    def compare(self, first: Reg, second: Reg, mode: CmpMode, mask: Reg) -> Reg:
        """A mask of the lanes in which it holds."""
        modes = (list(COMPARISONS).index(mode),)
        return self._step(
            "compare",
            uint8,
            first,
            second,
            mask,
            source=self._one_type("compare", first, second),
            modes=modes,
        )

    def select(self, first: Reg, second: Reg, mask: Reg) -> Reg:
        """The first where the mask is set, and the second elsewhere."""
        return self._step("select", self._one_type("select", first, second), first, second, mask)

    def reduce(self, value: Reg, kind: ReduceType, mask: Reg) -> Reg:
        """The result is in lane 0. The index of a maximum or a minimum follows it."""
        source = self._type_of(value)
        dtype = sum_type(source) if kind == ReduceType.SUM else source
        return self._step("reduce", dtype, value, mask, source=source, modes=(int(kind),))

    def trace(self) -> Trace:
        """What has been called so far. :meta private:"""
        structure = Structure(
            tuple(form for form, _ in self._sites), np.array(self._steps, np.uint32).tobytes()
        )
        words = np.array(self._words, np.uint64).reshape(-1, 3)
        return Trace(structure, words, [site for _, site in self._sites].__getitem__)

    def _arithmetic(self, name: str, *operands: Any) -> Reg:
        if len(operands) != (wanted := ARITHMETIC[WITH_SCALAR.get(name, name)].sources + 1):
            raise illegal(f"{name} takes {wanted} operands, of which the mask is the last")
        if name not in WITH_SCALAR:
            dtype = self._one_type(name, *operands[: 1 if name.startswith("shift") else -1])
            return self._step(name, dtype, *operands, source=self._type_of(operands[-2]))
        dtype = self._type_of(operands[0])
        words = _scalar(operands[1], int16 if name.startswith("shift") else dtype)
        return self._step(name, dtype, operands[0], operands[2], words=words)

    def _type_of(self, value: Any, is_mask: bool = False) -> DType:
        """It refuses what a C++ compiler would."""
        if not isinstance(value, Reg):
            raise illegal(
                f"a register is needed, not {value!r}", "use `load` or `fill`, or a call such as `adds`"
            )
        if value.function is not self:
            raise illegal("this register is another vector function's", "pass its values through UB")
        if value.is_mask != is_mask:
            raise illegal("a call's mask must be its last register, and no other may be a mask")
        return value.dtype

    def _one_type(self, name: str, *values: Reg) -> DType:
        dtype, *others = map(self._type_of, values)
        for other in (each for each in others if each != dtype):
            raise _other_type(name, dtype, other)
        return dtype

    def _index_type(self, indices: Reg) -> DType:
        require_type("a register of indices", self._type_of(indices), INTEGERS)
        return indices.dtype

    def _step(
        self,
        name: str,
        dtype: DType,
        *sources: Reg,
        source: DType | None = None,
        modes: tuple[int, ...] = (),
        words: tuple[int, int, int] = (0, 0, 0),
        results: int = 1,
    ) -> Reg:
        if sources:
            self._type_of(sources[-1], is_mask=True)
        dtype = np.dtype(dtype)
        form = Form(name, Element(dtype), Element(dtype if source is None else source), (*modes, 0, 0, 0)[:3])
        frame = sys._getframe(2)
        caller = frame.f_back if frame.f_code.co_filename == __file__ else frame
        site = self._sites.setdefault((form, self._core.context.sites.at(caller or frame)), len(self._sites))
        self._steps += (site | len(sources) << 16 | results << 24, *(each.number for each in sources))
        self._words.append(words)
        self._results += results
        return Reg(self, self._results, dtype, name in ("update_mask", "compare"))


@contextmanager
def vector_function(core: Issuer) -> Iterator[VectorFunctionBuilder]:
    """`with core.vector_function() as vf:` traces the calls on `vf`, and issues them as one instruction."""
    site, builder = core.site(), VectorFunctionBuilder(core)
    batch, issued = core.batch, len(core.batch.ops)
    yield builder
    if core.batch is not batch or len(batch.ops) != issued:
        raise illegal("a call on the core is made inside a vector function", "move it out of the block")
    with core.at(site):
        issue_function(core, builder.trace())


def _other_type(name: str, wanted: DType, given: DType) -> KernelError:
    problem = f"{name} needs a register of {dtype_name(wanted)}, not of {dtype_name(given)}"
    return illegal(problem, "`cast` it, or `view` its bytes as that type")


def _at(tensor: Tensor) -> tuple[int, int, int]:
    require_space("an operand of a vector function", tensor, Space.UB)
    return tensor.address, 0, 0


def _scalar(value: Any, dtype: DType) -> tuple[int, int, int]:
    if isinstance(value, Reg):
        raise illegal("a scalar is needed, not a register")
    return int.from_bytes(as_scalar(value, np.dtype(dtype)).tobytes(), "little"), 0, 0


def _mode(modes: Any, name: str) -> int:
    found = {member.name.removeprefix("DIST_"): int(member) for member in modes}
    if name not in found:
        raise illegal(f"{modes.__name__} has no {name}", f"give one of {', '.join(found)}")
    return found[name]
