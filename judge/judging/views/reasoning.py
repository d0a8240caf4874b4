"""The agent's diagnosis: what it said and wrote about the cause, where it looked and what it changed."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from judge.judging.views.calls import label, steps
from judge.judging.views.fitting import Passage, clip
from judge.judging.views.prose import causal_phrases, closing_step, paragraphs, said
from judge.records import Action, Case, Step

_COMMENTS = re.compile(r"(?:^[ \t+]*(?:#|//) .*\n?)+", re.M)
_PARAGRAPH_CHARS = 600
_LEAST_COMMENT_CHARS = 60
_MOST_FILES = 15


def reasoning(case: Case) -> list[Passage]:
    names = _names_at_stake(case)
    closing = closing_step(case.run.steps)
    edits = [action.step for action in case.facts.actions if action.production_edit]
    # The diagnosis is usually given just before the first edit, revised at the last, and summed up at the end.
    turning = {number - back for number in edits[:1] + edits[-1:] for back in (0, 1)}
    passages = list(_files(case))
    seen: set[str] = set()
    for step, action in steps(case):
        weight = 2 if step is closing or step.number in turning else 1 if action.production_edit else 0
        for note, text in _thoughts(step, action):
            if text in seen:
                continue
            seen.add(text)
            causal, named = causal_phrases(text), sum(name in text for name in names)
            worth = 1 + weight + 1.2 * min(causal, 3) + 0.8 * min(named, 3) + min(len(text), 400) / 400
            if causal or named or weight or len(text) > 200:
                head = label(step, note)
                passages.append(
                    Passage.of(
                        (worth, f"{head} {clip(text, 800, 0.4)}"), (worth - 2, f"{head} {clip(text, 2000, 0.4)}")
                    )
                )
    return passages


def _thoughts(step: Step, action: Action) -> Iterator[tuple[str | None, str]]:
    for paragraph in paragraphs(said(step), _PARAGRAPH_CHARS):
        yield None, paragraph
    if step.call and (action.edited or action.check):
        before = {line.strip() for edit in step.call.edits for line in (edit.old or "").split("\n")}
        for block in _COMMENTS.findall(step.call.text):
            comment = "\n".join(it for line in block.split("\n") if (it := line.strip(" \t+")) and it not in before)
            if len(comment) >= _LEAST_COMMENT_CHARS and causal_phrases(comment):
                for paragraph in paragraphs(comment, _PARAGRAPH_CHARS):
                    yield "comment in code that it wrote", paragraph


def _names_at_stake(case: Case) -> list[str]:
    """The files and symbols that the agent's patch changes. Gold's are left out: any rubric may read this view."""
    changes = [change for change in case.facts.patch.changes if change.role == "production"]
    files = [PurePosixPath(change.path).name for change in changes]
    symbols = [part for change in changes for symbol in change.symbols or () for part in symbol.name.split(".")]
    return [name for name in dict.fromkeys(files + symbols) if len(name) > 3][:30]


def _files(case: Case) -> Iterator[Passage]:
    read: dict[str, int] = {}
    edited: dict[str, int] = {}
    for action in case.facts.actions:
        for region in action.reads:
            read.setdefault(region.path, action.step)
        for path in action.edited if action.production_edit else ():
            edited.setdefault(path, action.step)
    for title, firsts in (("Files read", read), ("Files edited", edited)):
        if firsts:
            listed = ", ".join(f"{path} ({step})" for path, step in list(firsts.items())[:_MOST_FILES])
            more = f" and {len(firsts) - _MOST_FILES} more" if len(firsts) > _MOST_FILES else ""
            yield Passage.of((5, f"[{title}, with the first step: {listed}{more}]"))
