"""Codex CLI rollouts."""

import re

from judge.fileio import Json, Object
from judge.fileio.values import as_object, dig, has, objects, string, text_of
from judge.readers.formats.messages import add_item
from judge.readers.transcript import ReaderTraits, Session, Transcript
from judge.readers.usage import Tokens
from judge.records import EndedBy

_ROW_TYPES = ("session_meta", "response_item", "turn_context", "event_msg")
_ENDINGS: dict[str, EndedBy | None] = {
    "task_started": None,
    "task_complete": "submitted",
    "turn_aborted": "interrupted",
    "error": "error",
}
_INJECTED = r"\s*(?:<(?:environment_context|user_instructions|turn_aborted|recommended_plugins)|# AGENTS\.md)"

TRAITS = ReaderTraits(fresh_shell=True, attended=True)


def recognises(data: Json) -> bool:
    """Return whether the first row opens a Codex rollout."""
    opening = dig(data, 0)
    # Rollouts from before the `payload` envelope open with the session's id and instructions.
    is_early = has(opening, "id", "timestamp", "instructions")
    return is_early or (has(opening, "payload") and opening.get("type") in _ROW_TYPES)


def session(data: Json, path: str) -> Session | None:
    """Return the rollout's thread, with the thread that started it if it is a subagent's."""
    meta = as_object(dig(data, 0, "payload"))
    parent = meta.get("parent_thread_id") or dig(meta, "source", "subagent", "thread_spawn", "parent_thread_id")
    return Session(str(meta["id"]), string(parent)) if meta.get("id") else None


def read(data: Json) -> Transcript:
    """Read a Codex rollout into a transcript."""
    log = Transcript("codex")
    cwd, counted = None, Tokens()
    for row in objects(data):
        payload = as_object(row.get("payload")) or row
        log.meter.clock(row.get("timestamp"))
        if row.get("type") in ("session_meta", "turn_context"):
            cwd = string(payload.get("cwd")) or cwd
            log.harness_version = log.harness_version or string(payload.get("cli_version"))
            log.root, log.model = log.root or cwd, string(payload.get("model")) or log.model
        elif payload.get("type") == "token_count":
            counted = _bill(log, payload, counted)
        elif row.get("type") == "event_msg":
            _note_ending(log, str(payload.get("type")))
        elif payload.get("role") in (None, "assistant"):
            add_item(log, payload, cwd)
        elif payload["role"] == "user" and not re.match(_INJECTED, text := text_of(payload.get("content"))):
            log.hear(text)
    return log


def _note_ending(log: Transcript, event: str) -> None:
    # A turn that failed is also logged as complete.
    if event in _ENDINGS and (event, log.ended_by) != ("task_complete", "error"):
        log.ended_by = _ENDINGS[event]


def _bill(log: Transcript, event: Object, before: Tokens) -> Tokens:
    """Count the growth of the running token total as one call, and return the new total.

    Codex also logs the total when nothing was spent.
    """
    now = Tokens.of(dig(event, "info", "total_token_usage"))
    if not now.input or now == before:
        return before
    if now.input < (before.input or 0):
        before = Tokens()
    sent, cached, output = ((new or 0) - (old or 0) for new, old in zip(now[:3], before[:3], strict=True))
    log.meter.bill(Tokens(sent, cached, output, model=log.model))
    return now
