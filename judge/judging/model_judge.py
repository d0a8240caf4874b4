"""A model as a judge: questions in, checked and cached verdicts out."""

import asyncio
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Self
from weakref import WeakValueDictionary

from judge.errors import JudgeError
from judge.judging.cache.entries import Entry
from judge.judging.cache.store import VerdictCache
from judge.judging.model import weights
from judge.judging.model.answers import Answers, Plan, Request
from judge.judging.model.combining import combine
from judge.judging.model.completions import Tokens
from judge.judging.model.embedded import EmbeddedModel
from judge.judging.model.endpoint import Endpoint
from judge.judging.model.money import Spend
from judge.judging.model.replies import Refused, accept
from judge.judging.model.sender import Sender
from judge.judging.model.window import estimate_tokens, prompt_chars
from judge.judging.questions import Question, QuestionTooLarge
from judge.judging.settings import ModelSettings
from judge.judging.transport import Json, RequestFailed, Transport
from judge.records import Case, JudgeIdentity, Rated, Rubric, Unscored

# For estimates. A model that thinks first writes several times as much.
_USUAL_REPLY_TOKENS = 250
_IDENTIFYING = {"context_window", "temperature", "max_output_tokens", "reasoning_effort", "samples"}


class ModelJudge:
    """An async context manager. Only `identity` and `spend` can be read before it is entered."""

    def __init__(
        self,
        settings: ModelSettings,
        cache_dir: Path,
        *,
        transport: Transport | None = None,
        notify: Callable[[str], None],
    ) -> None:
        self.settings = settings
        self.notify = notify
        self._cache_dir = cache_dir
        self._transport = transport or (EmbeddedModel(settings) if settings.embedded else Endpoint(settings))
        self._sender = Sender(settings, self._transport, notify)
        self._asking: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._preparing = asyncio.Lock()
        self._window_is_current = settings.context_window is not None
        self._estimated: set[str] = set()

    async def __aenter__(self) -> Self:
        if self.settings.max_cost is not None:
            self._sender.prices.require()
        self._sender.has_history = self.answers.has_history
        if not (self._window_is_current or self.answers.has_history):
            self.answers.window = await self._transport.context_window()
            self._window_is_current = True
        if self.answers.window:
            self._sender.room.set_window(self.answers.window)
        return self

    async def __aexit__(self, *_: object) -> None:
        self.answers.cache.close()
        await self._transport.close()

    @cached_property
    def answers(self) -> Answers:
        return Answers(self.settings, VerdictCache(self._cache_dir), self.notify)

    @cached_property
    def identity(self) -> JudgeIdentity:
        settings = self.settings
        hub = weights.hub_name(settings.model)
        source = {"weights": hub or self.answers.source} if settings.embedded else {"base_url": settings.base_url}
        return JudgeIdentity(
            name=settings.name, settings=source | settings.model_dump(include=_IDENTIFYING, exclude_none=True)
        )

    @property
    def max_chars(self) -> int | None:
        """The budget to build questions with."""
        return prompt_chars(self.settings, self.answers.window) if self.answers.window else None

    @property
    def spend(self) -> Spend:
        return self._sender.spend

    @property
    def budget_left(self) -> float | None:
        """Of `max_cost`, less also what requests that got no reply may have been billed."""
        return self._sender.budget_left

    async def rate(self, case: Case, rubric: Rubric, questions: Sequence[Question]) -> Rated | Unscored:
        """A failed judgement is Unscored. Raises JudgeStopped when no request can succeed."""
        self._sender.check_running()
        if self.answers.source is None:
            await self._download()
        given = self.answers.plan(case, rubric, questions)
        budget, cause = None, ""
        try:
            plan = self.answers.as_last_asked(given)
            while isinstance(outcome := await self._answer_all(plan), RequestFailed):
                # Each budget is below the last, so this ends in QuestionTooLarge at worst.
                budget = self._sender.room.budget_after(min(plan.chars, budget or plan.chars))
                cause = f": {outcome}"
                plan = self.answers.refit(plan, budget)
        except QuestionTooLarge as error:
            return self._unscored(rubric, f"{error}{cause}")
        if budget and isinstance(outcome, Rated):
            self._write([self.answers.shrunk(given, budget)])
        return outcome

    def requests(self, case: Case, rubric: Rubric, questions: Sequence[Question]) -> list[Request]:
        """The requests whose answers make this verdict, cached or not."""
        return self.answers.as_last_asked(self.answers.plan(case, rubric, questions)).requests

    def body(self, request: Request) -> Json:
        """The request as it would be sent now."""
        return self._sender.dialect.body(request.messages, request.question.reply_schema)

    def estimate(self, case: Case, rubric: Rubric, questions: Sequence[Question]) -> Spend:
        """What `rate` would add to the spend. A request that was estimated before counts as a cache hit."""
        total = Spend()
        for request in self.requests(case, rubric, questions):
            if request.key in self._estimated or self.answers.lookup(request):
                total += Spend(cache_hits=1)
            else:
                self._estimated.add(request.key)
                tokens = Tokens(estimate_tokens(request.question.chars), _USUAL_REPLY_TOKENS)
                total += Spend(requests=1) + self._sender.prices.spend(tokens)
        return total

    async def _answer_all(self, plan: Plan) -> Rated | Unscored | RequestFailed:
        """The verdict, or the overflow that calls for a smaller plan."""
        requests = plan.requests
        results: list[Rated | Unscored | BaseException]
        cached = [answer for request in requests if (answer := self.answers.lookup(request))]
        if len(cached) == len(requests):
            self._sender.spend += Spend(cache_hits=len(cached))
            results = list(cached)
        else:
            results = await asyncio.gather(*map(self._answer, requests), return_exceptions=True)
        errors = [result for result in results if isinstance(result, BaseException)]
        for error in errors:
            if not isinstance(error, RequestFailed):
                raise error
        if overflow := next((error for error in errors if isinstance(error, RequestFailed)), None):
            return overflow
        answers = (result for result in results if not isinstance(result, BaseException))
        return combine([[next(answers) for _ in parts] for parts in plan.samples], requests[0].rubric)

    async def _answer(self, request: Request) -> Rated | Unscored:
        # Whoever waits here finds the first asker's answer in the cache.
        async with self._asking.setdefault(request.key, asyncio.Lock()):
            if cached := self.answers.lookup(request):
                self._sender.spend += Spend(cache_hits=1)
                return cached
            if batch := self.answers.batch_holding(request):
                way_out = f"run `judge batch collect`, or give it up with `judge cache prune --batch {batch}`"
                return self._unscored(request.rubric, f"not asked again: it is in a submitted batch; {way_out}")
            try:
                return await self._ask(request)
            except Refused as refused:
                return self._unscored(request.rubric, str(refused), refused.claimed_level)
            except RequestFailed as failure:
                if failure.kind == "overflow":
                    raise
                return self._unscored(request.rubric, str(failure))

    async def _ask(self, request: Request) -> Rated:
        from judge.judging.model.asking import ask

        await self._check_window()
        question = request.question
        accepted, served_model = await ask(
            request.messages,
            partial(self._sender.complete, question=question),
            partial(accept, case=request.case, rubric=request.rubric, question=question),
        )
        verdict, entries = self.answers.record(request, accepted, served_model)
        self._write(entries)
        return verdict

    async def _check_window(self) -> None:
        """Once there is something to send anyway, see whether the server still has the remembered window."""
        async with self._preparing:
            if self._window_is_current:
                return
            told = await self._transport.context_window()
            self._window_is_current = True
            if told and told != self.answers.window:
                self._sender.room.set_window(told)
                self.notify(
                    f"the server's window is now {told:,} tokens. Prompts that fit stay as they were, to keep their "
                    f"cached answers; --context-window {told} fits them all anew"
                )

    async def _download(self) -> None:
        async with self._preparing:
            self._sender.check_running()
            if self.answers.source is None:
                self.notify(f"downloading {weights.hub_name(self.settings.model)}")
                try:
                    await weights.download(self.settings.model)
                    self.answers.source = await asyncio.to_thread(self.answers.locate)
                except JudgeError as error:
                    self._sender.stop(str(error))

    def _write(self, entries: list[Entry]) -> None:
        """On the event loop, so that no other request goes out between an answer's arrival and its safe keeping."""
        try:
            self.answers.cache.put(*entries)
        except JudgeError as error:
            self._sender.stop(f"{error}. Stopped, so that no answer is paid for and lost")

    def _unscored(self, rubric: Rubric, error: str, claimed_level: str | None = None) -> Unscored:
        return Unscored(
            judge=self.settings.name, rubric_version=rubric.version, error=error, claimed_level=claimed_level
        )
