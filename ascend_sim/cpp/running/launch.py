"""The C++ front end of one launch: each core's thread gives calls, and these become its ops."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from ascend_sim.common import limits
from ascend_sim.common.errors import KernelError, UsageError
from ascend_sim.common.sites import Site
from ascend_sim.cpp.running.core_calls import CoreCalls
from ascend_sim.cpp.running.link import Link
from ascend_sim.cpp.running.operands import Operands
from ascend_sim.cpp.running.process import Batch, ExitedError, Reason
from ascend_sim.cpp.running.symbols import Stack
from ascend_sim.cpp.running.wire import Call, Local
from ascend_sim.engine.observer import CoreId
from ascend_sim.hardware.units import CoreKind
from ascend_sim.instructions.issuer import Pending, Recording
from ascend_sim.instructions.registers import Registers
from ascend_sim.instructions.rules import WrongCoreError
from ascend_sim.runtime.cores import Core
from ascend_sim.runtime.device import Device
from ascend_sim.runtime.program import Plan, Programs, Step

_MOST_NUMBERED = 40_000
_LEAST_RESULTS = 4  # a call that this kind of core skips still has its results read
_CALLS_PER_EXCHANGE = 20  # what waiting for a result counts as, against the limits


class _Thread:
    """One core's place in its program."""

    def __init__(self, core: Core, core_id: CoreId, calls: CoreCalls) -> None:
        self.core = core
        self.number = core_id.number + 1
        self.calls = calls
        self.site: Site | None = None  # of the last call that was lowered
        self.repeated = 0  # calls in a row that the launch had all seen before
        # What it gets when it goes on. At first that is who it is.
        self.reply: Any = (
            core_id.kind is CoreKind.AIC,
            core_id.block,
            core.block_num,
            core.block_idx,
            core.sub_block_idx,
            core.sub_block_num,
        )


class ThreadPrograms(Programs):
    """A call is lowered once for each state of the registers, and after that replayed by its number."""

    auto_syncs = True

    def __init__(self, plan: Plan, device: Device, link: Link, launched_at: Stack) -> None:
        super().__init__(plan, device.soc, device.has_values, device.progress)
        self._link = link
        self._launched_at = launched_at
        self._operands = Operands(device.soc, link.memory)
        self._recordings: dict[Registers, dict[int, Recording]] = {}
        self._most_repeated = limits.REPEATED.value

    @contextmanager
    def running(self) -> Iterator[None]:
        self._link.process.limit_silence(limits.SILENT_SECONDS.value)
        yield
        self._link.process.limit_silence(None)

    def _start(self, core: Core, core_id: CoreId) -> Step:
        calls = CoreCalls(core, self._operands, self._link.memory)
        return partial(self._step, _Thread(core, core_id, calls))

    def _step(self, thread: _Thread) -> bool:
        try:
            return self._run_until_it_waits(thread)
        except ExitedError:
            self._gave_up = True
            fault = KernelError("crash", f"the program ended with status {self._link.process.exit_status()}")
        except KernelError as error:
            self._gave_up |= error.kind == "crash"
            fault = error
        except (TypeError, ValueError, OverflowError) as error:
            if isinstance(error, UsageError):
                raise
            fault = KernelError("illegal_instruction", f"a call cannot take these arguments: {error}")
        site = thread.site or self._link.symbols.site(self._launched_at)
        self._stop(fault.diagnostic(thread.core._name, site.location))
        return False

    def _run_until_it_waits(self, thread: _Thread) -> bool:
        """A result that the clock has no say in, such as a queue's next tensor, is given at once."""
        link = self._link
        while True:
            result = thread.reply
            if isinstance(result, Pending):
                result = result.result and result.result()
            numbers = self._operands.numbers_of(result)
            forgets = len(link.calls) > _MOST_NUMBERED
            if forgets:
                link.calls.clear()
                self._recordings.clear()
            link.process.reply(
                thread.number, numbers + [0] * (_LEAST_RESULTS - len(numbers)), forgets=forgets
            )
            batch = link.receive()
            thread.reply = self._issue(thread, batch)
            self._count(thread, batch)
            is_due = isinstance(thread.reply, Pending) or len(thread.core._batch.ops) > _MOST_NUMBERED // 10
            if batch.reason is not Reason.WAITS or is_due:
                return batch.reason is not Reason.ENDED

    def _issue(self, thread: _Thread, batch: Batch) -> Any:
        """Issue a batch's calls, and return the last one's result."""
        core, issued = thread.core, thread.core._batch
        ops, registers, result = issued.ops, core._registers, None
        told = batch.calls[:-1] if batch.reason is Reason.WAITS else batch.calls
        known = self._recordings.setdefault(registers, {})
        for number in told:
            recording = known.get(number)
            if recording is None:
                core._registers = registers
                recording = self._record(thread, number, known)
            else:
                ops += recording[0]
                issued.instructions += recording[1]
            if recording[2] is not registers:
                registers = recording[2]
                known = self._recordings.setdefault(registers, {})
        core._registers = registers
        if batch.reason is Reason.WAITS:
            result = self._lower(thread, self._link.calls[batch.calls[-1]])
        return result

    def _record(self, thread: _Thread, number: int, known: dict[int, Recording]) -> Recording:
        core, issued = thread.core, thread.core._batch
        first, before = len(issued.ops), issued.instructions
        particulars = core._side_effects + core._identity_reads
        self._lower(thread, self._link.calls[number])
        recording = Recording(issued.ops[first:], issued.instructions - before, core._registers)
        if particulars == core._side_effects + core._identity_reads:
            known[number] = recording
        return recording

    def _lower(self, thread: _Thread, call: Call) -> Any:
        core, issued = thread.core, thread.core._batch
        before = (len(issued.ops), issued.instructions, core._registers)
        core._calling = thread.site = self._link.symbols.site(call.stack + self._launched_at)
        try:
            return thread.calls.make(call)
        except WrongCoreError:
            # One source serves both kinds of core, and the vendor's headers leave out the other kind's calls.
            if not self.context.is_mixed and any(type(value) is Local for value in call.arguments):
                raise
            first, issued.instructions, core._registers = before
            del issued.ops[first:]
            return None
        finally:
            core._calling = core._unawaited = None

    def _count(self, thread: _Thread, batch: Batch) -> None:
        calls = len(batch.calls) + _CALLS_PER_EXCHANGE
        self.context.calls_left -= calls
        thread.repeated = 0 if batch.new_calls else thread.repeated + calls
        if self.context.calls_left < 0 or thread.repeated > self._most_repeated:
            limit = limits.ISSUES if self.context.calls_left < 0 else limits.REPEATED
            if batch.calls:
                thread.site = self._link.symbols.site(
                    self._link.calls[batch.calls[-1]].stack + self._launched_at
                )
            raise KernelError("limit", f"the kernel went past {limit}", "check that its loops end")
