"""Claude Code: session files, and the output of `--output-format stream-json`."""

import re
from collections import Counter, defaultdict
from itertools import takewhile

from judge.fileio import Json, Object
from judge.fileio.values import amount, as_object, count, dig, first, has, name, objects, rows_of, string, text_of
from judge.readers.formats.messages import add_results, calls_of, thinking_of
from judge.readers.formats.subagents import SUBAGENT, interleave
from judge.readers.transcript import LogPart, ReaderTraits, Session, Transcript
from judge.readers.usage import MOST_CHARS_A_TOKEN, Tokens, too_few_tokens
from judge.records import EndedBy

_STOPS: dict[Json, EndedBy] = {
    "end_turn": "submitted",
    "stop_sequence": "submitted",
    "refusal": "submitted",
    "max_tokens": "limit",
}

# The ids of the harness's own helpers, which summarise the context, suggest a next request or answer a side question.
_HELPERS = ("acompact-", "aprompt_suggestion-", "aside_question-")
_UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_USUAL_CHARS_A_TOKEN = 4
# How far the output's count may fall short of its text before it is disbelieved.
_TOLERATED_TOKENS, _TOLERATED_SHARE = 100, 0.05

TRAITS = ReaderTraits(
    attended=True,
    part_patterns=(
        LogPart(
            "/subagents/",
            r"(.*)/subagents/(?:.*/)?agent-[^/]*\.jsonl(?:\.gz|\.zst)?",
            example="ID/subagents/agent-1.jsonl",
        ),
    ),
    ignored_patterns=(r"agent-[0-9a-f]{7,}\.jsonl", r"agent-.*\.meta\.json", r"sessions-index\.json"),
)


def recognises(data: Json) -> bool:
    """Return whether the rows are a Claude Code session or its streamed output."""
    return isinstance(data, list) and any(
        first(row, "sessionId", "session_id")
        and (
            row.get("subtype") == "init"
            or (row.get("type") in ("user", "assistant") and isinstance(row.get("message"), dict))
        )
        for row in data[:200]
    )


def session(data: Json, path: str) -> Session:
    """Return the session with the id of its first message, which a copy of it keeps."""
    opening = str(dig(_messages(data), 0, "uuid"))
    before = takewhile(lambda row: not _messages([row]), objects(data))
    is_compacted = any(row.get("subtype") == "compact_boundary" for row in before)
    starts_midway = is_compacted or bool(dig(_messages(data), 0, "isCompactSummary"))
    return Session(path, opening=opening if re.fullmatch(_UUID, opening) else None, starts_midway=starts_midway)


def row_ids(log: bytes) -> list[str]:
    """Return the ids of a session's rows in order, without parsing it."""
    return [found.decode() for found in re.findall(rf'"uuid": ?"({_UUID})"'.encode(), log)]


def join(data: Json, parts: list[Json]) -> Json:
    """Merge the rows of subagents' files into the session, in order of time, and mark what it copied from others."""
    # Resuming, forking and sending to the background may copy a session to a new file, with no mark of its origin.
    earlier = (part for part in parts if _messages(part) and _precedence(part) < _precedence(data))
    copied = {name(row.get("uuid")) for part in earlier for row in objects(part)} - {None}
    rows = [row | {"forkedFrom": True} if name(row.get("uuid")) in copied else row for row in objects(data)]
    # The streamed output already holds its subagents.
    if any(row.get("isSidechain") for row in rows) or not any(row.get("sessionId") for row in rows):
        return rows
    subagents: dict[str, list[Object]] = defaultdict(list)
    # A helper's file, or that of a subagent with the session's context, repeats rows of the other files.
    known = {key for row in rows for key in _ids(row)}
    for index, part in sorted(enumerate(parts), key=lambda pair: _is_helper(dig(pair[1], 0))):
        own = [row for row in rows_of(part) if row.get("isSidechain") and not _ids(row) & known]
        known.update(key for row in own for key in _ids(row))
        for row in own:
            subagents[name(row.get("agentId")) or str(index)].append(row)
    return interleave(rows, subagents)


