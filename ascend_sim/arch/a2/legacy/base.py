"""Runs the families that are still written as tile operations, until each is rewritten."""

# mypy: ignore-errors
from types import SimpleNamespace

from ascend_sim.arch.a2.memory.atomics import ATOMIC
from ascend_sim.hardware.units import Pipe
from ascend_sim.instructions import requests
from ascend_sim.instructions.base import NOTHING, Action
from ascend_sim.instructions.costs import Part, constant
from ascend_sim.instructions.issuer import Issuer as NewIssuer
from ascend_sim.instructions.marks import as_elements, element_marks  # noqa: F401
from ascend_sim.instructions.registers import Register
from ascend_sim.instructions.rules import *  # noqa: F403
from ascend_sim.instructions.template import Extent, Op
from ascend_sim.layout.region import region
from ascend_sim.layout.tensor import Tensor

HF32 = Register("HF32", False, Pipe.M, "set_hf32_mode(False)")


def plan_load(gm, rows, into, converts=False):
    work, transfer = requests.plan_load(gm.address % 512, rows, into, converts)
    return work, SimpleNamespace(
        plan=transfer, gm=gm, region=region(gm.allocation, gm.address, rows.length, (rows.count, rows.pitch))
    )


def plan_store(gm, rows, elements=0):
    work, transfer = requests.plan_store(gm.address % 512, rows, elements)
    return work, SimpleNamespace(
        plan=transfer, gm=gm, region=region(gm.allocation, gm.address, rows.length, (rows.count, rows.pitch))
    )


class Instruction:
    action = Action.WORK
    count = 1
    reads = writes = operands = ()
    issue = constant(Part.SCALAR, "scalar.flag_issue_cycles")
    work = latency = NOTHING
    transfer = None
    flag = unit_flag = unit_fractals = 0
    atomic = detail = ""
    keeps_order = False
    needs_alignment = True


class _Op(Op):
    __slots__ = ()

    def execute(self, memory):
        self.instruction.execute(memory)

    def spread(self, marks, values):
        self.instruction.values = values
        self.instruction.spread(marks)


class Issuer(NewIssuer):
    @property
    def _atomic(self):
        return self._registers[ATOMIC]

    @property
    def _hf32(self):
        return self._registers[HF32]

    def _issue_old(self, i):
        outer, site, tariff = self._calling, self._site(), self._context.tariff
        self._require_pipe(i.pipe, i.name)
        self._calling = site
        try:
            for r in i.reads + i.writes:
                a = r.allocation
                alignment = self._context.architecture.alignment[a.space] if i.needs_alignment else 1
                if r.start % alignment or r.start < a.start or r.end > a.start + a.size:
                    self._refuse_or_warn(
                        i,
                        Tensor(a, i.operands[0].dtype, i.operands[0].layout, r.start),
                        Extent(a.space, alignment, 0, r.end - r.start),
                    )
        finally:
            self._calling = outer
        t = SimpleNamespace(count=i.count, atomic=i.atomic, unit_fractals=i.unit_fractals, transfer=None)
        t.for_engine = (
            i,
            site,
            i.name,
            i.action,
            False,
            i.pipe,
            int(i.pipe),
            0,
            i.unit_flag,
            min(i.count, self.soc.sync.queue_depth),
            tariff(i.issue, site),
            tariff(i.work, site),
            tariff(i.latency, site),
        )
        op = _Op(t, i.operands, ())
        op._regions = (i.reads, i.writes)
        if i.transfer:
            t.transfer, op.tile = i.transfer.plan, i.transfer.region
            t.gm_operand = int(not t.transfer.is_store)
            t.miss_work, t.l2_work = tariff(t.transfer.miss_work, site), tariff(t.transfer.l2_work, site)
        self._batch.ops.append(op)
        self._batch.instructions += i.count
