"""The Python API. Each function does what the command of its name does, and `rate` reviews a log in memory."""

import asyncio
import logging
from collections.abc import Coroutine, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cache
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar, cast

from judge.errors import JudgeError
from judge.fileio.files import to_text
from judge.insight.audit import audit as audit_of
from judge.insight.compare import compare as compare_systems
from judge.insight.export import flat_table
from judge.insight.profile import profile as profile_of
from judge.judging.judges import JudgeSettings, new_judge
from judge.judging.model.settings import ModelSettings
from judge.judging.protocol import Spend
from judge.judging.rubrics import BUILT_IN, load_rubrics
from judge.judging.rules import RULES, RulesSettings, can_rate
from judge.notebook.layout import Block, Heading, Printable
from judge.notebook.results import Audit, Comparison, Matches, Profile, Review, Rows
from judge.pipeline import Inputs, RunInputs, Setup, StoredRuns, needs_model, score_inputs
from judge.pipeline.in_memory import review_by, review_by_rules
from judge.present.answer import warnings_of
from judge.present.unconfirmed import notes_on_filter, notes_on_runs
from judge.present.warnings import outdated_line
from judge.readers import read_submission
from judge.records import Record, Rubric, Run, Unreadable
from judge.study import ChosenJudge, Selection, Study, choose_judge, get_review, select_ids
from judge.study.judges import stored_rubrics
from judge.study.search import Query, Search
from judge.wording import counted

PathName = str | PathLike[str]
# One of something, or several.
PathNames = PathName | Sequence[PathName]
Names = str | Sequence[str]
# A log as parsed JSON, or as the text or bytes of its file.
Log = dict[str, Any] | list[Any] | str | bytes

_T = TypeVar("_T")
_R = TypeVar("_R", bound=Record)
_logger = logging.getLogger("judge")


@dataclass(frozen=True, repr=False)
class Scored(Printable):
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
                yield _as(Review, get_review(study, run_id, self.judge))

    def _blocks(self) -> Iterator[Block]:
        yield Heading(f"{counted(len(self), 'review')} in {self.study}")
        yield f"{self.judge.name or 'No judge'}: {self.spend}."
        if self.unreadable:
            yield f"Not scored: {counted(len(self.unreadable), 'log')}, which `unreadable` lists."


def score(
    paths: PathNames | None = None,
    *,
    tasks: PathNames = (),
    model: str | ModelSettings | None = None,
    rubrics: PathNames = (),
    study: PathName = "study.db",
    system: str | None = None,
    benchmark: str | None = None,
    attempt: str | None = None,
    where: Names = (),
    sample: int | None = None,
    seed: int = 0,
    limit: int | None = None,
    cache: PathName | None = None,
    repos: PathName | None = None,
    workers: int | None = None,
    cluster: str | None = None,
) -> Scored:
    """Read, measure, judge and store runs; with no paths, rate the stored ones. With no `model`, the rules judge.

    Raises JudgeError if the work cannot start or go on. An unreadable log is logged and listed in the result.
    """
    if repos is not None and not Path(repos).is_dir():
        raise JudgeError(f"repos: there is no folder {repos}")
    if any(count is not None and count < 1 for count in (limit, workers, sample)):
        raise JudgeError("limit, workers and sample must be at least 1")
    inputs: Inputs
    if paths is None:
        if tasks or system or benchmark or attempt:
            raise JudgeError("tasks, system, benchmark and attempt describe paths: give some, or use where")
        inputs = StoredRuns(_names(where), sample, seed, limit)
    elif where or sample:
        raise JudgeError("where and sample choose among a study's runs: give them without paths")
    else:
        inputs = RunInputs(_paths(paths), _paths(tasks), system, benchmark, limit, attempt)
    names = [str(name) for name in _paths(rubrics)]
    setup = Setup(
        study=Path(study).resolve(),
        rubrics=load_rubrics(names, stored_rubrics(Path(study)) if names else ()),
        judge=_judge_settings(model),
        cache=None if cache is None else Path(cache),
        repos=None if repos is None else Path(repos),
        workers=workers,
        cluster=cluster,
        notify=_logger.warning,
    )
    scoring = _wait_for(score_inputs(inputs, setup))
    if scoring.left_out:
        _logger.warning(needs_model(scoring.left_out))
    for failure in scoring.unreadable:
        _logger.warning("not scored: %r: %r", failure.place, failure.cause)
    # The rules confirm every finding on integrity, so only a model can clear one.
    if model is not None:
        with Study(setup.study) as opened:
            for note in notes_on_runs(opened, scoring.chosen, Selection(run_ids=scoring.origins)):
                _logger.warning(note)
    return Scored(setup.study, scoring.chosen, tuple(scoring.origins), tuple(scoring.unreadable), scoring.judge.spend)


