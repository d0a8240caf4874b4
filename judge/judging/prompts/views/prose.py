"""What the agent said, without the phrases that every agent says."""

import re
from collections.abc import Iterator

from judge.judging.prompts.fitting import clip
from judge.process.speech import said, sentences
from judge.records import Step

_OPENER = re.compile(
    r"(?:(?:THOUGHT|DISCUSSION)\b:?\s*|\*\*[A-Z][^*\n]{0,60}\*\*\n\s*"
    r"|(?:Great|Perfect|Excellent|Good|Okay|OK|Alright|Ah|Aha|Awesome|I see|Interesting)[!.,]\s+"
    r"|I(?:'ll| will) help you\b[^\n]{0,300}?\.\s+|I apologi[sz]e\b[^.\n]{0,100}\.\s*)*"
)
_LEAST_SENTENCE_CHARS = 12


def words(step: Step) -> str:
    """Return what the agent said in a step, without the phrase that it opens with."""
    return _OPENER.sub("", said(step), count=1)


def prose_sentences(text: str) -> list[str]:
    """Split prose into sentences, leaving out fenced code and very short ones."""
    prose = "\n".join(text.split("```")[::2])
    return [sentence for sentence in sentences(prose) if len(sentence) >= _LEAST_SENTENCE_CHARS]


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


def paragraphs_with_code(text: str, size: int, code_chars: int) -> list[tuple[str, str]]:
    """Cut the text into paragraphs, each with the fenced code that follows it, cut to `code_chars`."""
    found: list[tuple[str, str]] = []
    for index, part in enumerate(text.split("```")):
        if index % 2 == 0:
            found += [(paragraph, "") for paragraph in paragraphs(part, size)]
        elif found:
            paragraph, earlier = found.pop()
            found.append((paragraph, f"{earlier}\n```{clip(part, code_chars, 0.4)}```"))
    return found
