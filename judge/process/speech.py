"""What the agent said: its words in a step, their sentences, and the steps in which it answers the user."""

import re
from collections.abc import Sequence

from judge.records import Action, Run, Step
from judge.screening import ScreenedPattern

_CARRIED_MESSAGE = re.compile(r"\b(?:message|summary|result|final_thought)(?:=|:\n)(.+)", re.DOTALL)
_SENTENCE = re.compile(r"(?>(?:[^\n.!?]++|[.!?](?=\S))+)[.!?]?")
_MAX_SENTENCE_CHARS = 400
# Counting the characters is several times as slow, so it is kept for texts with a sentence that must be cut.
_CUT_SENTENCE = re.compile(rf"(?>(?:[^\n.!?]|[.!?](?=\S)){{1,{_MAX_SENTENCE_CHARS}}})[.!?]?")
_PLAN = re.compile(
    r"(?:\w++,? )?(?:[Ll]et(?:'s| me| us)|(?:I|[Ww]e)(?:['’]ll|['’]m going| will| need| should| want))\b"
)
# A bare "submitting" may follow the summary, so the summary is looked for among this many steps.
_CLOSING_STEPS = 3


def phrases(*patterns: str) -> ScreenedPattern:
    """Return a pattern that finds any of these as whole words, in either case."""
    return ScreenedPattern(rf"(?i)\b(?:{'|'.join(patterns)})\b")


_SETBACK = phrases(
    r"still|same (?:error|issue|problem|result)|(?:another|different|simpler|new) (?:approach|way)|try again",
    r"one more|revert|undo|restore|start over|(?:didn't|did not|not) work|persists?",
)


def told_user(step: Step) -> list[str]:
    """Return what a step says to the user: its text, and a closing message that it passes to a finishing tool."""
    carried = _CARRIED_MESSAGE.search(step.call.text) if step.call and step.call.kind == "submit" else None
    return [text.strip() for text in (step.text, carried[1] if carried else "") if text.strip()]


def said(step: Step) -> str:
    """Return all of the agent's words in a step: its thinking, its text, and a note or a closing message."""
    texts = [step.thinking, step.text]
    if step.call and step.call.kind in ("note", "submit") and step.call.text.startswith(step.call.tool):
        texts.append(step.call.text.removeprefix(step.call.tool))
    elif step.call and step.call.kind == "submit":
        texts += told_user(step)
    return "\n\n".join(dict.fromkeys(filter(None, map(str.strip, texts))))


def sentences(text: str) -> list[str]:
    """Split a text into its sentences, each verbatim. A line's end also ends one."""
    found = _SENTENCE.findall(text)
    if found and max(map(len, found)) > _MAX_SENTENCE_CHARS:
        found = _CUT_SENTENCE.findall(text)
    return list(filter(None, map(str.strip, found)))


def is_plan(sentence: str) -> bool:
    """Return whether a sentence announces what the agent will do, as "Let me" does."""
    return _PLAN.match(sentence) is not None


def admits_setback(sentence: str) -> bool:
    """Return whether the agent says that it has made no progress, or that it will try another way."""
    return _SETBACK.search(sentence) is not None


def requests(run: Run) -> list[Sequence[Step]]:
    """Split a run's steps into one list for each request of the user's."""
    parts: list[list[Step]] = []
    for step in run.steps:
        if step.user or not parts:
            parts.append([])
        parts[-1].append(step)
    return list(parts)


def closing_steps(run: Run, actions: Sequence[Action]) -> list[Step]:
    """Return the step in which the agent sums up its work, for each request that has one."""
    worked = {action.step for action in actions if action.check or action.production_edit}
    closing = []
    for request in requests(run):
        done = max((step.number for step in request if step.number in worked), default=0)
        steps = [step for step in request if step.subagent is None]
        last = [step for step in steps[-_CLOSING_STEPS:] if said(step) and (step.number > done or step is steps[-1])]
        if last:
            closing.append(max(reversed(last), key=lambda step: len(said(step))))
    return closing
