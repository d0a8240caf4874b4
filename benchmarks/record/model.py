"""A scripted model on loopback, which speaks the APIs of OpenAI (chat and Responses), Anthropic and Gemini."""

import json
import threading
from collections.abc import Callable, Iterator, Sequence
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple

from benchmarks.record.scenario import DELEGATED_REQUEST, DELEGATING_WORDS, SUBAGENT, Move

PORT = 8400
URL = f"http://127.0.0.1:{PORT}"
# Every scripted reply is billed the same. The input includes the cached tokens.
INPUT, CACHED, OUTPUT = 1000, 200, 50

Json = dict[str, Any]
# A tool's name and arguments. Text in place of an object is the input of a free-form tool.
Call = tuple[str, Json | str]
Tools = dict[str, Callable[..., Call]]


class Reply(NamedTuple):
    """One reply, before it is put into an API's shape."""

    id: str
    model: str
    words: str
    call: Call | None = None
    tokens: tuple[int, int, int] = (INPUT, CACHED, OUTPUT)


class Script:
    """Hands out the scenario's moves as calls of one program's tools."""

    def __init__(self, tools: Tools, moves: Sequence[Move]) -> None:
        self.tools = tools
        self.served = 0
        self.subagent = list(SUBAGENT) if "delegate" in tools else []
        self.agent = [step for move in moves for step in self._adapted(move)]

    def _adapted(self, move: Move) -> list[Move]:
        if move.action != "delegate":
            return [move]
        # A program that has no subagents does their work itself.
        if "delegate" not in self.tools:
            return [SUBAGENT[0]]
        return [move, Move("I will wait for it.", "wait")] if "wait" in self.tools else [move]

    def reply(self, request: Json, model: str) -> Reply:
        """Return the next move of the agent or the subagent. A chore, such as naming the session, is free."""
        text = json.dumps(request)
        # A subagent may be given its parent's history, in which the request stands once, after the parent's words.
        is_subagent = text.count(DELEGATED_REQUEST) > text.count(DELEGATING_WORDS)
        moves = self.subagent if is_subagent else self.agent
        # A scorer's call is dear, so that it shows if it is counted as the agent's.
        if "Grade this." in text:
            return Reply("grade", model, "Correct.", tokens=(50_000, 0, 10))
        if not moves or not (request.get("tools") or "additional_tools" in text):
            return Reply("chore", model, "Shop", tokens=(0, 0, 0))
        move = moves.pop(0)
        self.served += 1
        if move.action not in ("answer", "report"):
            arguments = (text,) if move.action == "wait" else move.arguments
            return Reply(str(self.served), model, move.words, self.tools[move.action](*arguments))
        # Some programs take the last words only through a tool.
        if move.action in self.tools:
            return Reply(str(self.served), model, "", self.tools[move.action](move.words))
        return Reply(str(self.served), model, move.words)


