"""How runs are scored, and one judge at work on one study."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, closing
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from judge.errors import JudgeError
from judge.judging.judges import JudgeSettings, new_judge
from judge.judging.model.cache import cache_directory
from judge.judging.model.providers.base import Transport
from judge.judging.model.settings import ModelSettings
from judge.judging.protocol import Judge
from judge.judging.rubrics import load_rubrics
from judge.judging.rules import RulesSettings, can_rate
from judge.pipeline.cluster import ClusterTransport, connect
from judge.pipeline.intake import prepare_on
from judge.pipeline.workers import LocalWorkers, Workers
from judge.prepare import Prepared, Work
from judge.records import Case, Rubric, Run, Unreadable, Verdict
from judge.study import ChosenJudge, PackedRun, Study, enrol_judge, judge_name, put_run, put_verdicts
from judge.study.database import open_if_present
from judge.study.packing import inputs_hash
from judge.study.reviews import held_verdicts
from judge.wording import listed

# Beyond one run for each request in flight, so that neither the model nor a worker process waits for the next.
_SPARE_RUNS = 4


def _quiet(message: str) -> None:
    pass


@dataclass(frozen=True)
class Setup:
    """How runs are scored, wherever they come from."""

    study: Path
    rubrics: tuple[Rubric, ...] = field(default_factory=load_rubrics)
    judge: JudgeSettings = field(default_factory=RulesSettings)
    cache: Path | None = None
    repos: Path | None = None
    workers: int | None = None
    # The address of a Dask scheduler.
    cluster: str | None = None
    notify: Callable[[str], None] = _quiet

    def new_judge(self, relay: Callable[[ModelSettings], Transport] | None = None) -> Judge:
        """Make the judge, not yet entered."""
        return new_judge(self.judge, cache_directory(self.cache, self.study), self.notify, relay)

    def work_for(self, judge: Judge) -> Work:
        """Return what a worker needs besides the run. It may have another current folder, so `repos` is absolute."""
        return Work(judge.planner, self.rubrics, self.repos and self.repos.resolve())

    def judge_in(self, study: Study, judge: Judge) -> ChosenJudge:
        """Return the judge under the name that it has or would get in the study, with these rubrics."""
        return ChosenJudge(judge_name(study, judge.identity), {rubric.name: rubric for rubric in self.rubrics})

    def split_rubrics(self) -> tuple["Setup", list[str]]:
        """Return the setup without the rubrics that its judge cannot rate, and their names.

        Raises JudgeError if that leaves none.
        """
        by_rules = isinstance(self.judge, RulesSettings)
        left_out = [rubric.name for rubric in self.rubrics if by_rules and not can_rate(rubric)]
        rubrics = tuple(rubric for rubric in self.rubrics if rubric.name not in left_out)
        if left_out and not rubrics:
            raise JudgeError(needs_model(left_out))
        return replace(self, rubrics=rubrics), left_out

    @property
    def runs_in_flight(self) -> int:
        """The most runs that may be waiting for verdicts at once."""
        return self.judge.concurrency + _SPARE_RUNS


class NotYetRated:
    """Pairs each run with each rubric on which the study holds no rating by this judge, and counts those it holds."""

    def __init__(self, cases: Iterable[Case], setup: Setup, judge: Judge) -> None:
        self._cases, self._setup, self._judge = cases, setup, judge
        self.held = 0

    def __iter__(self) -> Iterator[tuple[Case, Rubric]]:
        with open_if_present(self._setup.study) as study:
            for case in self._cases:
                held = {}
                if study:
                    judge = self._setup.judge_in(study, self._judge)
                    held = held_verdicts(study, case.run.run_id, inputs_hash(case.run), judge)
                self.held += sum(verdict.status == "rated" for verdict in held.values())
                yield from ((case, rubric) for rubric in self._setup.rubrics if rubric.name not in held)


def needs_model(rubrics: Sequence[str]) -> str:
    """Say why the rules leave these rubrics unrated."""
    return f"Nothing is rated on {listed(rubrics)}: the offline rules know only the built-in rubrics. Give --model."


class Scorer:
    """Prepares runs on the workers, has the judge rate them, and stores their reviews."""

    def __init__(self, setup: Setup, study: Study, workers: Workers, judge: Judge) -> None:
        self.setup, self.study, self.workers, self.judge = setup, study, workers, judge
        self._enrolled: ChosenJudge | None = None
        self._unenrolled = setup.judge_in(study, judge)

    def enrolled(self) -> ChosenJudge:
        """Record the judge in the study as its default, once, and return it.

        Call this only when there is a verdict to store, so that a bad key changes nothing.
        """
        if self._enrolled is None:
            self._enrolled = enrol_judge(self.study, self.judge.identity, self.setup.rubrics)
        return self._enrolled

    def held(self, packed: PackedRun) -> dict[str, Verdict]:
        """Return this judge's verdicts on the run that the study already holds, by rubric."""
        return held_verdicts(self.study, packed.run_id, packed.inputs_hash, self._enrolled or self._unenrolled)

    async def rate(self, prepared: Prepared) -> dict[str, Verdict]:
        """Return a run's new verdicts. The judge is asked only those questions that the study has no answer to."""
        if (subject := prepared.subject) is None:
            return prepared.verdicts
        held = self.held(prepared.packed)
        asked = [rubric for rubric in self.setup.rubrics if rubric.name in prepared.questions.keys() - held.keys()]
        ratings = [self.judge.rate(subject, rubric, prepared.questions[rubric.name]) for rubric in asked]
        answers = await asyncio.gather(*ratings)
        return prepared.verdicts | {rubric.name: answer for rubric, answer in zip(asked, answers, strict=True)}

    def store_verdicts(self, packed: PackedRun, verdicts: Mapping[str, Verdict]) -> None:
        """Store a stored run's verdicts as this judge's."""
        judge = self.enrolled().name
        assert judge is not None
        put_verdicts(self.study, packed.run_id, packed.inputs_hash, judge, verdicts)

    async def score_run(self, run: Run) -> dict[str, Verdict] | Unreadable:
        """Measure, rate and store a run that is already in memory. Raises RunConflict."""
        prepared = await prepare_on(self.workers, run, self.setup.work_for(self.judge))
        if isinstance(prepared, Unreadable):
            return prepared
        put_run(self.study, prepared.packed)
        verdicts = await self.rate(prepared)
        self.store_verdicts(prepared.packed, verdicts)
        return self.held(prepared.packed) | verdicts


@asynccontextmanager
async def start_workers_and_judge(
    setup: Setup, local: LocalWorkers | None = None
) -> AsyncIterator[tuple[Workers, Judge]]:
    """Start the workers, on this machine or a cluster, and enter the judge.

    `local` gives the workers on this machine, if they have been started already.
    """
    async with AsyncExitStack() as stack:
        workers: Workers
        relay = None
        if setup.cluster:
            workers = await stack.enter_async_context(connect(setup.cluster))
            relay = partial(ClusterTransport, workers)
        else:
            workers = local or stack.enter_context(closing(LocalWorkers(setup.workers)))
        yield workers, await stack.enter_async_context(setup.new_judge(relay))


@asynccontextmanager
async def open_scorer(setup: Setup, local: LocalWorkers | None = None) -> AsyncIterator[Scorer]:
    """Start a scorer on the setup's study, which is made if there is none."""
    async with start_workers_and_judge(setup, local) as (workers, judge):
        with Study(setup.study, create=True) as study:
            study.commit_without_waiting()
            yield Scorer(setup, study, workers, judge)
