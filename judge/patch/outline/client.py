"""Grammars are native code that can hang or crash, so they run in a child process that can be replaced."""

import atexit
import os
import pickle
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

from judge.patch.languages import Language
from judge.patch.outline.messages import Outline, Version

TIME_LIMIT_SECONDS = 20.0
# The child finds this copy of the package, and nothing else in the folder around it or in the current one.
_START = (
    "import sys; sys.path.insert(0, sys.argv[1]); import judge; del sys.path[0];"
    "from judge.patch.outline.worker import serve; serve()"
)


class ParserError(Exception):
    pass


class _Parser:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._child: subprocess.Popen[bytes] | None = None

    def outline(self, language: Language, versions: list[Version]) -> list[Outline]:
        with self._lock:
            if self._child and self._child.poll() is not None:
                self.stop()
            child = self._child = self._child or self._start()
            assert child.stdin and child.stdout
            try:
                pickle.dump((language, versions, TIME_LIMIT_SECONDS), child.stdin)
                child.stdin.flush()
                answer: list[Outline] = pickle.load(child.stdout)
            except (OSError, EOFError, pickle.UnpicklingError) as error:
                self.stop()
                raise ParserError(f"the {language.name} grammar hung or crashed") from error
            except BaseException:
                # Otherwise the next request would get this one's answer.
                self.stop()
                raise
            return answer

    def _start(self) -> subprocess.Popen[bytes]:
        atexit.register(stop_parser)
        return subprocess.Popen(
            [sys.executable, "-P", "-c", _START, str(Path(__file__).parents[3])],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            # Out of the terminal's process group, so that Ctrl-C reaches the parent alone.
            start_new_session=True,
        )

    def stop(self) -> None:
        child, self._child = self._child, None
        atexit.unregister(stop_parser)
        if child:
            with suppress(OSError), child:
                child.kill()


# By process id: a forked worker must not share its parent's child.
_parsers: dict[int, _Parser] = {}


def outline(language: Language, versions: list[Version]) -> list[Outline]:
    return _parsers.setdefault(os.getpid(), _Parser()).outline(language, versions)


def stop_parser() -> None:
    """End this process's parser. The next request starts another."""
    if parser := _parsers.get(os.getpid()):
        parser.stop()
