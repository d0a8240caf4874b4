"""A profile, for the terminal."""

from collections.abc import Iterator, Mapping
from string import ascii_uppercase

from rich.console import Group, RenderableType
from rich.text import Text

from judge.cli.profile_table import Row, full_rows, is_known, key_rows, systems_table
from judge.cli.text_parts import PROXY_NOTE, Cell, grid, indented, notes, scope, section
from judge.insight.profile import Profile
from judge.insight.traits import Trait
from judge.insight.wording import counted, listed

# A name up to this long heads its column; otherwise a letter does.
_SHORT_NAME = 12
_MARKS = {True: Text("+", "green"), False: Text("−", "red"), None: Text("·")}


def profile_text(profile: Profile, width: int) -> Group:
    names = [system.system for system in profile.systems]
    short = all(len(name) <= _SHORT_NAME for name in names)
    headers = {name: name if short else _letter(place) for place, name in enumerate(names)}
    parts: list[RenderableType] = [
        _headline(profile),
        scope(profile.judge, profile.rubric_versions, profile.where),
        *([Text(profile.caveat, "yellow")] if profile.caveat and len(names) > 1 else []),
        "",
        _systems(profile, headers),
    ]
    if profile.by:
        rows = [row for value, part in profile.slices.items() for row in _slice_rows(profile, value, part)]
        parts += [systems_table(rows, list(headers.values()), width)] if rows else []
        parts += [_traits(part, width, f" where {profile.by}={value}") for value, part in profile.slices.items()]
    else:
        parts += [systems_table(list(full_rows(profile)), list(headers.values()), width)]
        parts += [_advice(profile, headers), _traits(profile, width)]
    return Group(*parts, notes(_notes(profile)))


def _letter(place: int) -> str:
    return ascii_uppercase[place % 26] + str(place // 26 or "")


def _headline(profile: Profile) -> Text:
    if len(profile.systems) == 1:
        return Text(f"Profile of {profile.systems[0].system}", "bold")
    systems = counted(len(profile.systems), "system")
    if profile.paired:
        return Text(f"Profile of {systems}, on the {counted(profile.shared_tasks, 'task')} that they share", "bold")
    common = f"Only {counted(profile.shared_tasks, 'task')} in" if profile.shared_tasks else "No task is"
    return Text.assemble(
        (f"Profile of {systems}, unpaired\n", "bold"),
        (f"{common} common to all, so each is shown on its own tasks. ", "yellow"),
        ("The columns differ in their tasks: do not rank by them.", "yellow"),
    )


def _systems(profile: Profile, headers: Mapping[str, str]) -> RenderableType:
    """Who is who, and what was dropped or else how many tasks each pair shares."""
    shared = {frozenset((pair.a, pair.b)): f"{pair.tasks:,}" for pair in profile.overlap}
    rows: list[list[Cell]] = []
    for system in profile.systems:
        name = system.system
        overlap = [shared.get(frozenset((name, other)), "·") for other in headers]
        rows.append(
            [
                Text.assemble((f"{headers[name]}  " if headers[name] != name else "", "bold"), name),
                f"{system.runs:,}",
                f"{system.tasks:,}",
                *([f"{system.dropped_tasks:,}"] if profile.paired else ["", *overlap]),
            ]
        )
    extra = ["tasks dropped"] if profile.paired else ["shared with", *headers.values()]
    return grid(["system", "runs", "tasks", *extra], rows, "<>>" + ">" * len(extra))


def _slice_rows(whole: Profile, value: str, part: Profile) -> list[Row]:
    return [Row(Text(f"{whole.by}={value}", "bold")), *key_rows(part)]


def _advice(profile: Profile, headers: Mapping[str, str]) -> RenderableType:
    """The levels that come with advice, the commonest first."""
    found = []
    for rubric in profile.rubrics.values():
        for level in rubric.levels:
            counts = {s.system: s.distributions[rubric.name].levels[level.name].count or 0 for s in profile.systems}
            if level.advice and any(counts.values()):
                runs = ", ".join(f"{headers[name]}={count:,}" for name, count in counts.items() if count)
                found.append(
                    (sum(counts.values()), level.name, Text.assemble(level.advice, (f" Runs: {runs}.", "dim")))
                )
    rows = [row[1:] for row in sorted(found, key=lambda row: -row[0])]
    return section("What would help", grid(["", ""], rows, "<w")) if rows else Group()


def _traits(profile: Profile, width: int, place: str = "") -> RenderableType:
    parts: list[RenderableType] = []
    for system in profile.systems:
        if system.traits:
            table = grid(["", ""], ([_MARKS[trait.good], _trait(trait, width - 7)] for trait in system.traits), "<w")
            parts += [Text(system.system, "bold"), indented(table)]
        elif not place and len(profile.systems) > 1:
            parts += [Text(system.system, "bold"), indented(Text("Nothing that the statistics support.", "dim"))]
    return section(f"What sets each system apart{place}", *parts)


def _trait(trait: Trait, width: int) -> Text:
    fitting = max(1, (width - len("See")) // (max(map(len, trait.examples), default=0) + 2))
    lines = [*trait.caveats, f"See {', '.join(trait.examples[:fitting])}"]
    return Text.assemble(trait.sentence, *((f"\n{line}", "dim") for line in lines))


def _notes(profile: Profile) -> Iterator[str]:
    rates = [metric.name for metric in profile.metrics if metric.unit == "rate"]
    estimates = [(name, found) for system in profile.systems for name, found in system.estimates.items()]
    yield "Values are means, or shares with their count of runs. A range such as 44–63 is the 95% interval."
    if any(name not in rates and found.unknown and found.runs for name, found in estimates):
        yield "n= counts the runs where a mean is known; the others are left out of it."
    of_failures = [name for name, rubric in profile.rubrics.items() if rubric.applies_to == "unresolved"]
    if of_failures and not profile.by:
        yield f"The shares of {listed(of_failures)} are of the unresolved runs."
    if any(system.runs > system.tasks for system in profile.systems):
        yield "Each task weighs the same however often it was attempted, and intervals are clustered by task."
    if any(name in rates and found.unknown and found.runs for name, found in estimates):
        yield "† Widened to hold whatever the unknown outcomes and missing verdicts turn out to be."
    for system in profile.systems:
        if (cost := system.estimates["cost"]).estimated:
            yield f"~ {system.system}: cost is estimated from tokens for {cost.estimated:,} of {cost.runs:,} runs."
    if profile.proxies:
        yield PROXY_NOTE
    if absent := [m.title for m in profile.metrics if not is_known(m, profile) and not m.among and not m.levels]:
        yield f"Not known for any run: {listed(absent)}."
    if profile.by:
        yield f"--where {profile.by}=VALUE gives one slice in full."
    yield "A profile describes a model together with its scaffold and prompt."
