"""Getting one completion out of a transport: retries, backing off, the budget, and when to give up the run."""

import asyncio
import time
from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, nullcontext
from typing import NoReturn

from tenacity import AsyncRetrying, RetryCallState, retry_if_exception_type, wait_exponential_jitter

from judge.errors import JudgeError
from judge.judging.model.budget import Budget, Charge, Prices
from judge.judging.model.completions import Completion, Json, read_completion, tokens_used
from judge.judging.model.context_window import ContextWindow, CutCheck
from judge.judging.model.dialect import Dialect
from judge.judging.model.failures import FailureKind, RequestFailed
from judge.judging.model.providers.base import Transport
from judge.judging.model.settings import ModelSettings
from judge.judging.prompts.questions import Question
from judge.judging.protocol import Spend

FIRST_WAIT = 0.5
_LONGEST_WAIT = 30
_LONGEST_RETRY_AFTER = 600
_ATTEMPTS: dict[FailureKind, int] = {"rate_limit": 10, "server_error": 5, "dropped": 5, "unreachable": 7, "timeout": 2}
_ATTEMPTS_TO_FIRST_CONNECT = 2
# Rate limits go by the minute, so one that has let nothing through for this long will not lift.
SECONDS_TO_FIRST_ADMISSION = 60
# After this many requests in a row have failed in one way, it is not retried until a request is answered.
_PATIENCE = 8
# The model may have run, and been billed, though no reply came.
_MAYBE_BILLED = ("timeout", "dropped")


class Throttle:
    """Limits the requests in flight.

    A rate limit pauses every request and halves the limit, which then grows back by one each round.
    """

    def __init__(self, concurrency: int) -> None:
        self._most = concurrency
        self._allowed = float(concurrency)
        self._in_flight = 0
        self._resume_at = 0.0
        self._freed = asyncio.Event()

    @asynccontextmanager
    async def slot(self) -> AsyncIterator[None]:
        """Wait until one attempt may be made."""
        while True:
            if (pause := self._resume_at - time.monotonic()) > 0:
                await asyncio.sleep(pause)
            elif self._in_flight >= int(self._allowed):
                self._freed.clear()
                await self._freed.wait()
            else:
                break
        self._in_flight += 1
        try:
            yield
        finally:
            self._in_flight -= 1
            self._freed.set()

    def back_off(self, seconds: float) -> None:
        """Pause all requests for this long, and halve the limit."""
        now = time.monotonic()
        # The requests of one burst are refused together, and count once.
        if now >= self._resume_at:
            self._allowed = max(1.0, self._allowed / 2)
        self._resume_at = max(self._resume_at, now + seconds)

    def recover(self) -> None:
        """Raise the limit a little after a success."""
        self._allowed = min(self._most, self._allowed + 1 / self._allowed)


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
        self._budget = None if settings.max_cost is None else Budget(settings.max_cost, self.prices, notify)
        self._cuts = CutCheck()
        self._throttle = Throttle(most_in_flight)
        self._places = asyncio.Semaphore(most_in_flight)
        self._stopped: str | None = None
        self._has_answered = False
        self._failed_in_a_row: Counter[FailureKind] = Counter()

    async def complete(self, messages: list[Json], question: Question) -> Completion:
        """Get the model's completion of these messages, retrying failures that may pass.

        Raises RequestFailed if this request cannot be answered, and JudgeStopped if none can.
        """
        retrying = AsyncRetrying(
            retry=retry_if_exception_type(RequestFailed), stop=self._is_final, wait=_wait, reraise=True
        )
        try:
            # A request keeps its place between attempts, or a failing server would get every request before a retry.
            async with self._places:
                return await retrying(self._attempt, messages, question)
        except RequestFailed as failure:
            self._failed_in_a_row[failure.kind] += 1
            if self._is_hopeless(failure.kind):
                self.stop(f"gave up on the endpoint: {failure}" if failure.kind in _ATTEMPTS else failure.message)
            raise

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

    async def _attempt(self, messages: list[Json], question: Question) -> Completion:
        prompt = "\n".join(message["content"] for message in messages)
        async with self._throttle.slot():
            self.window.check(question.chars)
            while True:
                body = self.dialect.body(messages, question.reply_schema)
                try:
                    completion = read_completion(await self._send(body), prompt, self._cuts)
                except RequestFailed as failure:
                    self._react_to(failure, question)
                    if not self._adapts(body, failure, question):
                        raise
                else:
                    self._has_answered = True
                    self._failed_in_a_row.clear()
                    self._throttle.recover()
                    return completion

    async def _send(self, body: Json) -> Json:
        self.check_running()
        async with self._budget.hold(body) if self._budget else nullcontext(Charge(body)) as charge:
            self.check_running()
            self.spend += Spend(requests=1)
            try:
                reply = await self._transport.send(charge.body)
            except RequestFailed as failure:
                if failure.kind not in _MAYBE_BILLED:
                    charge.usd = 0
                raise
            if reply.get("choices") or reply.get("usage"):
                used = self.prices.spend(tokens_used(reply))
                self.spend += used
                if used.cost_usd is not None:
                    charge.usd = used.cost_usd
            return reply

    def _react_to(self, failure: RequestFailed, question: Question) -> None:
        """Act on a failure before the next request takes its turn."""
        if failure.kind == "fatal":
            self.stop(failure.message)
        if (failure.retry_after or 0) > _LONGEST_RETRY_AFTER:
            self.stop(f"the server asks for a pause of {failure.retry_after:,.0f} s; run again then ({failure})")
        if failure.kind == "rate_limit" or failure.retry_after:
            self._throttle.back_off(failure.retry_after or FIRST_WAIT)
        if failure.kind == "overflow":
            self.window.learn(question.chars, failure)

    def _adapts(self, sent: Json, failure: RequestFailed, question: Question) -> bool:
        """Learn from a failure, and return whether the request now has another form to try.

        The form may also have been learned from another request in flight.
        """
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
        return self.dialect.body(sent["messages"], question.reply_schema) != sent

    def _is_final(self, state: RetryCallState) -> bool:
        """Return whether to stop retrying this request."""
        kind = _failure(state).kind
        if kind == "unreachable" and not self._has_answered:
            return state.attempt_number >= _ATTEMPTS_TO_FIRST_CONNECT
        has_waited = state.attempt_number > 1 and (state.seconds_since_start or 0) > SECONDS_TO_FIRST_ADMISSION
        if kind == "rate_limit" and has_waited and not self._has_answered:
            return True
        return state.attempt_number >= _ATTEMPTS.get(kind, 1) or self._failed_in_a_row[kind] >= _PATIENCE

    def _is_hopeless(self, kind: FailureKind) -> bool:
        """Return whether a request's final failure means that no other can succeed."""
        if kind in ("denied", "rate_limit"):
            return self._failed_in_a_row[kind] >= _PATIENCE or not (self._has_answered or self.has_history)
        if kind == "timeout":
            return self._failed_in_a_row[kind] >= _PATIENCE and not self._has_answered
        return kind == "unreachable"


def _wait(state: RetryCallState) -> float:
    if _failure(state).retry_after is not None:
        return 0  # The throttle holds every request back for that long.
    return wait_exponential_jitter(multiplier=FIRST_WAIT, max=_LONGEST_WAIT, jitter=FIRST_WAIT)(state)


def _failure(state: RetryCallState) -> RequestFailed:
    error = state.outcome and state.outcome.exception()
    assert isinstance(error, RequestFailed)
    return error
