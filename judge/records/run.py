"""A run as every later stage sees it, whichever harness logged it."""

from typing import Literal

from judge.errors import JudgeError
from judge.records.base import Record

# `other` is a known tool that neither changes files nor runs code. `unknown` may have done anything.
CallKind = Literal["shell", "read", "search", "edit", "note", "submit", "other", "unknown"]
Shell = Literal["posix", "powershell", "cmd"]
EndedBy = Literal["submitted", "limit", "timeout", "error", "interrupted"]


class FileEdit(Record):
    """One change that an editing tool was asked to make."""

    path: str
    # `write` gives a file its whole content; `change` is an edit whose content the log does not show.
    kind: Literal["write", "replace", "insert", "delete", "undo", "change"]
    old: str | None = None
    new: str | None = None
    lines: tuple[int, int] | None = None


class ToolCall(Record):
    """A call in harness-neutral terms, so that only readers know tools by name."""

    tool: str
    kind: CallKind
    # For `shell`, exactly the script that ran. Otherwise the call with its arguments, as a person would read it.
    text: str
    # The language of a `shell` call's script.
    shell: Shell = "posix"
    cwd: str | None = None
    # What a `read` or `search` looked at, as logged. Lines count from 1; an open end is None.
    path: str | None = None
    lines: tuple[int, int | None] | None = None
    query: str | None = None
    edits: tuple[FileEdit, ...] = ()


class Step(Record):
    """One tool call with the text that led to it, or a message with no call."""

    number: int
    # What the user said since the step before. The first request is not here: it is the run's `prompt`.
    user: str = ""
    # Which subagent took the step, counted from 1, or None for the main agent. Each has a context of its own.
    subagent: int | None = None
    text: str = ""
    thinking: str = ""
    call: ToolCall | None = None
    # What the agent got back, without the harness's wrapping. None when the log holds no reply.
    output: str | None = None
    exit_code: int | None = None
    # The tool itself refused, broke or timed out: a failed edit changed nothing.
    failed: bool = False
    # The harness threw this reply away, so nothing in it ran.
    rejected: bool = False

    @property
    def call_text(self) -> str:
        """The text of the step's call, which is empty if it made none."""
        return self.call.text if self.call else ""


class Task(Record):
    """The problem that the agent was given, with the reference (gold) patch if it is known."""

    task_id: str
    issue: str | None = None
    gold: str | None = None
    # The diff that adds the benchmark's hidden tests.
    test_patch: str | None = None
    benchmark: str | None = None
    repository: str | None = None
    base_commit: str | None = None
    language: str | None = None
    difficulty: str | None = None


class Outcome(Record):
    """How a run ended, and what the benchmark's tests said of its patch."""

    resolved: bool | None = None
    ended_by: EndedBy | None = None
    tests_fixed: int | None = None
    tests_still_failing: int | None = None
    tests_broken: int | None = None
    # Names are capped; the counts above are not.
    still_failing: tuple[str, ...] = ()
    broken: tuple[str, ...] = ()


class Usage(Record):
    """The model calls, tokens, money and time that a run used."""

    model_calls: int | None = None
    # Includes the cached tokens, in every format.
    input_tokens: int | None = None
    cached_tokens: int | None = None
    output_tokens: int | None = None
    cost_usd: float | None = None
    estimated_cost_usd: float | None = None
    seconds: float | None = None
    # Without the waits for the user.
    active_seconds: float | None = None


class Run(Record):
    """One attempt by one system at one task. Its text is already redacted and holds no lone surrogates."""

    system: str
    task: Task
    attempt: str | None = None
    format: str
    model: str | None = None
    harness_version: str | None = None
    # In UTC, as 2026-01-31T09:30:00Z.
    started_at: str | None = None
    # The name of the folder that the agent worked in.
    project: str | None = None
    # The place that the log came from, and a hash of its content: together they tell a changed log from another log.
    origin: str
    log_hash: str
    # The repository's absolute path in the agent's sandbox.
    root: str | None = None
    # The harness starts every command in a new shell, so that a `cd` is forgotten.
    fresh_shell: bool = False
    # The log is of a program that people use for their everyday work, as well as on benchmarks.
    attended: bool = False
    # The first request as the agent got it, with the harness's rules around the issue.
    prompt: str | None = None
    steps: tuple[Step, ...]
    # Part of the log is lost, so the run may have had more steps than these.
    incomplete: bool = False
    # None when no patch was found; "" when the agent changed nothing.
    patch: str | None = None
    # No patch was given, and this one was put together from the edits.
    patch_rebuilt: bool = False
    outcome: Outcome = Outcome()
    # What the log says of the error that ended the run, if one did.
    error: str | None = None
    usage: Usage = Usage()
    # Which of "issue", "patch" and "outcome" came from outside the log. None where the reader did not say.
    given: tuple[str, ...] | None = None
    warnings: tuple[str, ...] = ()

    @property
    def run_id(self) -> str:
        return make_run_id(self.system, self.task.task_id, self.attempt)

    def as_given(self) -> "Run":
        """Return the run as it was read, without the patch that measuring may have put together for it."""
        return self.model_copy(update={"patch": None, "patch_rebuilt": False}) if self.patch_rebuilt else self


class Unreadable(Record):
    """A log that gave no review, and why."""

    place: str
    cause: str
    # The system in whose folder or manifest the log was found.
    system: str | None = None


def make_run_id(system: str, task_id: str, attempt: str | None) -> str:
    """Return `SYSTEM/TASK`, with `~ATTEMPT` if there is one."""
    return f"{system}/{task_id}" if attempt is None else f"{system}/{task_id}~{attempt}"


def check_system(name: str) -> None:
    """Raise JudgeError if the name cannot be a system's.

    A slash ends the system in a run id, and a bar joins the values of a filter, so neither is allowed.
    """
    if not name.strip() or "/" in name or "|" in name:
        raise JudgeError(f"{name!r} cannot name a system: a name must not be empty or hold '/' or '|'.")
