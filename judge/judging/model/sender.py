"""Getting one completion out of a transport: retries, backing off, the budget, and when to give up the run."""

import time
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from functools import partial
from typing import TYPE_CHECKING, NoReturn

from judge.errors import JudgeError
from judge.judging.model.budget import Budget, Charge, Prices
from judge.judging.model.completions import Completion, Json, PromptText, error_in, read_completion, tokens_used
from judge.judging.model.context_window import ContextWindow, CutCheck
from judge.judging.model.dialect import Dialect, limit_field
from judge.judging.model.failures import FailureKind, RequestFailed
from judge.judging.model.providers.base import Transport
from judge.judging.model.settings import ModelSettings
from judge.judging.model.throttle import Throttle
from judge.judging.planned_question import PlannedQuestion
from judge.judging.protocol import Spend

if TYPE_CHECKING:
    from tenacity import RetryCallState

FIRST_WAIT = 0.5
_LONGEST_WAIT = 30
_LONGEST_RETRY_AFTER = 600
_ATTEMPTS: dict[FailureKind, int] = {
    "rate_limit": 10,
    "server_error": 5,
    "dropped": 5,
    "unreachable": 7,
    "timeout": 2,
    "crowded": 10,
}
_ATTEMPTS_TO_FIRST_CONNECT = 2
# Rate limits go by the minute, so one that has let nothing through for this long will not lift.
SECONDS_TO_FIRST_ADMISSION = 60
# After this many requests in a row have failed in one way, it is not retried until a request is answered.
_PATIENCE = 8
# The model may have run, and been billed, though no reply came.
_MAYBE_BILLED = ("timeout", "dropped")


class JudgeStopped(JudgeError):
    """Raised once no request can succeed. No more are sent."""


