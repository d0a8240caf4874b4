"""Decide what a model must be asked about a run. Scoring, dry runs, batches and probes all plan here."""

from dataclasses import dataclass

from judge.judging.model.lost_parts import lasting_levels, what_is_lost
from judge.judging.planned_question import Questions, plan_questions
from judge.judging.prompts.questions import QuestionTooLarge
from judge.judging.rubrics import why_not_applicable
from judge.records import Case, NotApplicable, Rubric, Undetermined, Unscored


@dataclass(frozen=True)
class QuestionPlanner:
    """A model judge's `Planner`. `max_chars` is the longest prompt that fits its window, where that is known."""

    judge: str
    max_chars: int | None = None

    def plan(self, case: Case, rubric: Rubric) -> NotApplicable | Undetermined | Unscored | Questions:
        if reason := why_not_applicable(case, rubric):
            return NotApplicable(judge=self.judge, rubric_version=rubric.version, reason=reason)
        if (lost := what_is_lost(case, rubric)) and not lasting_levels(rubric):
            reason = f"the model was not asked, since {lost}, which could change any level"
            return Undetermined(judge=self.judge, rubric_version=rubric.version, reason=reason)
        try:
            return plan_questions(case, rubric, self.max_chars)
        except QuestionTooLarge as error:
            return Unscored(judge=self.judge, rubric_version=rubric.version, error=str(error))
