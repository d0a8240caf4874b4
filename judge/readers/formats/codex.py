"""Codex CLI rollouts."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

from judge.fileio import Json, Object
from judge.fileio.values import as_object, dig, first, has, name, objects, string, text_of
from judge.readers.formats.codex_forks import COPIED, own_rows
from judge.readers.formats.codex_script import add_script, is_notice, recorded_command, script_in
from judge.readers.formats.messages import add_item
from judge.readers.formats.subagents import SUBAGENT, interleave
from judge.readers.tools import shell_named
from judge.readers.transcript import Draft, ReaderTraits, Session, Transcript
from judge.readers.usage import Tokens
from judge.readers.user_messages import typed_by_user
from judge.records import EndedBy

_ROW_TYPES = ("session_meta", "response_item", "turn_context", "event_msg")
_ENDINGS: dict[str, EndedBy | None] = {
    "task_started": None,
    "task_complete": "submitted",
    "turn_aborted": "interrupted",
    "error": "error",
}
# Codex's own records of a command or a change that has ended, as events and as completed items.
_RECORDS = ("exec_command_end", "patch_apply_end", "CommandExecution", "FileChange")

TRAITS = ReaderTraits(
    fresh_shell=True,
    attended=True,
    ignored_patterns=(r"session_index\.jsonl", r"models_cache\.json"),
)


@dataclass
class _Thread:
    """What is known so far of the main agent or of one subagent."""

    cwd: str | None = None
    model: str | None = None
    is_fork: bool = False
    has_replied: bool = False
    logs_turns: bool = False
    counted: Tokens = field(default_factory=Tokens)
    # Scripts that wait for their output, and the records that came meanwhile.
    scripts: dict[str | None, str] = field(default_factory=dict)
    records: list[Object] = field(default_factory=list)
    # The commands of scripts that were still running when the script returned.
    running: dict[str, Draft] = field(default_factory=dict)


def recognises(data: Json) -> bool:
    """Return whether the first row opens a Codex rollout."""
    opening = dig(data, 0)
    # Rollouts from before the `payload` envelope open with the session's id and instructions.
    is_early = has(opening, "id", "timestamp", "instructions")
    return is_early or (has(opening, "payload") and opening.get("type") in _ROW_TYPES)


def session(data: Json, path: str = "") -> Session | None:
    """Return the rollout's thread, with the thread that started it if it is a subagent's."""
    meta = as_object(dig(data, 0, "payload"))
    parent = meta.get("parent_thread_id") or dig(meta, "source", "subagent", "thread_spawn", "parent_thread_id")
    return Session(str(meta["id"]), string(parent), string(meta.get("forked_from_id"))) if meta.get("id") else None


def join(data: Json, parts: list[Json]) -> Json:
    """Merge the rollouts of subagents into their parent's. A fork's parent only shows what the fork copied."""
    rollouts = {found: objects(rows) for rows in (data, *parts) if (found := session(rows))}
    by_id = {found.id: rows for found, rows in rollouts.items()}
    own = {found: own_rows(rows, by_id.get(found.forked_from or "")) for found, rows in rollouts.items()}
    if (main := session(data)) is None:
        return data
    subagents = {
        found.id: _work_of_subagent(rows)
        for found, rows in own.items()
        if found.parent and found.id not in (main.id, main.forked_from)
    }
    return interleave(own[main], subagents)


def read(data: Json) -> Transcript:
    """Read a Codex rollout into a transcript."""
    log = Transcript("codex")
    threads: dict[Json, _Thread] = defaultdict(_Thread)
    for row in own_rows(objects(data)):
        payload, thread = as_object(row.get("payload")) or row, threads[row.get(SUBAGENT)]
        log.meter.clock(row.get("timestamp"))
        if row.get("type") in ("session_meta", "turn_context"):
            thread.cwd = string(payload.get("cwd")) or thread.cwd
            thread.model = string(payload.get("model")) or thread.model
            thread.is_fork |= bool(payload.get("forked_from_id"))
            log.harness_version = log.harness_version or string(payload.get("cli_version"))
            log.root = log.root or thread.cwd
        elif payload.get("type") == "token_count":
            _bill(log, thread, as_object(payload.get("info")), is_copied=COPIED in row)
        elif row.get("type") == "event_msg":
            _note_event(log, thread, payload, is_main=SUBAGENT not in row)
        elif row.get("type") == "response_item" or payload is row:
            log.switch_to(row.get(SUBAGENT))
            _add_item(log, thread, payload)
    for subagent, thread in threads.items():
        for script in thread.scripts.values():
            log.switch_to(subagent)
            add_script(log, script, None, thread.cwd, thread.records)
    log.model = threads[None].model
    if threads[None].logs_turns and log.ended_by is None:
        log.lacks_ending()
    return log


def _work_of_subagent(rows: list[Object]) -> list[Object]:
    """Return a subagent's rows. A helper of the harness, such as one that reviews approvals, only costs tokens."""
    is_helper = has(dig(rows, 0, "payload", "source", "subagent"), "other")
    return [row for row in rows if not (is_helper and row.get("type") == "response_item")]


