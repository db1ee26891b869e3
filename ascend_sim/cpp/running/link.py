"""What the host's and the cores' sides of one run share."""

import signal

from ascend_sim.arch import generation_of
from ascend_sim.common import limits
from ascend_sim.common.errors import KernelError
from ascend_sim.cpp.running.memory import SharedMemory
from ascend_sim.cpp.running.process import Batch, Process
from ascend_sim.cpp.running.symbols import Symbols
from ascend_sim.cpp.running.wire import Call, Record, read_records
from ascend_sim.hardware.soc import Soc

_LARGEST_CORE_ADDRESS = 2**20


class Link:
    """A process, its memory and its symbols, with the records that it has numbered."""

    def __init__(self, process: Process, memory: SharedMemory, soc: Soc) -> None:
        self._generation = generation_of(soc)
        self.process = process
        self.memory = memory
        self.symbols = Symbols()
        self.records: list[Record] = []

    def receive(self) -> Batch:
        batch = self.process.receive()
        if batch.records:
            read_records(batch.records, self._generation, self.records)
        return batch

    def last_call(self, batch: Batch) -> Call:
        number, *relocations = batch.words.cast("Q")[batch.last_call :]
        return self.records[number].call_with(relocations)


def crash(number: int, address: int) -> KernelError:
    """The fault behind a signal."""
    if number == signal.SIGUSR1:
        return KernelError(
            "limit", f"the kernel went past {limits.SILENT_SECONDS}", "check that its loops end"
        )
    message = f"the program crashed: {(signal.strsignal(number) or 'a signal').lower()}"
    if number not in (signal.SIGSEGV, signal.SIGBUS):
        return KernelError("crash", message)
    remedy = "check the pointer; one into UB must say __ubuf__, and L1 and L0 cannot be read through one"
    return KernelError(
        "crash", f"{message} at address {address:#x}", remedy * (address < _LARGEST_CORE_ADDRESS)
    )


def failed_assertion(condition: str, message: str) -> KernelError:
    return KernelError("assertion", f"assert({condition}) failed" + f": {message.strip()}" * bool(message))
