"""A comparison, for the terminal."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from rich.console import Group, RenderableType
from rich.text import Text

from judge.cli.text_parts import PROXY_NOTE, Cell, grid, heading_of, notes, row_title, scope, section
from judge.insight.compare import Comparison, Subset, TaskPair
from judge.insight.differences import Difference
from judge.insight.wording import counted, decimals_for, listed, p_text, quantity, signed

_MOST_TASKS = 25
_HEADER = ("", "A", "B", "B − A", "interval", "tasks", "")
_ALIGN = "<>>>>><"


def compare_text(found: Comparison) -> Group:
    heading = [
        Text.assemble(("A  ", "bold"), found.a, "\n", ("B  ", "bold"), found.b),
        scope(found.judge, found.rubric_versions, found.where),
        "",
        Text(found.summary, "bold"),
        *_pairing(found),
        "",
        _outcomes(found),
    ]
    if found.by:
        return Group(*heading, _slices(found), notes(_notes(found)))
    return Group(
        *heading,
        "",
        _differences(found.differences),
        _subset("that both failed: was the root cause found?", found.shared_failures),
        _subset("that both resolved: who was cheaper and tidier?", found.shared_successes),
        _tasks("A", [pair for pair in found.differing if pair.a > pair.b], found.repeated_attempts),
        _tasks("B", [pair for pair in found.differing if pair.a < pair.b], found.repeated_attempts),
        notes(_notes(found)),
    )


def _pairing(found: Comparison) -> Iterator[str]:
    test = "a paired test, clustered by task" if found.repeated_attempts else "McNemar's exact test"
    yield f"On {counted(found.tasks, 'shared task')}, by {test}."
    had = "has a matching run of" if found.where else "attempted"
    left_out = (
        (found.unknown, "with an unknown outcome"),
        (found.dropped_a, f"that only A {had}"),
        (found.dropped_b, f"that only B {had}"),
    )
    if parts := [f"{count:,} {why}" for count, why in left_out if count]:
        yield f"Not counted: {listed(parts)}."


def _cell_names(found: Comparison) -> tuple[str, ...]:
    if found.repeated_attempts:
        return "as often", "neither", "A more often", "B more often"
    return "both", "neither", "only A", "only B"


def _counts(found: Comparison) -> list[str]:
    return [f"{count:,}" for count in (found.both, found.neither, found.only_a, found.only_b)]


def _outcomes(found: Comparison) -> RenderableType:
    return grid(["resolved by", *_cell_names(found)], [["tasks", *_counts(found)]], "<>>>>")


def _differences(differences: Sequence[Difference]) -> RenderableType:
    rows: list[list[Cell]] = []
    for heading, group in groupby(differences, key=lambda each: heading_of(each.definition)):
        # A failure mode that neither system shows is left to --json.
        shown = [each for each in group if each.a or each.b or each.definition.better]
        rows += [[Text(heading, "bold")], *map(_row, shown)] if shown else []
    return grid(_HEADER, rows, _ALIGN)


def _row(found: Difference) -> list[Cell]:
    unit, style = found.definition.unit, "bold" if found.supported else ""
    decimals = decimals_for(found.interval)
    interval = ", ".join(signed(end, unit, decimals) for end in found.interval or ()) + "†" * bool(found.bounds)
    return [
        Text(" " + row_title(found.definition), style),
        "~" * found.estimated[0] + quantity(found.a, unit, decimals),
        "~" * found.estimated[1] + quantity(found.b, unit, decimals),
        Text(signed(found.difference, unit, decimals), style),
        Text(interval, "dim"),
        Text(f"{found.tasks:,}", "dim"),
        _conclusion(found),
    ]


def _conclusion(found: Difference) -> Text:
    if found.favours:
        return Text("B better", "green") if found.favours == "b" else Text("B worse", "red")
    return Text({"unclear": "", "reversible": "undecided"}.get(found.conclusion, f"B {found.conclusion}"), "yellow")


def _subset(question: str, subset: Subset) -> RenderableType:
    title = f"On the {counted(subset.tasks, 'task')} {question}"
    return section(title, _differences(subset.differences)) if subset.differences else Group()


def _tasks(side: str, pairs: Sequence[TaskPair], repeated: bool) -> RenderableType:
    widest = sorted(pairs, key=lambda pair: -abs(pair.a - pair.b))[:_MOST_TASKS]
    names = [pair.task_id + (f" ({pair.a:.0%}, {pair.b:.0%})" if repeated else "") for pair in widest]
    more = f" and {len(pairs) - len(widest):,} more, which --json lists" if len(pairs) > len(widest) else ""
    title = f"Resolved more often by {side}" if repeated else f"Resolved only by {side}"
    return section(title, ", ".join(names) + more) if pairs else Group()


def _slices(found: Comparison) -> RenderableType:
    rows = [
        [value, *_counts(part), quantity(part.rate_a, "rate"), quantity(part.rate_b, "rate"), _slice_test(part)]
        for value, part in found.slices.items()
    ]
    header = [str(found.by), *(name.replace("more often", "more") for name in _cell_names(found)), "A", "B", ""]
    supported = [
        section(f"Supported where {found.by}={value}", _differences(shown))
        for value, part in found.slices.items()
        if (shown := [each for each in part.differences if each.supported])
    ]
    return Group("", grid(header, rows, "<>>>>>><"), *supported)


def _slice_test(part: Comparison) -> str:
    outcome = next((each for each in part.differences if each.metric == "resolved"), None)
    return p_text(outcome.corrected_p_value) if outcome else ""


def _notes(found: Comparison) -> Iterator[str]:
    shown = [each for part in found.slices.values() for each in part.differences if each.supported] or [
        *found.differences,
        *found.shared_failures.differences,
        *found.shared_successes.differences,
    ]
    if found.by:
        yield f"Each slice's p-values and intervals are corrected for there being {len(found.slices)} slices."
        yield f"--where {found.by}=VALUE gives one slice in full."
    else:
        yield (
            f"The resolve rate is tested alone. The other intervals hold together at 95%, corrected for their number "
            f"({found.corrected_for}). An unmarked difference could be chance. Rates differ in percentage points."
        )
    if any(each.bounds for each in shown):
        yield "† Widened to hold whatever the unknown values turn out to be."
    if any(each.conclusion == "reversible" for each in shown):
        yield "Undecided: the known values differ, but the unknown ones could undo that."
    if any(each.definition.proxy for each in shown):
        yield PROXY_NOTE
    yield from ("~ " * any(each.estimated) + caveat for each in found.differences for caveat in each.caveats)
    if found.not_compared:
        # A rubric is named once, not for each of its levels.
        names = dict.fromkeys(title.partition(":")[0] for title in found.not_compared)
        yield f"Too little is known for both systems to compare: {', '.join(names)}."
    if found.differing:
        yield f"Add --task {found.differing[0].task_id} to see one task side by side."
