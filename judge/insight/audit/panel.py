"""The study's side of an audit: its judges, and the runs that they rated."""

from collections.abc import Sequence

from judge.insight.audit.diagnosis import Subject
from judge.insight.audit.lines import Answers, Given, judge_line
from judge.insight.audit.results import Disagreement, JudgeAudit
from judge.insight.audit.scales import Scale
from judge.insight.runs import is_proxy
from judge.records import Rated
from judge.study import ChosenJudge, RunSummary, Study, choose_judge, get_review, list_judges, summaries

_OUTCOMES: dict[float | None, str] = {True: "resolved", False: "unresolved", None: "unknown"}


class Panel:
    def __init__(self, study: Study, judge: str | None, where: Sequence[str]) -> None:
        """The named judge, or all of them. `where` is read with the first."""
        self._study = study
        self.chosen = choose_judge(study, judge)
        everyone = [choose_judge(study, name) for name in list_judges(study)]
        self.judges = everyone if judge is None else [self.chosen]
        self.scales = {
            name: Scale.of(rubric) for each in [*everyone[::-1], self.chosen] for name, rubric in each.rubrics.items()
        }
        self.runs = {run.run_id: run for run in summaries(study, self.chosen)}
        self.left_out = (
            set(self.runs) - {run.run_id for run in summaries(study, self.chosen, where)} if where else set()
        )
        self._rated: dict[tuple[str | None, ...], list[RunSummary]] = {}

    def rated_by(self, judge: ChosenJudge) -> list[RunSummary]:
        """The runs that match `--where`, with this judge's ratings."""
        key = (judge.name, *judge.versions.values())
        if key not in self._rated:
            runs = self.runs.values() if judge == self.chosen else summaries(self._study, judge)
            self._rated[key] = [run for run in runs if run.run_id not in self.left_out]
        return self._rated[key]

    def subject(self, run_id: str) -> Subject:
        run = self.runs[run_id]
        return Subject(run.task_id, run.system, _OUTCOMES[run.figures.get("resolved")])

    def line(self, judge: ChosenJudge, name: str, reference: str, given: Given, scale: Scale) -> JudgeAudit:
        """The judge against these labels on the rubric of this name, with its evidence where they disagree."""
        rubric = judge.rubrics[name]
        ratings = {run.run_id: run.ratings[name] for run in self.rated_by(judge) if name in run.ratings}
        held = {run_id: labels for run_id, labels in given.items() if run_id in self.runs}
        line = judge_line(
            name, reference, held, scale, Answers(str(judge.name), Scale.of(rubric), ratings), self.subject
        )
        rated = next((run_id for run_id, rating in ratings.items() if rating.level), None)
        return line.model_copy(
            update={
                "rubric_version": rubric.version,
                "proxy": rated is not None and is_proxy(self._study, judge, name, rated),
                "unmatched": len(given) - len(held),
                "disagreements": tuple(self._explained(judge, name, each) for each in line.disagreements),
            }
        )

    def _explained(self, judge: ChosenJudge, rubric: str, disagreement: Disagreement) -> Disagreement:
        verdict = get_review(self._study, disagreement.run_id, judge).verdicts.get(rubric)
        if not isinstance(verdict, Rated):
            return disagreement
        return disagreement.model_copy(update={"reason": verdict.reason, "evidence": verdict.evidence})
