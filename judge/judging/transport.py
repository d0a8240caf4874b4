"""The seam between the model judge and whatever runs the model."""

from typing import Any, Literal, Protocol

Json = dict[str, Any]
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


class RequestFailed(Exception):
    """One attempt gave no answer. Plain data, so that it can cross processes."""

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


class Transport(Protocol):
    """Makes single attempts. Retries, checks, the budget and the cache all sit above it."""

    async def send(self, body: Json) -> Json:
        """The reply to one chat-completions request. Raises RequestFailed."""

    async def context_window(self) -> int | None:
        """The model's window in tokens, if the server tells it. Never raises."""

    async def close(self) -> None: ...
