"""What the agent said, without the phrases that every agent says."""

import re
from collections.abc import Iterable, Iterator

from judge.judging.prompts.fitting import GAP
from judge.records import Case, Step

_OPENER = re.compile(
    r"(?:(?:THOUGHT|DISCUSSION)\b:?\s*|\*\*[A-Z][^*\n]{0,60}\*\*\n\s*"
    r"|(?:Great|Perfect|Excellent|Good|Okay|OK|Alright|Ah|Aha|Awesome|I see|Interesting)[!.,]\s+"
    r"|I(?:'ll| will) help you\b[^\n]{0,300}?\.\s+|I apologi[sz]e\b[^.\n]{0,100}\.\s*)*"
)
# The space comes first because a search skips quickly to a literal.
_SENTENCE_END = re.compile(r" (?<=[^\d\n][.!?] ) *(?=[A-Z])")
_PLAN = re.compile(r"(?:\w+,? )?(?:[Ll]et(?:'s| me| us)|(?:I|[Ww]e)(?:['’]ll|['’]m going| will| need| should| want))\b")
_LEAST_SENTENCE_CHARS = 12


def said(step: Step) -> str:
    """Return the step's visible thinking and text, and what it wrote in a note or a closing message."""
    texts = [_OPENER.sub("", text.strip(), count=1) for text in (step.thinking, step.text) if text]
    if step.call and step.call.kind in ("note", "submit") and step.call.text.startswith(step.call.tool):
        texts.append(step.call.text.removeprefix(step.call.tool).strip())
    return texts[0] if len(texts) == 1 else "\n\n".join(dict.fromkeys(filter(None, texts)))


def without_code(text: str, keep: int = 0) -> str:
    """Replace each fenced block of code longer than `keep` characters with a gap."""
    if "```" not in text:
        return text
    parts = text.split("```")
    parts[1::2] = [f"```{code}```" if len(code) <= keep else GAP for code in parts[1::2]]
    return "".join(parts)


def sentences(text: str) -> list[str]:
    """Split prose into sentences, leaving out fenced code and very short ones."""
    parts = map(str.strip, _SENTENCE_END.sub("\n", without_code(text)).split("\n"))
    return [part for part in parts if len(part) >= _LEAST_SENTENCE_CHARS]


def found_in(text: str, cues: Iterable[str]) -> list[str]:
    """Return the cues that occur in the text."""
    return [cue for cue in cues if cue in text]


def is_plan(sentence: str) -> bool:
    """Return whether a sentence announces what the agent will do, as "Let me" does."""
    return bool(_PLAN.match(sentence))


def paragraphs(text: str, size: int) -> Iterator[str]:
    """Cut the text at line ends into pieces of about this size. A paragraph stays with the list it introduces."""
    lines: list[str] = []
    length = 0
    for line in text.split("\n"):
        if line.strip():
            lines.append(line.rstrip())
            length += len(line)
        if lines and (length > size or (not line.strip() and length > size / 2 and not lines[-1].endswith(":"))):
            yield "\n".join(lines)
            lines, length = [], 0
    if lines:
        yield "\n".join(lines)


def closing_step(case: Case) -> Step | None:
    """Return the step in which the agent sums up its finished work, if any.

    It is the longest of the last few, since a bare "submitting" may follow it.
    """
    done = max((action.step for action in case.facts.actions if action.check or action.production_edit), default=0)
    last = [step for step in case.run.steps[-3:] if said(step) and (step.number > done or step is case.run.steps[-1])]
    return max(reversed(last), key=lambda step: len(said(step)), default=None)
