"""Tool results that a harness logs as JSON."""

import json
from typing import NamedTuple

from judge.fileio import Json, Object
from judge.fileio.values import as_object, decoded, dig, first, has, integer, objects, string, text_of
from judge.records import ToolCall


class ToolReply(NamedTuple):
    """A tool's output, its exit code if known, and whether the tool itself failed."""

    output: str
    exit_code: int | None = None
    failed: bool = False


def unpack(call: ToolCall, text: str) -> ToolReply | None:
    """Return the reply that a harness packed into this JSON, or None if the text is the tool's own output."""
    if not text.startswith(('{"', '[{"')):
        return None
    value = decoded(text)
    if has(value, "output", "metadata"):
        return ToolReply(str(value["output"]), integer(dig(value, "metadata", "exit_code")))
    if has(value, "output", "wall_time_seconds"):
        return ToolReply(str(value["output"]), integer(value.get("exit_code")))
    if call.tool.endswith("ToolCall") and isinstance(value, dict):
        return _cursor_result(value)
    if has(dig(value, 0) or value, "query", "result", "success"):
        return _cline_results(objects(value) or [value])
    # Roo Code's refusals, and Cline's.
    is_refusal = has(value, "status", "message") and value["status"] in ("error", "denied")
    if call.kind != "shell" and (is_refusal or (has(value, "error") and len(value) == 1)):
        return ToolReply(text_of([value.get("message"), value.get("error")]), failed=True)
    return ToolReply(text_of(value["message"]), failed=True) if is_refusal and value["status"] == "denied" else None


def result_text(result: Json) -> str:
    """Return a result as text: its text parts, or JSON if it is data."""
    is_data = isinstance(result, dict) or any("type" not in part for part in objects(result))
    return json.dumps(result, ensure_ascii=False) if is_data else text_of(result)


def _cursor_result(result: Object) -> ToolReply:
    """Read Cursor's result, whose one object stands under the outcome, such as `success` or `rejected`."""
    outcome = next((key for key, value in result.items() if isinstance(value, dict)), "")
    body = as_object(result.get(outcome))
    if has(body, "exitCode") or has(body, "stdout") or has(body, "executionTime"):
        output = string(body.get("interleavedOutput")) or text_of([body.get("stdout"), body.get("stderr")])
        return ToolReply(output, integer(body.get("exitCode")), outcome != "success")
    said = first(body, "content", "message", "modelVisibleError", "errorMessage", "error", "reason")
    return ToolReply(result_text(body if said is None else said), failed=outcome != "success")


def _cline_results(results: list[Object]) -> ToolReply:
    """Read the result that Cline's CLI gives for each command, file or query of a call."""
    output = "\n".join(text_of(result.get("result") or result.get("error")) for result in results)
    succeeded = all(result.get("success") for result in results)
    return ToolReply(output, 0 if succeeded else None, not succeeded)
