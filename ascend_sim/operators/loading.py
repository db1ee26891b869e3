"""An operator whose host part is built, and whose OpDef is read, for one chip."""

from dataclasses import dataclass, replace

from ascend_sim.arch import generation_names, generation_of
from ascend_sim.arch.catalog import load_soc, soc_names, usual_chip
from ascend_sim.common.errors import UsageError
from ascend_sim.cpp.building.builder import Built, Sources, build
from ascend_sim.cpp.matmul_tiling.tilings import MatmulTilings
from ascend_sim.hardware.soc import Soc
from ascend_sim.operators.call import Call
from ascend_sim.operators.definition import Declarations, Definition, chip_names, read_declarations
from ascend_sim.operators.host_build import build_host_part
from ascend_sim.operators.kernel_build import kernel_sources
from ascend_sim.operators.planning import Plan, plan_call
from ascend_sim.operators.project import Project


@dataclass(frozen=True)
class LoadedProject:
    project: Project
    soc: Soc
    host_part: Built
    declarations: Declarations

    @classmethod
    def of(cls, project: Project, soc: Soc) -> "LoadedProject":
        project = replace(project, generation=soc.generation)
        host_part = build_host_part(project)
        return cls(project, soc, host_part, read_declarations(host_part, soc))

    def require_chip(self, definition: Definition) -> None:
        if not definition.is_for(self.soc):
            raise UsageError(
                f"{definition.name} is registered for {', '.join(definition.chips) or 'no chip'}, and "
                f"{self.soc.name} is an {chip_names(self.soc)[0]}; "
                f"choose another --soc{_examples(definition)}, or run it anyway with --any-soc"
            )

    def plan(self, call: Call, matmul_tilings: MatmulTilings) -> Plan:
        """The generated aclnn call fills outputs only after SetNeedAtomic, and a hand-written one always."""
        plan, folder = plan_call(self.host_part, self.soc, call, matmul_tilings), self.project.folder
        has_own_call = (folder / "op_api").is_dir() or (folder / "op_host" / "op_api").is_dir()
        return plan._replace(fills_outputs=plan.fills_outputs or has_own_call)

    def kernel_sources(self, plan: Plan) -> Sources:
        return kernel_sources(self.project, self.declarations, plan)

    def kernel(self, plan: Plan) -> Built:
        return build(self.kernel_sources(plan))


def _examples(definition: Definition) -> str:
    """A shipped chip for each name that it is registered for. A generation's usual one comes first."""
    usual = (usual_chip(generation) for generation in generation_names())
    examples: dict[str, str] = {}
    for soc in (*usual, *map(load_soc, soc_names())):
        if generation_of(soc).cpp and definition.is_for(soc):
            examples.setdefault(chip_names(soc)[0], soc.name)
    return f", such as {' or '.join(examples.values())}" * bool(examples)
