"""Commands that search, and a form of them that is the same for equivalent ones."""

import posixpath
import re
from collections.abc import Callable
from itertools import pairwise, takewhile

from judge.process.actions.reads import shown_regions
from judge.process.shell import Command
from judge.process.shell_arguments import Arguments, split_arguments, unwrap

_GREP_VALUED = (
    *("-e", "-f", "-A", "-B", "-C", "-m", "-g", "-t", "-M", "--regexp", "--glob", "--type", "--max-count"),
    *("--include", "--exclude", "--exclude-dir", "--context", "--after-context", "--before-context"),
)
# Options that change how matches are printed, not which lines are.
_PRESENTATION = {"-n", "-r", "-R", "-H", "-h", "-E", "-I", "-S", "-s", "--color", "--line-number", "--no-heading"}
_GREPS = {"grep", "rg", "ag", "ack", "zgrep"}
_FILTERS = {*_GREPS, "wc", "sort", "uniq", "cut", "tr", "head", "tail", "sed", "awk", "cat", "nl", "jq", "od", "xxd"}
_LISTERS = {"find", "fd", "ls", "tree", "locate", "wc", "stat", "file", "du", "dir"}
_CONTEXT = ("-A", "-B", "-C", "--context", "--after-context", "--before-context")
_FILE_NAME = re.compile(r"[^*?$]*\w\.\w+")


def search_key(commands: list[Command], resolve: Callable[[str], str]) -> str | None:
    """Return a text that is the same for equivalent searches, or None if the pipeline is no search."""
    first = commands[0]
    if first.program == "git" and first.arguments[:1] in (["grep"], ["ls-files"], ["ls-tree"]):
        first = Command(["grep" if first.arguments[0] == "grep" else "ls", *first.arguments[1:]])
    if first.program in _GREPS:
        key = _grep_key(first.arguments, resolve)
    elif first.program in _LISTERS:
        places = [resolve(word) for word in first.arguments if not word.startswith("-")] or [resolve(".")]
        options = [] if first.program == "ls" else [word for word in first.arguments if word.startswith("-")]
        key = " ".join([first.program, *options, *places])
    elif first.program == "awk" or first.words[:2] == ["perl", "-ne"] or _filters_a_file(commands):
        key = " ".join(first.words)
    else:
        return None
    return " | ".join([key, *(" ".join(command.words) for command in commands[1:])])


def _filters_a_file(commands: list[Command]) -> bool:
    first, *rest = commands
    return bool(rest and shown_regions([first])) and all(command.program in _FILTERS for command in rest)


def _grep_key(words: list[str], resolve: Callable[[str], str]) -> str:
    found = split_arguments(words, _GREP_VALUED)
    patterns, places = _patterns_and_places(found)
    terms = sorted({term for pattern in patterns for term in re.split(r"\\?\|", pattern)})
    ignored = _PRESENTATION | {"-e", "--regexp"}
    options = sorted(name + ",".join(values) for name, values in found.options.items() if name not in ignored)
    return " ".join(["grep", *options, "|".join(terms), *sorted(resolve(place) for place in places or ["."])])


def searched_files(commands: list[Command]) -> list[str]:
    """Return the one file whose code a search shows, if any. `grep -A 30 'def total' cart.py` reads it."""
    for index, command in enumerate(commands[:2]):
        if command.program in _GREPS and (found := split_arguments(command.arguments, _GREP_VALUED)).has(*_CONTEXT):
            places = [region.path for region in shown_regions(commands[:index])] or _patterns_and_places(found)[1]
            return places if len(places) == 1 and _FILE_NAME.fullmatch(places[0]) else []
    return []


def grep_terms(commands: list[Command]) -> tuple[list[str], list[str]]:
    """Return what a lone `grep` that prints every matching line looks for, and where. Other pipelines have none."""
    if len(commands) > 1 or commands[0].program not in _GREPS or commands[0].stdout_path:
        return [], []
    found = split_arguments(commands[0].arguments, _GREP_VALUED)
    return ([], []) if found.options.keys() - {*_PRESENTATION, *_CONTEXT, "-e"} else _patterns_and_places(found)


def hand_over(commands: list[Command]) -> list[Command]:
    """Give `sed` or `perl`, behind `xargs` or `find -exec`, a pattern for the files that the search finds."""
    first, last = commands[0], commands[-1]
    if first.program == "find" and "-exec" in first.words:
        words = first.words[first.words.index("-exec") + 1 :]
        last = Command(list(takewhile(lambda word: word not in (";", "+"), words)))
    elif last.program != "xargs":
        return commands
    editor = unwrap(last)
    if editor.program not in ("sed", "perl") or first.program not in ("find", *_GREPS):
        return commands
    if first.program == "find":
        places = list(takewhile(lambda word: not word.startswith("-"), first.arguments))
        names = [name for option, name in pairwise(first.words) if option in ("-name", "-iname")]
    else:
        found = split_arguments(first.arguments, _GREP_VALUED)
        places, names = _patterns_and_places(found)[1], found.values("--include", "-g", "--glob")
    pattern = posixpath.join(*places[:1], *names[:1] or ["*"])
    return [first, Command([*(word for word in editor.words if word != "{}"), pattern])]


def _patterns_and_places(found: Arguments) -> tuple[list[str], list[str]]:
    given = found.values("-e", "--regexp")
    return (given, found.operands) if given or found.has("--files") else (found.operands[:1], found.operands[1:])
