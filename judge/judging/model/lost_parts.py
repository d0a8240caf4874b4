"""What a model can still establish about a run when part of what its rubric reads is lost.

A fault that shows in the rest stands. The lack of one does not, since the lost part could hold it.
"""

from judge.judging.prompts.views import VIEWS
from judge.judging.subject import Subject
from judge.records import Case, Rated, Rubric, Undetermined

# Every other view of the agent's work is made from its steps.
_PATCH_VIEWS = {"patch", "whole_patch", "patch_and_tests"}


def what_is_lost(run: Case | Subject, rubric: Rubric) -> str | None:
    """Say what is lost of the work that this rubric reads, or return None if it is all there."""
    subject = Subject.of(run)
    work = {name for name in rubric.views if VIEWS[name].shows_work}
    if work - _PATCH_VIEWS:
        return "part of the log is lost" if subject.has_partial_log else None
    if work and subject.has_partial_patch:
        return "the patch was rebuilt from a log that does not show every change"
    return None


def lasting_levels(rubric: Rubric) -> tuple[str, ...]:
    """Return the levels that more of the run could not undo.

    A scale that starts at its good end counts faults that were seen. On any other, such as `verification`, a bad level
    may say that something is missing and a good one that nothing spoilt it later, so a lost part could undo either.
    """
    return rubric.problem_levels if rubric.good == "first" else ()


def unless_in_doubt(verdict: Rated, rubric: Rubric, lost: str) -> Rated | Undetermined:
    """Return the rating of a run with a lost part if its level lasts, and otherwise an undetermined verdict."""
    if verdict.level in lasting_levels(rubric):
        return verdict
    reason = f"What is left of the run reads as {verdict.level}, but {lost}. {verdict.reason}"
    return Undetermined(judge=verdict.judge, rubric_version=verdict.rubric_version, reason=reason)
