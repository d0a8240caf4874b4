"""Gemini CLI sessions, as JSON Lines or as the older single object."""

import re
from pathlib import PurePath

from judge.fileio import Json, Object
from judge.fileio.values import as_object, count, dig, entries, first, has, objects, rows_of, string, text_of
from judge.readers.formats.subagents import SUBAGENT, interleave
from judge.readers.transcript import ReaderTraits, Session, Transcript
from judge.readers.usage import Tokens, total

TRAITS = ReaderTraits(fresh_shell=True, attended=True, always_ends=True, whole_file=True)


def recognises(data: Json) -> bool:
    """Return whether the data is a Gemini CLI session."""
    return has(dig(data, 0), "sessionId", "projectHash") or has(data, "sessionId", "projectHash", "messages")


def session(data: Json, path: str) -> Session:
    """Return the session's id. A subagent's file lies in a folder that is named after its parent."""
    header = dig(data, 0) or data
    return Session(str(header["sessionId"]), PurePath(path).parent.name if header.get("kind") == "subagent" else None)


def join(data: Json, parts: list[Json]) -> Json:
    """Merge the messages of subagents into the session."""
    return interleave(_messages(data), {str(index): _messages(part) for index, part in enumerate(parts)})


def read(data: Json) -> Transcript:
    """Read a Gemini CLI session into a transcript."""
    log = Transcript("gemini-cli")
    for message in _messages(data):
        text = text_of(message.get("content"))
        log.switch_to(message.get(SUBAGENT))
        log.meter.clock(message.get("timestamp"))
        if message.get("type") == "gemini":
            _add_reply(log, message, text)
        elif text.startswith("<session_context>"):
            folder = re.search(r"Workspace Directories:\S*\s+- (\S.*)", text)
            log.root = log.root or (folder[1] if folder else None)
        elif message.get("type") == "user":
            if log.hear(text_of(message.get("displayContent")) or text):
                log.set_ending(None)
        elif message.get("type") == "error":
            log.set_ending("error")
        elif text.startswith("Request cancelled"):
            log.set_ending("interrupted")
    return log


def answer_call(log: Transcript, response: Json, call_id: Json, failed: bool) -> None:
    """Record the `functionResponse` that answers a call."""
    result = dig(response, "response")
    log.answer(text_of(first(result, "output", "error")), call_id, failed=failed or has(result, "error"))


def _messages(data: Json) -> list[Object]:
    """Return each message once. What a rewind takes back was still run and paid for, so it stays."""
    # A message is written again as it grows, and when its history is rewritten, which may shorten its outputs.
    messages: dict[object, Object] = {}
    for row in rows_of(data):
        for message in entries(row.get("$set") or row, "messages") or [row]:
            if has(message, "type"):
                key = str(message.get(SUBAGENT)), str(message.get("id"))
                known = messages.get(key, {})
                messages[key] = message | known if "$set" in row else known | message
    return _without_replays(list(messages.values()))


def _without_replays(messages: list[Object]) -> list[Object]:
    """Drop the turns that are recorded again under new ids when the history is masked or compressed.

    Such a turn of the model has no model name or tokens. Such a request was made before, and either leads to one of
    those turns or still waits for its answer.
    """
    kept: list[Object] = []
    asked = set()
    for message, following in zip(messages, [*messages[1:], {}], strict=False):
        text = text_of(message.get("content"))
        is_known = message.get("type") == "user" and text in asked
        is_waiting = is_known and kept[-1].get("type") == "user" and text_of(kept[-1].get("content")) == text
        if not (_is_replay(message) or is_waiting or (is_known and _is_replay(following))):
            asked.add(text)
            kept.append(message)
    return kept


def _is_replay(message: Object) -> bool:
    is_bare = not (message.get("model") or message.get("tokens") or message.get("toolCalls"))
    return message.get("type") == "gemini" and is_bare and isinstance(message.get("content"), list)


def _add_reply(log: Transcript, message: Object, text: str) -> None:
    log.end_turn()
    model = string(message.get("model")) or log.model
    log.model = log.model if SUBAGENT in message else model
    used = {key: count(value) for key, value in as_object(message.get("tokens")).items()}
    sent, output = total(map(used.get, ("input", "tool"))), total(map(used.get, ("output", "thoughts")))
    log.meter.bill(Tokens(sent, used.get("cached"), output, model=model))
    thoughts = [[thought.get("subject"), thought.get("description")] for thought in objects(message.get("thoughts"))]
    log.say(text, text_of(thoughts))
    calls = objects(message.get("toolCalls"))
    log.set_ending("interrupted" if dig(calls, -1, "status") == "cancelled" else None if calls else "submitted")
    for call in calls:
        log.call(call.get("name"), call.get("args"), cwd=log.root)
        # The result may hold the responses to all the calls of the turn.
        responses = objects([part.get("functionResponse") for part in objects(call.get("result"))])
        own = [response for response in responses if response.get("id") == call.get("id")] or responses
        if own:
            answer_call(log, own[0], None, failed=call.get("status") != "success")