def rate(
    log: Log,
    *,
    patch: str | None = None,
    issue: str | None = None,
    gold: str | None = None,
    resolved: bool | None = None,
    model: str | ModelSettings | None = None,
    rubrics: PathNames = (),
    system: str = "agent",
    task_id: str = "task",
    cache: PathName | None = None,
) -> Review:
    """Review one log in memory. With the rules, this writes no file and starts no process.

    A model's answers are kept only if `cache` names a folder. Raises JudgeError if the log cannot be read.
    """
    settings, run = _judge_settings(model), _read(log, system, task_id, patch, issue, gold, resolved)
    chosen = _rubrics_for(settings, rubrics)
    if isinstance(settings, RulesSettings):
        return _as(Review, review_by_rules(run, chosen))
    return _wait_for(_rate(run, settings, chosen, cache))


async def arate(
    log: Log,
    *,
    patch: str | None = None,
    issue: str | None = None,
    gold: str | None = None,
    resolved: bool | None = None,
    model: str | ModelSettings | None = None,
    rubrics: PathNames = (),
    system: str = "agent",
    task_id: str = "task",
    cache: PathName | None = None,
) -> Review:
    """Do what `rate` does without holding up the event loop, so that many runs can be rated at once."""
    settings = _judge_settings(model)
    run = await asyncio.to_thread(_read, log, system, task_id, patch, issue, gold, resolved)
    chosen = _rubrics_for(settings, rubrics)
    if isinstance(settings, RulesSettings):
        return _as(Review, await asyncio.to_thread(review_by_rules, run, chosen))
    return await _rate(run, settings, chosen, cache)


def review(run_id: str, *, study: PathName = "study.db", judge: str | None = None) -> Review:
    """Return one stored review, by the named judge or else by the one that last rated each rubric."""
    with Study(Path(study)) as opened:
        return _as(Review, get_review(opened, run_id, choose_judge(opened, judge)))


def reviews(*, study: PathName = "study.db", judge: str | None = None, where: Names = ()) -> Iterator[Review]:
    """Yield the stored reviews that match each clause of `where`, such as "steps>50", in order of id."""
    with Study(Path(study)) as opened:
        chosen = choose_judge(opened, judge)
        for run_id in select_ids(opened, chosen, Selection(_names(where))):
            yield _as(Review, get_review(opened, run_id, chosen))


def profile(
    systems: Names = (),
    *,
    study: PathName = "study.db",
    judge: str | None = None,
    where: Names = (),
    by: str | None = None,
) -> Profile:
    """Profile the named systems, or else all of them, on the tasks that they share."""
    with Study(Path(study)) as opened:
        found = profile_of(opened, _names(systems), judge=judge, where=_names(where), by=by)
        return _as(Profile, found, warnings=warnings_of(opened, _names(systems), found.where, judge))


def compare(
    a: str, b: str, *, study: PathName = "study.db", judge: str | None = None, where: Names = (), by: str | None = None
) -> Comparison:
    """Compare two systems, paired by task. Every difference is B - A, so A is the baseline."""
    with Study(Path(study)) as opened:
        found = compare_systems(opened, a, b, judge=judge, where=_names(where), by=by)
        return _as(Comparison, found, warnings=warnings_of(opened, (a, b), found.where, judge))


def audit(
    labels: PathName | None = None,
    *,
    study: PathName | None = "study.db",
    judge: str | None = None,
    against: str | None = None,
    where: Names = (),
    rubrics: Names = (),
    revised: bool = False,
) -> Audit:
    """Measure judges against the labels in a file or in the study, or else against another judge.

    With `study=None`, the raters in the file are measured against each other.
    """
    file = None if labels is None else Path(labels)
    with nullcontext() if study is None else Study(Path(study)) as opened:
        found = audit_of(
            opened, file, judge=judge, against=against, where=_names(where), rubrics=_names(rubrics), revised=revised
        )
    return _as(Audit, found)


