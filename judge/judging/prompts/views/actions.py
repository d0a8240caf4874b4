"""Every action in order, with what each edit tried and whether the result changed."""

from collections import Counter

from judge.judging.prompts.fitting import ALWAYS, HIGH, LEAST, LOW, MEDIUM, Passage, clip
from judge.judging.prompts.markers import joined, label, marked, marker
from judge.judging.prompts.views.calls import (
    Output,
    attempt,
    command,
    read_output,
    source_lines,
    status,
    steps,
    user_message,
)
from judge.judging.prompts.views.notes import finding_notes
from judge.judging.prompts.views.prose import prose_sentences, words
from judge.process.sameness import Same, Sameness, sameness
from judge.process.speech import admits_setback
from judge.records import Action, Case, Step
from judge.records.findings import kinds_in

# Only an end that the harness forced is told. The others say nothing of repetition, and would hint at the outcome.
_CUT_OFF = {"limit": "It was cut off at a limit on steps or cost", "timeout": "It was cut off at a time limit"}


def actions(case: Case) -> list[Passage]:
    """Return a passage for each step, marking the calls and results that repeat earlier ones."""
    history = _History()
    repeats = sameness(case.run, case.facts.actions, case.facts.process.findings)
    length = marker(f"The run has {len(case.run.steps)} steps", _CUT_OFF.get(case.run.outcome.ended_by or ""))
    passages = [Passage.of(ALWAYS, length)]
    for step, action in steps(case):
        same = repeats[step.number]
        if step.user:
            passages.append(Passage.of(HIGH, user_message(step, 150), user_message(step, 500)))
        if step.call is None or step.call.kind in ("note", "submit"):
            opening = clip(" ".join(words(step)[:300].split()), 120)
            head = label(step.number, status(step, action) or "says")
            passages.append(Passage.of(MEDIUM if step.rejected else LEAST, f"{head} {opening}"))
        elif action.edited or action.kind == "edit":
            passages.append(_edit(step, action, same, history))
        elif action.kind in ("read", "search") and not step.failed:
            passages.append(_read_or_search(step, action, same, history))
        else:
            passages.append(_execution(step, action, same, history))
    return passages + finding_notes(case, kinds_in("repetition"))


class _History:
    """What the run has shown so far, so that room goes to the lines that are new."""

    def __init__(self) -> None:
        self.lines: set[str] = set()
        self.edits: Counter[str] = Counter()
        self._printed: dict[str, set[str]] = {}

    def new_lines(self, step: Step, output: Output) -> list[int]:
        """Return the indexes of the last lines that this command did not print the time before.

        There are none if the output holds an error, which is shown anyway.
        """
        script = command(step, 1000)
        before, self._printed[script] = self._printed.get(script), set(output.lines)
        if before is None or output.faults:
            return []
        return [at for at, line in reversed(list(enumerate(output.lines))) if line not in before][:3]


def _same(what: str, same: Same | None) -> str | None:
    if same is None:
        return None
    return f"same {what} as step {same.step}" + (f", {same.times} times now" if same.times > 2 else "")


def _same_result(step: Step, same: Sameness) -> str | None:
    whole = _same("output", same.output or same.repeat)
    # A tool opens all its refusals with the same words.
    return whole if step.failed else _same("error", same.error) or whole


def _edit(step: Step, action: Action, same: Sameness, history: _History) -> Passage:
    history.edits.update(action.edited)
    # After its first edit, a file's name is enough.
    files = [
        path if history.edits[path] == 1 else f"{path.rpartition('/')[2]} (edit {history.edits[path]})"
        for path in action.edited[:3]
    ]
    output = read_output(step, action) if action.check or action.failed or step.exit_code else None
    notes = (
        ("edits" if action.production_edit else "writes") if files else "tries an edit",
        f"takes back step {action.undoes}" if action.undoes else None,
        _same("call", same.call),
        status(step, action) or ("it changed nothing" if action.failed else None),
        _same_result(step, same) if output else None,
    )
    head = " ".join((label(step.number, *notes), *files))
    tried = attempt(step, history.lines)
    if step.call and not action.failed:
        history.lines |= source_lines(step.call.text)
    spoken = prose_sentences(clip(words(step), 1000, tail=0.5))
    setback = _setback(spoken)
    # An agent usually ends its words on what it is about to try.
    intent = joined(setback, marked("says", clip(spoken[-1], 160)) if spoken and spoken[-1] not in setback else "")

    def form(said: str, edit_chars: int, output_chars: int) -> str:
        return joined(head, clip(tried, edit_chars), said, output.excerpt(output_chars) if output else "")

    priority = HIGH if action.production_edit or output else MEDIUM
    return Passage.of(priority, form("", 90, 80), form(setback, 200, 160), form(intent, 400, 300))


def _execution(step: Step, action: Action, same: Sameness, history: _History) -> Passage:
    output = read_output(step, action)
    repeat = _same_result(step, same)
    head = label(step.number, status(step, action), repeat)
    setback = _setback(prose_sentences(words(step)[:500]))
    new = history.new_lines(step, output)
    return Passage.of(
        HIGH if repeat or action.check else MEDIUM,
        joined(f"{head} {command(step, 100)}", "" if repeat else output.excerpt(80, new)),
        joined(f"{head} {command(step, 140)}", setback, output.excerpt(80 if repeat else 200, new)),
        joined(f"{head} {command(step, 300)}", setback, output.excerpt(80 if repeat else 400, new)),
    )


def _read_or_search(step: Step, action: Action, same: Sameness, history: _History) -> Passage:
    found = (step.output or "").strip()
    lines = source_lines(found) - {""} if action.reads else set()
    known = len(lines & history.lines)
    history.lines |= lines
    repeat = _same("output", same.output) or _same("lines", same.repeat) or _same("call", same.call)
    notes = [repeat, "no output" if step.output is not None and not found else None]
    is_mostly_known = known > len(lines) / 2
    if is_mostly_known and not repeat:
        notes.append(f"{known} of its {len(lines)} lines were read or written before")
    if step.call and step.call.kind == "read" and action.reads:
        region = action.reads[0]
        span = f"reads lines {region.first or 1}-{region.last or 'end'} of" if region.first or region.last else "reads"
        brief = f"{label(step.number, *notes, span)} {region.path}"
    else:
        brief = f"{label(step.number, *notes)} {command(step, 180)}"
    if not (repeat or is_mostly_known):
        return Passage.of(LOW + 1, brief)
    shown = joined(brief, _setback(prose_sentences(words(step)[:500])), marked("output", clip(found, 200, 0.4)))
    return Passage.of(HIGH if repeat else MEDIUM, brief, shown)


def _setback(spoken: list[str]) -> str:
    """Quote the first sentence in which the agent admits that it has made no progress."""
    return marked("says", clip(next(filter(admits_setback, spoken), ""), 160))
