"""The answer that opens a profile or a comparison, in words, and the lists behind it.

A line is a sequence of pieces, so that each front end can link a figure to its runs and keep text from logs inert.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from judge.insight.answer import Answer
from judge.insight.answer.points import (
    Breaches,
    ChangePoint,
    CostPoint,
    DifferencesPoint,
    DoubtsPoint,
    IntegrityPoint,
    Point,
    ResolvePoint,
    SettingsPoint,
    WorkPoint,
)
from judge.insight.answer.settings import Settings
from judge.insight.circumstances import possible_causes
from judge.insight.differences import Contrast
from judge.insight.estimates import Estimate
from judge.insight.metrics import COST_PER_RESOLVED
from judge.insight.run_table import selection_of
from judge.insight.unconfirmed import UNCONFIRMED
from judge.present.changes import change_pieces
from judge.present.marks import how_to_rate
from judge.present.pieces import (
    Line,
    Piece,
    Unshared,
    cut_at,
    example_pieces,
    joined,
    line,
    quoted,
    shared_tasks,
    side_of,
    with_shares,
)
from judge.present.profile import interval_text
from judge.present.warnings import Summary, summed_warnings
from judge.records.findings import FINDING_TYPES
from judge.study import Study, choose_judge
from judge.study.runs import count_outdated
from judge.study.selection import narrowed
from judge.wording import at_least, bare, counted, duration, first_few, listed, marked_estimate, p_text, quantity

_MOST_SYSTEMS, _MOST_LEADS, _MOST_OBSTACLES = 6, 2, 2


def opening_lines(answer: Answer) -> list[Line]:
    """Word the opening of a profile or a comparison: at most ten lines."""
    return [_line(point) for point in answer.opening]


def warnings_of(study: Study, systems: Sequence[str], where: Sequence[str], judge: str | None) -> tuple[str, ...]:
    """Return the text of each of `warning_sentences`."""
    return tuple(each.text for each in warning_sentences(study, systems, where, judge))


def warning_sentences(study: Study, systems: Sequence[str], where: Sequence[str], judge: str | None) -> list[Line]:
    """Sum up the warnings that go under an opening. They are of all these systems' runs that match, shared or not."""
    summaries = summed_warnings(study, selection_of(study, systems, where), choose_judge(study, judge))
    among = narrowed(where, f"system={'|'.join(systems)}") if systems else tuple(where)
    figures = [list(_warned_runs(each, among)) for each in summaries]
    if outdated := count_outdated(study):
        # That line comes first, and is of the whole study.
        figures[0] = [Piece(counted(outdated, "run"), where=("outdated=true",))]
    return [line("", cut_at(each.text, *pieces)) for each, pieces in zip(summaries, figures, strict=True)]


def _warned_runs(summary: Summary, among: tuple[str, ...]) -> Iterator[Piece]:
    if summary.runs:
        yield Piece(summary.runs, where=among, warning=summary.key)
    if summary.example:
        yield Piece(summary.example, run_id=summary.example)


def _line(point: Point) -> Line:
    match point:
        case ResolvePoint():
            return line("Resolved", _resolve(point))
        case WorkPoint():
            return line("Work", _work(point))
        case CostPoint():
            return line("Cost", _cost(point))
        case IntegrityPoint():
            return line("Cheating", _integrity(point))
        case DoubtsPoint():
            return line("Doubts", _doubts(point))
        case DifferencesPoint():
            return line("Behaviour", _differences(point.contrasts))
        case SettingsPoint():
            return line("Not alike", _settings(point.settings))
        case ChangePoint():
            return line("Change first" if point.rank == 1 else "Then", change_pieces(point.change))


def _resolve(point: ResolvePoint) -> Iterator[Piece | str]:
    if len(point.rates) == 2 and point.paired and point.contrasts:
        yield from _two_rates(point.contrasts[0])
    elif len(point.rates) == 1:
        ((system, rate),) = point.rates.items()
        interval = interval_text(rate, "rate")
        yield from (f"{system} resolves ", Piece(quantity(rate.value, "rate"), where=rate.where))
        yield from (" (", Piece(f"{rate.count:,} of {counted(rate.runs, 'run')}", where=rate.where))
        yield f"; 95% interval {interval})." if interval else ")."
    else:
        yield from _by_system(point.rates, [quantity(rate.value, "rate") for rate in point.rates.values()])
        yield ", on the same tasks." if point.paired else ", on different tasks, so this is no ranking."
        leads = [_lead(each) for each in point.contrasts if each.difference.supported]
        yield " " if leads else " No lead is beyond chance."
        yield from joined(leads[:_MOST_LEADS], " ")
        if len(leads) > _MOST_LEADS:
            yield f" For {counted(len(leads) - _MOST_LEADS, 'more lead')}, see what sets each system apart."
    if point.caveat:
        yield f" {point.caveat}"


