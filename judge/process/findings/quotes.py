"""Short verbatim quotes of a step, as evidence for findings."""

from collections.abc import Sequence

from judge.records import Evidence, Step

MAX_QUOTE_CHARS = 200
MAX_QUOTES = 3


def first_line(text: str) -> str:
    """Return the first line that is not blank, cut to the length of a quote."""
    return text.strip().partition("\n")[0][:MAX_QUOTE_CHARS].strip()


def call_quotes(steps: Sequence[Step]) -> tuple[Evidence, ...]:
    """Quote the opening of the first few calls, or of the reply where there was no call."""
    quotes = [(step.number, first_line(step.call.text if step.call else step.text)) for step in steps[:MAX_QUOTES]]
    return tuple(Evidence(step=number, quote=quote) for number, quote in quotes if quote)
