"""The texts of a run that can be searched, each with the step and the part of the run that it belongs to."""

from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple, get_args

from judge.records import Rated, Run, Unscored, Verdict

Part = Literal["prompt", "user", "thinking", "words", "command", "output", "patch", "verdict"]
PARTS: tuple[Part, ...] = get_args(Part)


class RunText(NamedTuple):
    """One text of a run. Step 0 holds the prompt and the patch, and a verdict's reason has no step."""

    step: int | None
    part: Part
    text: str | None
    rubric: str | None = None


def texts_of(run: Run) -> Iterator[RunText]:
    """Yield the run's texts in order, from its prompt to its patch."""
    yield RunText(0, "prompt", run.prompt or run.task.issue)
    for step in run.steps:
        yield RunText(step.number, "user", step.user)
        yield RunText(step.number, "thinking", step.thinking)
        yield RunText(step.number, "words", step.text)
        yield RunText(step.number, "command", step.call.text if step.call else None)
        yield RunText(step.number, "output", step.output)
    yield RunText(0, "patch", run.patch)


def verdict_texts(verdicts: Mapping[str, Verdict]) -> Iterator[RunText]:
    """Yield each verdict's reason or error, and its quotes."""
    for rubric, verdict in verdicts.items():
        yield RunText(None, "verdict", verdict.error if isinstance(verdict, Unscored) else verdict.reason, rubric)
        if isinstance(verdict, Rated):
            yield from (RunText(evidence.step, "verdict", evidence.quote, rubric) for evidence in verdict.evidence)