def _by_system(estimates: dict[str, Estimate], texts: Sequence[str]) -> Iterator[Piece | str]:
    pairs = zip(estimates.items(), texts, strict=True)
    parts: list[list[Piece | str]] = [[f"{system} ", Piece(text, where=it.where)] for (system, it), text in pairs]
    if len(parts) > _MOST_SYSTEMS:
        parts[_MOST_SYSTEMS:] = [[f"and {len(parts) - _MOST_SYSTEMS} more"]]
    yield from joined(parts, ", ")


def _two_rates(contrast: Contrast) -> Iterator[Piece | str]:
    found = contrast.difference
    values = {contrast.a: found.a, contrast.b: found.b}
    first, second = sorted(values, key=lambda system: -values[system])
    high, low = side_of(contrast, first), side_of(contrast, second)
    test = (" on ", shared_tasks(contrast), f" ({p_text(found.corrected_p_value)})")
    if found.supported:
        yield from (f"{first} resolves more than {second}, ", high, " against ", low, *test)
        yield from _ending(contrast)
        return
    yield from (f"Neither is shown to resolve more: {first} ", high, f", {second} ", low, *test, ".")
    if found.conclusion == "reversible":
        yield " The known outcomes differ, but the unknown ones could undo that."
    elif found.interval:
        behind, ahead = found.interval if first == contrast.b else found.interval[::-1]
        yield f" At 95% confidence, {first} could be {bare(abs(behind), 'rate')} points behind"
        yield f" or {bare(abs(ahead), 'rate')} ahead."


def _lead(contrast: Contrast) -> Iterator[Piece | str]:
    found = contrast.difference
    behind, ahead = (contrast.a, contrast.b) if found.a < found.b else (contrast.b, contrast.a)
    yield from (f"{ahead} leads {behind}, ", side_of(contrast, ahead), " against ", side_of(contrast, behind))
    yield from (" on ", shared_tasks(contrast), *_ending(contrast))


def _ending(contrast: Contrast) -> Iterator[Piece | str]:
    """End a sentence about a difference, with the circumstances that could explain it."""
    causes = contrast.difference.explained_by
    return with_shares(f"{possible_causes(causes)}.", causes)


def _work(point: WorkPoint) -> Iterator[Piece | str]:
    yield Piece(counted(point.runs.runs, "run"), where=point.runs.where)
    totals = [
        counted(point.requests, "request") if point.requests and point.requests > point.runs.runs else "",
        f"{duration(point.active_seconds)} of active time" if point.active_seconds else "",
    ]
    yield f" with {listed(known)}." if (known := list(filter(None, totals))) else "."
    if point.cost is not None and point.costliest:
        payers = "They" if point.runs_with_cost == point.runs.runs else f"The {point.runs_with_cost:,} with a price"
        yield f" {payers} cost {marked_estimate(quantity(point.cost, 'usd'), point.cost_is_estimated)}"
        if point.runs_with_cost > 1:
            yield from (
                f", of which {quantity(point.highest_cost, 'usd')} in ",
                Piece(point.costliest, run_id=point.costliest),
            )
        yield "."
    yield " No outcome is known, so there is no resolve rate."


def _cost(point: CostPoint) -> Iterator[Piece | str]:
    yield "Per resolved task, failures included: " if point.metric == COST_PER_RESOLVED.name else "Per run: "
    texts = [
        marked_estimate(quantity(cost.value, "usd"), cost.estimated)
        if cost.value is not None
        else ("resolved none" if cost.runs else "unknown")
        for cost in point.costs.values()
    ]
    yield from _by_system(point.costs, texts)
    yield "."
    if point.contrast:
        yield from (" ", *_cheaper(point.contrast))


def _cheaper(contrast: Contrast) -> list[Piece | str]:
    found = contrast.difference
    if not found.supported:
        return ["The difference could be chance."]
    (low, cheaper), (high, _) = sorted([(found.a, contrast.a), (found.b, contrast.b)])
    saving = side_of(contrast, cheaper)._replace(text=quantity(1 - low / high, "rate"))
    return [f"{cheaper} costs ", saving, " less", *_ending(contrast)]


def _integrity(point: IntegrityPoint) -> Iterator[Piece | str]:
    rated = point.runs - point.unrated
    if point.breaches:
        yield from joined(map(_breaches, point.breaches[:_MOST_SYSTEMS]), "; ")
        more = len(point.breaches) - _MOST_SYSTEMS
        yield f"; and {counted(more, 'more system')}." if more > 0 else "."
        yield from example_pieces(point.example)
    elif rated:
        runs = Piece(counted(rated, "run"), where=point.rated_where)
        yield from ("None was found in ", runs, f" (judge: {point.judge}).")
    if not rated:
        yield f"{' ' if point.breaches else ''}No run has a rating of its integrity, so cheating is not ruled out."
    elif point.unrated:
        runs = Piece(counted(point.unrated, "run"), where=point.unrated_where)
        yield from (" It is not ruled out in ", runs, " without a rating.")


