"""What a reader makes of one log, before anything beside the log is looked at."""

from dataclasses import dataclass, field
from pathlib import PureWindowsPath
from typing import NamedTuple

from judge.fileio import Json
from judge.fileio.values import name
from judge.readers.prompts import is_automatic
from judge.readers.tools import ToolReply, Window, asks_user, polled_job, started_job, to_call, unwrap
from judge.readers.usage import Meter
from judge.records import EndedBy, Outcome, Step, Task, ToolCall


class LogPart(NamedTuple):
    """A kind of file that is part of another log, such as a subagent's."""

    # Text that every such path holds. It is looked for first, because most paths lack it.
    marker: str
    # Matches the whole path.
    pattern: str
    example: str
    # The path of its log without the suffix, from the pattern's groups.
    log: str = r"\1"


class Session(NamedTuple):
    """The id that a harness gave a log, and for a subagent's log, the id of the session that started it."""

    id: str
    parent: str | None = None


class ReaderTraits(NamedTuple):
    """What a reader may declare of its harness, as `TRAITS` in its module. Patterns match a whole lower-case name."""

    # Files that are logs by their name alone, and files that look like logs but are none.
    file_patterns: tuple[str, ...] = ()
    ignored_patterns: tuple[str, ...] = ()
    part_patterns: tuple[LogPart, ...] = ()
    # Each command starts in a new shell, so that a `cd` is forgotten.
    fresh_shell: bool = False
    # A person usually sits at it, so that a long silence is a wait for them.
    attended: bool = False


@dataclass
class Draft:
    """A step that may still be waiting for its reply."""

    text: str
    thinking: str
    call: ToolCall | None = None
    user: str = ""
    replies: list[ToolReply] = field(default_factory=list)
    rejected: bool = False
    polls: str | None = None


@dataclass
class Transcript:
    """What a reader has taken from one log, before the files beside the log are looked at.

    A reader calls `say`, `call`, `answer` and `hear` in the log's order, and sets the fields that the log gives.
    """

    format: str
    task_id: str | None = None
    attempt: str | None = None
    task: Task | None = None
    prompt: str | None = None
    model: str | None = None
    harness_version: str | None = None
    root: str | None = None
    # Where the next command will run, for a log that says so only after each command.
    cwd: str | None = None
    fresh_shell: bool = False
    patch: str | None = None
    outcome: Outcome = field(default_factory=Outcome)
    ended_by: EndedBy | None = None
    # Part of the log is lost, so the run may have had more steps than these.
    incomplete: bool = False
    meter: Meter = field(default_factory=Meter)
    warnings: list[str] = field(default_factory=list)
    drafts: list[Draft] = field(default_factory=list)
    _heard: list[str] = field(default_factory=list)
    _text: list[str] = field(default_factory=list)
    _thinking: list[str] = field(default_factory=list)
    _calls: dict[str | None, Draft] = field(default_factory=dict)
    _early: dict[str | None, ToolReply] = field(default_factory=dict)
    _jobs: dict[str, Draft] = field(default_factory=dict)

    @property
    def started_at(self) -> str | None:
        """The log's earliest time in UTC, as 2026-01-31T09:30:00Z."""
        return self.meter.timeline.started_at()

    @property
    def project(self) -> str | None:
        """The name of the folder that the agent worked in."""
        return PureWindowsPath(self.root or "").name or None

    def say(self, text: str = "", thinking: str = "") -> None:
        """Record the model's words and thinking, which become part of its next step."""
        if text := text.strip():
            self._text.append(text)
        if thinking := thinking.strip():
            self._thinking.append(thinking)
        self.meter.timeline.work()

    def hear(self, text: str) -> None:
        """Record what the user said. The first message is the prompt, and a later one goes with the next step."""
        self.end_turn()
        if not self.drafts and not self.prompt:
            self.prompt = text
        elif is_automatic(text):
            return
        elif text.strip() and (self.drafts or text != self.prompt):
            self._heard.append(text.strip())
        self.meter.timeline.wait()

    def end_turn(self) -> None:
        """Make a step of any words that led to no call."""
        if self._text or self._thinking:
            self._draft()

    def call(self, tool: Json, arguments: Json, call_id: Json = None, cwd: str | None = None) -> None:
        """Add a step for a tool call, given the tool's name and arguments as they were logged."""
        self.add(to_call(str(tool), arguments, cwd or self.cwd), call_id).polls = polled_job(str(tool), arguments)

    def add(self, call: ToolCall, call_id: Json = None) -> Draft:
        """Add a step for a call that is already converted. If its id was used before, replies now go to this call."""
        draft = self._calls[name(call_id)] = self._draft(call)
        self.meter.timeline.work()
        if early := self._early.pop(name(call_id), None):
            self.answer(early.output, call_id, early.exit_code, early.failed)
        return draft

    def answer(self, output: str, call_id: Json = None, exit_code: int | None = None, failed: bool = False) -> None:
        """Record the reply to the call with this id, or with no id, to the last call that had none."""
        # A quick tool's reply can be written before its call.
        if call_id is not None and name(call_id) not in self._calls:
            self._early[name(call_id)] = ToolReply(output, exit_code, failed)
        if not self.awaits(call_id) or (draft := self._calls[name(call_id)]).call is None:
            return
        reply = unwrap(draft.call, ToolReply(output, exit_code, failed))
        draft.replies.append(reply)
        if asks_user(draft.call.tool):
            self.meter.timeline.wait()
        self.meter.timeline.work()
        if draft.polls is not None and (command := self._jobs.get(draft.polls)):
            command.replies.append(reply)
        elif draft.call.kind == "shell" and reply.exit_code is None:
            self._jobs[started_job(output)] = draft

    def has_thought(self, thinking: str) -> bool:
        """Return whether this is the model's latest thinking, which some logs repeat with each call."""
        latest = self._thinking or [draft.thinking for draft in self.drafts[-20:] if draft.thinking]
        return bool(latest) and latest[-1].endswith(thinking.strip())

    def awaits(self, call_id: Json = None) -> bool:
        """Return whether the call with this id has been made and has no reply yet."""
        return name(call_id) in self._calls and not self._calls[name(call_id)].replies

    def reject(self, complaint: str | None) -> None:
        """Record that the harness refused what the model has just said, with its error message if there is one."""
        draft = self._draft()
        draft.rejected = True
        if complaint is not None:
            draft.replies.append(ToolReply(complaint))

    def steps(self) -> tuple[Step, ...]:
        """End the turn and return the finished steps, numbered from 1."""
        self.end_turn()
        window = Window()
        return tuple(window.follow(_step(number, draft)) for number, draft in enumerate(self.drafts, 1))

    def _draft(self, call: ToolCall | None = None) -> Draft:
        text, thinking, user = ("\n\n".join(parts) for parts in (self._text, self._thinking, self._heard))
        self.drafts.append(Draft(text, thinking, call, user))
        self._text, self._thinking, self._heard = [], [], []
        return self.drafts[-1]


def _step(number: int, draft: Draft) -> Step:
    last = draft.replies[-1] if draft.replies else ToolReply("")
    return Step(
        number=number,
        user=draft.user,
        text=draft.text,
        thinking=draft.thinking,
        call=draft.call,
        output="\n".join(reply.output for reply in draft.replies if reply.output) if draft.replies else None,
        exit_code=last.exit_code,
        failed=last.failed,
        rejected=draft.rejected,
    )