def read(data: Json) -> Transcript:
    """Read a Claude Code session into a transcript."""
    log = Transcript("claude-code")
    rows = _own_rows(objects(data))
    for row in rows:
        log.root = log.root or string(row.get("cwd"))
        log.harness_version = log.harness_version or name(first(row, "version", "claude_code_version"))
        if row.get("type") == "result":
            _read_result(log, row)
        elif SUBAGENT in row and _is_helper(row):
            if usage := dig(row, "message", "usage"):
                log.meter.bill(Tokens.of(usage, string(row["message"].get("model"))), name(row["message"].get("id")))
        elif row.get("type") in ("user", "assistant"):
            log.switch_to(row.get(SUBAGENT))
            log.meter.clock(row.get("timestamp"))
            add_message = _add_user if row["type"] == "user" else _add_assistant
            add_message(log, row, as_object(row.get("message")))
        elif (queued := _queued_request(row)) and SUBAGENT not in row:
            log.switch_to(None)
            log.hear(queued)
    # A stream closes with a result, whatever the model said last.
    turns = [row["type"] for row in rows if row.get("type") in ("assistant", "result")]
    is_stream = any(row.get("subtype") == "init" for row in rows[:200])
    if is_stream and turns[-1:] != ["result"]:
        log.ended_by = None
    # A session has no closing row. It shows its ending only if its replies have a place for why they stopped.
    if turns and log.ended_by is None and (is_stream or any(has(row.get("message"), "stop_reason") for row in rows)):
        log.lacks_ending()
    # A session's own totals are written when it is closed, and count for nothing once it has gone on.
    last = next((row for row in reversed(rows) if row.get("type") in ("assistant", "cost-state")), {})
    if last.get("type") == "cost-state" and not any(row.get("forkedFrom") for row in objects(data)):
        _read_totals(log, last)
    if not log.meter.totals:
        _check_output_tokens(log, rows)
    return log


def _messages(data: Json) -> list[Object]:
    """Return the main agent's messages and the user's."""
    return [row for row in objects(data) if row.get("type") in ("user", "assistant") and not row.get("isSidechain")]


def _precedence(data: Json) -> tuple[list[str], str]:
    """Order sessions that share rows. Those belong to the one that began, ended or went its own way first."""
    messages = _messages(data)
    return [str(row.get("timestamp")) for row in messages], str(dig(messages, -1, "sessionId"))


def _ids(row: Object) -> set[str]:
    """Return the ids of a row and of the model's reply that it holds. A copy of the row keeps at least one."""
    return set(filter(None, (name(row.get("uuid")), name(dig(row, "message", "id")))))


def _is_helper(row: Json) -> bool:
    """Return whether the row is of one of the harness's own helpers, which cost tokens but take no step."""
    return str(dig(row, "agentId")).startswith(_HELPERS)


