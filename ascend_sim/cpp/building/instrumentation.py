"""The checks that a device's build gets, in the order of its steps. None of them adds to the counted time."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from ascend_sim.arch import cpp_target_of, generation_named
from ascend_sim.cpp.building import division, narrowing, remarks, undefined, unset
from ascend_sim.cpp.building.inlining import inline_device_functions, with_constant_core_numbers
from ascend_sim.cpp.building.modules import Module, reached
from ascend_sim.cpp.building.reachability import signature_of
from ascend_sim.cpp.building.refusals import Refusals
from ascend_sim.cpp.building.thread_code import keep_meetings, thread_functions

FRONT_END_FLAGS = (*undefined.FLAGS, *remarks.FLAGS)


class Instrumentation:
    """Of one library. Its modules go by their file's place among the sources."""

    def __init__(self, parts: Mapping[int, str], warnings: Mapping[int, str], generation: str) -> None:
        """`warnings` are what the front end said of each."""
        self._remarks: list[remarks.Remark] = []
        self._modules = {unit: Module(part) for unit, part in parts.items()}
        self._defined = {name for module in self._modules.values() for name in module.definitions}
        self._of_threads = thread_functions(list(self._modules.values()))
        self._warnings = warnings
        self._generation = generation
        self._refusals: dict[int, Refusals] = {}
        self._unset: dict[int, unset.UnsetLocals] = {}

    def before_optimiser(self, unit: int) -> str:
        module, warnings = self._modules[unit], self._warnings[unit]
        if "changes value" in warnings:
            self._remarks += remarks.narrowed_constants(warnings, module.lines())
        self._refusals[unit] = Refusals(module, self._defined)
        narrowing.annotate_narrowing(module, self._generation)
        undefined.define_undefined(module, remarks.zero_divisors(warnings))
        division.guard_zeros(module)
        self._unset[unit] = unset.UnsetLocals(module)
        inline_device_functions(module)
        keep_meetings(module)
        return with_constant_core_numbers(module.text())

    def before_counting(self, unit: int, optimised: str) -> str:
        module = Module(optimised)
        accepted = cpp_target_of(generation_named(self._generation)).accepted_code
        refused = self._refusals[unit].found(self._without_threads(module))
        self._remarks += (remark for remark in refused if remark.name not in accepted)
        narrowing.exempt_annotations(module)
        return module.text()

    def _without_threads(self, module: Module) -> Module:
        """SIMT code has a library of functions, and conversions, that the scalar unit lacks."""
        return Module(module.text(set(module.definitions) - self._of_threads)) if self._of_threads else module

    def before_linking(self, paths: Sequence[Path]) -> bool:
        """Rewrite the modules in place, and say whether they now need unset.FLAGS."""
        texts = []
        for module in (Module(path.read_text()) for path in paths):
            narrowing.check_narrowing(module)
            undefined.name_deleted_code(module)
            division.guard_overflows(module)
            texts.append(module.text())
        follows_unset = unset.has_unset_locals(texts)
        for unit, path, text in zip(self._modules, paths, texts, strict=True):
            path.write_text(self._unset[unit].instrumented(text, self._defined) if follows_unset else text)
        return follows_unset

    def remarks_by_kernel(self) -> Iterator[tuple[str, list[remarks.Remark]]]:
        """Each kernel's signature, with the remarks on what it reaches and on what lies in no function."""
        if not self._remarks:
            return
        modules = list(self._modules.values())
        inside = set().union(*(module.lines() for module in modules))
        for module in modules:
            for kernel in module.kernels:
                used = reached(modules, [[kernel] * (other is module) for other in modules])
                others = inside.difference(*map(Module.lines, modules, used))
                found = [remark for remark in self._remarks if (remark.file, remark.line) not in others]
                yield signature_of(module.text(), module.definitions[kernel]), found
