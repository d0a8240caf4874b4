"""Tokens estimated without a tokenizer, and the prompt that a context window has room for."""

import re

from judge.judging.settings import SMALLEST_WINDOW, ModelSettings
from judge.judging.transport import RequestFailed

# Code and logs run to 3 or 4 characters a token. Budgets take the careful end, estimates the middle.
_BUDGET_CHARS_A_TOKEN = 3
_USUAL_CHARS_A_TOKEN = 3.6
# Thinking counts as output, so this is far more than a verdict needs.
_USUAL_OUTPUT_LIMIT = 8192
_SHRINK = 0.7
# Tokenizers split text into about these pieces before they merge letters, so there are no fewer tokens than pieces.
_PIECE = re.compile(r"[^\w\n]?[^\W\d]+|\d{1,3}|[^\w\s]+")


def estimate_tokens(chars: int) -> int:
    return round(chars / _USUAL_CHARS_A_TOKEN)


def output_limit(settings: ModelSettings, window: int | None) -> int:
    if settings.max_output_tokens:
        return settings.max_output_tokens
    return min(_USUAL_OUTPUT_LIMIT, window // 4) if window else _USUAL_OUTPUT_LIMIT


def prompt_chars(settings: ModelSettings, window: int) -> int:
    """The longest prompt that leaves room for the reply, and for asking again."""
    return max(0, window - output_limit(settings, window) - window // 16) * _BUDGET_CHARS_A_TOKEN


def was_cut(prompt: str, tokens_read: int) -> bool:
    """Whether a server that counted this many tokens must have dropped part of the prompt."""
    plausible = len(prompt) < 4.5 * tokens_read
    return not plausible and tokens_read < 0.85 * len(_PIECE.findall(prompt))


class Room:
    """What overflows have shown of the longest prompt that the server takes, so that each is not found out anew."""

    def __init__(self, settings: ModelSettings) -> None:
        self._settings = settings
        self._ceiling: int | None = None
        self.cause = ""

    def limit(self, window: int, cause: str) -> None:
        self._lower(prompt_chars(self._settings, window), cause)

    def check(self, chars: int) -> None:
        if self._ceiling is not None and chars > self._ceiling:
            raise _KnownTooLong("overflow", self.cause)

    def shrink(self, chars: int, overflow: RequestFailed) -> int:
        """The budget to try after a prompt of this length overflowed."""
        self.cause = overflow.message
        if not isinstance(overflow, _KnownTooLong):
            if overflow.window is None:
                self._lower(int(chars * _SHRINK), overflow.message)
            elif overflow.window >= SMALLEST_WINDOW:
                self.limit(overflow.window, overflow.message)
        return self._ceiling if self._ceiling is not None and self._ceiling < chars else int(chars * _SHRINK)

    def _lower(self, chars: int, cause: str) -> None:
        if self._ceiling is None or chars < self._ceiling:
            self._ceiling, self.cause = chars, cause


class _KnownTooLong(RequestFailed):
    """Not sent, since a shorter prompt has overflowed."""
