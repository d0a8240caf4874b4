"""One judge's part of the cache: the requests that a rubric takes, and the answers that they already have."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property

from judge.judging.model.cache import Answer, CacheEntry, RequestInputs, Served, Shrunk, Submitted, VerdictCache
from judge.judging.model.completions import Json
from judge.judging.model.providers.base import Provider
from judge.judging.model.settings import ModelSettings
from judge.judging.planned_question import PlannedQuestion, Questions, plan_questions
from judge.judging.prompts.refuting import rubric_for_parts
from judge.judging.prompts.replies import Refused, Reply, accept
from judge.judging.subject import Subject
from judge.records import Rated, Rubric, digest


@dataclass(frozen=True)
class Request:
    """One sample of one question about a run, with the inputs that make its cache key."""

    subject: Subject
    rubric: Rubric
    question: PlannedQuestion
    inputs: RequestInputs

    @cached_property
    def key(self) -> str:
        return self.inputs.key

    @property
    def as_asked(self) -> Rubric:
        """The rubric with the levels that the question offers, which its reply is checked against."""
        return rubric_for_parts(self.rubric) if self.question.is_part else self.rubric

    @property
    def messages(self) -> list[Json]:
        system, user = self.question.system, self.question.encoded_user
        return [{"role": "system", "content": system}, {"role": "user", "content": user}]

    def accept(self, text: str) -> Reply:
        """Check the text of a reply to this request. Raises Refused."""
        return accept(text, self.subject.texts, self.as_asked, self.question.encoded_user)


@dataclass(frozen=True)
class VerdictRequests:
    """The requests that one verdict takes: for each sample, one for each part."""

    samples: tuple[tuple[Request, ...], ...]

    @property
    def requests(self) -> list[Request]:
        return [request for parts in self.samples for request in parts]

    @property
    def chars(self) -> int:
        """The length of the longest prompt."""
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

    def plan(self, subject: Subject, rubric: Rubric, questions: Questions) -> VerdictRequests:
        """Build a request for each sample of each question."""
        return VerdictRequests(
            tuple(
                tuple(Request(subject, rubric, part, self._inputs(part, sample)) for part in questions)
                for sample in range(1, self._settings.samples + 1)
            )
        )

    def as_last_asked(self, plan: VerdictRequests) -> VerdictRequests:
        """Return the smaller plan that replaced this one after an overflow, or else this one."""
        shrunk = self.cache.get(Shrunk, self._plan_key(plan))
        return self.refit(plan, shrunk.max_chars) if shrunk else plan

    def shrunk(self, plan: VerdictRequests, max_chars: int) -> Shrunk:
        """Make the cache entry that says at what size this plan was answered."""
        return Shrunk(key=self._plan_key(plan), judge=self._provider.judge_name, max_chars=max_chars)

    def refit(self, plan: VerdictRequests, max_chars: int) -> VerdictRequests:
        """Build the plan again with prompts of at most `max_chars`. Raises QuestionTooLarge."""
        subject, rubric = plan.samples[0][0].subject, plan.samples[0][0].rubric
        return self.plan(subject, rubric, plan_questions(subject.case, rubric, max_chars))

    def lookup(self, request: Request) -> Rated | None:
        """Return the cached answer, if there is one and its quotes are in this run.

        It is checked again because it may have been imported, or given for another run with the same prompt.
        """
        if (answer := self.cache.get(Answer, request.key)) is None:
            return None
        if self._served and answer.served_model in self._served.replaced:
            return None
        try:
            reply = request.accept(answer.model_dump_json(include=set(Reply.model_fields)))
        except Refused:
            return None
        return self._rated(request, reply, answer.served_model)

    def submitted(self) -> list[Submitted]:
        """Return this judge's batches that have not been collected."""
        here = (self._settings.address, self._settings.model)
        return [batch for batch in self.cache.entries(Submitted) if (batch.base_url, batch.model) == here]

    def batch_holding(self, request: Request) -> str | None:
        """Return the id of the uncollected batch that holds this request, if there is one."""
        batch = self._batches.get(request.key)
        return batch if batch and self.cache.has(Submitted, batch) else None

    @cached_property
    def _batches(self) -> dict[str, str]:
        return {key: batch.key for batch in self.submitted() for key in batch.requests}

    def record(self, request: Request, reply: Reply, served_model: str | None) -> tuple[Rated, list[CacheEntry]]:
        """Return a new answer's verdict, and the cache entries to write for it."""
        answer = Answer(
            level=reply.level,
            reason=reply.reason,
            evidence=reply.evidence,
            key=request.key,
            inputs=request.inputs,
            served_model=served_model,
            judge=self._provider.judge_name,
            run_id=request.subject.run_id,
            log_hash=request.subject.log_hash,
            rubric=request.rubric.name,
            rubric_version=request.rubric.version,
            made=datetime.now(UTC),
        )
        return self._rated(request, reply, served_model), [answer, *self.settle(served_model)]

    def settle(self, served_model: str | None = None) -> list[CacheEntry]:
        """Return the cache entry that records the server's window and model, unless it is stored already.

        With it, later runs build the same prompts and notice another model behind the name.
        """
        if self._served and served_model in (None, self._served.model):
            return []
        earlier = (*self._served.replaced, self._served.model) if self._served else ()
        self._served = Served(
            key=self._served_key,
            judge=self._provider.judge_name,
            window=self.window,
            model=served_model,
            replaced=tuple(model for model in earlier if model and model != served_model),
        )
        return [self._served]

    @property
    def _served_key(self) -> str:
        return digest([self.source, self._provider.cached_name, self._settings.context_window])

    def _plan_key(self, plan: VerdictRequests) -> str:
        # With another --context-window, the whole prompt gets another try.
        return digest([self._settings.context_window, *(request.key for request in plan.samples[0])])

    def _inputs(self, question: PlannedQuestion, sample: int) -> RequestInputs:
        return RequestInputs(
            model=self._provider.cached_name,
            source=self.source or "",
            temperature=self._settings.temperature,
            max_output_tokens=self._settings.max_output_tokens,
            reasoning_effort=self._settings.reasoning_effort,
            system_message=question.system_hash,
            user_message=question.user_hash,
            reply_schema=question.schema_hash,
            sample=sample,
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
        """Remember which model served an answer, and warn if it is not the first."""
        if served and served not in self._served_models:
            if self._served_models:
                self._notify(
                    f"the model behind {self._provider.judge_name} changed from {self._served_models[0]} to {served}, "
                    "and their verdicts are kept apart. Scoring again asks the new model about the other runs"
                )
            self._served_models.append(served)
