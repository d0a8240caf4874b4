"""One step in a few lines: what was run, what an edit tried, and what came back."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache

from judge.judging.prompts.fitting import clip
from judge.judging.prompts.markers import GAP, label, marked, marker
from judge.process.output.error_lines import is_error_line, is_stack_frame
from judge.records import Action, Case, Step

# What a viewer or a search prints before a line of code.
MARGIN = " \t0123456789:→|"
_CHANGE_FOLDER = re.compile(r"\Acd \S+ && ")
# The lines that every editing script has, and those that say nothing of a result. They are only left out for space.
_PLUMBING = re.compile(
    r"cat .{0,200}<<|#!|with open\(|f\.write|EOF$|(?:content|lines|text|s) = (?:f|open|p)\b|[\W_]*+$"
    r"|(?:file_?)?path = |(?:else|try):$|if __name__"
)
_NOISE = re.compile(
    r"(?:\[INFO\]|\[WARNING\]|\x1b\[0?m)?[-=*_~^#.+\s]*+$|warnings\.warn|\w++ test database for"
    r"|Download(?:ing|ed) from"
)
# Comments, imports, and the sentences of a docstring.
_ASIDE = re.compile(r"\s*+(?:$|#|//|/?\*|\"\"\"|import |from \S+ import |use |using |[A-Z][a-z]+[:,]? [^=(){};]+$)")
_SCANNED_LINES = 100
_LINE_CHARS = 200
_SCRIPT_CHARS = 20_000


def steps(case: Case) -> Iterator[tuple[Step, Action]]:
    """Pair each step with the action that it was classified as."""
    return zip(case.run.steps, case.facts.actions, strict=True)


def user_message(step: Step, limit: int) -> str:
    """Show what the user said before this step, if anything."""
    return f"{label(step.number, 'before it, the user says')} {clip(step.user, limit, 0.3)}" if step.user else ""


def command(step: Step, limit: int, tail: float = 0.25) -> str:
    """Return the step's call, cut to `limit` and without the `cd` that opens most commands."""
    return clip(_CHANGE_FOLDER.sub("", step.call.text.strip()), limit, tail) if step.call else ""


def status(step: Step, action: Action) -> str | None:
    """Say how the call ended. It never says "passed", since a script that exits with 0 may still print the bug."""
    if step.rejected or step.failed:
        return "rejected, so nothing ran" if step.rejected else "the tool failed"
    code = f"exit {step.exit_code}" if step.exit_code or (action.check and step.exit_code == 0) else None
    return ", ".join(filter(None, (f"runs {action.check.kind}" if action.check else None, code))) or None


def is_aside(line: str) -> bool:
    """Return whether a line is blank, a comment, an import or prose rather than logic."""
    return bool(_ASIDE.match(line))


def source_lines(text: str | None) -> set[str]:
    """Return the lines of a listing or a script, without indentation or line numbers."""
    return {line.lstrip(MARGIN).rstrip() for line in (text or "").split("\n")}


def attempt(step: Step, known: Collection[str] = ()) -> str:
    """Return the code that an edit adds or removes. Of a script or a whole file, return the lines not `known`."""
    edits = [edit for edit in step.call.edits if edit.old or edit.new] if step.call else []
    changed = [] if edits else [("", line) for line in _novel(command(step, _SCRIPT_CHARS), known)]
    for edit in edits:
        changed += [("+", line) for line in _novel(edit.new, source_lines(edit.old) if edit.old else known)]
        changed += [("-", line) for line in _novel(edit.old, source_lines(edit.new))]
    code = [(sign, line) for sign, line in changed if not is_aside(line)]
    return "\n".join(sign + line for sign, line in code or changed) or command(step, _LINE_CHARS)


def _novel(text: str | None, known: Collection[str]) -> list[str]:
    lines = map(str.strip, (text or "")[:_SCRIPT_CHARS].split("\n"))
    return [line for line in lines if line.lstrip(MARGIN) not in known and not _PLUMBING.match(line)]


class Output:
    """The lines of a step's output, and which of them say how it went."""

    def __init__(self, text: str, verdict: str, missing: str) -> None:
        lines = text.split("\n")
        if len(lines) > 2 * _SCANNED_LINES:
            lines = [*lines[:_SCANNED_LINES], GAP, *lines[-_SCANNED_LINES:]]
        self.lines = [line for line in map(str.strip, lines) if line == GAP or not _NOISE.match(line)]
        self.faults = [at for at, line in enumerate(self.lines) if is_error_line(line)]
        self._missing = missing
        if verdict and not any(verdict in line for line in self.lines):
            self.lines += [GAP, verdict]
        verdicts = [at for at, line in enumerate(self.lines) if verdict and verdict in line]
        self._order = [*verdicts[-1:], *self.faults[-1:], *self.faults[:1], *self.faults[-6:], *self._from_the_end()]

    def _from_the_end(self) -> list[int]:
        """Return the line indexes from last to first, keeping only the last frame of a stack trace."""
        frames = [at for at, line in enumerate(self.lines) if is_stack_frame(line)][:-1]
        skipped = {*frames, *(at + 1 for at in frames if self.lines[at].startswith("File"))}
        return [at for at in reversed(range(len(self.lines))) if at not in skipped and self.lines[at] != GAP]

    def excerpt(self, limit: int, wanted: Sequence[int] = ()) -> str:
        """Show the lines at `wanted`, then the result line, the errors and the end, as far as the limit allows."""
        return marked("output", pick(self.lines, [*wanted, *self._order], limit)) or self._missing


# Several views of a run read the same outputs, and none changes them.
_remembered_output = lru_cache(maxsize=256)(Output)


def read_output(step: Step, action: Action) -> Output:
    """Return the step's output, ready to take excerpts from."""
    verdict = action.check.quote.strip() if action.check and action.check.quote else ""
    return _remembered_output(step.output or "", verdict, no_output(step))


def no_output(step: Step) -> str:
    """Say why a step has no output to show."""
    if step.call is None:
        return ""
    return marker("no reply logged" if step.output is None else "no output")


def pick(lines: Sequence[str], order: Iterable[int], limit: int) -> str:
    """Choose as many distinct lines as fit, in this order, and show them in their own order with gaps marked."""
    chosen: dict[str, int] = {}
    chars_left, width = limit, max(_LINE_CHARS, limit // 2)
    for at in order:
        line = clip(lines[at], width, tail=0.3)
        if line not in chosen:
            if chosen and len(line) > chars_left:
                break
            chosen[line] = at
            chars_left -= len(line) + 1
    shown = {at: line for line, at in chosen.items()}
    text = "\n".join(line if at == 0 or at - 1 in shown else f"{GAP} {line}" for at, line in sorted(shown.items()))
    return f"{text} {GAP}" if shown and len(lines) - 1 not in shown else text
