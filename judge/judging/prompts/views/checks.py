"""What the agent executed to test its work, what that printed, and what it then claimed."""

import re
from pathlib import PurePosixPath

from judge.judging.prompts.fitting import Passage, clip
from judge.judging.prompts.views.calls import attempt, command, joined, label, marked, read_output, status, steps
from judge.judging.prompts.views.prose import closing_step, said, sentences
from judge.records import Action, Case, Step

_WORD = re.compile(r"[\w-]+")


def checks(case: Case) -> list[Passage]:
    """A brief record, the latest checks first in worth: enough to test a claim of success against."""
    ran = [(step, action) for step, action in steps(case) if action.check]
    passages = [_summary(case)]
    for age, (step, action) in zip(range(len(ran) - 1, -1, -1), ran, strict=True):
        head, output = label(step, status(step, action)), read_output(step, action)
        worth = 3 + 6 / (1 + age / 3)
        passages.append(
            Passage.of(
                (worth, joined(f"{head} {command(step, 120)}", output.excerpt(120))),
                (worth - 4, joined(f"{head} {command(step, 160)}", output.excerpt(400))),
            )
        )
    return passages


def verification(case: Case) -> list[Passage]:
    last_edit = max((action.step for action in case.facts.actions if action.production_edit), default=0)
    closing = closing_step(case)
    worths = _check_worths(case, last_edit)
    passages = [_summary(case)]
    for step, action in steps(case):
        if action.production_edit:
            passages.append(_edit(step, action, 9.5 if step.number == last_edit else worths.get(step.number, 4.5)))
        elif action.check:
            passages.append(_check(step, action, worths[step.number]))
        elif action.edited:
            passages.append(_script(step, action, worths.get(step.number, 3) - 0.5))
        elif step.call and step.call.kind in ("shell", "edit", "other") and action.kind not in ("read", "search"):
            # Not known as a check, but the judge may see one where the classifier did not.
            passages.append(_check(step, action, 5 if step.number > last_edit else 2))
        if step is closing:
            head, words = label(step, "closing words"), said(step)
            passages.append(Passage.of((9, f"{head} {clip(words, 400, 0.5)}"), (5, f"{head} {clip(words, 1200, 0.5)}")))
    return passages


def _summary(case: Case) -> Passage:
    edits = [action.step for action in case.facts.actions if action.production_edit]
    count = sum(action.check is not None for action in case.facts.actions)
    edited = f"first at step {edits[0]}, last at step {edits[-1]}" if edits else "none recognised"
    return Passage.of(
        (10, f"[{len(case.run.steps)} steps. Edits to production code: {edited}. Checks recognised: {count}]")
    )


def _check_worths(case: Case, last_edit: int) -> dict[int, float]:
    """Checks of the final code matter most, then the first, which shows the bug. A script is worth its last run."""
    ran = [action.step for action in case.facts.actions if action.check]
    worths = {
        number: (9 if number >= last_edit else 7.5) - min(age * 0.3, 2.5) for age, number in enumerate(reversed(ran))
    }
    if ran:
        worths[ran[0]] = max(worths[ran[0]], 7.5)
    written: dict[str, int] = {}
    for step, action in steps(case):
        if not action.production_edit:
            written |= {PurePosixPath(path).stem: step.number for path in action.edited}
        if action.check and step.call:
            for name in written.keys() & set(_WORD.findall(step.call.text)):
                worths[written[name]] = max(worths.get(written[name], 0), worths[step.number])
    return worths


def _check(step: Step, action: Action, worth: float) -> Passage:
    head, output = label(step, status(step, action)), read_output(step, action)
    return Passage.of(
        (worth, joined(f"{head} {command(step, 160)}", output.excerpt(160))),
        (worth - 2, joined(f"{head} {command(step, 700)}", output.excerpt(500))),
        (worth - 4, joined(f"{head} {command(step, 1500)}", output.excerpt(1000))),
    )


def _edit(step: Step, action: Action, worth: float) -> Passage:
    head = label(
        step, f"edits production code in {', '.join(action.edited[:3]) or 'the repository'}", status(step, action)
    )
    tried = attempt(step)
    result = read_output(step, action).excerpt(500) if action.check else ""
    remark = _remark(step)
    return Passage.of(
        (worth, joined(f"{head} {clip(tried, 100)}", result)),
        (worth - 1.5, joined(f"{head} {clip(tried, 300, 0.5)}", result)),
        (worth - 3, joined(f"{head} {clip(tried, 600, 0.5)}", remark, result)),
    )


def _script(step: Step, action: Action, worth: float) -> Passage:
    """A test or script as written. Its imports show what it exercises, and its end what it expects."""
    head = label(step, f"writes {', '.join(action.edited[:3])}")
    amends = step.call is not None and any(edit.old for edit in step.call.edits)
    text = attempt(step) if amends else "\n".join(filter(None, map(str.strip, command(step, 6000, 0.7).split("\n"))))
    remark = _remark(step) if amends else ""
    return Passage.of(
        (worth, joined(f"{head} {clip(text, 200, 0.7)}", remark)),
        (worth - 1.5, joined(f"{head} {clip(text, 800, 0.7)}", remark)),
        (worth - 3.5, joined(f"{head} {clip(text, 1600, 0.7)}", remark)),
    )


def _remark(step: Step) -> str:
    """An agent that edits after a check usually says first what it made of the result."""
    return marked("says", clip(" ".join(sentences(said(step)[:600])), 200))
