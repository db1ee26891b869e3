"""The report of one run."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from ascend_sim.analysis.document import Document
from ascend_sim.analysis.explanation import PART_NAMES, Explanation, tasks_on_cores
from ascend_sim.analysis.savings import NOTABLE, Saving
from ascend_sim.analysis.summary import Summary
from ascend_sim.common import extensions
from ascend_sim.common.diagnostics import Diagnostic
from ascend_sim.common.errors import suggestion
from ascend_sim.common.kinds import KINDS
from ascend_sim.common.waivers import Waivers, unknown_kinds
from ascend_sim.hardware.soc import Soc
from ascend_sim.instructions.costs import START_UP
from ascend_sim.jobs.arguments import positional_names

_LINES_SHOWN = 5
_CAUSES_SHOWN = 3
_LAUNCHES_SHOWN = 12
_SHOWN_APART = ("operator", "operators", "matmul_tilings")  # of the details
_FIELDS_SHOWN, _ITEMS_SHOWN, _LOG_LINES_SHOWN = 40, 6, 20


def title_of(result: Summary) -> str:
    """The kernel with its arguments, the chip and the state of L2."""
    job = result.job
    args = [str(job.arguments[name]) for name in positional_names(job.kernel) if name in job.arguments]
    return " ".join([result.kernel, *args]).strip() + f" on {result.soc.name}, {job.l2} L2"


def report_of(result: Summary) -> Document:
    """What `ascend-sim run` prints."""
    document, why, time = Document(title_of(result)), result.explanation, result.time_us
    facts = [
        *_judgement(result),
        *_operator(result),
        *_matmul_tilings(result),
        *(_facts(result, why) if why else []),
    ]
    document.table([], facts, "ll")
    if why and time:
        if result.program and len(launches := result.outcome.launches) > 1:
            shown = [(x.name, str(x.block_num), f"{x.time_us:.2f}") for x in launches[:_LAUNCHES_SHOWN]]
            if left_out := len(launches) - len(shown):
                shown.append((f"and {left_out} more", "", ""))
            document.table(["Launch", "Blocks", "µs"], shown, "lrr")
        pipes = [(name, f"{busy:.2f}", f"{busy / time:.0%}") for name, busy in result.pipes.items() if busy]
        document.table(["Pipe", "Busy µs", "Utilisation"], pipes, "lrr")
        parts = sorted(
            ((spent, PART_NAMES[part]) for part, spent in why.parts.items() if spent), reverse=True
        )
        rows = [(name, f"{spent:.2f}", f"{spent / time:.0%}") for spent, name in parts]
        document.table(["Critical path", "µs", "Share"], rows, "lrr")
        lines = [
            (x.location + f" in {x.call}" * bool(x.call), f"{x.time_us:.2f}", x.operand, x.code[:70])
            for x in why.lines[:_LINES_SHOWN]
        ]
        document.table(["By source line", "µs", "Tensor", ""], lines, "lrll")
    _add_findings(document, result, explains=True)
    return document


def brief_report_of(result: Summary) -> Document:
    """The verdict, the time and the diagnostics, to stand above what a user asks about values."""
    document = Document(title_of(result))
    time = [("Time", f"{result.time_us:.2f} µs")] if result.time_us is not None else []
    document.table([], [*_judgement(result), *time], "ll")
    _add_findings(document, result, explains=False)
    return document


def _add_findings(document: Document, result: Summary, *, explains: bool) -> None:
    has_shown_it = result.program and result.program.exit_status is not None
    if result.printed and not has_shown_it:
        document.paragraph(f"The kernel printed:\n{result.printed.rstrip()}")
    for found in result.diagnostics:
        document.paragraph("\n  ".join([str(found), *_why_not_allowed(result, found)]))
    if explains and not result.ok and not result.diagnostics and result.outcome.launches:
        document.paragraph(
            "The checks found no cause for the program's failure. To see how a wrong value was made, add\n"
            "--explain 'gmN[BYTE]', where gm0 is its first allocation, and gm1 its second."
        )


def _why_not_allowed(result: Summary, found: Diagnostic) -> Iterator[str]:
    if found.is_fatal and Waivers(result.job.standard.waivers).allow(found.kind, found.locations):
        yield "note: this fault stops the work, so it cannot be allowed"
    for word in dict.fromkeys(unknown_kinds(found.locations)):
        yield f"note: a comment allows {word!r}, which is no kind of diagnostic{suggestion(word, KINDS)}"


def _judgement(result: Summary) -> Iterator[tuple[str, str]]:
    yield "Verdict", _verdict(result)
    yield from _rules(result)
    if lines := result.unordered_sums:
        sums = f"the atomic adds of floats at {', '.join(lines)} land in no fixed order"
        yield "Repeatability", f"{sums}, so on a chip the bits may differ between runs"
    if result.restart:
        yield (
            "Restart",
            f"the run started again, with values, as its time may depend on them: {result.restart}",
        )
    counts: Counter[str] = Counter()
    for found in result.allowed:
        counts[" at ".join([found.kind, *(at.short for at in found.locations[:1])])] += found.count
    if counts:
        yield "Allowed", "; ".join(f"{what}, {n:,} time{'s' * (n != 1)}" for what, n in counts.items())


def _verdict(result: Summary) -> str:
    if result.time_us is None:
        return "FAILED: the kernel did not run to its end, so there is no time"
    if result.program:
        return _program_verdict(result, result.program.exit_status)
    values = _passed(result)
    if _has_mismatch(result):
        return "FAILED: the values do not match the reference"
    if not result.ok:
        return "FAILED: the checks found faults" + (", though the values match this time" if values else "")
    if result.verified is False:
        return "the values do not match the reference, which is allowed"
    if values:
        return f"PASSED ({values})"
    return "not checked (timing only)" if result.timing_only else "not compared: the kernel has no reference"


def _has_mismatch(result: Summary) -> bool:
    return any(found.kind == "mismatch" for found in result.diagnostics)


def _passed(result: Summary) -> str:
    return "; ".join(f"{c.name}: {c.summary}" for c in result.outcome.comparisons if c.passed)


def _rules(result: Summary) -> Iterator[tuple[str, str]]:
    names: dict[str, list[str]] = {}
    for comparison in result.outcome.comparisons:
        names.setdefault(comparison.rule, []).append(comparison.name)
    if names:
        yield "Tolerance", "; ".join(f"{', '.join(held)}: {rule}" for rule, held in names.items())


def _program_verdict(result: Summary, status: int | None) -> str:
    ending = "the program was stopped" if status is None else f"the program exited with status {status}"
    ending += "" if result.outcome.launches else ", and launched no kernel"
    if result.printed_failure:
        ending = (
            f"the program printed {result.printed_failure.strip()!r}, and{ending.removeprefix('the program')}"
        )
    if _has_mismatch(result):
        return f"FAILED: the values do not match those expected, and {ending}"
    if any(found.severity == "error" for found in result.diagnostics):
        return f"FAILED: the checks found faults, and {ending}"
    if result.timing_only:
        return f"not checked (timing only); {ending}"
    if not result.ok:
        return f"FAILED: {ending}"
    if result.verified:
        return f"PASSED ({_passed(result)}); {ending}"
    return f"no faults found; {ending}, and judges its own values"


def _operator(result: Summary) -> Iterator[tuple[str, str]]:
    if not isinstance(facts := result.details.get("operator"), dict):
        return
    blocks, space = facts["block_dim"], facts["workspace_bytes"]
    workspace = f"{space:,} bytes of workspace" if space else "no workspace"
    yield (
        "Operator",
        f"{facts['name']}: key {facts['tiling_key']}, {blocks} block{'s' * (blocks != 1)}, {workspace}",
    )
    fields = [f"{name} {_abridged(value)}" for name, value in facts["tiling"].items()]
    left_out = len(fields) - _FIELDS_SHOWN
    yield (
        "Tiling",
        ", ".join(fields[:_FIELDS_SHOWN] + [f"and {left_out} more in --json"] * (left_out > 0)) or "none",
    )
    for place, line in enumerate(facts["log"].splitlines()[-_LOG_LINES_SHOWN:]):
        yield "" if place else "Host's log", line


def _matmul_tilings(result: Summary) -> Iterator[tuple[str, str]]:
    given = result.details.get("matmul_tilings", [])
    for facts in given[:_LINES_SHOWN]:
        tiling, call = facts["tiling"], f"GetTiling at {facts['location']}"
        shape = f"{tiling['M']} × {tiling['N']} × {tiling['Ka']}"
        if facts["saved_in"]:
            yield "Matmul tiling", f"{call}, for {shape}, gave the one in {facts['saved_in']}"
        else:
            ours = ", ".join(f"{name} {tiling[name]}" for name in facts["chosen"])
            yield "Matmul tiling", f"{call}, for {shape}: ascend-sim chose {ours}"
    if len(given) > _LINES_SHOWN:
        yield "", f"and {len(given) - _LINES_SHOWN} more in --json"
    if any(facts["chosen"] for facts in given):
        yield (
            "",
            "CANN may choose otherwise, which changes the time; --matmul-tiling FILE takes a device's tiling",
        )


def _abridged(value: Any) -> str:
    if not isinstance(value, list):
        return _spelled(value)
    return f"[{' '.join(map(_spelled, value[:_ITEMS_SHOWN]))}{' ...' * (len(value) > _ITEMS_SHOWN)}]"


def _facts(result: Summary, why: Explanation) -> Iterator[tuple[str, str]]:
    yield "Time", f"{result.time_us:.2f} µs ({result.cycles:,} cycles, {result.instructions:,} instructions)"
    yield "Interval", str(result.interval)
    yield "Trust", result.trust
    yield "Bound", why.summary
    if not extensions.is_compiled():
        yield "Simulator", "uncompiled, so several times slower; install it again with a C compiler at hand"
    if added := result.auto_sync:
        yield "Auto-sync", f"vector barriers added: {added['barriers']:,}; events added: {added['events']:,}"
    details = {name: value for name, value in result.details.items() if name not in _SHOWN_APART}
    if details:
        yield "Details", _spelled(details)
    if line := why.roofline:
        yield (
            "Rate",
            f"{line.tflops:.1f} TFLOPS, {line.tflops / line.peak_tflops:.1%} "
            f"of the {line.peak_tflops:.1f} peak",
        )
        roof = "the cube" if line.limit_tflops == line.peak_tflops else "HBM"
        allowed = f"{line.intensity:.0f} FLOP/B, where {roof} allows {line.limit_tflops:.1f} TFLOPS"
        if roof == "HBM":
            least_us = why.least_bytes / line.hbm_tb_per_s * 1e-6
            allowed += f"; the {_size(why.least_bytes)} that must move take {least_us:.2f} µs at its rate"
        yield "Roofline", allowed
    yield from _causes(why, result.savings, result.time_us or 0, result.soc)
    if result.l2_hit_rate is not None:
        moved = f"{_size(why.bytes_moved)} moved"
        if why.least_bytes:
            moved += f", {why.bytes_moved / why.least_bytes:.1f}× the minimum"
        yield "Memory", f"{moved}; {_size(why.hbm_bytes)} through HBM; L2 hit rate {result.l2_hit_rate:.1%}"
    if result.buffers:
        used = (
            f"{name} {b['used'] / 1024:.4g}/{b['capacity'] // 1024}" for name, b in result.buffers.items()
        )
        has_arena = any(launch.arenas for launch in result.outcome.launches)
        note = " (touched, where a memory is taken whole)" if has_arena else ""
        yield "Buffers", f"{', '.join(used)} KiB{note}"


def _causes(why: Explanation, savings: dict[str, Saving], time: float, soc: Soc) -> Iterator[tuple[str, str]]:
    if why.imbalance_us > NOTABLE * time:
        yield "Balance", f"{_imbalance(why)} could save at most {why.imbalance_us:.2f} µs (an upper bound)"
    if saving := savings.get("code_fetch"):
        yield "Code fetch", f"only a first launch has it; --l2 cold-data {saving}"
    if sum(why.loads.values()) > NOTABLE * (time - sum(why.parts[part] for part in START_UP)):
        loads = ", ".join(f"{name} {spent:.2f} µs" for name, spent in list(why.loads.items())[:_LINES_SHOWN])
        yield "Loads", f"on the critical path: {loads}"
    if saving := savings.get("unaligned_loads"):
        yield "Alignment", f"loading rows in whole lines of {soc.dma.request_bytes} B {saving}"
    if saving := savings.get("shared_lines"):
        yield "Shared lines", f"cores read the same lines at once; keeping them apart {saving}"
    if saving := savings.get("bank_conflicts"):
        for conflict in why.bank_conflicts[:_CAUSES_SHOWN]:
            alone = ", among its own blocks" * (len(conflict.operands) == 1)
            where = f"{conflict.instruction} at {conflict.location}: {' and '.join(conflict.operands)}{alone}"
            lost = f"{conflict.cycles_each:.0f} cycles lost each time and {conflict.cycles_lost:,.0f} in all"
            yield "Bank conflict", f"{where}; {lost}"
        yield "", f"placing the operands in other banks {saving}"
    if saving := savings.get("scalar"):
        lines = ", ".join(
            f"{line.location} ({f'a loop of {line.runs:,} turns, ' * (line.runs > 1)}{line.time_us:.2f} µs)"
            for line in why.scalar_lines[:_CAUSES_SHOWN]
        )
        yield "Scalar-bound", f"{lines}; doing without all scalar work {saving}"


def _imbalance(why: Explanation) -> str:
    """How the work lies, and what would even it. Whole tasks may already be dealt at their best."""
    smaller = "smaller tasks, evenly shared,"
    if why.tasks:
        is_indivisible = why.tasks % why.blocks or why.tasks == why.blocks
        return f"{tasks_on_cores(why.tasks, why.blocks)}; {smaller if is_indivisible else 'an even share'}"
    if why.idle_blocks:
        return f"no work for {why.idle_blocks} of {why.blocks} blocks; {smaller}"
    return f"uneven work on {why.blocks} blocks; an even share"


def _spelled(value: Any) -> str:
    if isinstance(value, dict):
        inner = (
            f"{k} ({_spelled(v)})" if isinstance(v, dict) else f"{k} {_spelled(v)}" for k, v in value.items()
        )
        return ", ".join(inner)
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def _size(size: int) -> str:
    return f"{size / 2**20:,.1f} MiB" if size >= 2**20 else f"{size / 1024:.1f} KiB"
