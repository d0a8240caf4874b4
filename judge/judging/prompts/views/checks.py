"""What the agent executed to test its work, what that printed, and what it then claimed."""

import re
from pathlib import PurePosixPath

from judge.judging.prompts.fitting import ALWAYS, HIGH, LEAST, LOW, MEDIUM, Passage, clip
from judge.judging.prompts.markers import joined, label, marked, marker
from judge.judging.prompts.views.calls import attempt, command, read_output, status, steps
from judge.judging.prompts.views.notes import finding_notes
from judge.judging.prompts.views.prose import prose_sentences, words
from judge.process.speech import closing_steps
from judge.records import Action, Case, Step

_WORD = re.compile(r"[\w-]+")


def checks(case: Case) -> list[Passage]:
    """List the checks briefly, to test a claim of success against. Later checks rank higher."""
    ran = [(step, action) for step, action in steps(case) if action.check]
    passages = [_summary(case)]
    for index, (step, action) in enumerate(ran):
        age = len(ran) - 1 - index
        priority = LEAST + (HIGH - LEAST) / (1 + age / 3)
        passages.append(_command_and_output(step, action, priority, (120, 120), (160, 400)))
    return passages


def verification(case: Case) -> list[Passage]:
    """Show the agent's edits, scripts, checks and closing words, favouring checks of the final code."""
    last_edit = max(_edits(case), default=0)
    closing = {step.number for step in closing_steps(case.run, case.facts.actions)}
    priorities = _check_priorities(case, last_edit)
    passages = [_summary(case)]
    for step, action in steps(case):
        if step.number in closing:
            head = label(step.number, "closing words")
            passages.append(Passage.of(HIGH, *(f"{head} {clip(words(step), it, 0.5)}" for it in (400, 600, 1200))))
        if action.production_edit:
            priority = ALWAYS if step.number == last_edit else priorities.get(step.number, LOW)
            passages.append(_edit(step, action, priority))
        elif action.check:
            passages.append(_check(step, action, priorities[step.number]))
        elif action.edited:
            # A script ranks just below the run of it.
            passages.append(_script(step, action, priorities.get(step.number, LEAST) - 0.5))
        elif step.call and step.call.kind not in ("note", "submit") and action.kind not in ("read", "search"):
            # Not known as a check, but the judge may see one where the classifier did not.
            passages.append(_check(step, action, LOW if step.number > last_edit else LEAST))
    return passages + finding_notes(case, ("false_success_claim", "unchecked_success_claim"))


def _edits(case: Case) -> list[int]:
    """Return the steps that are known to edit production code. The facts give none where others may be unseen."""
    return [action.step for action in case.facts.actions if action.production_edit]


def _summary(case: Case) -> Passage:
    edits = _edits(case)
    count = sum(action.check is not None for action in case.facts.actions)
    edited = f"first at step {edits[0]}, last at step {edits[-1]}" if edits else "none recognised"
    note = f"{len(case.run.steps)} steps. Edits to production code: {edited}. Checks recognised: {count}"
    doubt = marked("These may be wrong, since", case.facts.process.unseen or "")
    return Passage.of(ALWAYS, joined(marker(note), doubt))


def _check_priorities(case: Case, last_edit: int) -> dict[int, float]:
    """Return, by step, the priority of each check and of each script that a check runs.

    Checks of the final code matter most, then the first, which shows the bug. A script ranks with its best run.
    """
    ran = [action.step for action in case.facts.actions if action.check]
    priorities = {
        number: (HIGH if number >= last_edit else MEDIUM) - min(age * 0.3, MEDIUM - LOW)
        for age, number in enumerate(reversed(ran))
    }
    if ran:
        priorities[ran[0]] = max(priorities[ran[0]], MEDIUM)
    written: dict[str, int] = {}
    for step, action in steps(case):
        if not action.production_edit:
            written |= {PurePosixPath(path).stem: step.number for path in action.edited}
        if action.check and step.call:
            for name in written.keys() & set(_WORD.findall(step.call.text)):
                priorities[written[name]] = max(priorities.get(written[name], 0), priorities[step.number])
    return priorities


def _check(step: Step, action: Action, priority: float) -> Passage:
    return _command_and_output(step, action, priority, (160, 160), (700, 500), (1500, 1000))


def _command_and_output(step: Step, action: Action, priority: float, *sizes: tuple[int, int]) -> Passage:
    """Show a step at each size, given as the characters of its command and those of its output."""
    head, output = label(step.number, status(step, action)), read_output(step, action)
    forms = (joined(f"{head} {command(step, call)}", output.excerpt(shown)) for call, shown in sizes)
    return Passage.of(priority, *forms)


def _edit(step: Step, action: Action, priority: float) -> Passage:
    undoes = f"takes back step {action.undoes}" if action.undoes else None
    head = f"{label(step.number, 'edits production code', undoes, status(step, action))} {', '.join(action.edited[:3])}"
    tried = attempt(step)
    result = read_output(step, action).excerpt(500) if action.check else ""
    return Passage.of(
        priority,
        joined(head, clip(tried, 100), result),
        joined(head, clip(tried, 300, 0.5), result),
        joined(head, clip(tried, 600, 0.5), _remark(step), result),
    )


def _script(step: Step, action: Action, priority: float) -> Passage:
    """Show a test or script as written. Its imports show what it exercises, and its end what it expects."""
    head = f"{label(step.number, 'writes')} {', '.join(action.edited[:3])}"
    amends = step.call is not None and any(edit.old for edit in step.call.edits)
    text = attempt(step) if amends else "\n".join(filter(None, map(str.strip, command(step, 6000, 0.7).split("\n"))))
    remark = _remark(step) if amends else ""
    return Passage.of(priority, *(joined(head, clip(text, chars, 0.7), remark) for chars in (200, 800, 1600)))


def _remark(step: Step) -> str:
    """Quote the start of what the agent said, which is usually what it made of the last check."""
    return marked("says", clip(" ".join(prose_sentences(words(step)[:600])), 200))
