"""What the agent said, without the phrases that every agent says."""

import re
from collections.abc import Iterator

from judge.records import Step

_OPENER = re.compile(
    r"\A(?:THOUGHT:\s*|(?:Great|Perfect|Excellent|Good|Okay|OK|Alright|Ah|Aha|Awesome|I see|Interesting)[!.,]\s+"
    r"|I(?:'ll| will) help you\b[^.\n]{0,200}\.\s*|I apologize\b[^.\n]{0,100}\.\s*)+"
)
_SENTENCE_END = re.compile(r"(?<=[.!?:])\s+(?=[A-Z])|\n+")
_CAUSE = re.compile(
    r"\b(?:root cause|because|caus(?:e[sd]?|ing)|due to|the (?:real |actual |main |core |key )?(?:issue|problem|bug|error)"
    r" (?:is|was|lies|occurs|happens|comes|arises|seems|appears|might)|culprit|which (?:is why|means)|that's why|instead of"
    r"|(?:does|do|is|was)(?:n't| not)|fails? to|incorrectly|wrong(?:ly)?|never|the fix|to fix|needs? to be|should be)\b"
)


def said(step: Step) -> str:
    """The step's visible thinking and text, and what it wrote in a note or a closing message."""
    note = step.call.text if step.call and step.call.kind in ("note", "submit") and " " in step.call.text else ""
    texts = (_OPENER.sub("", text.strip()) for text in (step.thinking, step.text, note))
    return "\n\n".join(dict.fromkeys(filter(None, texts)))


def sentences(text: str) -> list[str]:
    return [sentence for sentence in map(str.strip, _SENTENCE_END.split(text)) if sentence]


def paragraphs(text: str, size: int) -> Iterator[str]:
    """The text in pieces of about this size, cut at line ends. A paragraph stays with the list that it introduces."""
    lines: list[str] = []
    length = 0
    for line in text.split("\n"):
        if line.strip():
            lines.append(line.rstrip())
            length += len(line)
        if lines and (length > size or (not line.strip() and length > size / 3 and not lines[-1].endswith(":"))):
            yield "\n".join(lines)
            lines, length = [], 0
    if lines:
        yield "\n".join(lines)


def causal_phrases(text: str) -> int:
    return len(_CAUSE.findall(text.lower()))


def closing_step(steps: tuple[Step, ...]) -> Step | None:
    """Where the agent sums up: of its last words, the longest, since a bare "submitting" often follows."""
    return max(reversed([step for step in steps[-3:] if said(step)]), key=lambda step: len(said(step)), default=None)
