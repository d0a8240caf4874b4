"""Views: the named, budgeted extracts of a run that a rubric reads."""

from collections.abc import Callable
from dataclasses import dataclass

from judge.judging.prompts.fitting import Passage
from judge.judging.prompts.views import actions, checks, claims, general, issue, patches, reasoning
from judge.records import Case


@dataclass(frozen=True)
class View:
    """One kind of extract of a run: its title, its size, and how it is made."""

    # Introduces the view to the judge, and to people in `judge rubrics --views`.
    title: str
    # In characters. A small context window lowers it; nothing raises it.
    budget: int
    passages: Callable[[Case], list[Passage]]
    # Why the run gives this view nothing, or None.
    lacks: Callable[[Case], str | None]
    # Whether it shows the agent's own work. A rubric applies if any such view of it has something to show.
    shows_work: bool = True
    # Whether a rubric with `split` may spread it over several questions.
    divisible: bool = False


def _no_steps(case: Case) -> str | None:
    return None if case.run.steps else "the log holds no steps"


def _no_patch(case: Case) -> str | None:
    return {"missing": "no patch was found", "empty": "the patch is empty"}.get(case.facts.patch.status)


def _no_issue(case: Case) -> str | None:
    return None if (case.run.task.issue or "").strip() else "the issue is not available"


def _no_gold(case: Case) -> str | None:
    return None if (case.run.task.gold or "").strip() else "no reference fix is available: judge by the rest"


_GOLD = "A reference fix, one correct fix among several. The agent did not see it"
VIEWS = {
    "issue": View("The issue that the agent was given", 3500, issue.issue, _no_issue, shows_work=False),
    "issue_summary": View("The issue, in brief", 1800, issue.issue, _no_issue, shows_work=False),
    "gold": View(_GOLD, 4000, patches.gold, _no_gold, shows_work=False),
    "patch": View("The agent's final patch to production code", 4000, patches.patch, _no_patch),
    "whole_patch": View("The agent's final patch, with every kind of file", 8000, patches.whole_patch, _no_patch),
    "reasoning": View("What the agent said and wrote about the cause", 4500, reasoning.reasoning, _no_steps),
    "actions": View(
        "The agent's actions, the lines that each edit changed, and what came back", 13000, actions.actions, _no_steps
    ),
    "checks": View("The checks that the agent ran, with their results", 2000, checks.checks, _no_steps),
    "verification": View(
        "The agent's edits, its checks with their output, and its closing words", 8000, checks.verification, _no_steps
    ),
    "claims": View(
        "What the agent stated and used, beside what it observed", 7000, claims.claims, _no_steps, divisible=True
    ),
    "closing": View("The agent's closing words", 3000, general.closing, _no_steps),
    "transcript": View("The run, step by step", 24000, general.transcript, _no_steps, divisible=True),
    "outcome": View("How the run ended, and the benchmark's tests", 1200, general.outcome, lambda _: None, False),
}
