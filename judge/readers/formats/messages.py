"""The parts of a chat message, in the shapes of the OpenAI, Responses and Anthropic APIs."""

from judge.fileio import Json, Object
from judge.fileio.values import decoded, dig, first, objects, string, text_of
from judge.readers.transcript import Transcript


def thinking_of(message: Json) -> str:
    """Return the reasoning text of a message, or "" if it has none."""
    if not isinstance(message, dict):
        return ""
    parts = objects(message.get("content")) + objects(message.get("thinking_blocks"))
    thoughts = [string(first(part, "thinking", "reasoning")) for part in parts if not part.get("redacted")]
    return text_of(first(message, "reasoning_content", "reasoning")) or "\n".join(filter(None, thoughts))


def calls_of(message: Object) -> list[tuple[Json, Json, Json]]:
    """Return the tool, arguments and id of each call in a message."""
    blocks = [part for part in objects(message.get("content")) if part.get("type") == "tool_use"]
    listed = objects(decoded(message.get("tool_calls"))) or objects([message.get("function_call")])
    calls = []
    for call in blocks or listed:
        named = call["function"] if isinstance(call.get("function"), dict) else call
        calls.append((first(named, "name", "function"), first(named, "arguments", "input", "args"), call.get("id")))
    return calls


def add_results(log: Transcript, message: Object, success_code: int | None = None) -> bool:
    """Answer calls from Anthropic's `tool_result` blocks, and say whether there were any."""
    results = [part for part in objects(message.get("content")) if part.get("type") == "tool_result"]
    for result in results:
        failed = bool(result.get("is_error"))
        log.answer(text_of(result.get("content")), result.get("tool_use_id"), None if failed else success_code, failed)
    return bool(results)


def add_item(log: Transcript, item: Object, cwd: str | None = None) -> None:
    """Add one item of the Responses API to the transcript. It must not be a message to the model."""
    kind, call_id = str(item.get("type")), first(item, "call_id", "id")
    if kind == "message":
        log.say(text_of(item.get("content")))
    elif kind == "reasoning":
        log.say(thinking=text_of(item.get("content") or item.get("summary")))
    elif kind.endswith("_call"):
        tool = item.get("name") or kind.removesuffix("_call")
        log.call(tool, first(item, "arguments", "input", "action"), call_id, cwd)
    elif kind.endswith("_output"):
        output = item.get("output")
        log.answer(text_of(dig(output, "content") or output), call_id)
