"""An OpenAI-compatible server on loopback. It answers validly, records what it is sent, and injects faults.

    with ModelServer() as server:
        server.script = [error(429, retry_after=1), "invented_quote"]  # then valid answers
        ...  # judge with --model m --base-url server.url

As a script, for benchmarks: python tests/model_server.py --port 8123 --latency 0.5
"""

import argparse
import asyncio
import contextlib
import json
import re
import threading
import time
from dataclasses import dataclass, field
from email import message_from_bytes

SECTION = re.compile(r"^<(\w+-[0-9a-f]{8})>\n((?:.*+\n)*?)</\1>", re.M)
PHRASE = re.compile(r"(?<![\w.])[A-Za-z_][\w.]{2,40}(?: [\w.]{1,40}){2,5}")
NOTE = re.compile(r"⟦note.*|⟦[^⟧\n]*⟧|\[AI\]")


@dataclass
class Received:
    method: str
    path: str
    headers: dict
    raw: bytes
    at: float = field(default_factory=time.monotonic)

    @property
    def body(self):
        return json.loads(self.raw)

    @property
    def is_chat(self):
        return self.path.partition("?")[0].endswith("/chat/completions")


@dataclass
class Response:
    content: object
    status: int = 200
    headers: dict = field(default_factory=dict)


def text_of(message):
    content = message["content"]
    return content if isinstance(content, str) else "".join(part["text"] for part in content)


def real_quote(prompt):
    """Words of the run, from the sections of a prompt: of the issue or the agent's own text, where there are any."""
    sections = (NOTE.sub("\n", section[2]) for section in SECTION.finditer(prompt))
    phrases = (match[0] for text in sections for match in PHRASE.finditer(text))
    return next((phrase for phrase in phrases if sum(map(str.isalnum, phrase)) >= 12), None)


def levels_of(body):
    if schema := body.get("response_format", {}).get("json_schema"):
        return schema["schema"]["properties"]["level"]["enum"]
    return re.findall(r"^- (\w+):", SECTION.sub("", text_of(body["messages"][1])), re.M)


def answer(body, level=None, quote=None):
    """A reply that passes the checks: the scale's second level with a real quote, or its first with none."""
    quote = quote or real_quote(text_of(body["messages"][1]))
    evidence = [{"step": 0, "quote": quote}] if quote else []
    return json.dumps({"evidence": evidence, "reason": "As quoted.", "level": level or levels_of(body)[bool(quote)]})


def prompt_tokens(body):
    return sum(len(text_of(message)) for message in body["messages"]) // 4


def completion(body, content, finish="stop", tokens=None, model=None, **message):
    read = tokens or prompt_tokens(body)
    return {
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "created": 0,
        "model": model or body["model"],
        "choices": [
            {"index": 0, "finish_reason": finish, "message": {"role": "assistant", "content": content, **message}}
        ],
        "usage": {"prompt_tokens": read, "completion_tokens": 50, "total_tokens": read + 50},
    }


def error(status, message="Something went wrong.", retry_after=None, **fields):
    headers = {} if retry_after is None else {"retry-after": retry_after}
    return lambda body: Response({"error": {"message": message, **fields}}, status, headers)


def says(template):
    """A reply whose text is the template, with a valid answer for each ANSWER."""
    return lambda body: completion(body, template.replace("ANSWER", answer(body)))


def rates(level):
    return lambda body: completion(body, answer(body, level))


