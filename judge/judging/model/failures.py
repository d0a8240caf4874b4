"""The ways in which a request fails, and which of them an error reply means.

Servers agree on little, so status, code and wording are all read.
"""

import json
import re
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime
from typing import Literal

FailureKind = Literal[
    # These may pass.
    "unreachable",
    "server_error",
    "dropped",
    "timeout",
    "rate_limit",
    # These concern one request.
    "overflow",
    "rejected",
    "no_answer",
    "cost_cap",
    # This one ends the run, unless the endpoint answers other requests: a firewall may object to one log.
    "denied",
    # This one always ends it.
    "fatal",
]
# Further on, an error may be repeating the prompt, in which any of these words can occur.
_LONGEST_READ = 600
_LONGEST_SHOWN = 300
_NO_QUOTA = re.compile(
    r"insufficient_quota|billing_hard_limit|credit balance is too low|insufficient.(balance|credits)"
)
_BAD_KEY = re.compile(r"invalid.api.key|api.key.(not valid|invalid|expired)|incorrect api key")
_NO_MODEL = re.compile(r"model_not_found|(unknown|invalid|not a valid) model|model.{0,80}(not found|not exist)")
_OVERFLOW = re.compile(
    r"context.(length|size|window)|maximum (model|prompt) length|(prompt|input) is too long"
    r"|input token count|input tokens exceed|request too large"
)
_WINDOW = re.compile(r"""(?:n_ctx"?: ?|context (?:length|size) (?:is |of |\()|tokens > |tokens allowed \()(\d{3,9})""")
_BY_STATUS: dict[int, FailureKind] = {
    403: "denied",
    404: "denied",
    405: "denied",
    408: "server_error",
    409: "server_error",
    413: "overflow",
    429: "rate_limit",
}


class RequestFailed(Exception):
    """An attempt that gave no answer. It holds only plain data, so that it can cross processes."""

    def __init__(
        self, kind: FailureKind, message: str, retry_after: float | None = None, window: int | None = None
    ) -> None:
        super().__init__(kind, message, retry_after, window)
        self.kind = kind
        self.message = message
        self.retry_after = retry_after
        # The context window, where an overflow reveals it.
        self.window = window

    def __str__(self) -> str:
        return self.message


def failure_of(status: int | None, body: str, headers: Mapping[str, str] | None = None) -> RequestFailed:
    """Classify an HTTP error by its status and wording."""
    text = body[:_LONGEST_READ].lower()
    said = f"HTTP {status}: {_message(body)}" if status else f"the server's error: {_message(body)}"
    status = status or 500
    if status == 401 or (status in (400, 403) and _BAD_KEY.search(text)):
        return RequestFailed("fatal", f"the key was refused ({said})")
    if status == 402 or _NO_QUOTA.search(text):
        return RequestFailed("fatal", f"the account has no quota left ({said})")
    if _OVERFLOW.search(text):
        window = _WINDOW.search(text)
        return RequestFailed("overflow", f"the prompt is too long ({said})", window=int(window[1]) if window else None)
    if 400 <= status < 500 and _NO_MODEL.search(text):
        return RequestFailed("denied", f"the model is not served ({said})")
    other: FailureKind = "server_error" if status >= 500 else "rejected" if status >= 400 else "denied"
    return RequestFailed(_BY_STATUS.get(status, other), said, _retry_after(headers or {}))


def failure_in(error: object) -> RequestFailed:
    """Classify an error object that came with no HTTP status of its own."""
    code = error.get("code") if isinstance(error, dict) else None
    return failure_of(code if isinstance(code, int) and code >= 400 else None, json.dumps({"error": error}))


def _message(body: str) -> str:
    try:
        said = json.loads(body)
    except (ValueError, RecursionError):
        said = body
    if isinstance(said, list) and said:
        said = said[0]
    if isinstance(said, dict):
        said = said.get("error", said)
    if isinstance(said, dict) and "message" in said:
        said = f"{said['param']}: {said['message']}" if said.get("param") else said["message"]
    return " ".join(str(said).split())[:_LONGEST_SHOWN].encode(errors="replace").decode()


def _retry_after(headers: Mapping[str, str]) -> float | None:
    """Return the seconds that the server asks to wait, if it says."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        if re.fullmatch(r"\d+(\.\d+)?", headers.get(name, "")):
            return float(headers[name]) * unit
    try:
        return max(0.0, parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time.time())
    except ValueError:
        return None
