"""What is said about one run: its figures, milestones, findings, patch and verdicts."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from judge.present.marks import UNKNOWN, Phrase, estimated
from judge.records import Evidence, FileChange, Finding, Outcome, PatchFacts, ProcessFacts, Review, Rubric, Verdict
from judge.records.figures import FIGURES, Figure, Perspective, figures_of, is_estimated
from judge.wording import first_few, quantity

_MILESTONES = {
    "first_gold_read": "first read of a gold file",
    "first_check": "first check",
    "first_edit": "first edit",
    "last_edit": "last edit",
    "last_check": "last check",
}
_OUTCOMES = {
    True: Phrase("resolved", "good"),
    False: Phrase("not resolved", "bad"),
    None: Phrase("outcome unknown", "warn"),
}
_LAST_CHECK = {True: "checked, and it passed", False: "checked, and it failed", None: "checked; result unclear"}
NO_PATCH = {"empty": "empty: nothing was changed", "missing": "none was found", "malformed": "not a readable diff"}
_SOURCES = {"repo": "the repository", "trajectory": "files that the agent viewed", "hunks": "the hunks alone"}
_MOST_NAMES, _MOST_SYMBOLS = 3, 6


class RunFigure(NamedTuple):
    """One of a run's figures as it is shown. `text` is None where the figure is unknown."""

    name: str
    perspective: Perspective
    title: str
    text: str | None


def figure_text(figure: Figure, figures: Mapping[str, float]) -> str | None:
    """Format one run's value of a figure. Counts are exact, and a rate is yes or no."""
    value = figures.get(figure.name)
    if value is None:
        return None
    if figure.unit == "rate":
        return "yes" if value else "no"
    if figure.unit == "count":
        return f"{value:,.0f}"
    return estimated(quantity(value, figure.unit), figure.name == "cost" and is_estimated(figures))


def run_figures(review: Review) -> list[RunFigure]:
    """List a run's figures, so that a new row of `FIGURES` is shown wherever a run is."""
    figures = figures_of(review)
    return [
        RunFigure(figure.name, figure.perspective, figure.title.removesuffix(" per run"), figure_text(figure, figures))
        for figure in FIGURES
        if figure.profiled and figure.perspective in ("outcome", "efficiency", "patch", "process")
    ]


def outcome_phrase(resolved: bool | None) -> Phrase:
    """Say whether a run resolved its task."""
    return _OUTCOMES[resolved]


def outcome_details(review: Review) -> str:
    """Say how the run ended, and how the benchmark's tests came out."""
    outcome = review.outcome
    failing = {"still failing": outcome.tests_still_failing, "broken": outcome.tests_broken}
    tests = _counts({"tests fixed": outcome.tests_fixed, **failing})
    ending = f"ended by: {outcome.ended_by or 'unknown'}"
    return f"{ending}; {tests}" if tests else ending


def failing_tests(outcome: Outcome) -> Iterator[str]:
    """Name the first few tests that still fail, and that broke."""
    for title, names, total in (
        ("still failing", outcome.still_failing, outcome.tests_still_failing),
        ("broken", outcome.broken, outcome.tests_broken),
    ):
        if names:
            yield f"{title}: {', '.join(first_few(names, _MOST_NAMES, total))}"


def calls_made(review: Review) -> str:
    """Count the run's model calls, tool calls and cached tokens."""
    used = review.efficiency
    counts = {"model calls": used.model_calls, "tool calls": used.tool_calls, "cached tokens": used.cached_tokens}
    return _counts(counts)


def milestones(process: ProcessFacts) -> dict[int, list[str]]:
    """Name what happened for the first or last time at each step, in order of step."""
    found: dict[int, list[str]] = defaultdict(list)
    for name, title in _MILESTONES.items():
        step = getattr(process, name)
        is_repeat = name.startswith("last_") and step == getattr(process, name.replace("last_", "first_"))
        if step is not None and not is_repeat:
            found[step].append(title)
    return dict(sorted(found.items()))


def checking(process: ProcessFacts) -> dict[str, str]:
    """Say how the agent checked its work, as titles with their values."""
    after = {None: "no production edit", False: "not checked", True: _LAST_CHECK[process.passed_after_last_edit]}
    return {
        "reproduced before the edit": {True: "yes", False: "no", None: "unknown"}[process.reproduced_before_edit],
        "phase switches": str(process.phase_switches),
        "after the last edit": after[process.checked_after_last_edit],
    }


