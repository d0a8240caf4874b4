"""What the result of a search says: where each match is, and who has how many."""

from collections.abc import Sequence

from judge.study.search import Match, SystemMatches
from judge.wording import counted, quantity

COUNTS_HEADER = ("system", "runs that match", "share", "lines")


def place(match: Match) -> str:
    """Name a match's place within its run, such as `step 12 output`, `patch` or `verification verdict`."""
    part = f"{match.rubric} verdict" if match.rubric else match.part
    return f"step {match.step} {part}" if match.step else part


def headline(by_system: Sequence[SystemMatches]) -> str:
    """Say in a sentence how many lines matched, in how many of the runs searched."""
    searched, lines = counted(sum(each.runs for each in by_system), "run"), sum(each.lines for each in by_system)
    if not lines:
        return f"No match in {searched}."
    return f"{counted(lines, 'matching line')} in {sum(each.matching_runs for each in by_system):,} of {searched}."


def count_rows(by_system: Sequence[SystemMatches]) -> list[tuple[str, str, str, str]]:
    """Return a row for each system, under COUNTS_HEADER."""
    return [
        (
            it.system,
            f"{it.matching_runs:,} of {it.runs:,}",
            quantity(it.matching_runs / it.runs, "rate"),
            f"{it.lines:,}",
        )
        for it in by_system
    ]