def grep(
    pattern: str,
    *,
    study: PathName = "study.db",
    judge: str | None = None,
    where: Names = (),
    literal: bool = False,
    ignore_case: bool = False,
    parts: Names = (),
    context: int = 0,
) -> Matches:
    """Return the lines of the stored runs that match a regular expression, or with `literal` that hold a text."""
    query = Query(pattern, literal, ignore_case, _names(parts), context)
    with Study(Path(study)) as opened:
        search = Search(opened, choose_judge(opened, judge), query, Selection(_names(where)))
        found = list(search)
    for cause in search.damaged:
        _logger.warning("not searched: %r", cause)
    return Matches(found, search.by_system)


def table(*, study: PathName = "study.db", judge: str | None = None, where: Names = ()) -> Rows:
    """Return the rows of `judge export` as a list of dicts, in which a list is a list."""
    with Study(Path(study)) as opened:
        if outdated := outdated_line(opened):
            _logger.warning(outdated)
        chosen = choose_judge(opened, judge)
        for note in notes_on_filter(opened, chosen, _names(where)):
            _logger.warning(note)
        columns, rows = flat_table(opened, chosen, _names(where))
        return Rows(dict(zip(columns, row, strict=True)) for row in rows)


def _read(
    log: Log, system: str, task_id: str, patch: str | None, issue: str | None, gold: str | None, resolved: bool | None
) -> Run:
    if not isinstance(log, dict | list | str | bytes):
        raise JudgeError("a log is a dict, a list, or the text of its file. For a path, use judge.score")
    trajectory = to_text(log) if isinstance(log, bytes) else log
    # A grader often gives 1, 0 or a NumPy value.
    outcome = None if resolved is None else bool(resolved)
    return read_submission(
        system=system, task_id=task_id, trajectory=trajectory, patch=patch, issue=issue, gold=gold, resolved=outcome
    )


async def _rate(run: Run, settings: ModelSettings, rubrics: Sequence[Rubric], cache: PathName | None) -> Review:
    with TemporaryDirectory() if cache is None else nullcontext(cache) as folder:
        async with new_judge(settings, Path(folder), _logger.warning) as judge:
            return _as(Review, await review_by(judge, run, rubrics))


def _rubrics_for(settings: JudgeSettings, given: PathNames) -> tuple[Rubric, ...]:
    """Load the rubrics. Raises JudgeError if the judge cannot rate one of them."""
    names = tuple(map(str, _paths(given)))
    rubrics = _built_in_rubrics(names) if set(names) <= set(BUILT_IN) else load_rubrics(names)
    if isinstance(settings, RulesSettings) and (left_out := [it.name for it in rubrics if not can_rate(it)]):
        raise JudgeError(needs_model(left_out))
    return rubrics


# Reading their files takes as long as rating a run.
_built_in_rubrics = cache(load_rubrics)


def _judge_settings(model: str | ModelSettings | None) -> JudgeSettings:
    if model is None or model == RULES.name:
        return RulesSettings()
    return ModelSettings(model=model) if isinstance(model, str) else model


def _as(kind: type[_R], record: Record, **more: Any) -> _R:
    """Return the record as the subclass that prints well."""
    return cast(_R, kind.model_construct(**dict(record), **more))


def _names(given: Names) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(given)


def _paths(given: PathNames) -> list[Path]:
    paths = [given] if isinstance(given, str | PathLike | dict) else list(given)
    if not all(isinstance(path, str | PathLike) for path in paths):
        raise JudgeError("that is not a path or a list of paths. To review a log in memory, use judge.rate")
    return list(map(Path, paths))


def _wait_for(work: Coroutine[Any, Any, _T]) -> _T:
    # On a thread of its own, because a notebook already runs an event loop on this one.
    runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)
    loop = runner.get_loop()
    task = loop.create_task(work)
    with ThreadPoolExecutor(1) as thread:
        try:
            return thread.submit(loop.run_until_complete, task).result()
        finally:
            # After Ctrl-C, the work must not go on spending.
            loop.call_soon_threadsafe(task.cancel)
            # This ends the requests that a failure left behind. Their claims would hold up the next call for ever.
            thread.submit(runner.close)
