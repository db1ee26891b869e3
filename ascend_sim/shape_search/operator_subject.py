"""An operator project as the subject of a search. Its types and optional inputs are varied too."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any

from ascend_sim.common.errors import UsageError
from ascend_sim.cpp.building.builder import Sources, build
from ascend_sim.jobs.job import Job
from ascend_sim.jobs.journal import digest
from ascend_sim.layout.dtypes import dtype_name
from ascend_sim.operators.call import Call as BoundCall
from ascend_sim.operators.call import bind_call
from ascend_sim.operators.columns import matching_columns, types_by_column
from ascend_sim.operators.data_types import code_of, dtype_of
from ascend_sim.operators.definition import Presence
from ascend_sim.operators.loading import LoadedProject
from ascend_sim.operators.operands import described, is_description
from ascend_sim.operators.planning import Plan
from ascend_sim.operators.run import OperatorRun
from ascend_sim.shape_search.cases import Case, Record, Variant
from ascend_sim.shape_search.dimensions import Filler
from ascend_sim.shape_search.subject import Build, Call, Subject

_LEAST_INDEX_BYTES = 4


class OperatorSubject(Subject):
    example = "--input x=fp16:RxC"
    is_cpp = True
    varies_types = True  # and optional inputs

    def __getstate__(self) -> dict[str, Any]:
        """A worker on another machine has builds of its own."""
        return {name: x for name, x in vars(self).items() if name not in ("_loaded", "_builds")}

    def _find_kernel(self) -> Any:
        if self._args:
            raise UsageError(f"an operator takes its shapes as in {self.example}, and not {self._args[0]!r}")
        return self._kernels[0]

    @cached_property
    def _loaded(self) -> LoadedProject:
        return LoadedProject.of(_operator_of(self.job(self.smallest)).project(), self.soc)

    @cached_property
    def _builds(self) -> dict[Sources, Build | UsageError]:
        return {}

    @property
    def name(self) -> str:
        return self._loaded.declarations.operator(self._options.get("op")).name

    def _fill(self, filler: Filler, sizes: Mapping[str, int], variant: Variant) -> Call:
        args, options = super()._fill(filler, sizes, variant)
        types = dict(variant.types)
        for side in (side for side in ("input", "shape") if side in options):
            options[side] = {
                port: [_retyped(x, types[port]) for x in items] if port in types else items
                for port, items in options[side].items()
                if port not in variant.left_out
            }
        return Call(args, options)

    def call(self, case: Case, with_zeros: bool = False) -> Call:
        call = super().call(case)
        inputs = call.options.get("input", {})
        for port in inputs if with_zeros else ():
            inputs[port] = [f"{x}:0..0" if _may_be_indices(x) else x for x in inputs[port]]
        return call

    def job(self, case: Case, with_zeros: bool = False) -> Job:
        return Job.make(self._kernel, (), self.call(case, with_zeros).options | {"soc": self.soc})

    def random_integers(self, variant: Variant) -> list[str]:
        inputs = self.call(self.smallest._replace(variant=variant)).options.get("input", {})
        return [port for port, items in inputs.items() if any(map(_may_be_indices, items))]

    def estimate(self, case: Case) -> int:
        options = self.call(case).options
        given = [x for side in ("input", "shape") for items in options.get(side, {}).values() for x in items]
        sizes = [described("", ":".join(x.split(":")[:2])).size for x in given if is_description(x)]
        return max(*sizes, *case.sizes, 1)

    def prepare(self) -> str:
        call = self._bound(Variant())
        if not self._options.get("any_soc"):
            self._loaded.require_chip(call.definition)
        if self.varies_types:
            self.variants += filter(self._is_allowed, dict.fromkeys(self._other_variants(call)))
        optional = (x.name for x in call.definition.inputs if x.presence is Presence.OPTIONAL)
        if absent := [name for name in optional if not call.inputs[name]]:
            self.notes.append(f"No case has the optional input {', '.join(absent)}: its shape is not given.")
        return digest(super().prepare(), self._loaded.host_part.libraries)

    def _bound(self, variant: Variant) -> BoundCall:
        run = _operator_of(self.job(self.smallest._replace(variant=variant)))
        call = bind_call(self._loaded.declarations.operator(run.op), run.input, run.shape, run.attr)
        matching_columns(call)
        call.require_types(self.soc)
        return call

    def _is_allowed(self, variant: Variant) -> bool:
        with suppress(UsageError):
            return bool(self._bound(variant)) and variant != Variant()
        return False

    def _other_variants(self, call: BoundCall) -> Iterator[Variant]:
        optional = [x.name for x, given in call.ports() if given and x.presence is Presence.OPTIONAL]
        optional = [name for name in optional if name in call.inputs]
        yield from (Variant((), (name,)) for name in optional)
        yield Variant((), tuple(optional))
        ports = list(call.ports())
        # Values from a file, a list or a function have the type that they have.
        free = {
            port.name: code_of(given[0].dtype)
            for port, given in ports
            if given and all(x.read is None and x.name not in call.in_place for x in given)
        }
        for column in types_by_column([port for port, _ in ports]):
            allowed = {port.name: types for (port, _), types in zip(ports, column, strict=True)}
            follows = {port.name: port.type_follows for port, _ in ports if port.type_follows in free}
            for wanted in dict.fromkeys(code for name in free for code in allowed[name]):
                chosen = {name: _choose(allowed[name], wanted, own) for name, own in free.items()}
                chosen |= {name: chosen[other] for name, other in follows.items() if name in free}
                with suppress(UsageError):  # a type that the simulator lacks
                    changed = (name for name in free if chosen[name] != free[name])
                    yield Variant(tuple((name, dtype_name(dtype_of(chosen[name]))) for name in changed))

    def _plan(self, job: Job) -> Plan:
        return _operator_of(job).make_plan(self.soc, self._loaded)[1]

    def probe(self, case: Case) -> Record:
        plan = self._plan(self.job(case))
        fields = {name: x for name, x in plan.tiling.values().items() if type(x) is int}
        return {
            "size": max(x.size for _, operands in plan.call.ports() for x in operands),
            "key": plan.tiling.key,
            "fields": fields | {"block count": plan.tiling.block_dim},
        }

    def build(self, job: Job) -> Build:
        """One that does not compile is not tried again."""
        sources = self._loaded.kernel_sources(self._plan(job))
        if sources not in self._builds:
            try:
                self._builds[sources] = Build(sources, build(sources))
            except UsageError as error:
                self._builds[sources] = error
        if isinstance(made := self._builds[sources], UsageError):
            raise made
        return made


def _operator_of(job: Job) -> OperatorRun:
    run = job.build()
    assert isinstance(run, OperatorRun)
    return run


def _choose(allowed: tuple[int, ...], wanted: int, own: int) -> int:
    return next((code for code in (wanted, own) if code in allowed), (*allowed, own)[0])


def _retyped(given: str, dtype: str) -> str:
    return f"{dtype}:{given.partition(':')[2]}"


def _may_be_indices(given: Any) -> bool:
    if not is_description(given):
        return False
    operand = described("", given)
    return operand.dtype.kind in "iu" and operand.dtype.itemsize >= _LEAST_INDEX_BYTES and not operand.bounds
