"""Combine a transcript and the files beside its log into a run."""

import re
from collections.abc import Iterator
from typing import TypeVar

from judge.errors import JudgeError
from judge.fileio.files import read_text
from judge.readers.layout.session_folders import is_in_session_folder
from judge.readers.path_names import is_task_id
from judge.readers.prompts import find_root, issue_in, issue_in_file
from judge.readers.redact import redact_run
from judge.readers.sidecars.outcomes import VERDICT_KINDS, read_report
from judge.readers.sidecars.predictions import predicted_patches, predicted_tasks
from judge.readers.sidecars.tasks import common_benchmark, fill, find_task
from judge.readers.source import Sidecar, Source
from judge.readers.transcript import NO_ENDING, Transcript
from judge.records import Outcome, Run, Step, Task

NO_GOLD = "so there is no gold patch to compare with."

_Value = TypeVar("_Value")
_Found = list[tuple[str, _Value]]


def assemble(log: Transcript, source: Source, log_hash: str, submitted_task: Task | None = None) -> Run:
    """Build the redacted run, with its task, patch and outcome. A submission's own task counts first."""
    steps = log.steps()
    has_content = steps or log.prompt or log.ended_by or log.warnings or log.outcome.resolved is not None
    if not (has_content or (source.is_everyday and log.meter.timeline.attended)):
        raise JudgeError("it holds no prompt and no step of a run")
    # An agent's own file is no cut copy. If it just stops, the person closed the agent while it was at work.
    if NO_ENDING in log.warnings and source.is_everyday and is_in_session_folder(source.log.path):
        log.end("interrupted")
    task_id = _task_id(log, source)
    nearby = _usable_shared(log, source, task_id)
    own = list(_readable([*source.own, *(sidecar for sidecar in nearby if sidecar.names)], log))
    shared = list(_readable([sidecar for sidecar in nearby if not sidecar.names], log))
    given_task = _given_task(log, source, task_id, own, submitted_task)
    task = fill(given_task, _logged_task(log, task_id, steps))
    if submitted_task is None and not find_task(source.tasks, task_id):
        # A folder of logs is one benchmark's, even where its tasks file has gaps. A service is sent runs of any.
        task = fill(task, Task(task_id=task_id, benchmark=common_benchmark(source.tasks)))
    patch = _patch(log, source, task_id, own, shared)
    reported = _given_outcome(log, source, task_id, own, shared)
    outcome = reported or log.outcome
    is_given = {
        "issue": given_task.issue is not None,
        "patch": _is_patch_given(patch, log, source),
        "outcome": reported is not None,
    }
    submitted = bool(steps and steps[-1].call and steps[-1].call.kind == "submit")
    log.meter.cost = source.cost_usd or log.meter.cost
    attempt = source.attempt if source.from_manifest else source.attempt or log.attempt
    run = Run(
        system=_system(log, source),
        task=task,
        attempt=".".join(filter(None, (source.given_attempt, attempt))) or None,
        format=log.format,
        model=log.model,
        harness_version=log.harness_version,
        started_at=log.started_at,
        project=log.project,
        origin=source.log.path,
        log_hash=log_hash,
        root=find_root(log.root, log.prompt, steps, f"{patch or ''}\n{task.gold or ''}"),
        fresh_shell=log.fresh_shell,
        attended=log.meter.timeline.attended,
        prompt=log.prompt or None,
        steps=steps,
        incomplete=log.incomplete,
        patch=patch,
        outcome=outcome.model_copy(update={"ended_by": log.ended_by or ("submitted" if submitted else None)}),
        error=(log.error or None) if log.ended_by == "error" else None,
        usage=log.meter.usage(log.model, max(len(steps), 1)),
        given=tuple(name for name in is_given if is_given[name]),
        warnings=tuple(dict.fromkeys([*source.warnings, *log.warnings])),
    )
    return redact_run(run)


def _system(log: Transcript, source: Source) -> str:
    """Name the system: an everyday session's after its harness and model, such as `codex_gpt-5`."""
    if not (source.is_everyday and log.meter.timeline.attended):
        return source.system
    # The model that it began with, so that a session which is resumed with another stays the same run.
    began_with = next((tokens.model for tokens in log.meter.calls.values() if tokens.model), log.model)
    model = re.sub(r"[^\w.:@+-]+", "-", (began_with or "").rpartition("/")[2]).strip("-")
    return f"{log.format}_{model}" if model else log.format


def _usable_shared(log: Transcript, source: Source, task_id: str) -> list[Sidecar]:
    """Return the shared files that may be about this run. A patch or outcome must name the run's attempt, if any."""
    sidecars = [sidecar for sidecar in source.shared if not sidecar.names or task_id in sidecar.names]
    if not source.attempt:
        return sidecars
    unclear = [item for item in sidecars if item.kind not in ("gold", "issue") and source.attempt not in item.names]
    if unclear:
        places = " and ".join(sidecar.file.path for sidecar in unclear)
        log.warnings.append(f"{places} cannot say which attempt at the task is meant, and went unused.")
    return [sidecar for sidecar in sidecars if sidecar not in unclear]


def _readable(sidecars: list[Sidecar], log: Transcript) -> Iterator[Sidecar]:
    """Yield the sidecars, leaving out with a warning each report that cannot be read."""
    for sidecar in sidecars:
        try:
            if sidecar.kind in VERDICT_KINDS and read_report(sidecar.file).has_lost_rows:
                log.warnings.append(f"{sidecar.file.path} is cut off or damaged, and only its whole rows were used.")
        except JudgeError as error:
            log.warnings.append(f"{error}. It went unused.")
        else:
            yield sidecar


