"""What a comparison says: the rows of its differences, how its tasks were paired, and its footnotes."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from judge.insight.compare import Comparison, Subset
from judge.insight.differences import Difference
from judge.present.marks import (
    AT_LEAST_NOTE,
    PROXY_NOTE,
    WIDENED_NOTE,
    Phrase,
    estimated,
    heading_of,
    lower_bound,
    proxy,
    row_title,
    widened,
)
from judge.present.run import is_proxy, run_figures, verdict_level, verdict_reason
from judge.records import Review
from judge.wording import counted, decimals_for, first_few, listed, quantity, signed

_MOST_LINES = 8
# These get no row where they only repeat the plainer metric.
_REFINES = {"resolved_without_cheating": "resolved", "active_seconds": "seconds"}
_CAUSES = {"execution_banned": "ban", "environment_trouble": "environment", "finding.foreign_change": "unclean tree"}
# An interval of a difference in shares that is wider than this rules out next to nothing.
_WIDEST_INTERVAL = 1.4


class DifferenceRow(NamedTuple):
    """One metric of a comparison, in words. `found` has the numbers, for a chart."""

    found: Difference
    title: str
    a: str
    b: str
    difference: str
    interval: str
    conclusion: Phrase


def difference_groups(differences: Sequence[Difference]) -> list[tuple[str, list[DifferenceRow]]]:
    """Group the differences under their headings. What neither system shows is left out, if it is one of many."""
    values = {each.metric: (each.a, each.b) for each in differences}
    repeats = {name for name, plainer in _REFINES.items() if values.get(name) == values.get(plainer)}
    shown = (each for each in differences if _is_worth_a_row(each) and each.metric not in repeats)
    groups = groupby(shown, key=lambda each: heading_of(each.definition))
    return [(heading, list(map(_row, group))) for heading, group in groups]


def _is_worth_a_row(found: Difference) -> bool:
    metric = found.definition
    if metric.name == "user_turns":
        return (found.a, found.b) != (1, 1)
    is_one_of_many = metric.is_rare_event or (metric.levels and not metric.better)
    return bool(found.a or found.b or not (is_one_of_many or all(found.at_least)))


def pairing(found: Comparison) -> Iterator[str]:
    """Say which tasks were compared, by which test, and which were left out."""
    test = "a paired test, clustered by task" if found.repeated_attempts else "McNemar's exact test"
    yield f"On {counted(found.tasks, 'shared task')}, by {test}."
    had = "has a matching run of" if found.where else "attempted"
    dropped = {f"that only A {had}": found.dropped_a, f"that only B {had}": found.dropped_b}
    left_out = {"with an unknown outcome": found.unknown, **dropped}
    if parts := [f"{count:,} {why}" for why, count in left_out.items() if count]:
        yield f"Not counted: {listed(parts)}."


def outcome_titles(found: Comparison) -> dict[str, str]:
    """Name the four cells of the paired table of outcomes."""
    if found.repeated_attempts:
        return {"both": "as often", "neither": "neither", "only_a": "A more often", "only_b": "B more often"}
    return {"both": "both", "neither": "neither", "only_a": "only A", "only_b": "only B"}


def subsets(found: Comparison) -> list[tuple[str, Subset]]:
    """Title the comparisons on the tasks that both systems failed, and that both resolved."""
    questions = {
        "that both failed: was the root cause found?": found.shared_failures,
        "that both resolved: who was cheaper and tidier?": found.shared_successes,
    }
    return [(f"On the {counted(it.tasks, 'task')} {asked}", it) for asked, it in questions.items() if it.differences]


def footnotes(found: Comparison) -> list[str]:
    """Explain the marks and limits of a comparison, each once."""
    shown = [each for part in found.slices.values() for each in part.differences if each.supported]
    shown = shown or [*found.differences, *found.shared_failures.differences, *found.shared_successes.differences]
    if found.by:
        notes = [f"Each slice's p-values and intervals are corrected for there being {len(found.slices)} slices."]
    else:
        notes = [
            "The resolve rate is tested alone. The other intervals hold together at 95%, corrected for their number "
            f"({found.corrected_for}), and those of findings for theirs ({found.findings_corrected_for}). "
            "An unmarked difference could be chance. Rates differ in percentage points."
        ]
    shown = list(filter(_is_worth_a_row, shown))
    if any(each.bounds and _interval(each) for each in shown):
        notes.append(WIDENED_NOTE)
    if any(any(each.at_least) for each in shown):
        notes.append(AT_LEAST_NOTE)
    if any(each.conclusion == "reversible" for each in shown):
        notes.append("Undecided: the known values differ, but the unknown ones could undo that.")
    if any(each.supported and each.explained_by for each in shown):
        notes.append("? That circumstance differs between the systems and could explain the difference.")
    if any(each.definition.proxy for each in shown):
        notes.append(PROXY_NOTE)
    for each in found.differences:
        notes += [f"~ {caveat}" if any(each.estimated) else caveat for caveat in each.caveats]
    if found.not_compared:
        notes.append(f"Too little is known for both systems to compare: {', '.join(found.not_compared_names)}.")
    return list(dict.fromkeys(notes))


def task_rows(review: Review) -> dict[str, str]:
    """List what is known of one run, by title, to set beside another run of its task."""
    rows = {figure.title: figure.text for figure in run_figures(review) if figure.text}
    rows["phases"] = _few([span.phase for span in review.process.timeline], " → ")
    rows["files"] = _few(review.patch.files)
    rows["symbols"] = _few([symbol.partition("::")[2] for symbol in review.patch.symbols])
    if review.patch.gold:
        rows["gold files missed"] = _few(review.patch.gold.missed_files)
    for name, verdict in review.verdicts.items():
        level = proxy(verdict_level(verdict).text, is_proxy(verdict))
        rows[name] = f"{level}: {verdict_reason(verdict)}" if verdict.status in ("rated", "undetermined") else level
    return rows


def _few(names: Sequence[str], between: str = "\n") -> str:
    return between.join(first_few(names, _MOST_LINES)) or "–"


def _row(found: Difference) -> DifferenceRow:
    unit, decimals = found.definition.unit, decimals_for(found.interval)
    return DifferenceRow(
        found,
        title=row_title(found.definition),
        a=lower_bound(estimated(quantity(found.a, unit, decimals), found.estimated[0]), found.at_least[0]),
        b=lower_bound(estimated(quantity(found.b, unit, decimals), found.estimated[1]), found.at_least[1]),
        difference=signed(found.difference, unit, decimals),
        interval=_interval(found),
        conclusion=_conclusion(found),
    )


def _interval(found: Difference) -> str:
    """Format the difference's interval, unless it is too wide to say anything."""
    unit, interval = found.definition.unit, found.interval
    if interval is None or (unit in ("rate", "ratio") and interval[1] - interval[0] > _WIDEST_INTERVAL):
        return ""
    return widened(", ".join(signed(end, unit, decimals_for(interval)) for end in interval), found.bounds)


def _conclusion(found: Difference) -> Phrase:
    if not found.supported:
        return Phrase("undecided" if found.conclusion == "reversible" else "", "warn")
    if found.explained_by:
        causes = " or ".join(_CAUSES[each.figure] for each in found.explained_by)
        return Phrase(f"B {found.conclusion}; {causes}?", "warn")
    if found.favours and found.definition.perspective != "circumstances":
        return Phrase("B better", "good") if found.favours == "b" else Phrase("B worse", "bad")
    return Phrase(f"B {found.conclusion}", "warn")
