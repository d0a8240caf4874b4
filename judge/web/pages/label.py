"""The labelling page. It shows the next run of a seeded random queue, and hides its system and verdicts."""

import re
from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel

from judge.errors import JudgeError
from judge.judging.prompts.blinding import MASK, blind
from judge.records import Case, Review, Rubric, Run, digest
from judge.study import ChosenJudge, Study, get_case, get_review
from judge.study.labels import Label, label_queue, list_labels, put_label
from judge.study.queries import judge_of_run, log_hashes
from judge.study.sampling import DEFAULT_SEED
from judge.web.messages import Name, Seed
from judge.web.pages.overview import NO_RUNS
from judge.web.pages.run import RunView, run_view
from judge.web.rendering import Page

# To mask a shorter word would garble the code, and so point at the word.
_SHORTEST_MASKED = 4
_LOOK_AHEAD = 12


class LabelQuery(BaseModel):
    """The state of the labelling page, as its URL holds it."""

    rubric: str | None = None
    rater: Name | None = None
    seed: Seed = DEFAULT_SEED
    judge: str | None = None
    # Handles: of the run that was just answered, and of one to answer again.
    saved: str | None = None
    again: str | None = None


class LabelForm(BaseModel):
    """A rater's answer, as the labelling form sends it."""

    rubric: str
    rater: Name
    seed: Seed
    judge: str | None = None
    handle: str
    # None skips the run.
    label: str | None = None


def label_page(study: Study, judge: ChosenJudge, query: LabelQuery) -> Page:
    """Build the page with the next run to label, or the start page if no rater is named."""
    if not judge.rubrics:
        return Page("message", "No runs yet", NO_RUNS, tab="label")
    rubric = find_rubric(judge, query.rubric or next(iter(judge.rubrics)))
    context: dict[str, Any] = {"query": query, "rubric": rubric, "rubrics": judge.rubrics}
    if query.rater is None:
        return Page("label_start", "Label", context, tab="label")
    own = {
        _handle(label.run_id, label.log_hash): label
        for label in list_labels(study)
        if (label.rubric, label.rater) == (rubric.name, query.rater)
    }
    queue = label_queue(study, judge, rubric, query.rater, query.seed)
    context |= {
        "done": sum(label.label is not None for label in own.values()),
        "left": len(queue),
        "saved": _revealed(study, own.get(query.saved or ""), query.judge),
        "view": None,
    }
    if run_id := own[query.again].run_id if query.again in own else _next_run(queue, query.seed):
        case = get_case(study, run_id)
        context |= {"view": _blind_view(case, rubric), "handle": _handle(run_id, case.run.log_hash)}
    return Page("label", "Label", context)


def save_answer(study: Study, judge: ChosenJudge, answer: LabelForm) -> None:
    """Store a rater's answer, unless the run has changed since it was shown."""
    rubric = find_rubric(judge, answer.rubric)
    with study.transaction():
        named = (run_id for run_id, log in log_hashes(study).items() if _handle(run_id, log) == answer.handle)
        if (run_id := next(named, None)) is None:
            raise JudgeError("that run has changed or gone since it was shown, so the label was not saved")
        put_label(study, run_id, rubric, answer.label, answer.rater, answer.seed)


def find_rubric(judge: ChosenJudge, name: str) -> Rubric:
    """Return the judge's rubric of this name, or raise JudgeError."""
    if name not in judge.rubrics:
        raise JudgeError(f"there is no rubric {name}; the study has: {', '.join(judge.rubrics) or 'none'}")
    return judge.rubrics[name]


def _handle(run_id: str, log_hash: str | None) -> str:
    """Return an opaque name for a run in forms and URLs, since its id holds the system's name."""
    return digest([run_id, log_hash])[:16]


def _next_run(queue: Sequence[str], seed: int) -> str | None:
    """Pick at random among each system's first run near the head of the queue.

    The queue takes the systems in turn, so revealing one run's system would give away the next. Each system's own order
    is kept.
    """
    firsts = {run_id.partition("/")[0]: run_id for run_id in reversed(queue[:_LOOK_AHEAD])}
    return min(firsts.values(), key=lambda run_id: digest([seed, len(queue), run_id]), default=None)


def _revealed(study: Study, label: Label | None, judge: str | None) -> tuple[Label, Review] | None:
    """Return a saved label with its run's review. A skipped run stays hidden, since it may yet be labelled."""
    if label is None or label.label is None:
        return None
    return label, get_review(study, label.run_id, judge_of_run(study, label.run_id, judge))


def _blind_view(case: Case, rubric: Rubric) -> RunView:
    """Return a view of the run without its system's name, its findings or its verdicts."""
    run = case.run
    names = _own_names(run)

    def masked(text: str | None) -> str | None:
        return text and names.sub(MASK, blind(text, run))

    steps = tuple(
        step.model_copy(
            update={name: masked(getattr(step, name)) for name in ("text", "thinking", "output")}
            | {"call": step.call and step.call.model_copy(update={"text": masked(step.call.text)})}
        )
        for step in run.steps
    )
    # Findings, and which symbols match gold, are what the rules rate by.
    process, patch = case.facts.process.model_copy(update={"findings": ()}), case.facts.patch
    if "gold" not in rubric.views:
        process = process.model_copy(update={"first_gold_read": None})
    gold = patch.gold and patch.gold.model_copy(update={"matched_symbols": ()})
    facts = case.facts.model_copy(update={"process": process, "patch": patch.model_copy(update={"gold": gold})})
    task = run.task.model_copy(update={"issue": run.task.issue and names.sub(MASK, run.task.issue)})
    hidden = Case(run=run.model_copy(update={"task": task, "steps": steps, "patch": masked(run.patch)}), facts=facts)
    return run_view(hidden, Review.of(hidden), whole=True)


def _own_names(run: Run) -> re.Pattern[str]:
    """Return a pattern for the names of the run's system and model.

    `blind` leaves a name that is a plain word, which tells a model nothing. But a rater knows the systems by name.
    """
    task = f"{run.task.issue}\n{run.task.gold}".lower()
    names = [name for name in (run.system, run.model) if name and len(name) >= _SHORTEST_MASKED]
    # A plain word that the task itself uses is its subject.
    words = [re.escape(name) for name in names if not (name.isalpha() and name.lower() in task)]
    return re.compile(rf"(?<![a-z])(?:{'|'.join(words) or '(?!)'})(?![a-z])", re.I)
