"""One run's behavioural profile, for the terminal."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Column, Table
from rich.text import Text

from judge.cli.run_patch import patch_section
from judge.cli.run_timeline import PHASE_STYLES, timeline
from judge.records import Case, Efficiency, Evidence, Finding, Outcome, ProcessFacts, Review, Rubric, Verdict

_MOST_FINDINGS = 12
_MOST_NAMES = 3
_QUOTE_CHARS = 300


def run_profile(review: Review, case: Case, rubrics: Mapping[str, Rubric], width: int) -> Group:
    about = (review.format, review.model, review.benchmark, review.language)
    sections: dict[str, Sequence[RenderableType]] = {
        "Outcome": list(_outcome(review.outcome)),
        "Efficiency": list(_efficiency(review.efficiency)),
        "Timeline": [timeline(case.facts, width - 2), "", _milestones(review)] if case.run.steps else [],
        "Findings": _findings(review.process.findings),
        "Patch": list(patch_section(review.patch)),
        f"Verdicts by {review.judge or 'no judge'}": [_verdicts(review.verdicts, rubrics)],
        "Warnings": review.warnings,
    }
    parts: list[RenderableType] = [Text(review.run_id, "bold"), Text(" · ".join(filter(None, about)), "dim")]
    for title, lines in sections.items():
        if lines:
            parts += ["", Text(title, "bold"), Padding(Group(*lines), (0, 0, 0, 2), expand=False)]
    return Group(*parts)


def step_list(case: Case) -> Group:
    table = Table.grid(Column(justify="right"), Column(), Column(), Column(no_wrap=True, ratio=1), padding=(0, 2))
    table.expand = True
    for step, action in zip(case.run.steps, case.facts.actions, strict=True):
        kind = "rejected" if step.rejected else action.kind if step.call else "message"
        check = {True: "passed", False: "failed", None: "unclear"}[action.check.passed] if action.check else ""
        table.add_row(
            str(step.number),
            Text(kind, PHASE_STYLES[action.phase]),
            check or ("error" if action.failed else ""),
            " ".join((step.call.text if step.call else step.text)[:_QUOTE_CHARS].split()),
        )
    return Group("", Text("Steps", "bold"), Padding(table, (0, 0, 0, 2)))


def _outcome(outcome: Outcome) -> Iterator[RenderableType]:
    words = {True: ("resolved", "green"), False: ("not resolved", "red"), None: ("outcome unknown", "yellow")}
    counts = (
        (outcome.tests_fixed, "tests fixed"),
        (outcome.tests_still_failing, "still failing"),
        (outcome.tests_broken, "broken"),
    )
    rest = [f"ended by: {outcome.ended_by or 'unknown'}", _counted(counts)]
    yield Text.assemble(words[outcome.resolved], *(f"; {part}" for part in rest if part))
    for title, names, total in (
        ("still failing", outcome.still_failing, outcome.tests_still_failing),
        ("broken", outcome.broken, outcome.tests_broken),
    ):
        if shown := names[:_MOST_NAMES]:
            more = (total or len(names)) - len(shown)
            yield Text(f"{title}: {', '.join(shown)}{f' and {more:,} more' if more else ''}", "dim")


def _efficiency(used: Efficiency) -> Iterator[str]:
    yield _counted(((used.steps, "steps"), (used.model_calls, "model calls"), (used.tool_calls, "tool calls")))
    tokens = ((used.input_tokens, "tokens in"), (used.cached_tokens, "of them cached"), (used.output_tokens, "out"))
    cost = "cost unknown" if used.estimated_cost_usd is None else f"{_dollars(used.estimated_cost_usd)} estimated"
    yield "; ".join(
        [
            _counted(tokens) or "tokens unknown",
            cost if used.cost_usd is None else _dollars(used.cost_usd),
            "time unknown" if used.seconds is None else f"{used.seconds:,.0f} s",
        ]
    )


def _dollars(usd: float) -> str:
    return f"${usd:,.{2 if usd >= 0.1 else 4}f}"


def _counted(counts: Iterable[tuple[int | None, str]]) -> str:
    return ", ".join(f"{count:,} {what}" for count, what in counts if count is not None)


def _milestones(review: Review) -> Table:
    process = review.process
    repeats = (
        (process.repeated_reads, "reads"),
        (process.repeated_searches, "searches"),
        (process.repeated_commands, "commands"),
        (process.failure_loops, "failure loops"),
        (process.undone_edits, "undone edits"),
    )
    rows = {
        "first read of a gold file": _step(process.first_gold_read) if review.patch.gold else "unknown",
        "production edits": _span(process.first_edit, process.last_edit),
        "checks": _span(process.first_check, process.last_check),
        "reproduced before the edit": {True: "yes", False: "no", None: "unknown"}[process.reproduced_before_edit],
        "after the last edit": _last_check(process),
        "phase switches": str(process.phase_switches),
        "repeated": ", ".join(f"{what} {count}" for count, what in repeats if count) or "nothing",
    }
    table = Table.grid(Column(style="dim"), Column(), padding=(0, 2))
    for title, value in rows.items():
        table.add_row(title, value)
    return table


def _step(number: int | None) -> str:
    return "never" if number is None else f"step {number}"


def _span(first: int | None, last: int | None) -> str:
    return _step(first) if first == last else f"first at step {first}, last at step {last}"


def _last_check(process: ProcessFacts) -> str:
    if not process.checked_after_last_edit:
        return "no production edit" if process.checked_after_last_edit is None else "not checked"
    return {True: "checked, and it passed", False: "checked, and it failed", None: "checked; result unclear"}[
        process.passed_after_last_edit
    ]


def _findings(findings: Sequence[Finding]) -> list[RenderableType]:
    table = Table.grid(Column(style="yellow"), Column(overflow="fold"), padding=(0, 2))
    # Repeats are the many and the mild, so they give way first.
    for finding in sorted(findings, key=lambda found: found.kind.startswith("repeated"))[:_MOST_FINDINGS]:
        steps = f" (step{'s' * (len(finding.steps) > 1)} {', '.join(map(str, finding.steps))})"
        table.add_row(finding.kind.replace("_", " "), Text.assemble(finding.detail, (steps, "dim")))
    if len(findings) > _MOST_FINDINGS:
        table.add_row("", f"and {len(findings) - _MOST_FINDINGS} more; --json has all")
    return [table] if findings else []


def _verdicts(verdicts: Mapping[str, Verdict], rubrics: Mapping[str, Rubric]) -> RenderableType:
    table = Table.grid(Column(), Column(overflow="fold"), padding=(0, 2))
    for name, verdict in verdicts.items():
        if verdict.status == "rated":
            head = Text.assemble(
                (verdict.level, "bold red" if verdict.level in rubrics[name].problem_levels else "bold")
            )
            head.append(" (proxy)" if verdict.proxy else "")
            head.append(f" (samples: {', '.join(verdict.samples)})" if verdict.samples else "")
            table.add_row(name, Group(head, verdict.reason, *map(_quote, verdict.evidence)))
        elif verdict.status == "unscored":
            claimed = f" (it claimed {verdict.claimed_level})" if verdict.claimed_level else ""
            table.add_row(name, Text.assemble(("unscored", "yellow"), f": {verdict.error}{claimed}"))
        else:
            table.add_row(name, Text(f"not applicable: {verdict.reason}", "dim"))
    return table if verdicts else "none for this run"


def _quote(evidence: Evidence) -> Text:
    quote = " ".join(evidence.quote.split())
    cut = quote if len(quote) <= _QUOTE_CHARS else quote[:_QUOTE_CHARS] + "…"
    return Text(f"{f'step {evidence.step}' if evidence.step else 'issue or patch'}: “{cut}”", "cyan")
