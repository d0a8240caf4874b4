"""The rule for `root_cause`, which can tell only whether the agent changed what the gold patch changes."""

from judge.judging.rules.location import locate
from judge.judging.rules.ruling import CannotTell, Ruling, quote_changes, some
from judge.records import Case


def rate_root_cause(case: Case, by_symbol: bool = True) -> Ruling | CannotTell:
    """Rate a run by how much it changed of what the gold patch changes. A resolved run is rated `identified`.

    With `by_symbol`, changing the right file but none of the right symbols is a miss.
    """
    place = locate(case)
    if isinstance(place, CannotTell):
        return place
    if case.run.outcome.resolved:
        # The gold patch is one correct fix among several, so the tests outrank it.
        where = "as the gold patch does" if place.files_hit else "by another route than the gold patch"
        evidence = place.evidence or quote_changes(case.run.patch, case.facts.patch.files)
        files = place.files_hit or place.changed or case.facts.patch.files
        return Ruling("identified", f"It resolves the task, changing {some(files)}, {where}.", evidence)
    if not place.changed:
        return Ruling("missed", f"It changed no production code; the gold patch changes {some(place.wanted)}.")
    if not place.files_hit:
        reason = f"It changed {some(place.changed)}; the gold patch changes {some(place.wanted)}."
        return Ruling("missed", reason, place.evidence)
    if by_symbol and place.beside_symbols:
        reason = f"It changed {some(place.files_hit)}, but none of the code that the gold patch does"
        return Ruling("missed", f"{reason}: {some(place.symbols_left)}.", place.evidence)
    if not place.from_patch:
        reason = f"Like the gold patch it edited {some(place.files_hit)}, but no patch shows a finished change."
        return Ruling("partial", reason, place.evidence)
    hit, left = place.symbols_hit or place.files_hit, place.symbols_left or place.files_left
    if left:
        return Ruling("partial", f"Like the gold patch it changed {some(hit)}, but not {some(left)}.", place.evidence)
    return Ruling("identified", f"It changed all that the gold patch does: {some(hit)}.", place.evidence)
