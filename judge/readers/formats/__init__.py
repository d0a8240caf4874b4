"""The log formats, each recognised by its content."""

from collections.abc import Sequence
from functools import cache
from importlib import import_module
from importlib.metadata import entry_points
from typing import Protocol, cast

from judge.errors import JudgeError
from judge.fileio import Json
from judge.fileio.values import dig
from judge.readers.transcript import ReaderTraits, Session, Transcript
from judge.records import Run

UNKNOWN = (
    "it is not in a known log format. Convert it to a list of chat messages and name it in a manifest "
    "(a row a run, with system, task_id and trajectory); see docs/formats.md"
)
# Names that would tell a judge whose run it is rating.
MAKERS_AND_HARNESSES = (
    "anthropic", "chatgpt", "claude", "cline", "codex", "copilot", "deepseek", "devstral", "gemini", "gemma", "glm-",
    "gpt-", "junie", "kimi", "llama", "mini-swe-agent", "mistral", "moatless", "openai", "opencode",
    "openhands", "qwen", "swe-agent", "sweagent",
)  # fmt: skip
_FRESH_SHELL_IN_VERSION_3 = ("mini-swe-agent", "codex", "codex-exec", "gemini-cli", "inspect")
# The most particular first: several of these formats hold a list of chat messages.
_BUILT_IN = (
    "mini_swe_agent",
    "swe_agent",
    "atif",
    "trae",
    "inspect_ai",
    "gemini_cli",
    "gemini_stream",
    "junie",
    "codex",
    "codex_exec",
    "opencode",
    "opentelemetry",
    "copilot_cli",
    "pi",
    "qwen_code",
    "cursor",
    "claude_code",
    "openhands",
    "cline",
    "chat",
)


class Reader(Protocol):
    """What a log format's module provides. `data` is parsed JSON, the list of rows of JSON Lines, or else text."""

    def recognises(self, data: Json) -> bool:
        """Return whether this is one run in the format. It may be given only the start of a log."""

    def read(self, data: Json) -> Transcript:
        """Read a log that `recognises` has accepted."""


def find_reader(data: Json) -> Reader | None:
    """Return the first reader that recognises the data. Plug-ins are tried before the built-in readers."""
    for reader in _readers():
        if reader.recognises(data):
            return reader
    return None


def holds_runs(data: Json) -> bool:
    """Return whether the data holds several runs, or is a list whose items are whole runs."""
    reader = find_reader(data)
    if reader and hasattr(reader, "split"):
        return len(reader.split(data)) > 1
    return isinstance(data, list) and any(map(is_row, data[:3]))


def runs_in(data: Json) -> list[Json]:
    """Return the runs in data that `holds_runs`."""
    reader = find_reader(data)
    return list(reader.split(data) if reader and hasattr(reader, "split") else data)


def is_row(data: Json) -> bool:
    """Return whether this is a run that may be one row of a file of many."""
    reader = find_reader(data) if isinstance(data, dict) else None
    return reader is not None and not _traits(reader).whole_file


def session_of(data: Json, path: str) -> Session | None:
    """Return a log's session and its parent's, in a format whose subagents have logs of their own.

    The start of the log is enough. A log with a parent is one of the `parts` of its topmost ancestor.
    """
    for candidate in (data, [data]):
        if reader := find_reader(candidate):
            found: Session | None = reader.session(candidate, path) if hasattr(reader, "session") else None
            return found
    return None


def read_log(data: Json, parts: Sequence[Json] = ()) -> Transcript:
    """Read one run with the reader that recognises it; raise if there is none.

    `parts` are the log's other files, for a reader that has a `join(data, parts)`.
    """
    # JSON Lines of one row parse as that row, and an export may wrap one run in a list.
    for candidate in (data, [data], dig(data, 0) if isinstance(data, list) and len(data) == 1 else None):
        if reader := find_reader(candidate):
            try:
                join = getattr(reader, "join", None)
                log = reader.read(join(candidate, list(parts)) if join and parts else candidate)
            except (AttributeError, LookupError, TypeError, ValueError, ArithmeticError, RecursionError) as error:
                raise JudgeError(f"it starts like a known format but breaks it ({error!r:.200})") from error
            return _finished(log, _traits(reader))
    raise JudgeError("it is not valid JSON" if isinstance(data, str) and data.lstrip()[:1] in ("{", "[") else UNKNOWN)


@cache
def all_traits() -> tuple[ReaderTraits, ...]:
    """Return what each reader declares, plug-ins included."""
    return tuple(map(_traits, _readers()))


def with_traits(run: Run) -> Run:
    """Give a stored run the traits of its format. Runs in a study of version 3 do not record them."""
    lacks = not run.fresh_shell and run.format in _FRESH_SHELL_IN_VERSION_3
    return run.model_copy(update={"fresh_shell": True}) if lacks else run


def _finished(log: Transcript, traits: ReaderTraits) -> Transcript:
    """Complete a transcript with what holds for every log of its format."""
    log.finish()
    log.fresh_shell |= traits.fresh_shell
    log.meter.timeline.attended |= traits.attended
    if traits.always_ends and log.drafts and log.ended_by is None:
        log.lacks_ending()
    return log


def _traits(reader: Reader) -> ReaderTraits:
    return getattr(reader, "TRAITS", ReaderTraits())


@cache
def _readers() -> tuple[Reader, ...]:
    plugins = [point.load() for point in sorted(entry_points(group="judge.readers"), key=lambda point: point.name)]
    return (*plugins, *(cast(Reader, import_module(f"{__name__}.{module}")) for module in _BUILT_IN))
