"""Plain views: the whole run step by step, the agent's last words, and the benchmark's verdict."""

from judge.judging.prompts.fitting import ESSENTIAL, Passage, clip
from judge.judging.prompts.views.calls import command, joined, label, marked, status, steps
from judge.judging.prompts.views.prose import closing_step, said
from judge.records import Case


def transcript(case: Case) -> list[Passage]:
    """Return a passage for each step, with its words, call and output."""
    passages = []
    for step, action in steps(case):
        words = said(step)
        bonus = 1 if action.kind in ("edit", "check") or step is case.run.steps[-1] else 0
        forms = []
        for worth, chars in ((ESSENTIAL, 120), (6, 400), (4, 1200), (2, 4000)):
            call = marked("call", command(step, chars)) if step.call and step.call.text not in words else ""
            result = marked("output", clip((step.output or "").strip(), chars, tail=0.6))
            text = joined(f"{label(step, status(step, action))} {clip(words, chars, tail=0.3)}".rstrip(), call, result)
            forms.append((worth + bonus, text))
        passages.append(Passage.of(*forms))
    return passages


def closing(case: Case) -> list[Passage]:
    """Return the agent's closing words, if it has any."""
    step = closing_step(case)
    return [Passage.of((10, f"{label(step)} {said(step)}"))] if step else []


def outcome(case: Case) -> list[Passage]:
    """Show how the run ended, and which of the benchmark's tests it fixed, left failing or broke."""
    result = case.run.outcome
    passages = [Passage.of((10, f"[The run ended: {result.ended_by or 'not logged how'}]"))]
    for title, count, names in (
        ("Tests that the patch fixed", result.tests_fixed, ()),
        ("Tests that should pass and still fail", result.tests_still_failing, result.still_failing),
        ("Tests that passed before and now fail", result.tests_broken, result.broken),
    ):
        passages.append(Passage.of((10, f"[{title}: {'unknown' if count is None else count}]")))
        passages += [Passage.of((8 - rank / 10, clip(name, 200))) for rank, name in enumerate(names)]
    return passages
