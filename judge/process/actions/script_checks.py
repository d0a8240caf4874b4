"""What a script can show of a change: whether it loads the changed code, and whether anything judges its result."""

import posixpath
import re
import sys
from typing import NamedTuple

from judge.process.actions.scripts import imported_modules
from judge.process.output.text import normalise_output
from judge.records import Check, FileEdit
from judge.screening import ScreenedPattern

# Ways to reach code that no import statement names.
_LOADS_INDIRECTLY = ScreenedPattern(
    r"subprocess|os\.(?:system|popen|exec|spawn)|importlib|__import__|runpy|\bexec\(|ctypes|child_process|\bimport\("
    r"|urllib\.request|http\.client|socket|\bfetch\(|\.discover\(|loadTestsFrom(?:Name|Module)|doctest"
)
_NODE_BUILT_INS = {"assert", "fs", "path", "util", "os", "url", "crypto", "events", "stream", "buffer"}
_COMPARES_OR_TICKS = re.compile(r"[=!]=|[✓✅✔✗❌✘]")
_WORDS_OF_JUDGEMENT = ScreenedPattern(
    r"(?i:assert|expect|should|correct|success|\bpass(?:ed|es)\b|\bfail|\bok\b)"
    r"|\bPASS|raise |throw |exit\(|panic"
)


class Script(NamedTuple):
    """A script that a step ran."""

    # What tells one script from another: its command, and its text if the log holds that.
    identity: str
    code: str | None
    program: str


class ScriptHistory:
    """The scripts that ran on the unfixed code, and the production files that have been edited since."""

    def __init__(self) -> None:
        self._unfixed: dict[str, tuple[int, str]] = {}
        self._edited: set[str] = set()

    def note_edits(self, edits: list[FileEdit]) -> None:
        """Record a step's edits to production code."""
        self._edited.update(edit.path for edit in edits)

    def describe(
        self, check: Check, step: int, scripts: list[Script], output: str | None, *, on_unfixed: bool
    ) -> Check:
        """Return a script's check with what its text and its run on the unfixed code say about it."""
        identity = "\n".join(script.identity for script in scripts)
        if on_unfixed:
            if output is not None:
                self._unfixed[identity] = step, output
            return check
        before, earlier_output = self._unfixed.get(identity, (None, ""))
        is_compared = before is not None and output is not None
        codes = [script.code for script in scripts if script.code]
        is_read = len(codes) == len(scripts)
        return check.model_copy(
            update={
                "unfixed_run": before if is_compared else None,
                "output_changed": _differ(earlier_output, output or "") if is_compared else None,
                "skips_change": all(map(self._skips_change, scripts)),
                "only_prints": is_read and not any(map(_judges_result, codes)),
            }
        )

    @property
    def has_edits(self) -> bool:
        return bool(self._edited)

    def _skips_change(self, script: Script) -> bool:
        """Return whether the script is known to load nothing of the project: it imports only its language's library."""
        library = {"python": sys.stdlib_module_names, "node": _NODE_BUILT_INS}.get(script.program)
        if not script.code or library is None:
            return False
        modules = imported_modules(script.code)
        if not modules <= library or _LOADS_INDIRECTLY.search(script.code):
            return False
        names = {posixpath.splitext(part)[0] for path in self._edited for part in path.split("/")}
        reads_a_file = any(posixpath.basename(path) in script.code and "open(" in script.code for path in self._edited)
        return not reads_a_file and modules.isdisjoint(names)


def _judges_result(code: str) -> bool:
    return bool(_COMPARES_OR_TICKS.search(code) or _WORDS_OF_JUDGEMENT.search(code))


def _differ(first: str, second: str) -> bool:
    return first != second and normalise_output(first) != normalise_output(second)
