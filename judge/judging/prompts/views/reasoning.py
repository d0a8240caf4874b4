"""The agent's diagnosis: what it said and wrote about the cause, where it looked and what it changed."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import PurePosixPath

from judge.judging.prompts.fitting import LOW, Passage, clip
from judge.judging.prompts.markers import label, marked
from judge.judging.prompts.views.calls import source_lines, steps
from judge.judging.prompts.views.prose import paragraphs, paragraphs_with_code, words
from judge.process.speech import closing_steps, is_plan
from judge.records import Action, Case, Step

# These words only rank paragraphs for space. No fact or finding rests on them.
_DIAGNOSIS = (
    "root cause", "issue is", "problem is", "bug is", "cause is", "culprit", "issue was", "problem was", " lies in",
    "occurs because", "happens because", "the fix", "to fix",
)  # fmt: skip
_CAUSE = (
    "because", "caus", "due to", "which means", "is why", "instead of", "doesn't", "does not", "fails to",
    "incorrect", "wrong", "never", "needs to", "should be",
)  # fmt: skip
_DOUBT = ("?", "wait,", "maybe", "what if")
_PARAGRAPH_CHARS = 600
_LEAST_COMMENT_CHARS = 60
_MOST_FILES = 15
# Code in a diagnosis is usually the code that the agent blames.
_QUOTED_CODE_CHARS = 1200


def reasoning(case: Case) -> list[Passage]:
    """Show the files that the agent read and edited, and the paragraphs in which it explains the cause."""
    names = _names_at_stake(case)
    moments = _moments(case)
    passages = list(_files(case))
    seen: set[str] = set()
    for step, action in steps(case):
        for note, text, code in _thoughts(step, action):
            explains = _explains(text, names)
            # A plan that names a file explains nothing; an account of an edit does, whatever its words.
            telling = explains > (1 if is_plan(text) else 0) or (not note and moments[step.number] > 2)
            if telling and text not in seen:
                seen.add(text)
                shown = f"{label(step.number, note)} {text}"
                brief = clip(shown, 900, 0.4) + clip(code, 600, 0.4)
                passages.append(Passage.of(moments[step.number] + explains, brief, clip(shown + code, 2500, 0.4)))
    return passages


def _explains(text: str, names: Sequence[str]) -> float:
    """Score how much the text reads as a settled account of the cause, in the code that the agent changed."""
    lowered = text.lower()
    diagnosis, cause, doubt = (sum(map(lowered.__contains__, cues)) for cues in (_DIAGNOSIS, _CAUSE, _DOUBT))
    named = sum(map(text.__contains__, names))
    return 1.5 * min(diagnosis, 2) + 0.7 * min(cause, 3) + 0.7 * min(named, 3) - 0.6 * doubt


def _moments(case: Case) -> dict[int, float]:
    """Weigh each step by how likely it is to hold a diagnosis.

    A diagnosis is given just before the first edit, revised at later ones, and summed up at the end.
    """
    edits = [action.step for action in case.facts.actions if action.production_edit]
    weights = {step.number: step.number / len(case.run.steps) for step in case.run.steps}
    turning = {number - back for number in edits[:1] + edits[-1:] for back in (0, 1)}
    turning |= {step.number for step in closing_steps(case.run, case.facts.actions)}
    for number in weights.keys() & {*edits, *turning}:
        weights[number] += 2 if number in turning else 1
    return weights


def _thoughts(step: Step, action: Action) -> Iterator[tuple[str | None, str, str]]:
    """Yield the step's paragraphs, written notes and new code comments, as (where from, text, code that it quotes)."""
    for paragraph, code in paragraphs_with_code(words(step), _PARAGRAPH_CHARS, _QUOTED_CODE_CHARS):
        yield None, paragraph, code
    if not step.call or not (action.edited or action.check):
        return
    if any(path.endswith((".md", ".txt")) for path in action.edited) and not action.production_edit:
        for edit in step.call.edits:
            yield from (("in a file that it wrote", it, "") for it in paragraphs(edit.new or "", _PARAGRAPH_CHARS))
    before = {line for edit in step.call.edits for line in source_lines(edit.old)}
    lines = (line.strip(" \t+") for line in step.call.text.split("\n"))
    for is_comment, group in groupby(lines, key=lambda line: line.startswith(("# ", "// ")) and line not in before):
        if is_comment and len(comment := "\n".join(group)) >= _LEAST_COMMENT_CHARS:
            yield from (("comment in code", it, "") for it in paragraphs(comment, _PARAGRAPH_CHARS))


def _names_at_stake(case: Case) -> list[str]:
    """Return the files and symbols that the agent's patch changes.

    Those of the gold patch are left out, because any rubric may read this view.
    """
    changes = [change for change in case.facts.patch.changes if change.role == "production"]
    files = [PurePosixPath(change.path).name for change in changes]
    symbols = [part for change in changes for symbol in change.symbols or () for part in symbol.name.split(".")]
    return [name for name in dict.fromkeys(files + symbols) if len(name) > 3][:20]


def _files(case: Case) -> Iterator[Passage]:
    read: dict[str, int] = {}
    edited: dict[str, int] = {}
    for action in case.facts.actions:
        for region in action.reads:
            if PurePosixPath(region.path).suffix and not region.path.startswith(("/", "../")):
                read.setdefault(region.path, action.step)
        if action.production_edit:
            for path in action.edited:
                edited.setdefault(path, action.step)
    for title, firsts in (("Files read", read), ("Files edited", edited)):
        if firsts:
            listed = ", ".join(f"{path} ({step})" for path, step in list(firsts.items())[:_MOST_FILES])
            more = f" and {len(firsts) - _MOST_FILES} more" if len(firsts) > _MOST_FILES else ""
            yield Passage.of(LOW + 1, marked(f"{title}, with the first step", listed + more))
