"""The Python API: `judge.score` and `judge.review` do what `judge score` and `judge show --json` do."""

import asyncio
import logging
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from judge.errors import JudgeError
from judge.judging.judges import JudgeSettings
from judge.judging.model.settings import ModelSettings
from judge.judging.protocol import Spend
from judge.judging.rubrics import load_rubrics
from judge.judging.rules import RULES, RulesSettings
from judge.pipeline import RunInputs, Scoring, Setup, score_inputs
from judge.records import Review, Unreadable
from judge.study import ChosenJudge, Selection, Study, choose_judge, get_review, select_runs

__all__ = ["ModelSettings", "Review", "Scored", "review", "reviews", "score"]

PathName = str | PathLike[str]


@dataclass(frozen=True)
class Scored:
    """The result of `score`. Iterating over it reads the reviews from the study one at a time."""

    study: Path
    judge: ChosenJudge
    run_ids: tuple[str, ...]
    unreadable: tuple[Unreadable, ...]
    spend: Spend

    def __len__(self) -> int:
        return len(self.run_ids)

    def __iter__(self) -> Iterator[Review]:
        with Study(self.study) as study:
            for run_id in self.run_ids:
                yield get_review(study, run_id, self.judge)


def score(
    paths: PathName | Sequence[PathName],
    *,
    tasks: PathName | Sequence[PathName] = (),
    model: str | ModelSettings | None = None,
    rubrics: PathName | Sequence[PathName] = (),
    study: PathName = "study.db",
    system: str | None = None,
    benchmark: str | None = None,
    limit: int | None = None,
    cache: PathName | None = None,
    repos: PathName | None = None,
    workers: int | None = None,
    cluster: str | None = None,
) -> Scored:
    """Read, measure, judge and store runs. With no `model`, the offline rules are the judge.

    Raises JudgeError if the work cannot start or go on. An unreadable log is logged and listed in the result.
    """
    if repos is not None and not Path(repos).is_dir():
        raise JudgeError(f"repos: there is no folder {repos}")
    if any(count is not None and count < 1 for count in (limit, workers)):
        raise JudgeError("limit and workers must be at least 1")
    log = logging.getLogger("judge")
    setup = Setup(
        study=Path(study).resolve(),
        rubrics=load_rubrics([str(name) for name in _paths(rubrics)]),
        judge=_judge_settings(model),
        cache=None if cache is None else Path(cache),
        repos=None if repos is None else Path(repos),
        workers=workers,
        cluster=cluster,
        notify=log.warning,
    )
    scoring = _run(RunInputs(_paths(paths), _paths(tasks), system, benchmark, limit), setup)
    for failure in scoring.unreadable:
        log.warning("not scored: %r: %r", failure.place, failure.cause)
    return Scored(setup.study, scoring.chosen, tuple(scoring.origins), tuple(scoring.unreadable), scoring.judge.spend)


def review(run_id: str, *, study: PathName = "study.db", judge: str | None = None) -> Review:
    """Return one stored review, by the named judge or else the one last scored with."""
    with Study(Path(study)) as opened:
        return get_review(opened, run_id, choose_judge(opened, judge))


def reviews(*, study: PathName = "study.db", judge: str | None = None, where: Sequence[str] = ()) -> Iterator[Review]:
    """Yield the stored reviews that match each `FIELD=VALUE` of `where`, in order of id."""
    with Study(Path(study)) as opened:
        chosen = choose_judge(opened, judge)
        for summary in select_runs(opened, chosen, Selection([where] if isinstance(where, str) else where)):
            yield get_review(opened, summary.run_id, chosen)


def _judge_settings(model: str | ModelSettings | None) -> JudgeSettings:
    if model is None or model == RULES.name:
        return RulesSettings()
    return ModelSettings(model=model) if isinstance(model, str) else model


def _paths(given: PathName | Sequence[PathName]) -> list[Path]:
    return [Path(given)] if isinstance(given, str | PathLike) else [Path(path) for path in given]


def _run(inputs: RunInputs, setup: Setup) -> Scoring:
    # On a thread of its own, because a notebook already runs an event loop on this one.
    loop = asyncio.new_event_loop()
    scoring = loop.create_task(score_inputs(inputs, setup))
    try:
        with ThreadPoolExecutor(1) as thread:
            try:
                return thread.submit(loop.run_until_complete, scoring).result()
            finally:
                # After Ctrl-C, the scoring must not go on spending.
                loop.call_soon_threadsafe(scoring.cancel)
    finally:
        loop.close()
