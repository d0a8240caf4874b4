"""Views: the named, budgeted extracts of a run that a rubric reads."""

from collections.abc import Callable
from dataclasses import dataclass

from judge.judging.views.fitting import Passage, clip
from judge.records import Case


@dataclass(frozen=True)
class View:
    title: str
    budget: int
    passages: Callable[[Case], list[Passage]]
    lacks: Callable[[Case], str | None]
    shows_work: bool = True
    divisible: bool = False


def _text(text: str | None) -> list[Passage]:
    return [Passage.of((5, line)) for line in (text or "").split("\n") if line]


def _steps(case: Case) -> list[Passage]:
    return [
        Passage.of(
            (
                5,
                f"[step {s.number}] {clip(s.text, 300)}\n$ {clip(s.call.text if s.call else '', 200)}\n{clip(s.output or '', 200)}",
            )
        )
        for s in case.run.steps
    ]


def _no_steps(case: Case) -> str | None:
    return None if case.run.steps else "the log holds no steps"


def _no_patch(case: Case) -> str | None:
    return None if (case.run.patch or "").strip() else "there is no patch"


_ISSUE = View("The issue", 3000, lambda c: _text(c.run.task.issue), lambda c: None, shows_work=False)
_PATCH = View("The agent's patch", 3000, lambda c: _text(c.run.patch), _no_patch)
_STEPS = View("The agent's steps", 6000, _steps, _no_steps)
VIEWS = {
    "issue": _ISSUE,
    "issue_summary": _ISSUE,
    "gold": View("A reference fix", 3000, lambda c: _text(c.run.task.gold), lambda c: None, shows_work=False),
    "patch": _PATCH,
    "whole_patch": _PATCH,
    "outcome": View(
        "Failing tests", 1000, lambda c: _text("\n".join(c.run.outcome.still_failing)), lambda c: None, False
    ),
    "claims": View("The agent's steps", 6000, _steps, _no_steps, divisible=True),
    **dict.fromkeys(("reasoning", "actions", "checks", "verification", "transcript"), _STEPS),
}