# A fault is a function from a request to a reply, one of these names, or "hang", "drip" or "drop".
FAULTS = {
    "ok": says("ANSWER"),
    "invented_quote": lambda body: completion(body, answer(body, quote="these words are nowhere in the run")),
    "no_evidence": lambda body: completion(
        body, json.dumps({"evidence": [], "reason": "Just so.", "level": levels_of(body)[-1]})
    ),
    "unknown_level": rates("splendid"),
    "prose": says("It looks fine to me."),
    "empty": says(""),
    "two_answers": says("ANSWER\nOr rather:\nANSWER"),
    "draft_in_thinking": says("<think>Perhaps ANSWER</think>"),
    "unfinished_thinking": says("<think>Perhaps ANSWER"),
    "answer_in_reasoning": lambda body: completion(body, None, reasoning_content=answer(body)),
    "length": lambda body: completion(body, answer(body), finish="length"),
    "refusal": lambda body: completion(body, None, refusal="I cannot help with that."),
    "content_filter": lambda body: completion(body, "", finish="content_filter"),
    "no_choices": lambda body: completion(body, "") | {"choices": []},
    "error_in_200": lambda body: {"error": {"message": "The upstream provider failed.", "code": 502}},
    "html": lambda body: Response(b"<html><body>Please sign in</body></html>"),
    "truncated": lambda body: completion(body, answer(body), tokens=prompt_tokens(body) // 4),
    "overflow": error(400, "Your input exceeds the limit of this model.", code="context_length_exceeded"),
    "server_error": error(500),
    "rate_limit": error(429, "Rate limit reached."),
    "bad_request": error(400, "The request is not acceptable."),
    "bad_key": error(401, "Incorrect API key provided.", code="invalid_api_key"),
    "no_quota": error(429, "You exceeded your current quota.", code="insufficient_quota"),
    "unknown_model": error(404, "The model `m` does not exist.", code="model_not_found"),
    "redirect": lambda body: Response({}, 307, {"location": "/elsewhere"}),
}


class ModelServer:
    """Each completion takes the next fault of `script`; after those, `always`."""

    def __init__(self, *, latency=0.0, port=0, always="ok", window=None, record=True, tls=None):
        self.latency, self.port, self.always, self.script = latency, port, always, []
        # An SSLContext, for a server that speaks HTTPS.
        self.tls = tls
        # The context window that the server tells, and whose server it claims to be.
        self.window, self.owner = window, "vllm"
        self.record, self.received = record, []
        self.in_flight = self.most_in_flight = 0
        self.files, self.batches = {}, {}
        self.batch_status = "completed"
        # A batch of more prompt tokens than this fails, as at OpenAI.
        self.batch_limit = None

    @property
    def url(self):
        return f"{'https' if self.tls else 'http'}://127.0.0.1:{self.port}/v1"

    @property
    def completions(self):
        """The bodies of the chat requests. `received` has requests of every kind."""
        return [request.body for request in self.received if request.is_chat]

    def __enter__(self):
        ready = threading.Event()
        self._thread = threading.Thread(target=lambda: asyncio.run(self._serve(ready)), daemon=True)
        self._thread.start()
        assert ready.wait(10), "the server did not start"
        return self

    def __exit__(self, *_):
        self._loop.call_soon_threadsafe(self._stop.set)
        self._thread.join()

    def answer_batch(self, requests):
        """The text of a Batch output file for the text of an input file."""
        lines = []
        for request in map(json.loads, requests.splitlines()):
            response = self._reply(self._next_fault(), request["body"])
            result = {"status_code": response.status, "body": response.content}
            lines.append(json.dumps({"custom_id": request["custom_id"], "response": result, "error": None}) + "\n")
        return "".join(lines)

    async def _serve(self, ready):
        self._loop, self._stop = asyncio.get_running_loop(), asyncio.Event()
        server = await asyncio.start_server(
            self._connection, "127.0.0.1", self.port, backlog=1024, limit=2**20, ssl=self.tls
        )
        self.port = server.sockets[0].getsockname()[1]
        ready.set()
        await self._stop.wait()
        server.close()

    async def _connection(self, reader, writer):
        ended = contextlib.suppress(asyncio.IncompleteReadError, ConnectionError, asyncio.CancelledError)
        with contextlib.closing(writer), ended:
            while True:
                first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode("latin-1").strip().split("\r\n")
                headers = {name.lower(): value.strip() for name, _, value in (line.partition(":") for line in lines)}
                request = Received(*first.split()[:2], headers, await reader.readexactly(_length(headers)))
                if self.record:
                    self.received.append(request)
                writer.write(_encoded(await self._chat(request, writer) if request.is_chat else self._other(request)))

    async def _chat(self, request, writer):
        fault = self._next_fault()
        self.in_flight += 1
        self.most_in_flight = max(self.most_in_flight, self.in_flight)
        try:
            await asyncio.sleep(3600 if fault == "hang" else self.latency)
        finally:
            self.in_flight -= 1
        if fault == "drip":
            writer.write(b"HTTP/1.1 200 OK\r\ncontent-length: 100000\r\n\r\n")
            while not writer.is_closing():
                writer.write(b" ")
                await asyncio.sleep(0.02)
        if fault in ("drop", "drip"):
            raise ConnectionError
        return self._reply(fault, request.body)

    def _next_fault(self):
        return self.script.pop(0) if self.script else self.always

    def _reply(self, fault, body):
        reply = FAULTS.get(fault, fault)(body)
        return reply if isinstance(reply, Response) else Response(reply)

    def _other(self, request):
        match request.path.removeprefix("/v1").split("/")[1:]:
            case ["models"]:
                told = {"max_model_len": self.window} if self.owner == "vllm" else {}
                return Response({"data": [{"id": "m", "owned_by": self.owner, **told}]})
            case ["props"]:
                return Response({"default_generation_settings": {"n_ctx": self.window}})
            case ["api", "ps"]:
                return Response({"models": [{"name": "m:latest", "context_length": self.window}]})
            case ["files"]:
                form = message_from_bytes(f"content-type: {request.headers['content-type']}\n\n".encode() + request.raw)
                [upload] = [part for part in form.get_payload() if part.get_filename()]
                return Response({"id": self._keep(upload.get_payload(decode=True).decode())})
            case ["files", name, "content"]:
                return Response(self.files[name].encode())
            case ["batches"]:
                name = f"batch_{len(self.batches)}"
                requests = self.files[request.body["input_file_id"]]
                tokens = sum(prompt_tokens(json.loads(line)["body"]) for line in requests.splitlines())
                is_refused = self.batch_limit and tokens > self.batch_limit
                self.batches[name] = None if is_refused else self._keep(self.answer_batch(requests))
                return Response({"id": name, "status": "validating"})
            case ["batches", name] if name in self.batches and self.batches[name] is None:
                message = f"Enqueued token limit reached for m. Limit: {self.batch_limit:,} enqueued tokens."
                errors = {"data": [{"code": "token_limit_exceeded", "message": message}]}
                return Response({"id": name, "status": "failed", "errors": errors})
            case ["batches", name] if name in self.batches:
                output = self.batches[name] if self.batch_status in ("completed", "expired") else None
                return Response({"id": name, "status": self.batch_status, "output_file_id": output})
        return Response({"error": {"message": "Not found."}}, 404)

    def _keep(self, text):
        name = f"file-{len(self.files)}"
        self.files[name] = text
        return name


def _length(headers):
    return int(headers.get("content-length", 0))


def _encoded(response):
    content = response.content if isinstance(response.content, bytes) else json.dumps(response.content).encode()
    headers = {"content-type": "application/json", "content-length": len(content), **response.headers}
    head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    return f"HTTP/1.1 {response.status} -\r\n{head}\r\n".encode() + content


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Serve valid verdicts on loopback, and print the base URL.")
    parser.add_argument("--port", type=int, default=0)
    parser.add_argument("--latency", type=float, default=0.0, help="seconds before each reply")
    with ModelServer(**vars(parser.parse_args()), record=False) as running, contextlib.suppress(KeyboardInterrupt):
        print(running.url, flush=True)
        threading.Event().wait()
