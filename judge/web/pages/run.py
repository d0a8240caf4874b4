"""The page of one run: its timeline, steps, patch and verdicts."""

from collections import defaultdict
from dataclasses import dataclass

from judge.present.run import findings_in_order, milestones
from judge.process.output.main_error import main_error_line
from judge.records import Action, Case, Evidence, Finding, Rated, Review, Step
from judge.records.findings import FINDING_TYPES
from judge.study import ChosenJudge, Study, get_case, get_review
from judge.study.labels import list_labels
from judge.study.queries import peers_of
from judge.web.pages.diffs import DiffView, changed_lines, diff_view
from judge.web.pages.marks import MOST_SHOWN, Marks, Text
from judge.web.pages.runs import Place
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
    # What the user said before it.
    user: Text | None
    findings: list[Finding]


@dataclass(frozen=True)
class RunView:
    """One run, ready to show, with the quotes of its verdicts and findings marked."""

    review: Review
    marks: Marks
    issue: Text | None
    patch: DiffView
    gold: DiffView
    hidden_tests: DiffView
    # The first request as the agent got it, if that is more than the issue.
    prompt: Text | None
    # The names of the tests that still fail, and of those that broke.
    tests: dict[str, Text | None]
    steps: list[StepView]
    # By step, in order.
    milestones: dict[int, list[str]]
    # The most serious first, each with the quote that is shown for it.
    findings: list[tuple[Finding, tuple[Evidence, ...]]]


def run_page(study: Study, judge: ChosenJudge, run_id: str, place: Place, *, whole: bool = False) -> Page:
    """Build the page of one run. With `whole`, long texts are not shortened."""
    case = get_case(study, run_id)
    hit = place.listed.hits.get(run_id)
    found = Evidence(step=hit.step, quote=hit.match) if hit and hit.step is not None and hit.match else None
    view = run_view(case, get_review(study, run_id, judge), whole=whole, found=found)
    standing = (label for label in list_labels(study, run_id) if label.label and not label.withdrawn)
    labels = [label for label in standing if label.log_hash == case.run.log_hash]
    context = {"view": view, "judge": judge, "peers": peers_of(study, run_id), "labels": labels, "place": place}
    context |= {"paths": lined_up(view.patch, view.gold), "found": found and view.marks.anchor(found)}
    return Page("run", run_id, context, tab="runs")


def run_view(
    case: Case, review: Review, *, whole: bool = False, most_chars: int = MOST_SHOWN, found: Evidence | None = None
) -> RunView:
    """Prepare a run for showing. Texts are marked in the order in which quotes were checked against them.

    `found` is what a search found in the run, which is marked too.
    """
    run, gold = case.run, review.patch.gold
    findings = [(finding, _shown_quotes(finding)) for finding in findings_in_order(review.process.findings)]
    rated = [verdict for verdict in review.verdicts.values() if isinstance(verdict, Rated)]
    evidence = [cited for verdict in rated for cited in verdict.evidence]
    evidence += [cited for _, quotes in findings for cited in quotes]
    marks = Marks([*evidence, found] if found else evidence, whole=whole, most_chars=most_chars)
    matched = set(gold.matched_symbols if gold else ())
    by_step: dict[int, list[Finding]] = defaultdict(list)
    for finding, _ in findings:
        for number in finding.steps:
            by_step[number].append(finding)
    tests = {"Still failing": run.outcome.still_failing, "Broken": run.outcome.broken}
    has_own_prompt = (run.prompt or "").strip() != (run.task.issue or "").strip()
    return RunView(
        review=review,
        marks=marks,
        # An issue often holds the very line that the patch changes.
        issue=marks.text("Issue", run.task.issue, leave=changed_lines(run.patch)),
        patch=diff_view("Patch", run.patch, review.patch.changes, matched, marks),
        gold=diff_view("Gold", run.task.gold, gold.changes if gold else (), matched, marks),
        tests={title: marks.text("Tests", "\n".join(names)) for title, names in tests.items()},
        hidden_tests=diff_view("Hidden tests", run.task.test_patch, (), (), marks),
        prompt=marks.text("Prompt", run.prompt) if has_own_prompt else None,
        steps=[
            _step_view(step, action, marks, by_step[step.number])
            for step, action in zip(run.steps, case.facts.actions, strict=True)
        ],
        milestones=milestones(review.process),
        findings=findings,
    )


def lined_up(first: DiffView, second: DiffView) -> list[str]:
    """List the files of either patch: first those that both change, then the rest of the production code."""
    files, both = first.files | second.files, first.files.keys() & second.files.keys()
    return sorted(files, key=lambda path: (path not in both, files[path].role != "production"))


def _shown_quotes(finding: Finding) -> tuple[Evidence, ...]:
    # A repeat's sentence already holds its command.
    return () if FINDING_TYPES[finding.kind].group == "repetition" else finding.evidence[:1]


def _step_view(step: Step, action: Action, marks: Marks, findings: list[Finding]) -> StepView:
    texts = (step.text, step.thinking, step.call.text if step.call else None)
    text, thinking, call = (marks.text(step.number, each) for each in texts)
    failed = action.failed or bool(step.exit_code) or bool(action.check and not action.check.passed)
    # Source code that was only shown may hold a traceback too.
    is_source = action.kind in ("read", "search") and not failed
    error = None if is_source else main_error_line(step.output or "", failed=failed)
    output = marks.text(step.number, step.output, preview=error)
    return StepView(step, action, text, thinking, call, output, marks.text(step.number, step.user), findings)
