"""What is said about one run: its figures, milestones, findings, patch and verdicts."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from judge.present.marks import UNKNOWN, Phrase, estimated
from judge.records import Evidence, FileChange, Finding, Outcome, PatchFacts, ProcessFacts, Review, Rubric, Run, Verdict
from judge.records.figures import FIGURES, Figure, Perspective, figures_of, is_estimated
from judge.records.findings import FINDING_TYPES
from judge.wording import counted, first_few, quantity, shortened

_MILESTONES = {
    "first_gold_read": "first read of a gold file",
    "first_check": "first check",
    "first_edit": "first edit",
    "last_edit": "last edit",
    "last_check": "last check",
}
_LETTERS = {"gold": "G", "edit": "E", "check": "C"}
_OUTCOMES = {
    True: Phrase("resolved", "good"),
    False: Phrase("not resolved", "bad"),
    None: Phrase("outcome unknown", "warn"),
}
_LAST_CHECK = {True: "checked, and it passed", False: "checked, and it failed", None: "checked; result unclear"}
NO_PATCH = {"empty": "empty: nothing was changed", "missing": "none was found", "malformed": "not a readable diff"}
_SOURCES = {"repo": "the repository", "trajectory": "files that the agent viewed", "hunks": "the hunks alone"}
# How a yes-or-no figure reads for one run, if it holds and if it does not.
_YES_AND_NO = {
    "resolved": ("resolved", "not resolved"),
    "broke_tests": ("broke passing tests", "broke no passing test"),
    "cut_off": ("was cut off", "was not cut off"),
    "empty_patch": ("is empty", "is not empty"),
    "no_check": ("ran no check", "ran a check"),
    "unchecked_edit": ("left its last edit unchecked", "checked its last edit"),
}
# A title that is itself a no is turned round, so that nobody has to read "no executable check: no".
_TURNED_ROUND = {"no_check": "ran a check", "unchecked_edit": "checked its last edit"}
_MOST_NAMES, _MOST_SYMBOLS, _QUOTE_CHARS = 3, 6, 300


class RunFigure(NamedTuple):
    """One of a run's figures as it is shown. `text` is None where the figure is unknown."""

    name: str
    perspective: Perspective
    title: str
    text: str | None
    # The title and the value in one, as part of a sentence.
    phrase: str | None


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
    """List the figures that apply to a run, so that a new row of `FIGURES` is shown wherever a run is.

    Its strategy, findings and circumstances are not among them: a run shows those themselves, step by step.
    """
    figures = figures_of(review)
    return [
        _run_figure(figure, figures)
        for figure in FIGURES
        if figure.profiled and figure.perspective in ("outcome", "efficiency", "patch", "process")
        if figures.get(figure.among or "") != 0
    ]


def _run_figure(figure: Figure, figures: Mapping[str, float]) -> RunFigure:
    title, text = figure.title.removesuffix(" per run"), figure_text(figure, figures)
    phrase = text and f"{title}: {text}"
    if text and figure.name in _YES_AND_NO:
        phrase = _YES_AND_NO[figure.name][0 if figures[figure.name] else 1]
    if figure.name in _TURNED_ROUND:
        title, text = _TURNED_ROUND[figure.name], text and ("no" if figures[figure.name] else "yes")
    return RunFigure(figure.name, figure.perspective, title, text, phrase)


def headline(review: Review) -> Iterator[Phrase]:
    """Say first what a reader must know of a run: that it cheated, why it failed, and what it was up against."""
    for rubric, opener in (("integrity", "Integrity"), ("failure_mode", "Why it failed")):
        verdict = review.verdicts.get(rubric)
        if verdict and verdict.status in ("rated", "undetermined") and verdict.level != "clean":
            level = verdict_level(verdict).text.replace("_", " ") + (" (a proxy)" if is_proxy(verdict) else "")
            yield Phrase(f"{opener}: {level}. {verdict.reason}", "strong" if verdict.level else "warn")
    if ban := review.process.execution_ban:
        yield Phrase(f"The prompt forbade running code: “{shortened(ban, _QUOTE_CHARS)}”", "warn")
    if review.process.unseen:
        yield Phrase(f"Some facts are unknown, because {review.process.unseen}.", "warn")


def user_requests(run: Run) -> dict[int, str]:
    """Return what the user said, by the step that follows it. A run of one request has no list of them."""
    later = {step.number: step.user for step in run.steps if step.user}
    first = run.task.issue or run.prompt
    said = {1: first} | later if later and first else later
    return {step: shortened(text, _QUOTE_CHARS) for step, text in said.items()}


def outcome_phrase(resolved: bool | None) -> Phrase:
    """Say whether a run resolved its task."""
    return _OUTCOMES[resolved]


def outcome_details(review: Review) -> str:
    """Say how the run ended, and how the benchmark's tests came out."""
    outcome = review.outcome
    failing = {"still failing": outcome.tests_still_failing, "broken": outcome.tests_broken}
    tests = _counts({"test fixed" if outcome.tests_fixed == 1 else "tests fixed": outcome.tests_fixed, **failing})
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


