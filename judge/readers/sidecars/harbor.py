"""What Harbor records about a trial beside the agent's log."""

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
    start, end = (moment(dig(record, "agent_execution", edge)) for edge in ("started_at", "finished_at"))
    log.meter.seconds = end - start if start and end else log.meter.seconds
    spent = as_object(record.get("agent_result"))
    log.meter.cost = log.meter.cost or amount(spent.get("cost_usd"))
    if not log.meter.totals and not any(tokens.input for tokens in log.meter.calls.values()):
        log.meter.totals = [Tokens.from_keys(spent, ("n_input_tokens", "n_cache_tokens", "n_output_tokens"))]
    exception = str(dig(record, "exception_info", "exception_type") or "")
    if exception and not exception.startswith(("Verifier", "Reward")):
        log.ended_by = "timeout" if "Timeout" in exception else "error"
    elif end:
        log.ended_by = log.ended_by or "submitted"


def apply_native_log(log: Transcript, native: Transcript) -> None:
    """Take the cost, call count and ending from the agent's own log, since Harbor's conversion can lose them."""
    log.meter.cost = log.meter.cost or native.meter.cost
    log.meter.model_calls = native.meter.model_calls or len(native.meter.calls) or log.meter.model_calls
    log.ended_by = log.ended_by or native.ended_by
