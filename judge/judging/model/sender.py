"""Getting one completion out of a transport: retries, backing off, the budget, and when to give up the run."""

import random
from collections.abc import Callable
from contextlib import nullcontext
from typing import NoReturn

from tenacity import AsyncRetrying, RetryCallState, retry_if_exception_type

from judge.errors import JudgeError
from judge.judging.model.completions import Completion, read_completion, tokens_used
from judge.judging.model.dialect import Dialect
from judge.judging.model.money import Budget, Charge, Prices, Spend
from judge.judging.model.throttle import Throttle
from judge.judging.settings import ModelSettings
from judge.judging.transport import FailureKind, Json, RequestFailed, Transport

FIRST_WAIT = 0.5
_LONGEST_WAIT = 30
_LONGEST_RETRY_AFTER = 600
_ATTEMPTS: dict[FailureKind, int] = {"rate_limit": 10, "server_error": 5, "dropped": 5, "unreachable": 7, "timeout": 2}
_ATTEMPTS_TO_FIRST_CONNECT = 2
# After this many requests in a row have used up their attempts, the next get one each, until one is answered.
_PATIENCE = 8
# The model may have run, and been billed, though no reply came.
_MAYBE_BILLED = ("timeout", "dropped")


class JudgeStopped(JudgeError):
    """No request can succeed, so none is sent."""


class Sender:
    def __init__(
        self, settings: ModelSettings, transport: Transport, dialect: Dialect, notify: Callable[[str], None]
    ) -> None:
        self._transport = transport
        self._dialect = dialect
        self._prices = Prices(settings)
        self._budget = None if settings.max_cost is None else Budget(settings.max_cost, notify)
        self._throttle = Throttle(1 if settings.embedded else settings.concurrency)
        self._stopped: str | None = None
        self._has_answered = False
        self._given_up = 0
        self.spend = Spend()

    async def complete(self, messages: list[Json], schema: Json, check: Callable[[], None]) -> Completion:
        """Raises RequestFailed if this request cannot be answered, and JudgeStopped if none can.

        `check` is called when the request's turn comes, and raises if it is no longer worth sending.
        """
        retrying = AsyncRetrying(
            retry=retry_if_exception_type(RequestFailed), stop=self._is_final, wait=_wait, reraise=True
        )
        try:
            return await retrying(self._attempt, messages, schema, check)
        except RequestFailed as failure:
            self._given_up += failure.kind in _ATTEMPTS
            never_worked = failure.kind in ("denied", "rate_limit") and not self._has_answered
            if never_worked or failure.kind == "unreachable":
                self.stop(failure.message)
            raise

    def stop(self, cause: str) -> NoReturn:
        self._stopped = self._stopped or cause
        raise JudgeStopped(self._stopped) from None

    def check_running(self) -> None:
        if self._stopped:
            raise JudgeStopped(self._stopped)

    async def _attempt(self, messages: list[Json], schema: Json, check: Callable[[], None]) -> Completion:
        async with self._throttle.slot():
            check()
            while True:
                body = self._dialect.body(messages, schema)
                try:
                    reply = await self._send(body)
                    completion = read_completion(reply, "\n".join(message["content"] for message in messages))
                except RequestFailed as failure:
                    self._heed(body, failure)
                    if failure.kind not in ("rejected", "server_error") or self._dialect.body(messages, schema) == body:
                        raise
                else:
                    self._has_answered, self._given_up = True, 0
                    self._throttle.recover()
                    return completion

    async def _send(self, body: Json) -> Json:
        self.check_running()
        budget = self._budget
        hold = budget.hold(self._prices.most(body, self._dialect.output_limit)) if budget else nullcontext(Charge(0))
        async with hold as charge:
            self.check_running()
            self.spend += Spend(requests=1)
            try:
                reply = await self._transport.send(body)
            except RequestFailed as failure:
                if failure.kind not in _MAYBE_BILLED:
                    charge.usd = 0
                raise
            if reply.get("choices") or reply.get("usage"):
                used = self._prices.spend(tokens_used(reply))
                self.spend += used
                if used.cost_usd is not None:
                    charge.usd = used.cost_usd
            return reply

    def _heed(self, sent: Json, failure: RequestFailed) -> None:
        if failure.kind == "fatal":
            self.stop(failure.message)
        if (failure.retry_after or 0) > _LONGEST_RETRY_AFTER:
            self.stop(f"the server asks for a pause of {failure.retry_after:,.0f} s; run again then ({failure})")
        if failure.kind == "rate_limit" or failure.retry_after:
            self._throttle.back_off(failure.retry_after or FIRST_WAIT)
        try:
            self._dialect.learn(sent, failure)
        except JudgeError as error:
            self.stop(str(error))

    def _is_final(self, state: RetryCallState) -> bool:
        failure = _failure(state)
        if failure.kind == "unreachable" and not self._has_answered:
            return state.attempt_number >= _ATTEMPTS_TO_FIRST_CONNECT
        out_of_patience = self._given_up >= _PATIENCE and failure.kind not in ("rate_limit", "unreachable")
        return out_of_patience or state.attempt_number >= _ATTEMPTS.get(failure.kind, 1)


def _wait(state: RetryCallState) -> float:
    if _failure(state).retry_after is not None:
        return 0  # The throttle holds every request back for that long.
    return min(_LONGEST_WAIT, FIRST_WAIT * 2.0 ** (state.attempt_number - 1)) * random.uniform(0.75, 1.25)


def _failure(state: RetryCallState) -> RequestFailed:
    error = state.outcome and state.outcome.exception()
    assert isinstance(error, RequestFailed)
    return error
