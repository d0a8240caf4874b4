"""What only the Overview says: which systems can be compared, and which runs a share leaves out."""

from collections.abc import Iterator
from typing import NamedTuple

from judge.insight.profile import Profile, SystemProfile
from judge.insight.traits import Trait
from judge.present.pieces import Piece, around_figures, line, shared_tasks, side_of, with_shares
from judge.records import Rubric
from judge.wording import counted


class LeftOut(NamedTuple):
    """A number of runs that have no level on a rubric, with the clauses that list them if any do."""

    text: str
    where: tuple[str, ...] | None


def why_unpaired(profile: Profile) -> str:
    """Say why the systems cannot all be ranked together, and what can be compared instead."""
    count = len(profile.systems)
    everyone = "both systems" if count == 2 else f"all {count} systems"
    shared = profile.shared_tasks
    tasks = f"Only {counted(shared, 'task')} {'was' if shared == 1 else 'were'}" if shared else "No task was"
    instead = "Each group below shares enough tasks to be compared."
    return f"{tasks} run by {everyone}. {instead if profile.groups else 'No two share enough tasks to be ranked.'}"


def trait_pieces(system: str, trait: Trait) -> tuple[Piece, ...]:
    """Cut a trait's sentence into pieces around its figures."""
    if trait.contrast is None:
        return (Piece(trait.sentence),)
    own, theirs = side_of(trait.contrast, system), side_of(trait.contrast, trait.peers[0])
    pieces, rest = around_figures(trait.sentence, own, " against ", theirs)
    tasks = shared_tasks(trait.contrast)
    if rest.startswith(on_tasks := f" on {tasks.text}"):
        pieces, rest = [*pieces, " on ", tasks], rest.removeprefix(on_tasks)
    return line("", (*pieces, *with_shares(rest, trait.explained_by))).pieces


def left_out(system: SystemProfile, rubric: Rubric) -> Iterator[LeftOut]:
    """Count a system's runs that the rubric is for but that have no level, by cause."""
    found, outcomes = system.distributions[rubric.name], system.estimates["resolved"]
    is_of_failures = rubric.applies_to == "unresolved"
    among = ("resolved=false",) if is_of_failures else ()
    others = (outcomes.count or 0) + outcomes.unknown if is_of_failures else 0
    counts = {
        "undetermined": (found.undetermined, (f"{rubric.name}=undetermined",)),
        "unscored": (found.unscored, (f"{rubric.name}=unscored",)),
        "not asked": (found.not_asked, None),
        "with nothing to rate": (found.not_applicable - others, (*among, f"{rubric.name}=not_applicable")),
        "with no outcome, left out": (outcomes.unknown if is_of_failures else 0, ("resolved=unknown",)),
    }
    for cause, (count, where) in counts.items():
        if count > 0:
            yield LeftOut(f"{count:,} {cause}", where)