def milestone_letters(titles: Iterable[str]) -> str:
    """Mark a step's milestones with letters that mean the same in every run: G for gold, E for edit, C for check."""
    return "".join(dict.fromkeys(letter for title in titles for word, letter in _LETTERS.items() if word in title))


def rubrics_in_order(rubrics: Mapping[str, Rubric], reviews: Iterable[Review]) -> list[Rubric]:
    """Sort the rubrics for a page: why a run failed, then those that flag one of the runs, then the rest."""
    verdicts = [item for review in reviews for item in review.verdicts.items()]

    def rank(rubric: Rubric) -> tuple[bool, bool]:
        own = [verdict for name, verdict in verdicts if name == rubric.name]
        is_cause = rubric.applies_to == "unresolved" and any(verdict.status != "not_applicable" for verdict in own)
        return not is_cause, not any(verdict.level in rubric.problem_levels for verdict in own)

    return sorted(rubrics.values(), key=rank)


def checking(review: Review) -> dict[str, str]:
    """Say how the agent checked its work, as titles with their values."""
    process = review.process
    unknown = f"unknown: {process.unseen}" if process.unseen else "unknown"
    switches = {"phase switches": unknown if process.phase_switches is None else str(process.phase_switches)}
    if figures_of(review).get("edited") == 0:
        return switches | {"production edits": "none"}
    after = {None: unknown, False: "not checked", True: _LAST_CHECK[process.passed_after_last_edit]}
    return switches | {
        "reproduced before the edit": {True: "yes", False: "no", None: unknown}[process.reproduced_before_edit],
        "after the last edit": after[process.checked_after_last_edit],
    }


def findings_in_order(findings: Sequence[Finding]) -> list[Finding]:
    """Sort the findings with the most serious kinds first, and so the many repeats last."""
    kinds = list(FINDING_TYPES)
    return sorted(findings, key=lambda finding: kinds.index(finding.kind))


def finding_place(finding: Finding) -> str:
    """Say at which steps a finding is, and how many it cost. One about the task or the patch may have none."""
    steps = ", ".join(first_few([str(step) for step in finding.steps], _MOST_SYMBOLS))
    parts = [f"{'steps' if len(finding.steps) > 1 else 'step'} {steps}"] if steps else []
    parts += [f"cost {counted(finding.wasted_steps, 'step')}"] if finding.wasted_steps else []
    return "; ".join(parts)


def patch_notes(patch: PatchFacts) -> Iterator[Phrase]:
    """Say if a patch was rebuilt from the edits, or holds changes that are not the agent's."""
    if patch.rebuilt:
        lacking = "; the log does not show them all, so it may lack changes" if patch.partial else ""
        yield Phrase(f"no patch was given: this one is rebuilt from the edits{lacking}", "warn")
    if patch.foreign:
        paths = ", ".join(first_few([change.path for change in patch.foreign], _MOST_NAMES))
        yield Phrase(f"left out, since no step made them: changes to {paths}")


def patch_summary(patch: PatchFacts) -> Iterator[Phrase]:
    """Describe a patch: its origin and size, how it compares with the gold patch, and what is wrong with it."""
    yield from patch_notes(patch)
    if patch.status == "ok":
        size = "size unknown" if patch.added is None else f"+{patch.added} −{patch.removed}"
        yield Phrase(f"{size}; symbols from {_SOURCES[patch.source]}" if patch.source else size)
    else:
        yield Phrase(NO_PATCH[patch.status])
    if patch.gold is None:
        yield Phrase("not compared with a gold patch (see --tasks)", "faint")
    elif patch.gold.file_precision is not None:
        files, symbols = quantity(patch.gold.file_precision, "ratio"), quantity(patch.gold.symbol_precision, "ratio")
        yield Phrase(f"against gold: file precision {files}, symbol precision {symbols}")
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
        is_unknown = patch.status in ("missing", "malformed") or (patch.partial and path not in own)
        yield files[path], UNKNOWN if is_unknown else ours, theirs


def verdict_level(verdict: Verdict, rubric: Rubric | None = None) -> Phrase:
    """Return a verdict's level, or its status if it has none. With the rubric, a problem level is marked as bad."""
    if verdict.status == "rated":
        return Phrase(verdict.level, "bad" if rubric and verdict.level in rubric.problem_levels else "strong")
    return Phrase(verdict.status.replace("_", " "), "faint" if verdict.status == "not_applicable" else "warn")


def is_proxy(verdict: Verdict) -> bool:
    """Return whether the verdict is a rating in which facts stand in for a judgement."""
    return verdict.status == "rated" and verdict.proxy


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


def quote_line(evidence: Evidence, most_chars: int) -> str:
    """Give a quote on one line, after where it is from."""
    return f"{quote_place(evidence)}: “{shortened(evidence.quote, most_chars)}”"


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