class Sender:
    """Sends one judge's requests, with retries, throttling and the cost cap."""

    def __init__(
        self, settings: ModelSettings, transport: Transport, most_in_flight: int, notify: Callable[[str], None]
    ) -> None:
        self.window = ContextWindow(settings, notify)
        self.dialect = Dialect(settings, self.window, notify)
        self.prices = Prices(settings)
        self.spend = Spend()
        # Whether this judge has answered in an earlier run.
        self.has_history = False
        self._transport = transport
        self._notify = notify
        self._budget = None if settings.max_cost is None else Budget(settings.max_cost, self.prices, notify)
        self._cuts = CutCheck()
        self._throttle = Throttle(most_in_flight)
        self._stopped: str | None = None
        self._has_answered = False
        self._failed_in_a_row: Counter[FailureKind] = Counter()

    async def complete(self, messages: list[Json], question: PlannedQuestion, shared_chars: int = 0) -> Completion:
        """Get the model's completion of these messages, retrying failures that may pass.

        `shared_chars` is as in `Dialect.body`. Raises RequestFailed if this request cannot be answered, and
        JudgeStopped if none can.
        """
        attempt = partial(self._attempt, partial(self.dialect.body, messages, question, shared_chars), question)
        started = time.monotonic()
        try:
            return await attempt()
        except RequestFailed as failure:
            return await self._retry(attempt, failure, started)

    async def _retry(
        self, attempt: Callable[[], Awaitable[Completion]], first: RequestFailed, started: float
    ) -> Completion:
        """Go on from a request's first failure, for as long as that is worth it."""
        from tenacity import AsyncRetrying, retry_if_exception_type

        is_final = partial(self._is_final, started)
        retrying = AsyncRetrying(retry=retry_if_exception_type(RequestFailed), stop=is_final, wait=_wait, reraise=True)
        failures = [first]

        async def next_attempt() -> Completion:
            # The first attempt was made without tenacity, which most requests never need. Here it learns of that one.
            if failures:
                raise failures.pop()
            return await attempt()

        try:
            return await retrying(next_attempt)
        except RequestFailed as failure:
            self._failed_in_a_row[failure.kind] += 1
            if self._is_hopeless(failure.kind):
                self.stop(f"gave up on the endpoint: {failure}" if failure.kind in _ATTEMPTS else failure.message)
            raise

    @property
    def in_flight(self) -> int:
        """The number of attempts that are under way."""
        return self._throttle.in_flight

    @property
    def budget_left(self) -> float | None:
        return self._budget.left if self._budget else None

    def stop(self, cause: str) -> NoReturn:
        """Raise JudgeStopped, now and for every later request. The first cause is kept."""
        self._stopped = self._stopped or cause
        raise JudgeStopped(self._stopped) from None

    def check_running(self) -> None:
        """Raise JudgeStopped if the sender has stopped."""
        if self._stopped:
            raise JudgeStopped(self._stopped)

    async def _attempt(self, build_body: Callable[[], Json], question: PlannedQuestion) -> Completion:
        async with self._throttle.slot() as concurrency:
            self.window.check(question.chars)
            while True:
                body = build_body()
                try:
                    completion = await self._send(body)
                except RequestFailed as failure:
                    self._react_to(failure, body, question, concurrency)
                    # The new form may also have been learned from another request in flight.
                    if not self._may_adapt(body, failure, question) or build_body() == body:
                        raise
                else:
                    self._has_answered = True
                    self._failed_in_a_row.clear()
                    self._throttle.recover()
                    return completion

    async def _send(self, body: Json) -> Completion:
        self.check_running()
        async with self._budget.hold(body) if self._budget else nullcontext(Charge(body)) as charge:
            if self._stopped:
                charge.usd = 0
                raise JudgeStopped(self._stopped)
            self.spend += Spend(requests=1)
            try:
                reply = await self._transport.send(charge.body)
            except RequestFailed as failure:
                if failure.kind not in _MAYBE_BILLED:
                    charge.usd = 0
                raise
            tokens = tokens_used(reply)
            try:
                return read_completion(reply, PromptText(body), self._cuts)
            except RequestFailed as failure:
                if failure.kind in ("overflow", "miscounted"):
                    # A count that is too low to believe is no ground for releasing what was set aside.
                    tokens = None
                raise
            finally:
                if tokens or (reply.get("choices") and not error_in(reply)):
                    used = self.prices.spend(tokens)
                    self.spend += used
                    if used.cost_usd is not None:
                        charge.usd = used.cost_usd

    def _react_to(self, failure: RequestFailed, sent: Json, question: PlannedQuestion, concurrency: int) -> None:
        """Act on a failure before the next request takes its turn. It was sent under this `concurrency`."""
        if failure.kind == "fatal":
            self.stop(failure.message)
        if (failure.retry_after or 0) > _LONGEST_RETRY_AFTER:
            self.stop(f"the server asks for a pause of {failure.retry_after:,.0f} s; run again then ({failure})")
        if failure.kind == "rate_limit" or failure.retry_after:
            self._throttle.back_off(failure.retry_after or FIRST_WAIT)
        if failure.kind == "overflow":
            self.window.learn(question.chars, sent[limit_field(sent)], failure)
        if failure.kind == "crowded" and self._throttle.lower_for_good(concurrency):
            self._notify(f"the server's slots share one context, so --concurrency is lowered to {self._throttle.most}")

    def _may_adapt(self, sent: Json, failure: RequestFailed, question: PlannedQuestion) -> bool:
        """Learn from a failure, and return whether another form of the request could avoid it."""
        if failure.kind in ("rejected", "server_error"):
            try:
                self.dialect.learn(sent, failure)
            except JudgeError as error:
                self.stop(str(error))
        elif failure.kind == "overflow":
            # The prompt may fit after all, now that less is set aside for the reply.
            self.window.check(question.chars)
        else:
            return False
        return True

    def _is_final(self, started: float, state: "RetryCallState") -> bool:
        """Return whether to stop retrying this request."""
        kind = _failure(state).kind
        if kind == "unreachable" and not self._has_answered:
            return state.attempt_number >= _ATTEMPTS_TO_FIRST_CONNECT
        has_waited = state.attempt_number > 1 and time.monotonic() - started > SECONDS_TO_FIRST_ADMISSION
        if kind == "rate_limit" and has_waited and not self._has_answered:
            return True
        return state.attempt_number >= _ATTEMPTS.get(kind, 1) or self._failed_in_a_row[kind] >= _PATIENCE

    def _is_hopeless(self, kind: FailureKind) -> bool:
        """Return whether a request's final failure means that no other can succeed."""
        if kind in ("denied", "rate_limit"):
            return self._failed_in_a_row[kind] >= _PATIENCE or not (self._has_answered or self.has_history)
        if kind == "miscounted":
            # Each such reply is paid for and thrown away.
            return self._failed_in_a_row[kind] >= _PATIENCE or not self._has_answered
        if kind == "timeout":
            return self._failed_in_a_row[kind] >= _PATIENCE and not self._has_answered
        return kind == "unreachable"


def _wait(state: "RetryCallState") -> float:
    from tenacity import wait_exponential_jitter

    if _failure(state).retry_after is not None:
        return 0  # The throttle holds every request back for that long.
    return wait_exponential_jitter(multiplier=FIRST_WAIT, max=_LONGEST_WAIT, jitter=FIRST_WAIT)(state)


def _failure(state: "RetryCallState") -> RequestFailed:
    error = state.outcome and state.outcome.exception()
    assert isinstance(error, RequestFailed)
    return error
