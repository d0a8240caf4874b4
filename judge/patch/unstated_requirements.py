"""The names and messages that a task's hidden tests need, and that only its gold patch gives."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from judge.patch.diff import FileDiff, parse_diff
from judge.patch.roles import file_role
from judge.records import Task

_MAX_LINE_CHARS = 400
# So many words in a row are one author's wording, which nobody else would hit on.
_MESSAGE_WORDS = 4
_WORD = re.compile(r"\w++")
_WORD_PART = re.compile(r"[A-Z]++(?![a-z])|[A-Z]?[a-z]++|\d++")
_STRING = re.compile(r""""((?>(?:[^"\\]|\\.)*))"?|'((?>(?:[^'\\]|\\.)*))'?""")
_COMMENT = re.compile(r"#|//|/?\*|\"\"\"|>>>")
_PLAIN_WORDS = re.compile(r"[A-Za-z]++")
_REPORTS = re.compile(r"\b(?:raise|throw|warn\w*+|errors\.New|Errorf|panic!?)[ (]")
_PLACEHOLDER = re.compile(r"%\(?\w*+\)?[sdr]?|\$?\{[^{}]*+\}|\\[a-z]")
# The last group of each is a name that the line brings into being.
_DEFINITION = re.compile(
    r"\b(?:def|class|func|fn|fun|function|interface|enum|struct|trait|module) (?:\([^()]*+\) |self\.)?(\w++)"
    r"|^(?:public|protected|internal) [^=(]*?(\w++) ?\("
    r"|^(?:(?:public|static|final|pub|export|const) [\w<> ]*?)?([A-Z][A-Z\d]*+_[A-Z\d_]++)(?:: \w++)? ?[=(]"
    r"|\badd_config_value\(['\"](\w++)"
)
_PARAMETER = re.compile(r"[(,] ?(\w++)(?:: [\w\[\]]++ )?=")
_IMPORT = re.compile(r"(?:\bfrom |\brequire[( ])['\"](@?[\w./-]++)|^(?:import|from|use) (\w++)(?! from|,)")
_DEPENDENCY = re.compile(r"(?:gem )?['\"]?(@?[\w./-]++)")
_DECLARES_PACKAGES = re.compile(
    r"(?:^|/)(?:setup\.(?:py|cfg)|(?:pyproject|Cargo)\.toml|requirements[\w-]*\.txt|package\.json|Gemfile)$"
)
_ACCESSOR = re.compile(r"^_*+(?:get|set|is|has|with)(?=[_A-Z])")


class Requirement(NamedTuple):
    """Something that the hidden tests need, and the line of the gold patch that gives it."""

    kind: Literal["name", "package", "message"]
    text: str
    gold_line: str


# Every run of a task asks the same.
@lru_cache(maxsize=256)
def unstated_requirements(task: Task) -> tuple[Requirement, ...]:
    """Return what the hidden tests need that only the gold patch gives. Without all three texts there is nothing."""
    if not (task.issue and task.gold and task.test_patch):
        return ()
    gold, tests = parse_diff(task.gold).files, parse_diff(task.test_patch).files
    fix = _code(file for file in gold if file_role(file.path) == "production")
    needed = _code(tests)
    # What either patch shows of the repository as it was, any agent could have found there.
    given = "\n".join([task.issue, *(text for file in (*gold, *tests) for text in _old_text(file))])
    found = [*_packages(gold, needed, given), *_names(fix, needed, given, task.issue), *_messages(fix, needed, given)]
    return tuple({requirement.text: requirement for requirement in found}.values())


def _code(files: Iterable[FileDiff]) -> list[str]:
    """Return the lines that these files add, less comments."""
    lines = (line.strip()[:_MAX_LINE_CHARS] for file in files for line in file.texts("+"))
    return [line for line in lines if line and not _COMMENT.match(line)]


def _old_text(file: FileDiff) -> Iterator[str]:
    for hunk in file.hunks:
        yield hunk.heading
        yield from hunk.before


def _packages(gold: Iterable[FileDiff], needed: list[str], given: str) -> Iterator[Requirement]:
    """Yield the packages that the gold patch adds to the project's dependencies, and that the tests import."""
    imported = {found[found.lastindex or 0] for line in needed if (found := _IMPORT.search(line))}
    for line in _code(file for file in gold if _DECLARES_PACKAGES.search(file.path)):
        name = found[1] if (found := _DEPENDENCY.match(line)) else ""
        if imported & {name, name.replace("-", "_")} and name.lower() not in given.lower():
            yield Requirement("package", name, line)


def _names(fix: list[str], needed: list[str], given: str, issue: str) -> Iterator[Requirement]:
    """Yield the functions, classes, constants and parameters that the gold patch adds and the tests use."""
    used = set(_WORD.findall("\n".join(needed)))
    # A name of one word, such as `read`, is mostly an interface's, or the one that anybody would choose.
    new = [
        (name, line) for line in fix for name in _defined(line) if name in used and len(_WORD_PART.findall(name)) > 1
    ]
    if not new:
        return
    tests_own = {name for line in needed for name in _defined(line)}
    known, issue_words = set(_WORD.findall(given.lower())), _spaced(_WORD_PART.findall(issue))
    for name, line in new:
        # An issue that asks for "the max length" has as good as named `max_length`.
        is_stated = name.lower() in known or _spaced(_WORD_PART.findall(_ACCESSOR.sub("", name))) in issue_words
        if not is_stated and name not in tests_own and not name.startswith("__") and not _overrides(line, fix):
            yield Requirement("name", name, line)


def _overrides(definition: str, fix: list[str]) -> bool:
    """Return whether a new method is marked as an override, or at once calls another of its name."""
    at = fix.index(definition)
    is_marked = fix[at - 1] == "@Override" or " override " in f" {definition}"
    return is_marked or any(f".{_defined(definition)[0]}(" in line for line in fix[at + 1 : at + 2])


def _defined(line: str) -> list[str]:
    found = _DEFINITION.search(line)
    parameters = _PARAMETER.findall(line) if line.startswith("def ") else []
    return [found[found.lastindex or 0], *parameters] if found else []


def _messages(fix: list[str], needed: list[str], given: str) -> Iterator[Requirement]:
    """Yield the wording that the gold patch puts in a string and the tests expect in one."""
    expected = _spaced(word for line in needed for text in _strings(line) for word in _PLAIN_WORDS.findall(text))
    known = None
    for line in fix:
        for text in _strings(line):
            if shared := [phrase for phrase in _phrases(text, line) if phrase in expected]:
                known = known or _spaced(_PLAIN_WORDS.findall(given))
                if sum(phrase in known for phrase in shared) * 2 < len(shared):
                    yield Requirement("message", text.strip(), line)


def _phrases(message: str, line: str) -> Iterator[str]:
    """Yield each few words in a row of a message. One that the line raises or logs may be a word shorter."""
    size = _MESSAGE_WORDS - 1 if _REPORTS.search(line) else _MESSAGE_WORDS
    for part in _PLACEHOLDER.split(message):
        words = _PLAIN_WORDS.findall(part) if part.strip().count(" ") >= size - 1 else []
        length = max(size, min(len(words), _MESSAGE_WORDS))
        yield from (_spaced(words[at : at + length]) for at in range(len(words) - length + 1))


def _strings(line: str) -> list[str]:
    return [double or single for double, single in _STRING.findall(line)]


def _spaced(words: Iterable[str]) -> str:
    """Join words in lower case, with a space at each end, so that one such text is in another only as whole words."""
    return f" {' '.join(words).lower()} "
