"""Turns the tensors in a C++ call into the simulator's, and its results back into numbers."""

from typing import Any

from ascend_sim.arch import cpp_target_of, generation_of
from ascend_sim.cpp.running.addresses import Place
from ascend_sim.cpp.running.memory import SharedMemory
from ascend_sim.cpp.running.wire import Global, Local
from ascend_sim.hardware.soc import Soc
from ascend_sim.hardware.units import Space
from ascend_sim.instructions.calls import NO_MEMORY
from ascend_sim.instructions.core import BaseCore
from ascend_sim.instructions.rules import illegal
from ascend_sim.layout.dtypes import bits_of
from ascend_sim.layout.layout import packed
from ascend_sim.layout.region import Allocation
from ascend_sim.layout.tensor import Tensor


class Operands:
    """The on-core buffers of one launch, as its LocalTensors name them."""

    def __init__(self, soc: Soc, memory: SharedMemory) -> None:
        self._soc = soc
        self.target = cpp_target_of(generation_of(soc))
        self._memory = memory
        self.numbered: dict[int, Allocation] = {}  # those that the runner's TPipes and pools hand out
        self._placed: dict[tuple[Space, int, int], Allocation] = {}

    def note_placed(self, allocation: Allocation) -> None:
        """A kernel has made a LocalTensor over these bytes itself."""
        self._place((allocation.space, allocation.start, allocation.size), allocation)

    def resolve(self, value: Any, core: BaseCore) -> Any:
        """`value`, with a Tensor for each C++ tensor in it."""
        kind = type(value)
        if kind is Local:
            buffer = self._buffer_of(value)
            size = max(0, buffer.size - value.address) if value.is_plain_pointer else value.size
            return Tensor(buffer, value.dtype, packed(size * 8 // bits_of(value.dtype)), value.address)
        if kind is Global:
            allocation, offset = self._memory.place_of(value.address)
            count = value.count or max(0, allocation.size - offset) * 8 // bits_of(value.dtype)
            tensor = Tensor(allocation, value.dtype, packed(count), offset)
            mode = value.cache_mode
            return tensor if mode is None else self.target.with_cache_mode(core, tensor, mode)
        if isinstance(value, tuple) and any(isinstance(item, tuple) for item in value):
            if kind is tuple:
                return tuple(self.resolve(item, core) for item in value)
            return kind(*(self.resolve_named(item, core) for item in value))
        return value

    def resolve_named(self, value: Any, core: BaseCore) -> Any:
        """A high-level call or a struct may be given a LocalTensor that has no memory, if it is not used."""
        is_bare = type(value) is Local and value.buffer not in self.numbered
        if is_bare and self.target.space_of(value.position) is Space.GM:
            return NO_MEMORY
        return self.resolve(value, core)

    def place_of(self, address: int) -> Place:
        """Of an address in GM."""
        return self._memory.place_of(address)

    def numbers_of(self, result: Any) -> list[Any]:
        """What a call's result is in a reply."""
        if isinstance(result, Tensor):  # in GM
            return [self._memory.borrow(result.allocation) + result.address]
        if isinstance(result, tuple | list):
            return [number for item in result for number in self.numbers_of(item)]
        return [0 if result is None else result]

    def _buffer_of(self, local: Local) -> Allocation:
        if local.buffer in self.numbered:
            return self.numbered[local.buffer]
        space = self.target.space_of(local.position)
        if space is Space.GM:
            raise illegal("a LocalTensor is used before it has any memory", "allocate it first")
        key = (space, local.buffer_start, local.buffer_size or self._soc.capacity(space))
        return self._placed.get(key) or self._place(key, Allocation(*key))

    def _place(self, key: tuple[Space, int, int], allocation: Allocation) -> Allocation:
        """One that is declared past its memory's end is clipped, so that using that part is refused."""
        allocation.size = max(
            0, min(allocation.size, self._soc.capacity(allocation.space) - allocation.start)
        )
        return self._placed.setdefault(key, allocation)
