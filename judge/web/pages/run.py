"""The page of one run: its timeline, steps, patch and verdicts."""

from collections import defaultdict
from dataclasses import dataclass

from judge.present.run import milestones
from judge.records import Action, Case, Finding, Rated, Review, Step
from judge.study import ChosenJudge, Study, get_case, get_review
from judge.study.labels import list_labels
from judge.study.queries import peers_of
from judge.web.pages.diffs import DiffView, diff_view
from judge.web.pages.marks import Marks, Text
from judge.web.rendering import Page


@dataclass(frozen=True)
class StepView:
    """One step, ready to show, with the quotes in its texts marked."""

    step: Step
    action: Action
    text: Text | None
    thinking: Text | None
    call: Text | None
    output: Text | None
    findings: list[Finding]


@dataclass(frozen=True)
class RunView:
    """One run, ready to show, with the quotes of its verdicts marked."""

    review: Review
    marks: Marks
    issue: Text | None
    patch: DiffView
    gold: DiffView
    # The names of the tests that still fail, and of those that broke.
    tests: dict[str, Text | None]
    steps: list[StepView]
    # By step, in order.
    milestones: dict[int, list[str]]

    @property
    def paths(self) -> list[str]:
        """The files of either patch: first those that both change, then the rest of the production code."""
        ours, gold = self.patch.files, self.gold.files
        files, both = ours | gold, ours.keys() & gold.keys()
        return sorted(files, key=lambda path: (path not in both, files[path].role != "production"))


def run_page(study: Study, judge: ChosenJudge, run_id: str, *, whole: bool = False) -> Page:
    """Build the page of one run. With `whole`, long texts are not shortened."""
    case = get_case(study, run_id)
    view = run_view(case, get_review(study, run_id, judge), whole=whole)
    labels = [label for label in list_labels(study, run_id) if label.label and label.log_hash == case.run.log_hash]
    context = {"view": view, "judge": judge, "peers": peers_of(study, run_id), "labels": labels}
    return Page("run", run_id, context, tab="runs")


def run_view(case: Case, review: Review, *, whole: bool = False) -> RunView:
    """Prepare a run for showing. Texts are marked in the order in which quotes were checked against them."""
    run, gold = case.run, review.patch.gold
    rated = [verdict for verdict in review.verdicts.values() if isinstance(verdict, Rated)]
    evidence = [cited for verdict in rated for cited in verdict.evidence]
    marks, matched = Marks(evidence, whole=whole), set(gold.matched_symbols if gold else ())
    findings: dict[int, list[Finding]] = defaultdict(list)
    for finding in review.process.findings:
        for number in finding.steps:
            findings[number].append(finding)
    tests = {"Still failing": run.outcome.still_failing, "Broken": run.outcome.broken}
    return RunView(
        review=review,
        marks=marks,
        issue=marks.text("Issue", run.task.issue),
        patch=diff_view("Patch", run.patch, review.patch.changes, matched, marks),
        gold=diff_view("Gold", run.task.gold, gold.changes if gold else (), matched, marks),
        tests={title: marks.text("Tests", "\n".join(names)) for title, names in tests.items()},
        steps=[
            _step_view(step, action, marks, findings[step.number])
            for step, action in zip(run.steps, case.facts.actions, strict=True)
        ],
        milestones=milestones(review.process),
    )


def _step_view(step: Step, action: Action, marks: Marks, findings: list[Finding]) -> StepView:
    texts = (step.text, step.thinking, step.call.text if step.call else None, step.output)
    text, thinking, call, output = (marks.text(step.number, each) for each in texts)
    return StepView(step, action, text, thinking, call, output, findings)