def _check_output_tokens(log: Transcript, rows: list[Object]) -> None:
    """Leave the output unknown if the log has it too low. Many versions log it as it was when a reply began."""
    written: Counter[object] = Counter()
    for message in (as_object(row.get("message")) for row in rows if row.get("type") == "assistant"):
        arguments = (str(arguments) for _, arguments, _ in calls_of(message))
        texts = [text_of(message.get("content")), thinking_of(message), *arguments]
        written[name(message.get("id"))] += sum(map(len, texts))
    calls = log.meter.calls
    counted = sum(used.output or 0 for used in calls.values())
    lacking = sum(max(0, written[key] // MOST_CHARS_A_TOKEN - (used.output or 0)) for key, used in calls.items())
    if counted and lacking > max(_TOLERATED_TOKENS, counted * _TOLERATED_SHARE):
        log.warnings.append(too_few_tokens("output", counted))
        log.meter.guesses_output = True
        for key, used in calls.items():
            calls[key] = used._replace(output=max(used.output or 0, written[key] // _USUAL_CHARS_A_TOKEN))


def _own_rows(rows: list[Object]) -> list[Object]:
    """Return each row of the session's own work once, with the id of the subagent whose row it is."""
    with_files = {row[SUBAGENT] for row in rows if SUBAGENT in row}
    # A resumed session repeats rows, and a fork starts with its parent's.
    unique: dict[object, Object] = {}
    for index, row in enumerate(rows):
        # Some versions also report a subagent's messages as the progress of the call that started it.
        if (
            dig(row, "data", "type") == "agent_progress"
            and (agent := name(row["data"].get("agentId"))) not in with_files
        ):
            row = as_object(row["data"].get("message")) | {SUBAGENT: agent, "cwd": row.get("cwd")}
        elif SUBAGENT not in row and (row.get("isSidechain") or row.get("parent_tool_use_id")):
            # The oldest name no subagent, so a row belongs to the same one as the row before it.
            inherited = dig(unique.get(name(row.get("parentUuid"))), SUBAGENT) or row.get("uuid") or "subagent"
            row = row | {SUBAGENT: first(row, "agentId", "parent_tool_use_id") or inherited}
        if not row.get("forkedFrom"):
            unique[name(row.get("uuid")) or index] = row
    # A subagent's file that is read by itself is a session like any other.
    if all(SUBAGENT in row for row in unique.values() if has(row, "message")):
        return [{key: value for key, value in row.items() if key != SUBAGENT} for row in unique.values()]
    return list(unique.values())


def _queued_request(row: Object) -> str:
    """Return what the user typed while the agent was at work, if this row hands that to the model."""
    attachment = as_object(row.get("attachment"))
    is_request = attachment.get("type") == "queued_command" and attachment.get("commandMode") in (None, "prompt")
    return text_of(attachment.get("prompt")) if is_request and not attachment.get("isMeta") else ""


def _add_assistant(log: Transcript, row: Object, message: Object) -> None:
    model = string(message.get("model"))
    # Claude Code writes errors and notices as if the model had said them.
    if model == "<synthetic>":
        log.set_ending("error" if row.get("isApiErrorMessage") or row.get("error") else log.ended_by or "interrupted")
        log.error = text_of(message.get("content"))
        return
    if name(message.get("id")) not in log.meter.calls:
        log.end_turn()
    log.meter.bill(Tokens.of(message.get("usage"), model), name(message.get("id")))
    words, calls = text_of(message.get("content")), calls_of(message)
    log.say(words, thinking_of(message))
    for call in calls:
        log.call(*call, cwd=string(row.get("cwd")))
    # Many versions log no reason to stop. There, words with no call after them are the answer.
    is_answer = message.get("stop_reason") is None and words and not calls
    log.set_ending("submitted" if is_answer else _STOPS.get(name(message.get("stop_reason"))))
    if SUBAGENT not in row:
        log.model = model or log.model


def _add_user(log: Transcript, row: Object, message: Object) -> None:
    text = text_of(message.get("content"))
    if add_results(log, message, success_code=0):
        _note_refusal(log, message)
    elif text.startswith("[Request interrupted"):
        log.set_ending("interrupted")
    elif not (row.get("isMeta") or row.get("isCompactSummary")) and log.hear(text):
        log.set_ending(None)


def _note_refusal(log: Transcript, message: Object) -> None:
    """Record what the user said when they refused a call, which comes to the model as that call's result."""
    for result in objects(message.get("content")):
        text = text_of(result.get("content"))
        if result.get("is_error") and text.startswith("The user doesn't want to proceed"):
            log.set_ending("interrupted")
            log.hear(text.partition("the user said:\n")[2].partition("\n\nNote: The user's next message")[0])


def _read_result(log: Transcript, row: Object) -> None:
    is_limit = str(row.get("subtype")).startswith("error_max")
    log.ended_by = "limit" if is_limit else "error" if row.get("is_error") else "submitted"
    log.error = string(row.get("result")) or log.error
    log.meter.seconds = (log.meter.seconds or 0) + (amount(row.get("duration_ms")) or 0) / 1000
    _read_totals(log, row)


def _read_totals(log: Transcript, row: Object) -> None:
    cost = first(row, "total_cost_usd", "cost_usd", "totalCostUSD")
    log.meter.cost = None if row.get("hasUnknownModelCost") else amount(cost)
    totals = [_model_tokens(usage, model) for model, usage in as_object(row.get("modelUsage")).items()]
    log.meter.totals = totals or [Tokens.of(row.get("usage"))]


def _model_tokens(usage: Json, model: str) -> Tokens:
    keys = ("inputTokens", "cacheReadInputTokens", "outputTokens", "cacheCreationInputTokens")
    hour_writes = count(dig(usage, "cacheCreationEphemeral1hInputTokens"))
    return Tokens.from_keys(usage, keys, model).with_cache_added()._replace(hour_writes=hour_writes)
