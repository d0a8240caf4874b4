"""One judge's part of the cache: the requests that a rubric takes, and the answers that they already have."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property

from judge.judging.model.cache import Answer, CacheEntry, RequestInputs, Served, Shrunk, Submitted, VerdictCache
from judge.judging.model.completions import Json
from judge.judging.model.providers.base import Provider
from judge.judging.model.settings import ModelSettings
from judge.judging.prompts.questions import Question, build_questions
from judge.judging.prompts.replies import Refused, Reply, accept
from judge.records import Case, Rated, Rubric, digest


@dataclass(frozen=True)
class Request:
    case: Case
    rubric: Rubric
    question: Question
    inputs: RequestInputs

    @cached_property
    def key(self) -> str:
        return self.inputs.key

    @property
    def messages(self) -> list[Json]:
        return [{"role": "system", "content": self.question.system}, {"role": "user", "content": self.question.user}]


@dataclass(frozen=True)
class VerdictRequests:
    """What one verdict takes: for each sample, a request for each part."""

    samples: tuple[tuple[Request, ...], ...]

    @property
    def requests(self) -> list[Request]:
        return [request for parts in self.samples for request in parts]

    @property
    def chars(self) -> int:
        return max(request.question.chars for request in self.samples[0])


class RequestBuilder:
    """Builds one judge's requests and looks up their cached answers. Nothing here uses the network."""

    def __init__(
        self, settings: ModelSettings, provider: Provider, cache: VerdictCache, notify: Callable[[str], None]
    ) -> None:
        self.cache = cache
        self._settings = settings
        self._provider = provider
        self._notify = notify
        self._served_models: list[str] = []
        self.source = provider.locate(cache)
        self._served = cache.get(Served, self._served_key)
        # Prompts are fitted to the window, so it stays as it was when the first answer was stored.
        self.window = settings.context_window or (self._served.window if self._served else None)
        self.has_history = self._served is not None
        if self._served:
            self._note_model(self._served.model)

    def plan(self, case: Case, rubric: Rubric, questions: Sequence[Question]) -> VerdictRequests:
        parts = [(question, self._inputs(question)) for question in questions]
        return VerdictRequests(
            tuple(
                tuple(Request(case, rubric, q, inputs.model_copy(update={"sample": sample})) for q, inputs in parts)
                for sample in range(1, self._settings.samples + 1)
            )
        )

    def as_last_asked(self, plan: VerdictRequests) -> VerdictRequests:
        """The smaller plan that took this one's place after an overflow, if one did."""
        shrunk = self.cache.get(Shrunk, self._plan_key(plan))
        return self.refit(plan, shrunk.max_chars) if shrunk else plan

    def shrunk(self, plan: VerdictRequests, max_chars: int) -> Shrunk:
        return Shrunk(key=self._plan_key(plan), judge=self._provider.judge_name, max_chars=max_chars)

    def refit(self, plan: VerdictRequests, max_chars: int) -> VerdictRequests:
        case, rubric = plan.samples[0][0].case, plan.samples[0][0].rubric
        return self.plan(case, rubric, build_questions(case, rubric, max_chars))

    def lookup(self, request: Request) -> Rated | None:
        """The cached answer, checked again: it may have been imported, or given for another run with this prompt."""
        if (answer := self.cache.get(Answer, request.key)) is None:
            return None
        given = answer.model_dump_json(include=set(Reply.model_fields))
        try:
            reply = accept(given, request.case, request.rubric, request.question.user)
        except Refused:
            return None
        return self._rated(request, reply, answer.served_model)

    def submitted(self) -> list[Submitted]:
        """This judge's batches that have not been collected."""
        here = (self._settings.base_url, self._settings.model)
        return [batch for batch in self.cache.entries(Submitted) if (batch.base_url, batch.model) == here]

    def batch_holding(self, request: Request) -> str | None:
        """The id of the batch in which this request has been paid for, unless that has since been collected."""
        batch = self._batches.get(request.key)
        return batch if batch and self.cache.has(Submitted, batch) else None

    @cached_property
    def _batches(self) -> dict[str, str]:
        return {key: batch.key for batch in self.submitted() for key in batch.requests}

    def record(self, request: Request, reply: Reply, served_model: str | None) -> tuple[Rated, list[CacheEntry]]:
        """A new answer's verdict, and the entries to write for it."""
        run = request.case.run
        answer = Answer(
            **dict(reply),
            key=request.key,
            inputs=request.inputs,
            served_model=served_model,
            judge=self._provider.judge_name,
            run_id=run.run_id,
            log_hash=run.log_hash,
            rubric=request.rubric.name,
            rubric_version=request.rubric.version,
            made=datetime.now(UTC),
        )
        return self._rated(request, reply, served_model), [answer, *self.settle(served_model)]

    def settle(self, served_model: str | None = None) -> list[CacheEntry]:
        """What to write so that later runs build the same prompts, and notice another model behind the name."""
        if self._served and (self._served.model or not served_model):
            return []
        self._served = Served(
            key=self._served_key, judge=self._provider.judge_name, window=self.window, model=served_model
        )
        return [self._served]

    @property
    def _served_key(self) -> str:
        return digest([self.source, self._provider.cached_name, self._settings.context_window])

    def _plan_key(self, plan: VerdictRequests) -> str:
        # With another --context-window, the whole prompt gets another try.
        return digest([self._settings.context_window, *(request.key for request in plan.samples[0])])

    def _inputs(self, question: Question) -> RequestInputs:
        return RequestInputs(
            model=self._provider.cached_name,
            source=self.source or "",
            temperature=self._settings.temperature,
            max_output_tokens=self._settings.max_output_tokens,
            reasoning_effort=self._settings.reasoning_effort,
            system_message=digest(question.system),
            user_message=digest(question.user),
            reply_schema=digest(question.reply_schema),
            sample=1,
        )

    def _rated(self, request: Request, reply: Reply, served: str | None) -> Rated:
        self._note_model(served)
        return Rated(
            judge=self._provider.judge_name,
            rubric_version=request.rubric.version,
            level=reply.level,
            reason=reply.reason,
            evidence=reply.checked_evidence,
            served_model=served,
        )

    def _note_model(self, served: str | None) -> None:
        if served and served not in self._served_models:
            if self._served_models:
                self._notify(
                    f"the model behind {self._provider.judge_name} changed from {self._served_models[0]} to {served}, "
                    "and answers of both are in use. To keep them apart, give each its own --cache and --study"
                )
            self._served_models.append(served)
