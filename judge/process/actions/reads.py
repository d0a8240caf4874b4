"""Commands that print files, and which lines they show."""

import re
from collections.abc import Callable
from typing import NamedTuple

from judge.process.shell import Command
from judge.process.shell_arguments import split_arguments

SED_VALUED = ("-e", "-f", "--expression", "--file")
_SED_RANGE = re.compile(r"(\d{1,9})(?:,(\+?\d{1,9}|\$))? ?p")
_AWK_BOUND = re.compile(r"F?NR *(>=|<=|==|>|<) *(\d{1,9})")
_AWK_LINES = re.compile(r"[FNR\d<>=&,() ]++(?:\{ *print[^{}]*\})? *")
_COUNT = re.compile(r"\+?\d{1,9}")
_SED_IN_PLACE = re.compile(r"-[Ernsz]*i|--in-place")


class Span(NamedTuple):
    """A `Region` whose path is still as the command wrote it."""

    path: str = ""
    first: int | None = None
    last: int | None = None
    exact: bool = True


WHOLE = Span()
SOME = Span(exact=False)


class ShownLines(NamedTuple):
    """The lines that a command prints of its files, or of its input if it has none. The spans have no path yet."""

    files: list[str]
    spans: list[Span]
    # The count of `tail -n`, which names lines only when its input has a known end.
    final_lines: int | None = None


def shown_regions(commands: list[Command]) -> list[Span]:
    """Return the lines of files that a pipeline prints, or nothing if it does more than print them."""
    regions: list[Span] = []
    for command in commands:
        view = _VIEWERS[command.program](command.arguments) if command.program in _VIEWERS else None
        if view is None or command.stdout_path:
            return []
        files = [*view.files, command.stdin_path] if command.stdin_path else view.files
        regions = [Span(path) for path in files if path != "-"] or regions
        if len(regions) > 1 and view.spans != [WHOLE] and not (files and command.program == "head"):
            regions = [region._replace(exact=False) for region in regions]
        elif view.final_lines and regions and regions[0].last:
            first = max(regions[0].first or 1, regions[0].last - view.final_lines + 1)
            regions = [regions[0]._replace(first=first)]
        elif view.spans != [WHOLE]:
            regions = [_narrow(region, span) for region in regions for span in view.spans]
    return [region for region in regions if region.last is None or (region.first or 1) <= region.last]


def _narrow(region: Span, span: Span) -> Span:
    if not (region.exact and span.exact):
        return region._replace(exact=False)
    offset = (region.first or 1) - 1
    ends = [end for end in (region.last, None if span.last is None else span.last + offset) if end is not None]
    first = region.first if span.first is None else span.first + offset
    return Span(region.path, first, min(ends, default=None))


def _whole(words: list[str]) -> ShownLines:
    return ShownLines(split_arguments(words).operands, [WHOLE])


def _numbered(words: list[str]) -> ShownLines:
    return ShownLines(split_arguments(words, ("-b", "-w", "-s", "-v", "-n", "-i")).operands, [WHOLE])


def _counted(words: list[str]) -> tuple[list[str], str]:
    """Return the files of `head` or `tail`, and its count of lines, which is "" if it counts something else."""
    words = [f"-n{word[1:]}" if word[:1] == "-" and word[1:].isdigit() else word for word in words]
    found = split_arguments(words, ("-n", "-c", "--lines", "--bytes"))
    count = (found.values("-n", "--lines") or ["10"])[-1]
    return found.operands, count if _COUNT.fullmatch(count) and not found.has("-c", "--bytes") else ""


def _head(words: list[str]) -> ShownLines:
    files, count = _counted(words)
    return ShownLines(files, [Span(first=1, last=int(count)) if count else SOME])


def _tail(words: list[str]) -> ShownLines:
    files, count = _counted(words)
    if count.startswith("+"):
        return ShownLines(files, [Span(first=max(int(count), 1))])
    return ShownLines(files, [SOME], int(count) if count else None)


def sed_edits_in_place(words: list[str]) -> bool:
    """Return whether a `sed` command rewrites its files."""
    return any(map(_SED_IN_PLACE.match, words))


def sed_parts(words: list[str]) -> tuple[str, list[str], bool]:
    """Return the script of a `sed` command, its files, and whether it prints only what the script asks for."""
    found = split_arguments([word for word in words if word and not _SED_IN_PLACE.match(word)], SED_VALUED)
    scripts = found.values(*SED_VALUED)
    files = found.operands if scripts else found.operands[1:]
    return "\n".join(scripts or found.operands[:1]), files, found.has("-n", "--quiet")


def _sed(words: list[str]) -> ShownLines | None:
    if sed_edits_in_place(words):
        return None
    script, files, is_quiet = sed_parts(words)
    ranges = [_SED_RANGE.fullmatch(part.strip()) for part in script.replace("\n", ";").split(";") if part.strip()]
    if not all(ranges) or not is_quiet:
        return ShownLines(files, [SOME])
    spans = [_sed_span(int(found[1]), found[2] or found[1]) for found in ranges if found]
    return ShownLines(files, sorted(spans, key=lambda span: span.first or 0))


def _sed_span(first: int, end: str) -> Span:
    last = None if end == "$" else first + int(end) if end.startswith("+") else max(int(end), first)
    return Span(first=max(first, 1), last=last)


def _awk(words: list[str]) -> ShownLines | None:
    found = split_arguments(words, ("-F", "-v", "-f", "-i"))
    if not found.operands or found.has("-i", "-f"):
        return None
    script, *files = found.operands
    bounds = _AWK_BOUND.findall(script.partition("{")[0])
    if not _AWK_LINES.fullmatch(script) or not 0 < len(bounds) <= 2:
        prints_lines = bounds or not files or re.search(r"/ ?, ?/|=1\b|^\{ ?print", script)
        return ShownLines(files, [SOME]) if prints_lines else None
    firsts = [int(number) + (sign == ">") for sign, number in bounds if sign[0] != "<"]
    lasts = [int(number) - (sign == "<") for sign, number in bounds if sign[0] != ">"]
    return ShownLines(files, [Span(first=max(min(firsts, default=1), 1), last=max(lasts, default=None))])


def _git(words: list[str]) -> ShownLines | None:
    """Read `git show HEAD:path`, which prints a file as it was at the start."""
    operands = split_arguments(words).operands
    if len(operands) == 2 and operands[0] == "show" and operands[1].startswith("HEAD:"):
        return ShownLines([operands[1].removeprefix("HEAD:")], [WHOLE])
    return None


_VIEWERS: dict[str, Callable[[list[str]], ShownLines | None]] = {
    **dict.fromkeys(("cat", "less", "more", "bat"), _whole),
    "nl": _numbered,
    "head": _head,
    "tail": _tail,
    "sed": _sed,
    "awk": _awk,
    "git": _git,
}