def serve(script: Script) -> ThreadingHTTPServer:
    """Start the server in a thread."""
    lock = threading.Lock()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            api = next((api for ending, api in _APIS.items() if self.path.partition("?")[0].endswith(ending)), None)
            if api is None:
                self.send_error(404)
                return
            with lock:
                reply = script.reply(request, request.get("model") or self.path.rpartition("/")[2].partition(":")[0])
            is_streamed = bool(request.get("stream")) or "stream" in self.path
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream" if is_streamed else "application/json")
            self.end_headers()
            for event in api(reply, is_streamed):
                named = f"event: {event['type']}\n" if "type" in event else ""
                self.wfile.write(
                    (f"{named}data: {json.dumps(event)}\n\n" if is_streamed else json.dumps(event)).encode()
                )
            if is_streamed and api is _chat:
                self.wfile.write(b"data: [DONE]\n\n")

        def log_message(self, format: str, *args: Any) -> None:
            pass

    server = ThreadingHTTPServer(("127.0.0.1", PORT), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server


def _chat(reply: Reply, is_streamed: bool) -> Iterator[Json]:
    sent, cached, output = reply.tokens
    message: Json = {"role": "assistant", "content": reply.words}
    if reply.call:
        function = {"name": reply.call[0], "arguments": json.dumps(reply.call[1])}
        message["tool_calls"] = [{"index": 0, "id": f"call_{reply.id}", "type": "function", "function": function}]
    usage = {"prompt_tokens": sent, "completion_tokens": output, "total_tokens": sent + output}
    ending = {"index": 0, "finish_reason": "tool_calls" if reply.call else "stop"}
    common = {"id": f"reply_{reply.id}", "created": 1, "model": reply.model}
    billed = common | {"usage": usage | {"prompt_tokens_details": {"cached_tokens": cached}}}
    if is_streamed:
        yield common | {"object": "chat.completion.chunk", "choices": [{"index": 0, "delta": message}]}
        yield billed | {"object": "chat.completion.chunk", "choices": [ending | {"delta": {}}]}
    else:
        yield billed | {"object": "chat.completion", "choices": [ending | {"message": message}]}


def _responses(reply: Reply, is_streamed: bool) -> Iterator[Json]:
    sent, cached, output = reply.tokens
    content = [{"type": "output_text", "text": reply.words}]
    items: list[Json] = [{"type": "message", "id": f"msg_{reply.id}", "role": "assistant", "content": content}]
    if reply.call:
        namespace, _, tool = reply.call[0].rpartition(".")
        call = {"call_id": f"call_{reply.id}", "name": tool} | ({"namespace": namespace} if namespace else {})
        if isinstance(reply.call[1], str):
            items.append(call | {"type": "custom_tool_call", "input": reply.call[1]})
        else:
            items.append(call | {"type": "function_call", "arguments": json.dumps(reply.call[1])})
    usage = {"input_tokens": sent, "output_tokens": output, "total_tokens": sent + output}
    response = {"id": f"reply_{reply.id}", "usage": usage | {"input_tokens_details": {"cached_tokens": cached}}}
    yield {"type": "response.created", "response": {"id": response["id"]}}
    for item in items:
        yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": response}


def _anthropic(reply: Reply, is_streamed: bool) -> Iterator[Json]:
    sent, cached, output = reply.tokens
    usage = {"input_tokens": sent - cached, "cache_read_input_tokens": cached, "output_tokens": output}
    message = {"id": f"msg_{reply.id}", "type": "message", "role": "assistant", "model": reply.model, "content": []}
    yield {"type": "message_start", "message": message | {"usage": usage}}
    blocks: list[tuple[Json, Json]] = [({"type": "text", "text": ""}, {"type": "text_delta", "text": reply.words})]
    if reply.call:
        start = {"type": "tool_use", "id": f"toolu_{reply.id}", "name": reply.call[0], "input": {}}
        blocks.append((start, {"type": "input_json_delta", "partial_json": json.dumps(reply.call[1])}))
    for index, (block, delta) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": block}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    yield {"type": "message_delta", "delta": {"stop_reason": "tool_use" if reply.call else "end_turn"}, "usage": usage}
    yield {"type": "message_stop"}


def _gemini(reply: Reply, is_streamed: bool) -> Iterator[Json]:
    sent, cached, output = reply.tokens
    parts: list[Json] = [{"text": reply.words}]
    if reply.call:
        parts.append({"functionCall": {"name": reply.call[0], "args": reply.call[1]}})
    usage = {"promptTokenCount": sent, "cachedContentTokenCount": cached, "candidatesTokenCount": output}
    yield {
        "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}],
        "usageMetadata": usage | {"totalTokenCount": sent + output},
        "modelVersion": reply.model,
    }


_APIS = {
    "/chat/completions": _chat,
    "/responses": _responses,
    "/v1/messages": _anthropic,
    "enerateContent": _gemini,
}
