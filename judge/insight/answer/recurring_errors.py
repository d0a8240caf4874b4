"""The errors that a system meets in run after run, so that trouble which no rule names still shows."""

from collections import defaultdict
from collections.abc import Mapping

from judge.insight.answer.quotes import Example
from judge.records import ProcessFacts, Record, RecurringError

_MOST_ERRORS = 5
# An error recurs if this share of a system's runs meet it, and at least two do.
_LEAST_SHARE = 0.05


class SharedError(Record):
    """An error that several of a system's runs met."""

    system: str
    # The same wherever the error occurs: without its paths and numbers.
    text: str
    runs: int
    steps: int
    # The runs that were read for errors, which in a large study are a sample.
    runs_read: int
    is_sample: bool
    example: Example


def shared_errors(system: str, facts: Mapping[str, ProcessFacts], all_runs: int) -> list[SharedError]:
    """Group the errors in these runs by their text, and return those that most runs met.

    The system has `all_runs`, of which `facts` may be a sample.
    """
    met: dict[str, dict[str, RecurringError]] = defaultdict(dict)
    for run_id, process in facts.items():
        for error in process.errors:
            met[error.text][run_id] = error
    errors = []
    for text, by_run in met.items():
        if len(by_run) >= max(2, _LEAST_SHARE * len(facts)):
            run_id, first = next(iter(by_run.items()))
            example = Example(run_id=run_id, quote=first.quote, step=min(first.steps, default=None))
            steps = sum(len(error.steps) for error in by_run.values())
            errors.append(
                SharedError(
                    system=system,
                    text=text,
                    runs=len(by_run),
                    steps=steps,
                    runs_read=len(facts),
                    is_sample=len(facts) < all_runs,
                    example=example,
                )
            )
    return sorted(errors, key=lambda error: (-error.runs, -error.steps, error.text))[:_MOST_ERRORS]
