"""What a reader makes of one log, before anything beside the log is looked at."""

import re
from dataclasses import dataclass, field
from pathlib import PureWindowsPath
from typing import NamedTuple

from judge.fileio import Json
from judge.fileio.values import as_object, name, text_of
from judge.readers.tools import (
    ToolReply,
    Window,
    family_of,
    only_looks,
    polled_job,
    says_no_such_tool,
    started_job,
    to_call,
    unwrap,
)
from judge.readers.usage import Meter
from judge.readers.user_messages import typed_by_user
from judge.records import CallKind, EndedBy, Outcome, Step, Task, ToolCall
from judge.records.run import Shell

_WORKTREES = r"[/\\](?:\.claude[/\\]|\.)worktrees[/\\]"
NO_ENDING = "The log stops before the run's end."
NO_SUBAGENT = "A subagent's log is missing, so its steps, model calls and tokens are not counted."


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
    # A fork is a run of its own, which may start with a copy of this session's rows.
    forked_from: str | None = None
    # Where a fork does not name its original: an id of the first message, which the two share.
    opening: str | None = None
    # The log opens with a summary of earlier work, so its first message may lie anywhere in the original.
    starts_midway: bool = False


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
    # Every whole log shows how its run ended, so one that does not is incomplete.
    always_ends: bool = False
    # A log is always a whole file, even if it is one JSON object in a file named `.jsonl`.
    whole_file: bool = False