def _task_id(log: Transcript, source: Source) -> str:
    """Choose the task id: a manifest's, then the log's, then a prediction file's, then the path's.

    The path wins if it looks like a task id and the log's does not.
    """
    if source.from_manifest or (is_task_id(source.task_id) and not is_task_id(log.task_id or "")):
        return source.task_id
    named = {task for sidecar in source.own if sidecar.kind == "predictions" for task in predicted_tasks(sidecar.file)}
    return log.task_id or (min(named) if len(named) == 1 and "/" not in min(named) else source.task_id)


def _given_task(log: Transcript, source: Source, task_id: str, own: list[Sidecar], submitted: Task | None) -> Task:
    """Build the task from what lies outside the log: a submission, then the run's own files, then the tasks files."""
    gold, issue = (_agreed(list(_texts(source, own, kind)), kind, log) for kind in ("gold", "issue"))
    listed = find_task(source.tasks, task_id)
    has_gold = gold is not None or any(task and task.gold for task in (log.task, submitted))
    if source.tasks and listed is None and not has_gold:
        log.warnings.append(f"No tasks file has {task_id}, {NO_GOLD}")
    beside = Task(task_id=task_id, issue=issue or None, gold=gold or None, benchmark=source.benchmark)
    return fill(submitted or beside, beside, listed)


def _logged_task(log: Transcript, task_id: str, steps: tuple[Step, ...]) -> Task:
    """Build the task from what the log says of it, then from its prompt and its id."""
    prompted = issue_in_file(log.prompt, steps) or issue_in(log.prompt)
    named = re.fullmatch(r"([\w.-]+?)__([\w.-]+)-\d+", task_id)
    implied = Task(task_id=task_id, issue=prompted, repository=f"{named[1]}/{named[2]}" if named else None)
    return fill(log.task or implied, implied)


def _patch(log: Transcript, source: Source, task_id: str, own: list[Sidecar], shared: list[Sidecar]) -> str | None:
    """Choose the patch: a manifest's, then the log's own, then the one that the files beside the log agree on."""
    found = [*_texts(source, own, "patch"), *_predicted(own, task_id)] or _predicted(shared, task_id)
    if source.from_manifest and found:
        return found[0][1]
    if log.patch and log.patch.strip():
        if found and all(_changes(patch) != _changes(log.patch) for _, patch in found):
            log.warnings.append(f"The patch in {found[0][0]} differs from the log's own, which was used.")
        return log.patch
    return _agreed(found, "patch", log) if found else log.patch


def _is_patch_given(patch: str | None, log: Transcript, source: Source) -> bool:
    return patch is not None and (patch != log.patch or any(kind == "patch" for kind, _ in source.texts))


def _predicted(sidecars: list[Sidecar], task_id: str) -> _Found[str]:
    files = [sidecar.file for sidecar in sidecars if sidecar.kind == "predictions"]
    return [(file.path, patch) for file in files for patch in predicted_patches(file, task_id)]


def _given_outcome(
    log: Transcript, source: Source, task_id: str, own: list[Sidecar], shared: list[Sidecar]
) -> Outcome | None:
    """Choose a manifest's outcome, or else the one that the log and the reports agree on. None if none speaks of it."""
    if source.resolved is not None:
        agrees = log.outcome.resolved == source.resolved
        return log.outcome if agrees else Outcome(resolved=source.resolved)

    def reported(sidecars: list[Sidecar], is_own: bool) -> _Found[Outcome]:
        reports = [(item.file.path, read_report(item.file)) for item in sidecars if item.kind in VERDICT_KINDS]
        found = [(path, (is_own and report.outcomes.get("")) or report.outcome(task_id)) for path, report in reports]
        return [(path, outcome) for path, outcome in found if outcome and outcome.resolved is not None]

    found = reported(own, is_own=True)
    if log.outcome.resolved is not None:
        found.append(("the log", log.outcome))
    if not (found and log.attempt):
        found += reported(shared, is_own=False)
    if len({outcome.resolved for _, outcome in found}) > 1:
        places = " and ".join(path for path, _ in found)
        log.warnings.append(f"{places} disagree on whether the task was resolved, so the outcome is unknown.")
        return Outcome()
    if not found and (doubts := list(_doubts(task_id, own, shared))):
        log.warnings += doubts
        return Outcome()
    if all(path == "the log" for path, _ in found):
        return None
    return max((outcome for _, outcome in found), key=lambda outcome: outcome.tests_fixed is not None)


def _doubts(task_id: str, own: list[Sidecar], shared: list[Sidecar]) -> Iterator[str]:
    """Yield a warning for each report that names the task and gives it no outcome."""
    for sidecar in (item for item in own + shared if item.kind in VERDICT_KINDS):
        doubts = read_report(sidecar.file).doubts
        if doubt := doubts.get(task_id.lower()) or (sidecar in own and doubts.get("")):
            yield f"{sidecar.file.path} {doubt}."


def _texts(source: Source, sidecars: list[Sidecar], kind: str) -> Iterator[tuple[str, str]]:
    yield from (("the manifest", text) for given, text in source.texts if given == kind)
    yield from ((sidecar.file.path, read_text(sidecar.file.path)) for sidecar in sidecars if sidecar.kind == kind)


def _agreed(found: _Found[str], what: str, log: Transcript) -> str | None:
    """Return the text that all the files agree on. Warn and return None if they differ."""
    if len({_changes(text) for _, text in found}) > 1:
        places = " and ".join(path for path, _ in found)
        log.warnings.append(f"{places} each fit as the {what}, so none was used. Name one in a manifest.")
        return None
    return found[0][1] if found else None


def _changes(text: str) -> tuple[str, ...]:
    """Return a patch's added and removed lines, which are the same whatever tool wrote the patch."""
    lines = [line.rstrip() for line in text.strip().split("\n")]
    return tuple([line for line in lines if line.startswith(("+", "-"))] or lines)