def findings_in_order(findings: Sequence[Finding]) -> list[Finding]:
    """Sort the findings so that repeats come last, since they are the most numerous and the least serious."""
    return sorted(findings, key=lambda finding: finding.kind.startswith("repeated"))


def patch_summary(patch: PatchFacts) -> Iterator[Phrase]:
    """Describe a patch: its size, how it compares with the gold patch, and what is wrong with it."""
    if patch.status == "ok":
        source = f"; symbols from {_SOURCES[patch.source]}" if patch.source else ""
        yield Phrase(f"+{patch.added} −{patch.removed}{source}")
    else:
        yield Phrase(NO_PATCH[patch.status])
    if gold := patch.gold:
        files, symbols = quantity(gold.file_precision, "ratio"), quantity(gold.symbol_precision, "ratio")
        size = "" if gold.size_ratio is None else f"; {gold.size_ratio:.1f}× its size"
        yield Phrase(f"against gold: file precision {files}, symbol precision {symbols}{size}")
    else:
        yield Phrase("not compared with a gold patch (see --tasks)", "faint")
    if patch.duplicated_lines:
        yield Phrase(f"{patch.duplicated_lines} added lines duplicate other code")
    if patch.weakened_tests:
        yield Phrase(f"tests weakened or deleted: {', '.join(patch.weakened_tests)}", "bad")


def files_beside_gold(patch: PatchFacts) -> Iterator[tuple[FileChange, Phrase, Phrase]]:
    """Yield each file of either patch, with what the agent's patch and the gold patch do to it."""
    own = {change.path: change for change in patch.changes}
    gold = {change.path: change for change in patch.gold.changes} if patch.gold else {}
    missed, extra = (patch.gold.missed_files, patch.gold.extra_files) if patch.gold else ((), ())
    files = {path: own.get(path) or gold[path] for path in own | gold}
    for path in sorted(files, key=lambda path: (path not in gold, files[path].role != "production")):
        ours = Phrase("missed", "bad") if path in missed else _change(own.get(path))
        theirs = Phrase("extra", "warn") if path in extra else _change(gold.get(path))
        yield files[path], UNKNOWN if patch.status in ("missing", "malformed") else ours, theirs


def verdict_level(verdict: Verdict, rubric: Rubric | None = None) -> Phrase:
    """Return a verdict's level, or its status if it has none. With the rubric, a problem level is marked as bad."""
    if verdict.status == "rated":
        return Phrase(verdict.level, "bad" if rubric and verdict.level in rubric.problem_levels else "strong")
    return Phrase(verdict.status.replace("_", " "), "faint" if verdict.status == "not_applicable" else "warn")


def verdict_reason(verdict: Verdict) -> str:
    """Say why a verdict is as it is, with each sample's level if there were several."""
    if verdict.status == "unscored":
        claimed = f" It claimed {verdict.claimed_level}, which does not count." if verdict.claimed_level else ""
        return verdict.error + claimed
    if verdict.status == "rated" and verdict.samples:
        return f"{verdict.reason} Samples: {', '.join(verdict.samples)}."
    return verdict.reason


def quote_place(evidence: Evidence) -> str:
    """Say where a quote is from."""
    return f"step {evidence.step}" if evidence.step else "issue or patch"


def _counts(counts: Mapping[str, int | None]) -> str:
    return ", ".join(f"{count:,} {what}" for what, count in counts.items() if count is not None)


def _change(change: FileChange | None) -> Phrase:
    if change is None:
        return Phrase("untouched", "faint")
    size = "binary" if change.binary else f"+{change.added} −{change.removed}"
    names = [_with_change(symbol.name, symbol.change) for symbol in dict.fromkeys(change.symbols or ())]
    lines = [_with_change(size, change.change), *first_few(names, _MOST_SYMBOLS)]
    if change.unplaced_hunks:
        lines.append("symbols partly unknown" if names else "symbols unknown")
    return Phrase("\n".join(lines))


def _with_change(text: str, change: str) -> str:
    return text if change == "changed" else f"{text} ({change})"
