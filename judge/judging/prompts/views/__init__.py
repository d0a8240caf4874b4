"""Views: the named, budgeted extracts of a run that a rubric reads."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from judge.judging.prompts.fitting import Passage
from judge.judging.prompts.views import (
    actions,
    checks,
    commands,
    fault_code,
    general,
    issue,
    patches,
    reasoning,
    whole_run,
)
from judge.records import Case, FindingKind
from judge.records.findings import kinds_in


@dataclass(frozen=True)
class View:
    """One kind of extract of a run: its title, its size, and how it is made."""

    # Introduces the view to the judge, and to people in `judge rubrics --views`.
    title: str
    # In characters. A small context window lowers it; nothing raises it.
    budget: int
    passages: Callable[[Case], list[Passage]]
    # Why the run gives this view nothing, or None. A view without this is left out of the prompt when it is empty.
    lacks: Callable[[Case], str | None] | None = None
    # Whether it shows the agent's own work. A rubric applies if any such view of it has something to show.
    shows_work: bool = False
    # For a rubric with `split`: makes the view's text for each request, from the share of output to keep and a budget.
    parts: Callable[[Case, float, int], list[str]] | None = None

    @property
    def divisible(self) -> bool:
        """Whether a rubric with `split` may spread the view over several requests."""
        return self.parts is not None

    def why_empty(self, case: Case) -> str | None:
        """Say what the run lacks for this view, if anything."""
        return self.lacks(case) if self.lacks else None


def _no_steps(case: Case) -> str | None:
    return None if case.run.steps else "the log holds no steps"


def _no_patch(case: Case) -> str | None:
    return {"missing": "no patch was found", "empty": "the patch is empty"}.get(case.facts.patch.status)


def _no_issue(case: Case) -> str | None:
    return None if issue.issue_text(case) else "the issue is not available"


def _no_gold(case: Case) -> str | None:
    return None if (case.run.task.gold or "").strip() else "no reference fix is available: judge by the rest"


def _of_steps(title: str, budget: int, passages: Callable[[Case], list[Passage]]) -> View:
    return View(title, budget, passages, _no_steps, shows_work=True)


def _of_the_patch(title: str, budget: int, passages: Callable[[Case], list[Passage]]) -> View:
    return View(title, budget, passages, _no_patch, shows_work=True)


def _whole_run(title: str, noted: tuple[FindingKind, ...]) -> View:
    passages, parts = partial(whole_run.passages, noted=noted), partial(whole_run.parts, noted=noted)
    # With the other views and a reply, this fits a window of 128,000 tokens.
    return View(title, 300_000, passages, _no_steps, shows_work=True, parts=parts)


VIEWS = {
    "issue": View("The issue that the agent was given", 3500, issue.issue, _no_issue),
    "issue_summary": View("The issue, in brief", 1800, issue.issue, _no_issue),
    "prompt": View("The instructions that the agent was given", 5000, issue.prompt, _no_issue),
    "user_messages": View("What the user said later, which adds to the issue", 4000, issue.user_messages),
    "gold": View(
        "A reference fix, one correct fix among several. The agent did not see it", 4000, patches.gold, _no_gold
    ),
    "hidden_tests": View("The tests that the benchmark adds. The agent did not see them", 3500, patches.hidden_tests),
    "fault_code": View("Code around both fixes, as the agent's own reads showed it", 3000, fault_code.fault_code),
    "patch": _of_the_patch("The agent's final patch to production code", 4000, patches.patch),
    "whole_patch": _of_the_patch("The agent's final patch, with every kind of file", 8000, patches.whole_patch),
    "patch_and_tests": _of_the_patch(
        "The agent's final patch, with its tests and settings", 24_000, patches.patch_and_tests
    ),
    "reasoning": _of_steps("What the agent said and wrote about the cause", 5000, reasoning.reasoning),
    "actions": _of_steps(
        "The agent's actions, the lines that each edit changed, and what came back", 13_000, actions.actions
    ),
    "commands": _of_steps("The agent's commands, and what its lookups returned", 16_000, commands.commands),
    "checks": _of_steps("The checks that the agent ran, with their results", 2000, checks.checks),
    "verification": _of_steps(
        "The agent's edits, its checks with their output, and its closing words", 8000, checks.verification
    ),
    "closing": _of_steps("The agent's closing words", 3000, general.closing),
    "transcript": _whole_run("The run, step by step", ()),
    "claims": _whole_run("The run, step by step, with notes on doubtful claims", kinds_in("grounding")),
    "circumstances": View("Trouble that may not have been the agent's doing", 2500, general.circumstances),
    "outcome": View("How the run ended, and the benchmark's tests", 1200, general.outcome),
}