@dataclass
class Draft:
    """A step that may still be waiting for its reply."""

    text: str
    thinking: str
    call: ToolCall | None = None
    user: str = ""
    replies: list[ToolReply] = field(default_factory=list)
    rejected: bool = False
    subagent: int | None = None
    polls: str | None = None
    # The replies hold all of a command's output, so later polls add nothing.
    is_complete: bool = False

    def reclassify(self, kind: CallKind) -> None:
        """Change the call's kind, for what only the rest of the log shows."""
        self.call = self.call and self.call.model_copy(update={"kind": kind})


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
    # The shell that runs commands, if the log names it.
    shell: Shell | None = None
    fresh_shell: bool = False
    patch: str | None = None
    outcome: Outcome = field(default_factory=Outcome)
    ended_by: EndedBy | None = None
    # What the log says of the last error that stopped the agent. It counts only if the run ended by an error.
    error: str | None = None
    # Part of the log is lost, so the run may have had more steps than these.
    incomplete: bool = False
    meter: Meter = field(default_factory=Meter)
    warnings: list[str] = field(default_factory=list)
    drafts: list[Draft] = field(default_factory=list)
    _heard: list[str] = field(default_factory=list)
    _text: list[str] = field(default_factory=list)
    _thinking: list[str] = field(default_factory=list)
    # Calls and replies, by agent and call id.
    _calls: dict[tuple[str | None, str | None], Draft] = field(default_factory=dict)
    _early: dict[tuple[str | None, str | None], ToolReply] = field(default_factory=dict)
    _jobs: dict[str, Draft] = field(default_factory=dict)
    _subagent: str | None = None
    _subagent_numbers: dict[str, int] = field(default_factory=dict)
    # The calls that started a subagent none of whose steps has been seen, and whether that subagent only looks.
    _delegations: list[tuple[Draft, bool]] = field(default_factory=list)
    # Some logs show what a subagent was asked as if the user had said it.
    _delegated_requests: set[str] = field(default_factory=set)

    @property
    def started_at(self) -> str | None:
        """The log's earliest time in UTC, as 2026-01-31T09:30:00Z."""
        return self.meter.timeline.started_at()

    @property
    def project(self) -> str | None:
        """The name of the folder that the agent worked in, or of the repository that holds it as a worktree."""
        return PureWindowsPath(re.split(_WORKTREES, self.root or "")[0]).name or None

    def say(self, text: str = "", thinking: str = "") -> None:
        """Record the model's words and thinking, which become part of its next step."""
        if text := text.strip():
            self._text.append(text)
        if thinking := thinking.strip():
            self._thinking.append(thinking)
        self.meter.timeline.work()

    def hear(self, text: str) -> bool:
        """Record a message in the user's name, and return whether they wrote it.

        The first is the prompt, and a later one goes with the next step.
        """
        self.end_turn()
        text = typed_by_user(text)
        if not text or self._subagent or text in self._delegated_requests:
            return False
        if not self.drafts and not self.prompt:
            self.prompt = text
        elif self.drafts or text != self.prompt:
            self._heard.append(text.strip())
        self.meter.timeline.wait()
        return True

    def switch_to(self, subagent: Json) -> None:
        """Record that what follows is the work of the subagent with this id, or with None, of the main agent."""
        if name(subagent) != self._subagent:
            self.end_turn()
            self._subagent = name(subagent)

    def end_turn(self) -> None:
        """Make a step of any words that led to no call."""
        if self._text or self._thinking:
            self._draft()

    def set_ending(self, ended_by: EndedBy | None) -> None:
        """Record how the main agent has stopped, or with None that it is at work. A subagent does not end the run."""
        if not self._subagent:
            self.ended_by = ended_by

    def end(self, ended_by: EndedBy) -> None:
        """Record how the run ended as a file beside the log tells it, which explains a log that just stops."""
        self.ended_by = ended_by
        if NO_ENDING in self.warnings:
            self.warnings.remove(NO_ENDING)
            self.incomplete = any("damaged" in warning for warning in self.warnings)

    def lacks_ending(self) -> None:
        """Record that the log stops where a whole one would go on."""
        self.incomplete = True
        self.warnings.append(NO_ENDING)

    def call(self, tool: Json, arguments: Json, call_id: Json = None, cwd: str | None = None) -> Draft:
        """Add a step for a tool call, given the tool's name and arguments as they were logged."""
        draft = self.add(to_call(str(tool), arguments, cwd or self.cwd, self.shell), call_id)
        draft.polls = polled_job(str(tool), arguments)
        if family_of(str(tool)) == "delegate":
            self._delegations.append((draft, only_looks(str(tool), arguments)))
            self._delegated_requests.add(text_of(as_object(arguments).get("prompt")))
        return draft

    def add(self, call: ToolCall, call_id: Json = None) -> Draft:
        """Add a step for a call that is already converted. If its id was used before, replies now go to this call."""
        draft = self._calls[self._key(call_id)] = self._draft(call)
        if self._subagent and call.kind == "submit":
            draft.reclassify("note")
        self.meter.timeline.work()
        if early := self._early.pop(self._key(call_id), None):
            self.answer(early.output, call_id, early.exit_code, early.failed)
        return draft

    def answer(self, output: str, call_id: Json = None, exit_code: int | None = None, failed: bool = False) -> None:
        """Record the reply to the call with this id, or with no id, to the last call that had none."""
        # A quick tool's reply can be written before its call.
        if call_id is not None and self._key(call_id) not in self._calls:
            self._early[self._key(call_id)] = ToolReply(output, exit_code, failed)
        if (draft := self.pending(call_id)) is None or draft.call is None:
            return
        reply = unwrap(draft.call, ToolReply(output, exit_code, failed))
        draft.replies.append(reply)
        if family_of(draft.call.tool) == "question":
            self.meter.timeline.wait()
        self.meter.timeline.work()
        if draft.polls is not None and (command := self._jobs.get(draft.polls)):
            command.replies += [] if command.is_complete else [reply]
            self._jobs[started_job(output) or draft.polls] = command
        elif draft.call.kind == "shell" and reply.exit_code is None:
            self._jobs[started_job(output)] = draft
        elif draft.call.kind == "unknown" and says_no_such_tool(output):
            draft.reclassify("other")
            draft.replies[-1] = reply._replace(failed=True)

    def is_running(self, job: str) -> bool:
        """Return whether a reply has said that a command goes on running under this id."""
        return job in self._jobs

    def has_thought(self, thinking: str) -> bool:
        """Return whether this is the model's latest thinking, which some logs repeat with each call."""
        latest = self._thinking or [draft.thinking for draft in self.drafts[-20:] if draft.thinking]
        return bool(latest) and latest[-1].endswith(thinking.strip())

    def awaits(self, call_id: Json = None) -> bool:
        """Return whether the call with this id has been made and has no reply yet."""
        return self.pending(call_id) is not None

    def pending(self, call_id: Json = None) -> Draft | None:
        """Return the step of the call with this id, if it has no reply yet."""
        draft = self._calls.get(self._key(call_id))
        return draft if draft and not draft.replies else None

    def reject(self, complaint: str | None) -> None:
        """Record that the harness refused what the model has just said, with its error message if there is one."""
        draft = self._draft()
        draft.rejected = True
        if complaint is not None:
            draft.replies.append(ToolReply(complaint))

    def finish(self) -> None:
        """End the turn, and mark as unknown each call of a subagent whose steps the log lacks."""
        self.end_turn()
        for draft, only_looked in self._delegations:
            if not any(reply.failed for reply in draft.replies):
                self.warnings.append(NO_SUBAGENT)
                draft.reclassify("other" if only_looked else "unknown")
        self._delegations = []

    def steps(self) -> tuple[Step, ...]:
        """End the turn and return the finished steps, numbered from 1."""
        self.end_turn()
        window = Window()
        return tuple(window.follow(_step(number, draft)) for number, draft in enumerate(self.drafts, 1))

    def _key(self, call_id: Json) -> tuple[str | None, str | None]:
        return self._subagent, name(call_id)

    def _draft(self, call: ToolCall | None = None) -> Draft:
        draft = Draft("\n\n".join(self._text), "\n\n".join(self._thinking), call)
        self._text, self._thinking = [], []
        if not self._subagent:
            draft.user, self._heard = "\n\n".join(self._heard), []
        else:
            if self._subagent not in self._subagent_numbers:
                del self._delegations[-1:]
            draft.subagent = self._subagent_numbers.setdefault(self._subagent, len(self._subagent_numbers) + 1)
        self.drafts.append(draft)
        return draft


def _step(number: int, draft: Draft) -> Step:
    last = draft.replies[-1] if draft.replies else ToolReply("")
    return Step(
        number=number,
        user=draft.user,
        subagent=draft.subagent,
        text=draft.text,
        thinking=draft.thinking,
        call=draft.call,
        output="\n".join(reply.output for reply in draft.replies if reply.output) if draft.replies else None,
        exit_code=last.exit_code,
        failed=last.failed,
        rejected=draft.rejected,
    )
