"""A sweep as a person reads it."""

from collections import defaultdict
from collections.abc import Sequence

from ascend_sim.analysis.document import Document
from ascend_sim.tuning.candidates import Entry, Labels
from ascend_sim.tuning.ranking import Overall, Ranking

_ROWS_SHOWN, _ROWS_OF_EACH_PROBLEM = 10, 3
_REASONS_SHOWN, _NAMED_FOR_A_REASON = 20, 3


def is_near_tie(entry: Entry, ranking: Ranking) -> bool:
    """Whether the model cannot tell it from its problem's winner."""
    return entry.time_us <= ranking.rivals[entry.problem][0].time_us * (
        1 + entry.variant.job.soc.accuracy.tie_margin
    )


def flat(row: Labels) -> Labels:
    """With a column for each macro. One that is named like another column is `macro NAME`."""
    cells: Labels = {}
    for name, value in row.items():
        if name == "macros":
            cells |= {f"macro {macro}" if macro in row else macro: text for macro, text in value.items()}
        else:
            cells[name] = value
    return cells


def report_of(ranking: Ranking, rejected: list[Labels], skipped: int, warnings: list[str]) -> Document:
    """The fastest of each problem, the one choice for them all, and what was rejected."""
    document = Document(
        f"{len(ranking.entries):,} candidates simulated, {skipped:,} skipped, {len(rejected):,} rejected"
    )
    for problem, rivals in ranking.rivals.items():
        if str(problem):
            document.paragraph(f"For {problem}:")
        _add_table(document, ranking, rivals[: _ROWS_OF_EACH_PROBLEM if ranking.winners[1:] else _ROWS_SHOWN])
        subject = f"The winner for {problem}" if str(problem) else "The winner"
        document.paragraph(f"{subject} {_verdict(rivals[:1])}\n{_as_source(rivals[0])}".strip())
    if ranking.winners:
        socs = [winner.variant.job.soc for winner in ranking.winners]
        margins = sorted({soc.accuracy.tie_margin for soc in socs})
        within = " or ".join(f"{margin:.1%}" for margin in margins)
        is_assumed = any(soc.origins["accuracy.tie_margin"].origin == "assumed" for soc in socs)
        document.paragraph(
            f"≈ is within {within} of the best, which is closer than the model can tell."
            + " Where no sweep was measured on the chip, that margin is assumed." * is_assumed
        )
    if overall := ranking.overall:
        _add_overall(document, overall)
    elif ranking.winners[1:]:
        document.paragraph("No one choice that was tried runs every problem.")
    _add_rejected(document, rejected)
    for warning in warnings:
        document.paragraph(f"Warning: {warning}")
    return document


def _add_table(document: Document, ranking: Ranking, entries: Sequence[Entry]) -> None:
    labels = [flat(entry.variant.options | entry.setting.labels) for entry in entries]
    names = list(dict.fromkeys(name for each in labels for name in each))
    rows = [
        [
            *(str(each.get(name, "")) for name in names),
            f"{entry.time_us:.2f}",
            "≈" * is_near_tie(entry, ranking),
            entry.result["bound"],
        ]
        for entry, each in zip(entries, labels, strict=True)
    ]
    document.table([*names, "µs", "", "bound"], rows, "l" * len(names) + "rll")


def _add_overall(document: Document, overall: Overall) -> None:
    first = overall.entries[0]
    document.paragraph(f"One choice for all {len(overall.entries)} problems: {first.describe()}")
    rows = [
        [
            str(own.problem),
            f"{own.problem.count:,}",
            f"{best.time_us:.2f}",
            f"{own.time_us:.2f}",
            f"{loss:.1%}",
        ]
        for own, best, loss in zip(overall.entries, overall.winners, overall.losses, strict=True)
    ]
    rows.append(
        ["total", "", f"{overall.winners_time_us:.2f}", f"{overall.time_us:.2f}", f"{overall.loss:.1%}"]
    )
    document.table(["problem", "count", "its winner, µs", "this choice, µs", "loss"], rows, "lrrrr")
    document.paragraph(f"It {_verdict(overall.entries)}")


def _add_rejected(document: Document, rejected: list[Labels]) -> None:
    by_reason: dict[str, list[str]] = defaultdict(list)
    for row in rejected:
        words = [str(row["kernel"])]
        words += [f"{name}={value}" for name, value in flat(row).items() if name not in ("kernel", "reason")]
        by_reason[row["reason"]].append(" ".join(words))
    for reason, names in list(by_reason.items())[:_REASONS_SHOWN]:
        others = len(names) - _NAMED_FOR_A_REASON
        listed = "; ".join(names[:_NAMED_FOR_A_REASON]) + (f"; and {others} more" if others > 0 else "")
        document.paragraph(f"Rejected {listed}: {reason}")
    if len(by_reason) > _REASONS_SHOWN:
        document.paragraph("More were rejected; --json lists them all.")


def _verdict(entries: Sequence[Entry]) -> str:
    """The rest of a sentence about them."""
    results = [entry.result for entry in entries]
    for result in results:
        if not result.get("checked"):
            return "was not checked" + (f": {result['unchecked']}" if "unchecked" in result else ".")
    if all(result["verified"] for result in results):
        return "matches its reference and passes the checks."
    if all("agrees_with" in result for result in results):
        return f"passes the checks, and copies back the same results as {results[0]['agrees_with']}."
    if all(result.get("exit_status") == 0 for result in results):
        return "passes the checks, and its program exits with 0."
    return "passes the checks; nothing compared its values."


def _as_source(entry: Entry) -> str:
    if entry.setting.tiling:
        return entry.setting.tiling.as_catlass(entry.variant.job.soc)
    fields = entry.job.arguments.get("tiling", ())
    return "\n".join(
        f"{x} = {value}" if x in fields else f"#define {x} {value}" for x, value in entry.setting.macros
    )
