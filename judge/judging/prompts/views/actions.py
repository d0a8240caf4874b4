"""Every action in order, with what each edit tried and whether the result changed."""

import re
from collections import Counter

from judge.judging.prompts.fitting import Passage, clip
from judge.judging.prompts.views.calls import (
    Output,
    attempt,
    command,
    joined,
    label,
    marked,
    read_output,
    source_lines,
    status,
    steps,
)
from judge.judging.prompts.views.prose import said, sentences
from judge.records import Action, Case, Step

_VOLATILE = re.compile(r"0x[0-9a-f]+|in \d+\.\d+ ?m?s|:\d\d:\d\d|line \d+|/tmp/?\w+")
# Searched for in a sentence with a space put before it: \b would be tried at every letter.
_SETBACK = re.compile(
    r"\W(?:still|same (?:error|issue|problem|result)|(?:another|different|simpler|new) (?:approach|way)|try again"
    r"|one more|revert|undo|restore|start over|(?:didn't|did not|not) work|persists?)\b"
)


def actions(case: Case) -> list[Passage]:
    """Return a passage for each step, marking the calls and results that repeat earlier ones."""
    history = _History()
    passages = [Passage.of((10, f"[The run has {len(case.run.steps)} steps]"))]
    for step, action in steps(case):
        if step.call is None or step.call.kind in ("note", "submit"):
            words = " ".join(said(step)[:300].split())
            passages.append(Passage.of((3, f"{label(step, status(step, action) or 'says')} {clip(words, 120)}")))
        elif action.edited or action.kind == "edit":
            passages.append(_edit(step, action, history))
        elif action.kind in ("read", "search") and not step.failed:
            passages.append(_read_or_search(step, action, history))
        else:
            passages.append(_execution(step, action, history))
    return passages


class _History:
    """What the run has shown so far, to tell what in a step is new."""

    def __init__(self) -> None:
        self.lines: set[str] = set()
        self.edits: Counter[str] = Counter()
        self._printed: dict[str, set[str]] = {}
        self._steps: dict[tuple[str, str], list[int]] = {}

    def same(self, what: str, value: str, step: Step) -> str | None:
        """Record this call, output or error, and return a note if an earlier step had the same."""
        earlier = self._steps.setdefault((what, value), [])
        earlier.append(step.number)
        if len(earlier) == 1 or not value:
            return None
        return f"same {what} as step {earlier[-2]}" + (f", {len(earlier)} times now" if len(earlier) > 2 else "")

    def same_result(self, step: Step, output: Output) -> str | None:
        """Record the step's result, and return a note if an earlier step had the same error or output."""
        whole = self.same("output", _VOLATILE.sub("", "\n".join(output.lines)), step)
        error = self.same("error", _VOLATILE.sub("", "\n".join(output.lines[at] for at in output.faults[-3:])), step)
        # A tool opens all its refusals with the same words.
        return whole if step.failed else error or whole

    def new_lines(self, step: Step, output: Output) -> list[int]:
        """Return the indexes of the last lines that this command did not print the time before.

        There are none if the output holds an error, which is shown anyway.
        """
        script = command(step, 1000)
        before, self._printed[script] = self._printed.get(script), set(output.lines)
        if before is None or output.faults:
            return []
        return [at for at, line in reversed(list(enumerate(output.lines))) if line not in before][:3]


def _edit(step: Step, action: Action, history: _History) -> Passage:
    history.edits.update(action.edited)
    # After its first edit, a file's name is enough.
    files = [
        path if history.edits[path] == 1 else f"{path.rpartition('/')[2]} (edit {history.edits[path]})"
        for path in action.edited[:3]
    ]
    output = read_output(step, action) if action.check or action.failed or step.exit_code else None
    head = label(
        step,
        f"{'edits' if action.production_edit else 'writes'} {', '.join(files)}" if files else "tries an edit",
        history.same("call", command(step, 20_000), step),
        status(step, action),
        history.same_result(step, output) if output else None,
    )
    tried = attempt(step, history.lines)
    if step.call and not action.failed:
        history.lines |= source_lines(step.call.text)
    spoken = sentences(clip(said(step), 1000, tail=0.5))
    setback = _setback(spoken)
    # An agent usually ends its words on what it is about to try.
    intent = joined(setback, marked("says", clip(spoken[-1], 160)) if spoken and spoken[-1] not in setback else "")

    def form(words: str, edit_chars: int, output_chars: int) -> str:
        return joined(f"{head} {clip(tried, edit_chars)}", words, output.excerpt(output_chars) if output else "")

    worth = 9 if action.production_edit or output else 7
    brief, longer, longest = form("", 90, 80), form(setback, 200, 160), form(intent, 400, 300)
    return Passage.of((worth, brief), (worth - 2.5, longer), (worth - 5, longest))


def _execution(step: Step, action: Action, history: _History) -> Passage:
    output = read_output(step, action)
    same = history.same_result(step, output)
    head = label(step, status(step, action), same)
    setback = _setback(sentences(said(step)[:500]))
    new = history.new_lines(step, output)
    worth = 9.5 if same else 9 if action.check else 6.5
    return Passage.of(
        (worth, joined(f"{head} {command(step, 100)}", "" if same else output.excerpt(80, new))),
        (worth - 3, joined(f"{head} {command(step, 140)}", setback, output.excerpt(80 if same else 200, new))),
        (worth - 6, joined(f"{head} {command(step, 300)}", setback, output.excerpt(80 if same else 400, new))),
    )


def _read_or_search(step: Step, action: Action, history: _History) -> Passage:
    found = (step.output or "").strip()
    if action.reads:
        history.lines |= source_lines(found)
    call, output = history.same("call", command(step, 1000), step), history.same("output", found, step)
    notes = (output or call, "no output" if step.output is not None and not found else None)
    if step.call and step.call.kind == "read" and action.reads:
        region = action.reads[0]
        span = f"reads lines {region.first or 1}-{region.last or 'end'} of" if region.first or region.last else "reads"
        brief = f"{label(step, *notes, span)} {region.path}"
    else:
        brief = f"{label(step, *notes)} {command(step, 180)}"
    return Passage.of((8 if output or call else 5.5, brief), (5, joined(brief, _setback(sentences(said(step)[:500])))))


def _setback(spoken: list[str]) -> str:
    """Quote the first sentence in which the agent admits that it has made no progress."""
    return marked("says", clip(next((it for it in spoken if _SETBACK.search(f" {it.lower()}")), ""), 160))
