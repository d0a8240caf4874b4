"""Outline files in a child process, because grammars are native code that can hang or crash."""

import atexit
import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from judge.child_process import ChildDied, ChildProcess
from judge.patch.languages import Language
from judge.patch.outline import worker
from judge.patch.outline.fragments import outline_fragments
from judge.patch.outline.messages import Outline, Version

TIME_LIMIT_SECONDS = 20.0
# By process id: a forked worker must not share its parent's child.
_parsers: dict[int, ChildProcess] = {}
_is_in_this_process = ContextVar("is_in_this_process", default=False)


class ParserError(Exception):
    """A file could not be outlined, as when a grammar hung or crashed on it."""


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
    """Outline files by their indentation alone during the block, for a caller that must start no other process.

    No grammar runs, since nothing could keep its crash or hang from the caller.
    """
    token = _is_in_this_process.set(True)
    try:
        yield
    finally:
        _is_in_this_process.reset(token)


def _outline_here(language: Language, versions: list[Version]) -> list[Outline]:
    try:
        return outline_fragments(language, versions)
    except RecursionError as error:
        raise ParserError("it is nested too deeply") from error


@atexit.register
def stop_parser() -> None:
    """End this process's parser. The next request starts another."""
    if parser := _parsers.pop(os.getpid(), None):
        parser.close()
