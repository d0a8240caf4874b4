"""Outline files in a child process, because grammars are native code that can hang or crash."""

import atexit
import os

from judge.child_process import ChildDied, ChildProcess
from judge.patch.languages import Language
from judge.patch.outline import worker
from judge.patch.outline.messages import Outline, Version

TIME_LIMIT_SECONDS = 20.0
# By process id: a forked worker must not share its parent's child.
_parsers: dict[int, ChildProcess] = {}


class ParserError(Exception):
    """A grammar hung or crashed on a file."""


def outline(language: Language, versions: list[Version]) -> list[Outline]:
    """Place the asked lines of each version of a file in their symbols. Raises ParserError."""
    parser = _parsers.setdefault(os.getpid(), ChildProcess(quiet=True))
    try:
        return parser.call(worker.outline, language, versions, timeout=TIME_LIMIT_SECONDS)
    except ChildDied as error:
        raise ParserError(f"the {language.name} grammar hung or crashed") from error


@atexit.register
def stop_parser() -> None:
    """End this process's parser. The next request starts another."""
    if parser := _parsers.pop(os.getpid(), None):
        parser.close()
