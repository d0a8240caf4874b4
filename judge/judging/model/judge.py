"""A model as a judge: questions in, checked and cached verdicts out."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import cached_property, partial
from pathlib import Path
from typing import Self

from judge.errors import JudgeError
from judge.judging.model.answer_writer import AnswerWriter
from judge.judging.model.cache import CacheEntry, VerdictCache
from judge.judging.model.claims import Claims, claims_in
from judge.judging.model.combining import combine
from judge.judging.model.completions import BilledTokens, Json, as_plain_json
from judge.judging.model.context_window import estimate_tokens, prompt_chars
from judge.judging.model.failures import RequestFailed
from judge.judging.model.lost_parts import what_is_lost
from judge.judging.model.planning import QuestionPlanner
from judge.judging.model.providers import provider_for
from judge.judging.model.providers.base import Transport
from judge.judging.model.requests import Request, RequestBuilder, VerdictRequests
from judge.judging.model.sender import Sender
from judge.judging.model.settings import ModelSettings
from judge.judging.model.shared_prefixes import SharedPrefixes
from judge.judging.planned_question import Questions
from judge.judging.prompts.questions import QuestionTooLarge
from judge.judging.prompts.replies import Refused, Reply
from judge.judging.protocol import Spend
from judge.judging.subject import Subject
from judge.records import Case, JudgeIdentity, Rated, Rubric, Undetermined, Unscored

# For estimates. A model that thinks first writes several times as much.
_USUAL_REPLY_TOKENS = 250
_IDENTIFYING = {"context_window", "temperature", "max_output_tokens", "reasoning_effort", "samples"}


class ModelJudge:
    """A model as a `Judge`. `transport` takes the place of the provider's own."""

    def __init__(
        self,
        settings: ModelSettings,
        cache_dir: Path,
        *,
        transport: Transport | None = None,
        notify: Callable[[str], None],
    ) -> None:
        self.provider = provider_for(settings)
        self.settings = settings = self.provider.settings
        self.notify = notify
        self._cache_dir = cache_dir
        self._transport = transport or self.provider
        self._sender = Sender(settings, self._transport, self.provider.most_in_flight, notify)
        self._prefixes = SharedPrefixes()
        # A request keeps its place until its answer is on disk, so a kill loses no more answers than there are places.
        # That also spares a failing server from getting every request before any retry.
        self._places = asyncio.Semaphore(self.provider.most_in_flight)
        self._writer = AnswerWriter(self._put)
        self._preparing = asyncio.Lock()
        self._window_is_current = settings.context_window is not None
        self._estimated: set[str] = set()

    async def __aenter__(self) -> Self:
        if self.settings.max_cost is not None:
            self._sender.prices.require()
        self._sender.has_history = self.answers.has_history
        if not (self._window_is_current or self.answers.has_history):
            try:
                self.answers.window = await self._transport.context_window()
            except asyncio.CancelledError:
                await self.__aexit__()
                raise
            self._window_is_current = True
        if self.answers.window:
            self._sender.window.set_window(self.answers.window)
        return self

    async def __aexit__(self, *_: object) -> None:
        self._writer.flush()
        self.cache.close()
        await self._transport.close()

    @cached_property
    def cache(self) -> VerdictCache:
        return VerdictCache(self._cache_dir)

    @cached_property
    def _claims(self) -> Claims:
        return claims_in(self.cache.directory)

    @cached_property
    def answers(self) -> RequestBuilder:
        """The builder of this judge's requests, which also finds their cached answers."""
        return RequestBuilder(self.settings, self.provider, self.cache, self.notify)

    @cached_property
    def identity(self) -> JudgeIdentity:
        chosen = self.settings.model_dump(include=_IDENTIFYING, exclude_none=True)
        return JudgeIdentity(name=self.provider.judge_name, settings=self.provider.identify(self.cache) | chosen)

    @property
    def planner(self) -> QuestionPlanner:
        window = self.answers.window
        return QuestionPlanner(self.provider.judge_name, prompt_chars(self.settings, window) if window else None)

    @property
    def spend(self) -> Spend:
        return self._sender.spend

    @property
    def budget_left(self) -> float | None:
        """What is left of `max_cost`. Requests that got no reply count as billed, since they may have been."""
        return self._sender.budget_left

    async def rate(self, run: Case | Subject, rubric: Rubric, questions: Questions) -> Rated | Undetermined | Unscored:
        """Answer the questions from the cache or the model, shortening them if they overflow the window.

        A failed judgement is Unscored. Raises JudgeStopped when no request can succeed.
        """
        self._sender.check_running()
        if self.answers.source is None:
            await self._download()
        given = self.answers.plan(Subject.of(run), rubric, questions)
        budget, cause = None, ""
        try:
            plan = self.answers.as_last_asked(given)
            while isinstance(outcome := await self._answer_all(plan), RequestFailed):
                # Each budget is below the last, so this ends in QuestionTooLarge at worst.
                budget = self._sender.window.budget_after(min(plan.chars, budget or plan.chars))
                cause = f": {outcome}"
                plan = self.answers.refit(plan, budget)
        except QuestionTooLarge as error:
            return self._unscored(rubric, f"{error}{cause}")
        if budget and not isinstance(outcome, Unscored):
            self._put(self.answers.shrunk(given, budget))
        return outcome

    def requests(self, run: Case | Subject, rubric: Rubric, questions: Questions) -> list[Request]:
        """Return the requests whose answers make this verdict, cached or not."""
        return self.answers.as_last_asked(self.answers.plan(Subject.of(run), rubric, questions)).requests

    def is_cached(self, run: Case | Subject, rubric: Rubric, questions: Questions) -> bool:
        return all(map(self.answers.lookup, self.requests(run, rubric, questions)))

    def body(self, request: Request) -> Json:
        """Return the request's body as it would be sent now, as plain JSON."""
        return as_plain_json(self._sender.dialect.body(request.messages, request.question))

    def estimate(self, run: Case | Subject, rubric: Rubric, questions: Questions) -> Spend:
        """Return what `rate` would add to the spend. A request that was estimated before counts as a cache hit."""
        total = Spend()
        for request in self.requests(run, rubric, questions):
            if request.key in self._estimated or self.answers.lookup(request):
                total += Spend(cache_hits=1)
            else:
                self._estimated.add(request.key)
                tokens = BilledTokens(estimate_tokens(request.question.chars), _USUAL_REPLY_TOKENS)
                total += Spend(requests=1) + self._sender.prices.spend(tokens)
        return total

    async def _answer_all(self, plan: VerdictRequests) -> Rated | Undetermined | Unscored | RequestFailed:
        """Answer every request and return the verdict, or the overflow that calls for shorter prompts."""
        asking = [self._answer(request) for request in plan.requests]
        # Most verdicts take one request, which needs no task of its own.
        results = await asyncio.gather(*asking, return_exceptions=True) if len(asking) > 1 else [await asking[0]]
        errors = [result for result in results if isinstance(result, BaseException)]
        for error in errors:
            if not isinstance(error, RequestFailed):
                raise error
        if overflow := next((error for error in errors if isinstance(error, RequestFailed)), None):
            return overflow
        answers = (result for result in results if not isinstance(result, BaseException))
        samples, first = [[next(answers) for _ in parts] for parts in plan.samples], plan.samples[0][0]
        return combine(samples, first.rubric, what_is_lost(first.subject, first.rubric))

    async def _answer(self, request: Request) -> Rated | Unscored | RequestFailed:
        """Return the request's answer, from the cache or the model, or else its overflow."""
        # Whoever waits here finds the first asker's answer in the cache.
        async with self._claims.hold(request.key):
            if cached := self.answers.lookup(request):
                self._sender.spend += Spend(cache_hits=1)
                return cached
            if batch := self.answers.batch_holding(request):
                way_out = f"run `judge batch collect`, or give it up with `judge cache prune --batch {batch}`"
                return self._unscored(request.rubric, f"not asked again: it is in a submitted batch; {way_out}")
            turn = self._prefixes.turn(request.subject.run_id, request.question)
            try:
                async with turn as shared_chars, self._places:
                    return await self._ask(request, shared_chars)
            except Refused as refused:
                outage = isinstance(refused.__cause__, RequestFailed) and refused.__cause__.is_outage
                return self._unscored(request.rubric, str(refused), refused.claimed_level, outage=outage)
            except RequestFailed as failure:
                if failure.kind == "overflow":
                    return failure
                return self._unscored(request.rubric, str(failure), outage=failure.is_outage)

    async def _ask(self, request: Request, shared_chars: int) -> Rated:
        if not self._window_is_current:
            await self._check_window()
        complete = partial(self._sender.complete, question=request.question, shared_chars=shared_chars)
        first = await complete(request.messages)
        try:
            reply, served_model = request.accept(first.text), first.served_model
        except Refused:
            # Importing instructor takes a second, in which the other requests must go on.
            correct = await asyncio.to_thread(_import_corrector)
            reply, served_model = await correct(request, first, complete)
        verdict, entries = self.answers.record(request, reply, served_model)
        await self._writer.write(entries, expects_more=self._sender.in_flight > 0)
        return verdict

    async def _check_window(self) -> None:
        """Check once that the server still has the remembered window. This waits until a request must be sent."""
        async with self._preparing:
            if self._window_is_current:
                return
            told = await self._transport.context_window()
            self._window_is_current = True
            if told and told != self.answers.window:
                self._sender.window.set_window(told)
                self.notify(
                    f"the server's window is now {told:,} tokens. Prompts that fit stay as they were, to keep their "
                    f"cached answers; --context-window {told} fits them all anew"
                )

    async def _download(self) -> None:
        async with self._preparing:
            self._sender.check_running()
            if self.answers.source is None:
                try:
                    await self.provider.download(self.notify)
                    self.answers.source = await asyncio.to_thread(self.provider.locate, self.cache)
                except JudgeError as error:
                    self._sender.stop(str(error))

    def _put(self, *entries: CacheEntry) -> None:
        """Store entries in the cache, and stop the judge if that fails."""
        try:
            self.cache.put(*entries)
        except JudgeError as error:
            self._sender.stop(f"{error}. Stopped, so that no answer is paid for and lost")

    def _unscored(
        self, rubric: Rubric, error: str, claimed_level: str | None = None, *, outage: bool = False
    ) -> Unscored:
        return Unscored(
            judge=self.provider.judge_name,
            rubric_version=rubric.version,
            error=error,
            claimed_level=claimed_level,
            outage=outage,
        )


def _import_corrector() -> Callable[..., Awaitable[tuple[Reply, str | None]]]:
    from judge.judging.model.correcting import corrected

    return corrected
