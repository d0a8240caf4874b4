"""One step in a few lines: what was run, what an edit tried, and what came back."""

import re
from collections.abc import Collection, Iterable, Iterator

from judge.judging.views.fitting import GAP, clip
from judge.records import Action, Case, Step

_CHANGE_FOLDER = re.compile(r"\Acd \S+ && ")
_LINE_NUMBER = " \t0123456789:→|"
_PLUMBING = re.compile(
    r"import |from \S+ import |#!|with open\(|f\.write|EOF$|(?:content|lines|text|s) = (?:f|open|p)\b|[\W_]*$"
    r"|(?:file_?)?path = |(?:else|try):$|if __name__"
)
_FAULT = re.compile(
    r"(?:E +)?[\w.]*(?:Error|Exception)\b(?::|$)|(?:FAIL(?:ED|URE)?|ERROR|fatal|error|panic)\b|\[ERROR\] \S|E {2,}\S"
    r"|.{0,200}?(?:: error\b|No such file|command not found)"
)
_SIGNS_OF_FAULT = ("Error", "Exception", "FAIL", "ERROR", "rror", "fatal", "panic", "No such file", "not found")
_NOISE = re.compile(r"[\W_]*$|\[(?:INFO|WARNING)\][ -]*$|.{0,200}(?:Deprecation|Future|User)Warning|warnings\.warn")
_SCANNED_LINES = 150
_LINE_CHARS = 200


def steps(case: Case) -> Iterator[tuple[Step, Action]]:
    return zip(case.run.steps, case.facts.actions, strict=True)


def label(step: Step, *notes: str | None) -> str:
    failure = "rejected, so nothing ran" if step.rejected else "the tool failed" if step.failed else None
    return f"[{'; '.join(filter(None, (f'step {step.number}', *notes, failure)))}]"


def joined(*parts: str) -> str:
    return "\n".join(filter(None, parts))


def marked(mark: str, text: str) -> str:
    return f"[{mark}] {text}" if text else ""


def command(step: Step, limit: int) -> str:
    """The call without the change of folder that opens most commands."""
    return clip(_CHANGE_FOLDER.sub("", step.call.text.strip()), limit, tail=0.25) if step.call else ""


def status(step: Step, action: Action) -> str | None:
    # A script that exits with 0 may still print that the bug is there, so only the exit status is stated.
    kind = f"runs {action.check.kind}" if action.check else None
    return ", ".join(filter(None, (kind, f"exit {step.exit_code}" if step.exit_code else None))) or None


def source_lines(text: str | None) -> set[str]:
    """The lines of a listing or a script, without indentation or line numbers."""
    return {line.lstrip(_LINE_NUMBER).rstrip() for line in (text or "").split("\n")}


def attempt(step: Step, known: Collection[str]) -> str:
    """The lines that an edit brings in or takes out. Of a script, those not among the `known` lines."""
    if step.call is None:
        return ""
    edits = [edit for edit in step.call.edits if edit.old or edit.new]
    if not edits:
        return "\n".join(_novel(command(step, 20_000), known) or [command(step, _LINE_CHARS)])
    lines: list[str] = []
    for edit in edits:
        added = _novel(edit.new or "", source_lines(edit.old) if edit.old else known) or _novel(edit.new or "", ())
        removed = _novel(edit.old or "", source_lines(edit.new))
        lines += [f"+{line}" for line in added] + [f"-{line}" for line in removed]
    return "\n".join(lines)


def _novel(text: str, known: Collection[str]) -> list[str]:
    lines = (line.strip() for line in text[:20_000].split("\n"))
    return [clip(it, _LINE_CHARS) for it in lines if it.lstrip(_LINE_NUMBER) not in known and not _PLUMBING.match(it)]


class Output:
    """The lines of a step's output that say how it went."""

    def __init__(self, step: Step, action: Action) -> None:
        text = step.output or ""
        lines = text.split("\n")
        if len(lines) > 2 * _SCANNED_LINES:
            lines = [*lines[:_SCANNED_LINES], GAP, *lines[-_SCANNED_LINES:]]
        self.lines = [line for line in map(str.strip, lines) if line == GAP or not _NOISE.match(line)]
        suspect = any(sign in text for sign in _SIGNS_OF_FAULT)
        self.faults = [at for at, line in enumerate(self.lines) if _FAULT.match(line)] if suspect else []
        verdict = action.check.quote.strip() if action.check and action.check.quote else None
        self._verdict = [at for at, line in enumerate(self.lines) if verdict in line][-1:] if verdict else []
        self._missing = "[no output]" if step.output is not None else "[no reply logged]" if step.call else ""

    def excerpt(self, limit: int, wanted: Iterable[int] = ()) -> str:
        """The lines numbered `wanted`, the verdict, the errors and then the end, as far as the limit allows."""
        last = range(len(self.lines) - 1, -1, -1)
        order = [*wanted, *self._verdict, *self.faults[-1:], *self.faults[:1], *last[:1], *self.faults[-6:], *last]
        return marked("output", pick(self.lines, order, limit)) or self._missing


def pick(lines: list[str], order: Iterable[int], limit: int) -> str:
    """As many of the lines as fit, taken in this order and shown in their own, with gaps marked."""
    chosen: dict[int, str] = {}
    seen: set[str] = set()
    for at in order:
        line = clip(lines[at], min(_LINE_CHARS + 100, max(limit, 80)), tail=0.3)
        if at in chosen or (line in seen and at + 1 not in chosen):
            continue
        if chosen and len(line) > limit:
            break
        chosen[at] = line
        seen.add(line)
        limit -= len(line) + 1
    shown = [line if at == 0 or at - 1 in chosen else f"{GAP} {line}" for at, line in sorted(chosen.items())]
    return "\n".join(shown) + (f" {GAP}" if chosen and len(lines) - 1 not in chosen else "")
