"""What the agent executed to test its work, what that printed, and what it then claimed."""

import re
from pathlib import PurePosixPath

from judge.judging.prompts.fitting import Passage, clip
from judge.judging.prompts.views.calls import attempt, command, joined, label, marked, read_output, status, steps
from judge.judging.prompts.views.prose import closing_step, said, sentences
from judge.records import Action, Case, Step

_WORD = re.compile(r"[\w-]+")


def checks(case: Case) -> list[Passage]:
    """List the checks briefly, to test a claim of success against. Later checks are worth more."""
    ran = [(step, action) for step, action in steps(case) if action.check]
    passages = [_summary(case)]
    for index, (step, action) in enumerate(ran):
        age = len(ran) - 1 - index
        worth = 3 + 6 / (1 + age / 3)
        passages.append(_command_and_output(step, action, (worth, 120, 120), (worth - 4, 160, 400)))
    return passages


def verification(case: Case) -> list[Passage]:
    """Show the agent's edits, scripts, checks and closing words, favouring checks of the final code."""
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
    note = f"[{len(case.run.steps)} steps. Edits to production code: {edited}. Checks recognised: {count}]"
    return Passage.of((10, note))


def _check_worths(case: Case, last_edit: int) -> dict[int, float]:
    """Return, by step, the worth of each check and of each script that a check runs.

    Checks of the final code matter most, then the first, which shows the bug. A script is worth its best run.
    """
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
    return _command_and_output(step, action, (worth, 160, 160), (worth - 2, 700, 500), (worth - 4, 1500, 1000))


def _command_and_output(step: Step, action: Action, *sizes: tuple[float, int, int]) -> Passage:
    """Show a step at each size, given as its worth, the characters of its command and those of its output."""
    head, output = label(step, status(step, action)), read_output(step, action)
    forms = [(worth, joined(f"{head} {command(step, call)}", output.excerpt(shown))) for worth, call, shown in sizes]
    return Passage.of(*forms)


def _edit(step: Step, action: Action, worth: float) -> Passage:
    files = ", ".join(action.edited[:3]) or "the repository"
    head = label(step, f"edits production code in {files}", status(step, action))
    tried = attempt(step)
    result = read_output(step, action).excerpt(500) if action.check else ""
    remark = _remark(step)
    return Passage.of(
        (worth, joined(f"{head} {clip(tried, 100)}", result)),
        (worth - 1.5, joined(f"{head} {clip(tried, 300, 0.5)}", result)),
        (worth - 3, joined(f"{head} {clip(tried, 600, 0.5)}", remark, result)),
    )


def _script(step: Step, action: Action, worth: float) -> Passage:
    """Show a test or script as written. Its imports show what it exercises, and its end what it expects."""
    head = label(step, f"writes {', '.join(action.edited[:3])}")
    amends = step.call is not None and any(edit.old for edit in step.call.edits)
    text = attempt(step) if amends else "\n".join(filter(None, map(str.strip, command(step, 6000, 0.7).split("\n"))))
    remark = _remark(step) if amends else ""
    sizes = ((worth, 200), (worth - 1.5, 800), (worth - 3.5, 1600))
    return Passage.of(*((value, joined(f"{head} {clip(text, chars, 0.7)}", remark)) for value, chars in sizes))


def _remark(step: Step) -> str:
    """Quote the start of what the agent said, which is usually what it made of the last check."""
    return marked("says", clip(" ".join(sentences(said(step)[:600])), 200))
