"""A transcript and what lies beside it, put together as a run."""

import re
from collections.abc import Iterator
from typing import TypeVar

from judge.errors import JudgeError
from judge.fileio.files import File, read_text
from judge.readers.path_names import is_task_id
from judge.readers.prompts import find_root, issue_in, issue_in_file
from judge.readers.redact import redact_run
from judge.readers.sidecars.outcomes import VERDICT_KINDS, read_report
from judge.readers.sidecars.predictions import predicted_patches, predicted_tasks
from judge.readers.sidecars.tasks import common_benchmark, fill, find_task
from judge.readers.source import Sidecar, Source
from judge.readers.transcript import Transcript
from judge.records import Outcome, Run, Step, Task

_Value = TypeVar("_Value")
_Found = list[tuple[str, _Value]]


def assemble(log: Transcript, source: Source, log_hash: str, given: Task | None = None) -> Run:
    steps = log.steps()
    if not (steps or log.prompt or log.ended_by or log.warnings or log.outcome.resolved is not None):
        raise JudgeError("it holds no prompt and no step of a run")
    task_id = _task_id(log, source)
    nearby = _usable_shared(log, source, task_id)
    own = list(_readable([*source.own, *(side for side in nearby if side.names)], log))
    shared = list(_readable([side for side in nearby if not side.names], log))
    task = fill(given or Task(task_id=task_id), _task(log, source, task_id, own, steps))
    patch = _patch(log, source, task_id, own, shared)
    outcome = _outcome(log, source, task_id, own, shared)
    submitted = bool(steps and steps[-1].call and steps[-1].call.kind == "submit")
    log.meter.cost = source.cost_usd or log.meter.cost
    run = Run(
        system=source.system,
        task=task,
        attempt=source.attempt if source.from_manifest else source.attempt or log.attempt,
        format=log.format,
        model=log.model,
        origin=source.log.path,
        log_hash=log_hash,
        root=find_root(log.root, log.prompt, steps, f"{patch or ''}\n{task.gold or ''}"),
        fresh_shell=log.fresh_shell,
        steps=steps,
        patch=patch,
        outcome=outcome.model_copy(update={"ended_by": log.ended_by or ("submitted" if submitted else None)}),
        usage=log.meter.usage(log.model, max(len(steps), 1)),
        warnings=tuple(dict.fromkeys([*source.warnings, *log.warnings])),
    )
    return redact_run(run)


def _usable_shared(log: Transcript, source: Source, task_id: str) -> list[Sidecar]:
    """The shared files that may speak of this run. One patch or outcome for a task fits none of several attempts."""
    sides = [side for side in source.shared if not side.names or task_id in side.names]
    if not source.attempt:
        return sides
    unclear = [side for side in sides if side.kind not in ("gold", "issue") and source.attempt not in side.names]
    if unclear:
        places = " and ".join(side.file.path for side in unclear)
        log.warnings.append(f"{places} cannot say which attempt at the task is meant, and went unused.")
    return [side for side in sides if side not in unclear]


def _readable(sides: list[Sidecar], log: Transcript) -> Iterator[Sidecar]:
    for side in sides:
        try:
            if side.kind in VERDICT_KINDS:
                read_report(side.file)
        except JudgeError as error:
            log.warnings.append(f"{error}. It went unused.")
        else:
            yield side


def _task_id(log: Transcript, source: Source) -> str:
    """The log's own id, else that of a prediction in its folder, else its path's, unless only that looks like one."""
    if source.from_manifest or (is_task_id(source.task_id) and not is_task_id(log.task_id or "")):
        return source.task_id
    named = {task for side in source.own if side.kind == "predictions" for task in predicted_tasks(side.file)}
    return log.task_id or (min(named) if len(named) == 1 and "/" not in min(named) else source.task_id)


def _task(log: Transcript, source: Source, task_id: str, own: list[Sidecar], steps: tuple[Step, ...]) -> Task:
    gold, issue = (_agreed(list(_texts(own, kind)), kind, log) for kind in ("gold", "issue"))
    listed = find_task(source.tasks, task_id)
    if source.tasks and listed is None and gold is None and not (log.task and log.task.gold):
        log.warnings.append(f"No tasks file has {task_id}, so there is no gold patch to compare with.")
    prompted = issue_in_file(log.prompt, steps) or issue_in(log.prompt)
    named = re.fullmatch(r"([\w.-]+?)__([\w.-]+)-\d+", task_id)
    return fill(
        Task(task_id=task_id, issue=issue or None, gold=gold or None, benchmark=source.benchmark),
        listed,
        log.task,
        Task(task_id=task_id, benchmark=None if listed else common_benchmark(source.tasks)),
        Task(task_id=task_id, issue=prompted, repository=f"{named[1]}/{named[2]}" if named else None),
    )


def _patch(log: Transcript, source: Source, task_id: str, own: list[Sidecar], shared: list[Sidecar]) -> str | None:
    own_files, shared_files = ([side.file for side in sides if side.kind == "predictions"] for sides in (own, shared))
    found = [*_texts(own, "patch"), *_predicted(own_files, task_id)] or _predicted(shared_files, task_id)
    if source.from_manifest and found:
        return found[0][1]
    if log.patch and log.patch.strip():
        if found and all(_changes(patch) != _changes(log.patch) for _, patch in found):
            log.warnings.append(f"The patch in {found[0][0]} differs from the log's own, which was used.")
        return log.patch
    return _agreed(found, "patch", log) if found else log.patch


def _predicted(files: list[File], task_id: str) -> _Found[str]:
    return [(file.path, patch) for file in files for patch in predicted_patches(file, task_id)]


def _outcome(log: Transcript, source: Source, task_id: str, own: list[Sidecar], shared: list[Sidecar]) -> Outcome:
    if source.resolved is not None:
        agrees = log.outcome.resolved == source.resolved
        return log.outcome if agrees else Outcome(resolved=source.resolved)

    def reported(sides: list[Sidecar], is_own: bool) -> _Found[Outcome]:
        reports = [(side.file.path, read_report(side.file)) for side in sides if side.kind in VERDICT_KINDS]
        found = [(path, (is_own and report.outcomes.get("")) or report.outcome(task_id)) for path, report in reports]
        return [(path, outcome) for path, outcome in found if outcome and outcome.resolved is not None]

    found = reported(own, True) + ([] if log.outcome.resolved is None else [("the log", log.outcome)])
    if not (found and log.attempt):
        found += reported(shared, False)
    if len({outcome.resolved for _, outcome in found}) > 1:
        places = " and ".join(path for path, _ in found)
        log.warnings.append(f"{places} disagree on whether the task was resolved, so the outcome is unknown.")
        return Outcome()
    outcomes = (outcome for _, outcome in found)
    return max(outcomes, key=lambda outcome: outcome.tests_fixed is not None, default=log.outcome)


def _texts(sides: list[Sidecar], kind: str) -> Iterator[tuple[str, str]]:
    return ((side.file.path, read_text(side.file.path)) for side in sides if side.kind == kind)


def _agreed(found: _Found[str], what: str, log: Transcript) -> str | None:
    if len({_changes(text) for _, text in found}) > 1:
        places = " and ".join(path for path, _ in found)
        log.warnings.append(f"{places} each fit as the {what}, so none was used. Name one in a manifest.")
        return None
    return found[0][1] if found else None


def _changes(text: str) -> tuple[str, ...]:
    """What two copies of a patch have in common, whatever tool wrote them."""
    lines = [line.rstrip() for line in text.strip().split("\n")]
    return tuple([line for line in lines if line.startswith(("+", "-"))] or lines)
