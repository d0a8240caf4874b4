"""Reads, searches and commands that told the agent nothing new."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from judge.process.findings.quotes import call_quotes, first_line
from judge.process.output.text import normalise_output, output_lines
from judge.records import Action, Finding, FindingKind, Region, Run, Step
from judge.wording import counted

VIEWS_REMEMBERED = 50
# The rest allows for a viewer's own header and footer.
SEEN_SHARE = 0.9
_NUMBERED_LINE = re.compile(r"(?:\./)?(?P<file>[^\s:]+\.\w+:)?(?:(?P<number>\d+)(?:[:\t→|-]|$))?\s*(?P<text>.*)")
_WAITS_OR_MOVES = re.compile(r"^cd \S+$|\b(?:sleep|wait|write_stdin|BashOutput|TaskOutput|ps|jobs)\b|^C-[cdz]$|^$")
_DETAILS: dict[FindingKind, str] = {
    "repeated_read": "Read the same lines {times} times with no edit to the file between: {subject}",
    "repeated_search": "Made an equivalent search {times} times with the same result: {subject}",
    "repeated_command": "Ran the same command {times} times with the same result and no edit between: {subject}",
}


@dataclass
class _Shown:
    """What a step printed. Most outputs are never compared, so they are taken apart only when asked."""

    step: int
    output: str

    @cached_property
    def lines(self) -> set[tuple[str, str]]:
        """Each line's number, if it was printed, and its text."""
        parts = (_NUMBERED_LINE.match(line) for line in output_lines(self.output))
        return {(part["number"] or "", (part["file"] or "") + part["text"]) for part in parts if part}

    @cached_property
    def texts(self) -> set[str]:
        return {text for _, text in self.lines}

    def share_of(self, later: "_Shown") -> float:
        """Return the share of a later output's lines that this one showed. A line that gains a number is new."""
        if later.output == self.output:
            return 1.0
        seen = sum((number, text) in self.lines if number else text in self.texts for number, text in later.lines)
        return seen / len(later.lines) if later.lines else 1.0


class _Memory:
    """Earlier reads, searches and commands.

    `read`, `search` and `command` return the earlier step that a step repeats, or else remember the step.
    """

    def __init__(self, root: str | None) -> None:
        self.enters_root = f"cd {root} && "
        self.views: dict[str, deque[tuple[Region, _Shown]]] = {}
        self.searches: dict[str, _Shown] = {}
        self.commands: dict[str, _Shown] = {}
        # Reads and searches whose reply the log lacks. The same call gives the same only while nothing else is done.
        self.unanswered: dict[str, int] = {}

    def read(self, step: Step, action: Action) -> int | None:
        shown = _Shown(step.number, step.output or "")
        originals = [self._covering(region, shown) for region in action.reads]
        if all(originals):
            return originals[0]
        for region in action.reads:
            self.views.setdefault(region.path, deque(maxlen=VIEWS_REMEMBERED)).append((region, shown))
        return None

    def _covering(self, region: Region, shown: _Shown) -> int | None:
        # The output is compared too, since a long file is often cut short.
        if not region.exact and not shown.output.strip():
            return None
        views = [view for earlier, view in self.views.get(region.path, ()) if _contains(earlier, region)]
        return next((view.step for view in views if view.share_of(shown) >= SEEN_SHARE), None)

    def search(self, step: Step, key: str) -> int | None:
        shown, earlier = _Shown(step.number, step.output or ""), self.searches.get(key)
        if earlier and earlier.share_of(shown) == 1 and len(earlier.texts) == len(shown.texts):
            return earlier.step
        self.searches[key] = shown
        return None

    def command(self, step: Step, text: str) -> int | None:
        key, output = " ".join(text.split()).removeprefix(self.enters_root).replace(" 2>&1", ""), step.output or ""
        earlier = self.commands.get(key)
        if earlier and (earlier.output == output or normalise_output(earlier.output) == normalise_output(output)):
            return earlier.step
        self.commands[key] = _Shown(step.number, output)
        return None

    def forget(self, action: Action) -> None:
        """Forget what a change made out of date. Its own command is kept, since making it again is a repeat."""
        for path in (*action.edited, *action.touched):
            self.views.pop(path, None)
        self.searches.clear()
        self.unanswered.clear()
        self.commands = {key: shown for key, shown in self.commands.items() if shown.step == action.step}


def _contains(outer: Region, inner: Region) -> bool:
    ends_within = outer.last is None or (inner.last is not None and inner.last <= outer.last)
    return not inner.exact or ((outer.first or 1) <= (inner.first or 1) and ends_within)


def repeats(run: Run, actions: Sequence[Action]) -> Iterator[Finding]:
    """Yield a finding for each read, search or command that was repeated with the same result."""
    # A subagent starts with no knowledge of what the others have seen.
    memories: dict[int | None, _Memory] = defaultdict(lambda: _Memory(run.root))
    groups: dict[tuple[FindingKind, int], list[Step]] = {}
    for step, action in zip(run.steps, actions, strict=True):
        # Between two requests, the user may have changed anything.
        if step.user:
            memories.clear()
        kind, original = _repeat(step, action, memories[step.subagent])
        if original:
            groups.setdefault((kind, original), [run.steps[original - 1]]).append(step)
        elif action.edited or action.touched or action.kind == "setup":
            for memory in memories.values():
                memory.forget(action)
    for (kind, _), group in groups.items():
        subject = first_line(group[-1].call_text)
        detail = _DETAILS[kind].format(times=len(group), subject=subject)
        if kind == "repeated_read" and len({actions[step.number - 1].reads for step in group}) > 1:
            again = counted(len(group) - 1, "more read")
            detail = f"Made {again} of lines that step {group[0].number} had shown: {subject}"
        yield Finding(kind=kind, steps=tuple(step.number for step in group), detail=detail, evidence=call_quotes(group))


def reruns_without_output(run: Run) -> int:
    """Count the most reruns of one command whose output is not logged. Each may have failed as the first did."""
    unanswered = (step for step in run.steps if step.call and step.call.kind == "shell" and step.output is None)
    return max(Counter(step.call_text for step in unanswered).values(), default=1) - 1


def _repeat(step: Step, action: Action, memory: _Memory) -> tuple[FindingKind, int | None]:
    call = step.call
    if call is None or call.kind in ("note", "submit") or step.rejected:
        return "repeated_command", None
    if call.kind not in ("read", "search"):
        memory.unanswered.clear()
    elif step.output is None:
        first = memory.unanswered.setdefault(call.text, step.number)
        return "repeated_read" if call.kind == "read" else "repeated_search", first if first < step.number else None
    if step.output is None:
        return "repeated_command", None
    # Two edits that the log describes alike, without their content, need not be the same.
    if action.edited and any(edit.kind != "undo" and edit.old is edit.new is None for edit in call.edits):
        return "repeated_command", None
    if action.kind == "read" and action.reads:
        return "repeated_read", memory.read(step, action)
    if action.kind == "search" and action.search:
        return "repeated_search", memory.search(step, action.search)
    if action.kind == "other" and not action.failed and _WAITS_OR_MOVES.search(call.text):
        return "repeated_command", None
    return "repeated_command", memory.command(step, call.text)
