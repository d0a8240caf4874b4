"""What Harbor records about a trial beside the agent's log."""

from collections.abc import Iterable, Sequence

from judge.fileio import Json
from judge.fileio.values import amount, as_object, dig, moment, name, objects
from judge.readers.sidecars.outcomes import MOST_NAMES
from judge.readers.transcript import Transcript
from judge.readers.usage import Tokens
from judge.records import Task


def trial_resolved(result: Json) -> bool | None:
    """Return whether the trial's reward is at least 1, or None if the verifier gave no reward."""
    rewards = as_object(dig(result, "verifier_result", "rewards"))
    reward = amount(rewards.get("reward", next(iter(rewards.values())) if len(rewards) == 1 else None))
    return None if reward is None else reward >= 1


def apply_trial(log: Transcript, record: Json) -> None:
    """Update the transcript from the trial's `result.json`, or from the `ctrf.json` of its tests."""
    if tests := objects(dig(record, "results", "tests")):
        failing = tuple(str(test.get("name")) for test in tests if test.get("status") == "failed")
        log.outcome = log.outcome.model_copy(update={"still_failing": failing[:MOST_NAMES]})
        return
    if not (task_id := name(dig(record, "task_name"))):
        return
    log.task_id, log.attempt = task_id, str(record.get("trial_name")).rpartition("__")[2]
    log.task = Task(task_id=task_id, benchmark=name(record.get("source")))
    log.outcome = log.outcome.model_copy(update={"resolved": trial_resolved(record)})
    log.model = log.model or name(dig(record, "config", "agent", "model_name"))
    # Nobody sits at a trial, whichever program it runs.
    log.meter.timeline.attended = False
    # A trial with several steps records these for each step.
    steps = objects(record.get("step_results")) or [record]
    spans = [[moment(dig(step, "agent_execution", edge)) for edge in ("started_at", "finished_at")] for step in steps]
    log.meter.seconds = sum(end - start for start, end in spans if start and end) or log.meter.seconds
    spent = [as_object(step.get("agent_result")) for step in steps]
    cost = sum(amount(used.get("cost_usd")) or 0 for used in spent)
    # The log of a resumed session may give the cost of its last step alone.
    log.meter.cost = (cost if len(steps) > 1 else None) or log.meter.cost or cost or None
    if not log.meter.totals and not any(tokens.input for tokens in log.meter.calls.values()):
        keys = ("n_input_tokens", "n_cache_tokens", "n_output_tokens")
        log.meter.totals = [Tokens.from_keys(used, keys) for used in spent]
    exception = str(dig(record.get("exception_info") or steps[-1].get("exception_info"), "exception_type") or "")
    if exception and not exception.startswith(("Verifier", "Reward")):
        log.end("timeout" if "Timeout" in exception else "error")
        log.error = log.error or exception
    elif spans[-1][1]:
        log.end(log.ended_by or "submitted")


def in_step_order(logs: Iterable[str], records: Sequence[Json]) -> list[str]:
    """Sort the paths of a trial's logs into the order in which its records list the steps."""
    names = [step.get("step_name") for record in records for step in objects(dig(record, "step_results"))]

    def position(path: str) -> int:
        return next((index for index, step in enumerate(names) if f"/steps/{step}/agent/" in path), len(names))

    return sorted(logs, key=position)
