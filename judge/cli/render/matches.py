"""Print a search's matches as they are found, a line each, and its counts by system."""

import sys
from collections.abc import Iterable, Sequence

from rich.console import Group
from rich.text import Text

from judge.cli.render.terminal import console, grid
from judge.present.matches import COUNTS_HEADER, count_rows, headline, place
from judge.present.plain_text import plain
from judge.study.search import Match, SystemMatches


def print_matches(matches: Sequence[Match]) -> None:
    """Print each match of one run as `RUN: PLACE: LINE`. As in grep, a line of context has `-` for the colons."""
    in_colour = console().is_terminal
    for within in _by_text(matches):
        for line, match in _with_context(within):
            _print_line(within[0], line, match, in_colour=in_colour)
    sys.stdout.flush()


def counts_table(by_system: Sequence[SystemMatches]) -> Group:
    """Lay out the total, and under it a row for each system if anything matched."""
    total = Text(headline(by_system), "bold")
    if not any(each.lines for each in by_system):
        return Group(total)
    return Group(total, grid(COUNTS_HEADER, count_rows(by_system), "<>>>"))


def _by_text(matches: Iterable[Match]) -> list[list[Match]]:
    """Group the consecutive matches that lie in one text, whose context may overlap."""
    groups: list[list[Match]] = []
    for match in matches:
        if groups and place(groups[-1][-1]) == place(match) and groups[-1][-1].line < match.line and not match.rubric:
            groups[-1].append(match)
        else:
            groups.append([match])
    return groups


def _with_context(matches: Sequence[Match]) -> list[tuple[str, Match | None]]:
    """Return the lines to print of one text, each once, with its match unless it is only context."""
    lines: dict[int, tuple[str, Match | None]] = {}
    for match in matches:
        nearby = enumerate((*match.before, match.text, *match.after), match.line - len(match.before))
        lines.update((number, (text, None)) for number, text in nearby)
    lines.update((match.line, (match.text, match)) for match in matches)
    return [lines[number] for number in sorted(lines)]


def _print_line(within: Match, line: str, match: Match | None, *, in_colour: bool) -> None:
    mark = ":" if match else "-"
    opening = plain(f"{within.run_id}{mark} {place(within)}{mark} ")
    # Rich takes far longer over a line than finding it does, so a pipe gets plain text.
    if not in_colour:
        sys.stdout.write(f"{opening}{plain(line)}\n")
        return
    text = Text(plain(line))
    if match:
        text.stylize("bold red", match.start, match.end)
    console().print(Text.assemble((opening, "dim"), text), soft_wrap=True)
