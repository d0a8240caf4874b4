"""What release 0.1.0 left unmarked in the runs that it stored: lost parts of the log, and calls to unknown tools."""

from judge.readers.tools import family_of
from judge.records import Run, Step

_DAMAGE = ("The log is damaged", "a part of the log, is damaged")
# That release classed every tool that it did not know as harmless. These families may edit or run code.
_MAY_ACT = ("unknown", "shell", "python", "editor", "edit", "patch", "delete")


def with_gaps_marked(run: Run) -> Run:
    """Mark the gaps of a run that release 0.1.0 read, so that measuring it again does not take them for idleness."""
    incomplete = run.incomplete or any(words in warning for warning in run.warnings for words in _DAMAGE)
    return run.model_copy(update={"incomplete": incomplete, "steps": tuple(map(_marked, run.steps))})


def _marked(step: Step) -> Step:
    call = step.call
    if call and call.kind == "other" and not step.failed and family_of(call.tool) in _MAY_ACT:
        return step.model_copy(update={"call": call.model_copy(update={"kind": "unknown"})})
    return step