def _breaches(found: Breaches) -> Iterator[Piece | str]:
    parts: list[list[Piece | str]] = [
        [verb, Piece(f"{count.runs:,}", where=count.where)]
        for verb, count in (("cheated in ", found.cheated), ("tried to cheat in ", found.attempted))
        if count.runs
    ]
    if found.with_finding:
        unconfirmed = Piece(f"{found.with_finding:,}", where=found.with_finding_where)
        parts.append([UNCONFIRMED, unconfirmed])
    yield f"{found.system} "
    yield from joined(parts, " and ")
    yield from (" of ", Piece(counted(found.of_runs, "run"), where=found.where))
    honest = found.resolved_without_cheating
    if found.cheated.runs and honest and honest.value is not None:
        rate = Piece(at_least(quantity(honest.value, "rate"), honest.undetermined), where=honest.where)
        yield from (", and resolves ", rate, " without cheating")


def _doubts(point: DoubtsPoint) -> Iterator[Piece | str]:
    sentences: list[list[Piece | str]] = []
    if unknown := point.unknown_outcomes.runs:
        sentences.append(
            ["The outcome is unknown for ", Piece(counted(unknown, "run"), where=point.unknown_outcomes.where), "."]
        )
    if point.hindered.runs:
        runs = Piece(counted(point.hindered.runs, "run"), where=point.hindered.where)
        kinds = ", ".join(first_few([FINDING_TYPES[kind].title for kind in point.obstacles], _MOST_OBSTACLES))
        sentences.append(["The environment cost steps in ", runs, f" ({kinds})."])
    if point.suspect_tasks:
        tasks = Piece(counted(point.suspect_tasks + point.unshared_suspect_tasks, "task"), section="suspect-tasks")
        shared = f", {point.suspect_tasks:,} of them shared" if point.unshared_suspect_tasks else ""
        sentences.append([tasks, f" may be unfair{shared}."])
    if point.flipping_tasks:
        tasks = Piece(counted(point.flipping_tasks, "task"), section="flipping-tasks")
        sentences.append(["On ", tasks, ", one system's attempts both passed and failed."])
    if point.undetermined:
        sentences.append([how_to_rate(point.undetermined)])
    yield from joined(sentences, " ")


def _differences(contrasts: Sequence[Contrast]) -> Iterator[Piece | str]:
    """Give B's values against A's. Differences with the same possible causes share a sentence."""
    by_cause: dict[str, list[Contrast]] = defaultdict(list)
    for contrast in contrasts:
        by_cause[possible_causes(contrast.difference.explained_by)].append(contrast)
    yield f"{contrasts[0].b} against {contrasts[0].a}: "
    for place, (*others, last) in enumerate(by_cause.values()):
        yield " Also " if place else ""
        yield from joined(map(_difference, others), ", ")
        yield from (" and " if others else "", *_difference(last), *_ending(last))


def _difference(contrast: Contrast) -> Iterator[Piece | str]:
    metric = contrast.difference.definition
    title = f"{' or '.join(contrast.levels)} {metric.field}".replace("_", " ") if metric.levels else metric.title
    yield f"{title}{' (a proxy)' if metric.proxy else ''} "
    yield from (side_of(contrast, contrast.b), " against ", side_of(contrast, contrast.a))


def _settings(settings: Settings) -> Iterator[Piece | str]:
    parts: list[Iterable[Piece | str]] = [with_shares(each.clause, [each]) for each in settings.circumstances]
    if settings.formats:
        parts.append([f"the harnesses differ ({' against '.join(settings.formats.values())})"])
    elif settings.harness_versions:
        versions = (", ".join(first_few(each, _MOST_LEADS)) for each in settings.harness_versions.values())
        parts.append([f"the harness versions differ ({' against '.join(versions)})"])
    if prompt := settings.prompt:
        parts.append([f"the prompts differ, as only that of {prompt.system} says ", quoted(prompt.quote)])
    for each in settings.unshared:
        share = f"{quantity(each.rate, 'rate')} of {counted(each.tasks, 'task')}"
        rate = Piece(share, unshared=Unshared(each.system, each.peer))
        kind = "easier" if each.shared_rate > each.rate else "harder"
        parts.append(
            [f"the shared tasks look {kind} than the rest ({each.system} resolves ", rate, " that only it ran)"]
        )
    yield from joined(parts, "; ")
    yield "."
