"""Outline files in a child process, because grammars are native code that can hang or crash."""

import atexit
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from judge.child_process import ChildDied, ChildProcess
from judge.patch.languages import Language
from judge.patch.outline import worker
from judge.patch.outline.messages import Outline, Version

TIME_LIMIT_SECONDS = 20.0
# By process id: a forked worker must not share its parent's child.
_parsers: dict[int, ChildProcess] = {}
_is_in_this_process = ContextVar("is_in_this_process", default=False)
# A grammar's parser holds state, so threads take turns.
_parsing = threading.Lock()
# The Python grammar crashes at about 500 levels of indentation, which take as many different margins.
_MOST_MARGINS = 400


class ParserError(Exception):
    """A grammar hung or crashed on a file."""


def outline(language: Language, versions: list[Version]) -> list[Outline]:
    """Place the asked lines of each version of a file in their symbols. Raises ParserError."""
    if _is_in_this_process.get():
        return _outline_here(language, versions)
    parser = _parsers.setdefault(os.getpid(), ChildProcess(quiet=True))
    try:
        return parser.call(worker.outline, language, versions, timeout=TIME_LIMIT_SECONDS)
    except ChildDied as error:
        raise ParserError(f"the {language.name} grammar hung or crashed") from error


@contextmanager
def without_child_process() -> Iterator[None]:
    """Run the grammars in this process during the block, for a caller that must start no other."""
    token = _is_in_this_process.set(True)
    try:
        yield
    finally:
        _is_in_this_process.reset(token)


def _outline_here(language: Language, versions: list[Version]) -> list[Outline]:
    for version in versions:
        margins = {line[: -len(line.lstrip())] for stretch in version.stretches for line in stretch.lines}
        if len(margins) > _MOST_MARGINS:
            raise ParserError(f"it is nested too deeply for the {language.name} grammar")
    with _parsing:
        return worker.outline(language, versions)


@atexit.register
def stop_parser() -> None:
    """End this process's parser. The next request starts another."""
    if parser := _parsers.pop(os.getpid(), None):
        parser.close()