def _add_item(log: Transcript, thread: _Thread, item: Object) -> None:
    call_id = name(item.get("call_id"))
    if item.get("role") == "user":
        _hear(log, item)
    elif item.get("role") not in (None, "assistant") or is_notice(item):
        return
    elif (script := script_in(item.get("name"), first(item, "input", "arguments"))) is not None:
        thread.scripts[call_id], thread.has_replied = script, True
    elif call_id in thread.scripts:
        known = len(log.drafts)
        add_script(log, thread.scripts.pop(call_id), item.get("output"), thread.cwd, thread.records)
        thread.running |= {draft.call.text: draft for draft in log.drafts[known:] if draft.call and _is_open(draft)}
        thread.records = thread.records if thread.scripts else []
    else:
        add_item(log, item, thread.cwd)
        thread.has_replied = True
    # Older rollouts log no event when a turn starts or ends, and a copy made at the answer lacks the last one.
    is_answer = item.get("phase") == "final_answer" or not (item.get("phase") or thread.logs_turns)
    if item.get("role") == "assistant" and is_answer:
        log.set_ending("submitted")
    elif str(item.get("type")).endswith("_call"):
        log.set_ending(None)


def _is_open(draft: Draft) -> bool:
    return bool(draft.replies) and draft.replies[-1].exit_code is None and not draft.replies[-1].failed


def _hear(log: Transcript, message: Object) -> None:
    """Record a message, of whose parts some are context that Codex adds."""
    parts = [text_of(part) for part in objects(message.get("content"))] or [text_of(message.get("content"))]
    for part in parts:
        if part.startswith("<environment_context>") and (shell := re.search(r"<shell>([^<]*)</shell>", part)):
            log.shell = shell_named(shell[1])
    if log.hear("\n".join(filter(typed_by_user, parts))):
        log.ended_by = None


def _note_event(log: Transcript, thread: _Thread, event: Object, is_main: bool) -> None:
    kind, record = str(event.get("type")), as_object(event.get("item")) or event
    thread.logs_turns |= kind == "task_started"
    # A turn that failed is also logged as complete.
    if is_main and kind in _ENDINGS and (kind, log.ended_by) != ("task_complete", "error"):
        log.ended_by = "error" if event.get("error") else _ENDINGS[kind]
        log.error = string(dig(event, "error", "message")) or string(event.get("message"))
    elif record.get("type") in _RECORDS and kind != "item_started":
        script, reply = recorded_command(record)
        is_new = any(script in waiting for waiting in thread.scripts.values())
        if not is_new and (command := thread.running.pop(script, None)):
            command.replies, command.is_complete = [reply], True
        elif thread.scripts:
            thread.records.append(record)


def _bill(log: Transcript, thread: _Thread, info: Object, is_copied: bool) -> None:
    """Count the growth of the running token total as one call. Codex also logs the total when nothing was spent."""
    before, now = thread.counted, Tokens.of(info.get("total_token_usage"))
    if not now.input or now == before:
        return
    thread.counted = now
    if is_copied or (thread.is_fork and not thread.has_replied):
        return
    # A fork's total starts from its parent's.
    if thread.is_fork and not before.input and info.get("last_token_usage"):
        now = Tokens.of(info["last_token_usage"])
    elif (now.input or 0) < (before.input or 0):
        before = Tokens()
    sent, cached, output = ((new or 0) - (old or 0) for new, old in zip(now[:3], before[:3], strict=True))
    if sent:
        log.meter.bill(Tokens(sent, cached, output, model=thread.model))
