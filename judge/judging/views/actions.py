"""Every action in order, with what each edit tried and whether the result changed."""

import re
from collections import Counter

from judge.judging.views.calls import Output, attempt, command, joined, label, marked, source_lines, status, steps
from judge.judging.views.fitting import Passage, clip
from judge.judging.views.prose import said, sentences
from judge.records import Action, Case, Step

_VOLATILE = re.compile(r"0x[0-9a-f]+|\d+\.\d+ ?m?s\b|\d\d:\d\d(?::\d\d)?|line \d+|/tmp/?\w+")
_SETBACK = re.compile(
    r"\b(?:still|again|same|another|different approach|revert|undo|restore|didn't|did not|not work|persists?|keeps?)\b"
)


def actions(case: Case) -> list[Passage]:
    history = _History()
    passages = [Passage.of((10, f"[The run has {len(case.run.steps)} steps]"))]
    for step, action in steps(case):
        if step.call is None:
            passages.append(Passage.of((3, f"{label(step, 'no call')} {clip(said(step), 100)}")))
        elif action.edited or action.kind == "edit":
            passages.append(_edit(step, action, history))
        elif action.check or step.failed or step.exit_code:
            passages.append(_execution(step, action, history))
        else:
            passages.append(_look(step, action, history))
        history.lines |= source_lines(step.output if action.reads else step.call.text if step.call else None)
    return passages


class _History:
    """What the run has shown so far, to tell what in a step is new."""

    def __init__(self) -> None:
        self.lines: set[str] = set()
        self.edits: Counter[str] = Counter()
        self._steps: dict[tuple[str, str], list[int]] = {}

    def same(self, what: str, value: str, step: Step) -> str | None:
        earlier = self._steps.setdefault((what, value), [])
        earlier.append(step.number)
        if len(earlier) == 1 or not value:
            return None
        return f"same {what} as step {earlier[-2]}" + (f", {len(earlier)} times now" if len(earlier) > 2 else "")

    def same_result(self, step: Step, output: Output) -> str | None:
        whole = self.same("output", _VOLATILE.sub("", "\n".join(output.lines)), step)
        errors = "\n".join(output.lines[at] for at in output.faults[-3:])
        error = self.same("error", _VOLATILE.sub("", errors), step)
        return whole or error


def _edit(step: Step, action: Action, history: _History) -> Passage:
    history.edits.update(action.edited)
    files = [f"{path} (edit {history.edits[path]})" if history.edits[path] > 1 else path for path in action.edited[:3]]
    output = Output(step, action) if action.check or step.failed or step.exit_code else None
    notes = (
        f"{'edits' if action.production_edit else 'writes'} {', '.join(files)}" if files else "edit",
        history.same("call", step.call.text if step.call else "", step),
        status(step, action),
        history.same_result(step, output) if output else None,
    )
    tried = attempt(step, history.lines)

    def form(edit_chars: int, output_chars: int, remark: str = "") -> str:
        result = output.excerpt(output_chars) if output else ""
        return joined(f"{label(step, *notes)} {clip(tried, edit_chars)}", remark, result)

    remark, remark_worth = _remark(step)
    worth = 9 if action.production_edit or output else 7
    return Passage.of(
        (worth, form(70, 80)),
        (worth - 2.5, form(200, 160, remark if remark_worth else "")),
        (worth - 5.5, form(400, 300, remark)),
    )


def _execution(step: Step, action: Action, history: _History) -> Passage:
    output = Output(step, action)
    same = history.same_result(step, output)
    head = label(step, status(step, action), same)
    remark, remark_worth = _remark(step)
    return Passage.of(
        (9 if same else 8, joined(f"{head} {command(step, 90)}", output.excerpt(80))),
        (
            6,
            joined(f"{head} {command(step, 140)}", remark if remark_worth else "", output.excerpt(80 if same else 200)),
        ),
        (3, joined(f"{head} {command(step, 300)}", remark, output.excerpt(80 if same else 400))),
    )


def _look(step: Step, action: Action, history: _History) -> Passage:
    found = (step.output or "").strip()
    same = history.same("output", found, step) or history.same("call", command(step, 1000), step)
    head = label(step, same, "no output" if step.output is not None and not found else None)
    remark, remark_worth = _remark(step)
    brief = f"{head} {command(step, 130)}"
    return Passage.of((8 if same else 5.5, brief), (2 + remark_worth, joined(f"{head} {command(step, 220)}", remark)))


def _remark(step: Step) -> tuple[str, float]:
    """The sentence in which the agent admits a setback, with what that is worth; else its first."""
    spoken = sentences(said(step)[:1000])
    setback = next((sentence for sentence in spoken if _SETBACK.search(sentence.lower())), None)
    return marked("says", clip(setback or "".join(spoken[:1]), 160)), 3.5 if setback else 0
