"""Outline files in a process that may die, because grammars are native code that can hang or crash."""

import atexit
import faulthandler
import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import TypeVar

from judge.child_process import ChildDied, ChildProcess
from judge.patch.languages import Language
from judge.patch.outline import worker
from judge.patch.outline.fragments import outline_fragments
from judge.patch.outline.messages import Outline, Version

T = TypeVar("T")
_Outliner = Callable[[Language, list[Version]], list[Outline]]

TIME_LIMIT_SECONDS = 20.0
# By process id: a forked worker must not share its parent's child.
_parsers: dict[int, ChildProcess] = {}
_outliner: ContextVar[_Outliner] = ContextVar("outliner")


class ParserError(Exception):
    """A file could not be outlined, as when a grammar hung or crashed on it."""


def outline(language: Language, versions: list[Version]) -> list[Outline]:
    """Place the asked lines of each version of a file in their symbols. Raises ParserError."""
    return _outliner.get(_outline_in_child)(language, versions)


def call_with_grammars_here(function: Callable[..., T], *arguments: object) -> T:
    """Return `function(*arguments)`, running grammars in this process, which saves the memory of a second one.

    A grammar that crashes or hangs ends the process. This is for a worker whose parent then repeats the call plainly.
    """
    with _outlining_by(_outline_here):
        return function(*arguments)


def without_child_process() -> AbstractContextManager[None]:
    """Outline files by their indentation during the block, for a caller that must start no other process.

    A grammar is given only the opening statements of definitions, since nothing could keep its crash or hang on a
    whole file from the caller.
    """
    return _outlining_by(_outline_by_indentation)


@contextmanager
def _outlining_by(outliner: _Outliner) -> Iterator[None]:
    token = _outliner.set(outliner)
    try:
        yield
    finally:
        _outliner.reset(token)


def _outline_in_child(language: Language, versions: list[Version]) -> list[Outline]:
    parser = _parsers.setdefault(os.getpid(), ChildProcess(quiet=True))
    try:
        return parser.call(worker.outline, language, versions, timeout=TIME_LIMIT_SECONDS)
    except ChildDied as error:
        raise ParserError(f"the {language.name} grammar hung or crashed") from error


def _outline_here(language: Language, versions: list[Version]) -> list[Outline]:
    with Path(os.devnull).open("wb") as nowhere, suppress(Exception):
        faulthandler.dump_traceback_later(TIME_LIMIT_SECONDS, exit=True, file=nowhere)
        try:
            return worker.outline(language, versions)
        finally:
            faulthandler.cancel_dump_traceback_later()
    # The child decides what an exception means: its stack is shallower, so it may get through a deeply nested file.
    return _outline_in_child(language, versions)


def _outline_by_indentation(language: Language, versions: list[Version]) -> list[Outline]:
    try:
        return outline_fragments(language, versions)
    except RecursionError as error:
        raise ParserError("it is nested too deeply") from error


@atexit.register
def stop_parser() -> None:
    """End this process's parser. The next request starts another."""
    if parser := _parsers.pop(os.getpid(), None):
        parser.close()
