"""The ways in which a request fails, and which of them an error reply means.

Servers agree on little, so status, code and wording are all read.
"""

import json
import re
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime
from typing import Literal, get_args

from judge.fileio.values import as_object

# These may pass. "crowded" means that the requests in flight share one context, and together did not fit.
PassingKind = Literal["unreachable", "server_error", "dropped", "timeout", "rate_limit", "crowded"]
FailureKind = Literal[
    PassingKind,
    # These concern one request.
    "overflow",
    "rejected",
    "no_answer",
    "cost_cap",
    # These end the run, unless the endpoint answers other requests: a firewall may object to one log.
    "denied",
    "miscounted",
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
# llama-server's words when its slots run out of shared context. One prompt that is too long gets other words.
_CROWDED = "context size has been exceeded"
_ALLOWANCE = re.compile(r"\(tpm\): limit (\d{3,9})")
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
        self,
        kind: FailureKind,
        message: str,
        retry_after: float | None = None,
        window: int | None = None,
        allowance: int | None = None,
    ) -> None:
        super().__init__(kind, message, retry_after, window, allowance)
        self.kind = kind
        self.message = message
        self.retry_after = retry_after
        # The context window, or the account's tokens a minute, where an overflow reveals it.
        self.window = window
        self.allowance = allowance

    @property
    def is_outage(self) -> bool:
        """Whether this says only that the server is not working, so that the same request may succeed later."""
        return self.kind in get_args(PassingKind) or self.kind == "denied"

    def __str__(self) -> str:
        return self.message


def failure_of(status: int | None, body: str, headers: Mapping[str, str] | None = None) -> RequestFailed:
    """Classify an HTTP error by its status and wording."""
    message = _message(body)
    text = f"{body[:_LONGEST_READ]} {message}".lower()
    said = f"HTTP {status}: {message}" if status else f"the server's error: {message}"
    status = status or 500
    if status == 401 or (status in (400, 403) and _BAD_KEY.search(text)):
        return RequestFailed("fatal", f"the key was refused ({said})")
    if status == 402 or _NO_QUOTA.search(text):
        return RequestFailed("fatal", f"the account has no quota left ({said})")
    if _CROWDED in text:
        return RequestFailed("crowded", f"the server's context is full of other requests ({said})")
    if _OVERFLOW.search(text):
        window, allowance = (
            int(found[1]) if found else None for found in (_WINDOW.search(text), _ALLOWANCE.search(text))
        )
        return RequestFailed("overflow", f"the prompt is too long ({said})", window=window, allowance=allowance)
    if 400 <= status < 500 and _NO_MODEL.search(text):
        return RequestFailed("denied", f"the model is not served ({said})")
    other: FailureKind = "server_error" if status >= 500 else "rejected" if status >= 400 else "denied"
    return RequestFailed(_BY_STATUS.get(status, other), said, _retry_after(headers or {}))


def failure_in(error: object) -> RequestFailed:
    """Classify an error object that came with no HTTP status of its own."""
    code = error.get("code") if isinstance(error, dict) else None
    return failure_of(code if isinstance(code, int) and code >= 400 else None, json.dumps({"error": error}))


def _message(body: str, *, is_passed_on: bool = False) -> str:
    """Return the words of an error's body, on one short line."""
    try:
        said = json.loads(body)
    except (ValueError, RecursionError):
        said = body
    if isinstance(said, list) and said:
        said = said[0]
    if isinstance(said, dict):
        said = said.get("error", said)
    if isinstance(said, dict) and "message" in said:
        # OpenRouter says only "Provider returned error", and passes on the provider's own body.
        raw = as_object(said.get("metadata")).get("raw")
        said = f"{said['param']}: {said['message']}" if said.get("param") else said["message"]
        if raw and not is_passed_on:
            said = f"{said}: {_message(raw if isinstance(raw, str) else json.dumps(raw), is_passed_on=True)}"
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
