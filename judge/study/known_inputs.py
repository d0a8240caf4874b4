"""Keep what the study knows of a run when its log is read again with fewer of the files that go with it."""

from judge.readers.assembly import NO_GOLD
from judge.readers.sidecars.tasks import fill
from judge.records import Outcome, Run, Task
from judge.study.runs import is_same_log


def with_known_inputs(new: Run, held: Run) -> Run:
    """Return the new run, with each input that it lacks taken from the held run. Both are `as_given`.

    A task outlasts its logs. A patch, an outcome and a cost are kept only for the log that they came with.
    """
    kept: dict[str, object] = {"task": _task(new, held)}
    given = {"issue"} if _prefers_held("issue", new, held) else set()
    if is_same_log(held, new) or (new.steps and new.steps == held.steps):
        if _keeps_patch(new, held):
            kept["patch"] = held.patch
            given.add("patch")
        kept["outcome"] = _outcome(new, held)
        if new.usage.cost_usd is None and held.usage.cost_usd is not None:
            costs = {"cost_usd": held.usage.cost_usd, "estimated_cost_usd": held.usage.estimated_cost_usd}
            kept["usage"] = new.usage.model_copy(update=costs)
    run = new.model_copy(update=kept)
    if run == new:
        return new
    if run.outcome != new.outcome:
        given.add("outcome")
    # The repository's path is worked out from the patches, so the held run had more to go by.
    root = held.root if held.root and (run.patch, run.task.gold) != (new.patch, new.task.gold) else new.root
    warnings = tuple(text for text in new.warnings if not (run.task.gold and text.endswith(NO_GOLD)))
    given.update(new.given or ())
    return run.model_copy(update={"root": root, "given": tuple(sorted(given)), "warnings": warnings})


def _prefers_held(name: str, new: Run, held: Run) -> bool:
    """Return whether the new run has this input only from its log, while the held one may have been given it."""
    return new.given is not None and name not in new.given and (held.given is None or name in held.given)


def _task(new: Run, held: Run) -> Task:
    # The issue in a prompt only stands in for the benchmark's own.
    if held.task.issue and _prefers_held("issue", new, held):
        return fill(new.task.model_copy(update={"issue": None}), held.task)
    return fill(new.task, held.task)


def _keeps_patch(new: Run, held: Run) -> bool:
    if held.patch is None:
        return False
    if new.patch is None:
        return True
    # A run that does not say where its patch came from is trusted only over a log that has none.
    return _prefers_held("patch", new, held) and (held.given is not None or not new.patch.strip())


def _outcome(new: Run, held: Run) -> Outcome:
    """Return the held outcome where the new one is missing, or is the same without its test counts."""
    is_missing = new.outcome.resolved is None and "outcome" not in (new.given or ())
    is_overruled = held.given is not None and _prefers_held("outcome", new, held)
    lacks_counts = new.outcome.resolved == held.outcome.resolved and new.outcome.tests_fixed is None
    if held.outcome.resolved is not None and (is_missing or is_overruled or lacks_counts):
        return held.outcome.model_copy(update={"ended_by": new.outcome.ended_by})
    return new.outcome
