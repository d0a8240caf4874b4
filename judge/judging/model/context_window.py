"""Tokens estimated without a tokenizer, and the prompt that a context window has room for."""

import math
import re
from collections.abc import Callable

from judge.judging.model.failures import RequestFailed
from judge.judging.model.settings import SMALLEST_WINDOW, ModelSettings

# Code and logs run to 3 or 4 characters a token. Budgets take the careful end, estimates the middle.
_BUDGET_CHARS_A_TOKEN = 3
_USUAL_CHARS_A_TOKEN = 3.6
# Thinking counts as output, so this is far more than a verdict needs.
_USUAL_OUTPUT_LIMIT = 8192
_SHRINK = 0.7
# Tokenizers split text into about these pieces before they merge letters, so there are no fewer tokens than pieces.
_PIECE = re.compile(r"[^\w\n]?[^\W\d]+|\d{1,3}|[^\w\s]+")


def estimate_tokens(chars: int) -> int:
    """Estimate the tokens in this many characters of code and logs."""
    return round(chars / _USUAL_CHARS_A_TOKEN)


def was_cut(prompt: str, tokens_read: int) -> bool:
    """Return whether a server that counted this many tokens must have dropped part of the prompt."""
    plausible = len(prompt) < 4.5 * tokens_read
    return not plausible and tokens_read < 0.85 * len(_PIECE.findall(prompt))


class CutCheck:
    """Detects prompts that a server cut short without saying so.

    It remembers the token count of the last clear cut, which then reveals even a slight cut of another prompt.
    """

    def __init__(self) -> None:
        self._cut_at: int | None = None

    def finds_cut(self, prompt: str, tokens_read: int) -> bool:
        """Return whether the server read only part of this prompt."""
        if was_cut(prompt, tokens_read):
            self._cut_at = tokens_read
            return True
        return tokens_read == self._cut_at and tokens_read < estimate_tokens(len(prompt))


def prompt_chars(settings: ModelSettings, window: int) -> int:
    """Return the most characters in a prompt that leave space for the reply, and for asking again."""
    return max(0, window - _output_limit(settings, window) - window // 16) * _BUDGET_CHARS_A_TOKEN


def _output_limit(settings: ModelSettings, window: int | None) -> int:
    if settings.max_output_tokens:
        return settings.max_output_tokens
    return min(_USUAL_OUTPUT_LIMIT, window // 4) if window else _USUAL_OUTPUT_LIMIT


class ContextWindow:
    """Tracks how long a prompt the server takes, so that after one overflow later requests are not sent in vain."""

    def __init__(self, settings: ModelSettings, notify: Callable[[str], None]) -> None:
        self._settings = settings
        self._notify = notify
        self._window: int | None = None
        self._ceiling: int | None = None
        self._has_overflowed = False

    @property
    def output_limit(self) -> int:
        """The most tokens that a reply may have."""
        return _output_limit(self._settings, self._window)

    def set_window(self, window: int) -> None:
        self._window, self._ceiling = window, prompt_chars(self._settings, window)

    def check(self, chars: int) -> None:
        """Raise an overflow if a prompt of this length is known not to fit."""
        if self._ceiling is not None and chars > self._ceiling:
            raise RequestFailed("overflow", f"the server takes about {self._ceiling:,} characters")

    def learn(self, chars: int, overflow: RequestFailed) -> None:
        """Lower the known limit, now that a prompt of this length did not fit."""
        if not self._has_overflowed:
            self._has_overflowed = True
            self._notify(f"{overflow}. Prompts that do not fit are shortened, and the judge sees less of those runs")
        if overflow.window is None:
            self._ceiling = self.budget_after(chars)
        elif overflow.window >= SMALLEST_WINDOW and overflow.window < (self._window or math.inf):
            self.set_window(overflow.window)

    def budget_after(self, chars: int) -> int:
        """Return the length to try next, when a prompt of this length did not fit."""
        return self._ceiling if self._ceiling is not None and self._ceiling < chars else int(chars * _SHRINK)
