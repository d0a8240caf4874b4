"""Tokens estimated without a tokenizer, and the prompt that a context window has room for."""

import math
import re
from collections.abc import Callable, Sized

from judge.judging.model.failures import RequestFailed
from judge.judging.model.settings import SMALLEST_WINDOW, ModelSettings

# Code and logs run to 3 or 4 characters a token. Budgets take the careful end, estimates the middle.
_BUDGET_CHARS_A_TOKEN = 3
_USUAL_CHARS_A_TOKEN = 3.6
# Thinking counts as output, so this is far more than a verdict needs.
_USUAL_OUTPUT_LIMIT = 8192
# Ample for a verdict with little thinking before it.
LEAST_OUTPUT_LIMIT = 1024
_SHRINK = 0.7
# Tokenizers split text into about these pieces before they merge letters, so there are no fewer tokens than pieces.
_PIECE = re.compile(r"[^\w\n]?[^\W\d]+|\d{1,3}|[^\w\s]+")


def estimate_tokens(chars: int) -> int:
    """Estimate the tokens in this many characters of code and logs."""
    return round(chars / _USUAL_CHARS_A_TOKEN)


def budget_tokens(chars: int) -> int:
    """Return the tokens to allow for this many characters, where too few would have the request refused."""
    return chars // _BUDGET_CHARS_A_TOKEN


def was_cut(prompt: Sized, tokens_read: int) -> bool:
    """Return whether a server that counted this many tokens must have dropped part of the prompt.

    `str` must give the prompt's text, which is read only if its length leaves a doubt.
    """
    plausible = len(prompt) < 4.5 * tokens_read
    return not plausible and tokens_read < 0.85 * len(_PIECE.findall(str(prompt)))


class CutCheck:
    """Detects prompts that a server cut short without saying so.

    It remembers the token count of the last clear cut, which then reveals even a slight cut of another prompt.
    """

    def __init__(self) -> None:
        self._cut_at: int | None = None

    def check(self, prompt: Sized, tokens_read: int) -> None:
        """Raise RequestFailed if the count is too low for this prompt: an overflow, or else a false count."""
        estimate = estimate_tokens(len(prompt))
        is_known_cut = tokens_read == self._cut_at and tokens_read < estimate
        if not (is_known_cut or was_cut(prompt, tokens_read)):
            return
        cut = f"the server counted only {tokens_read:,} tokens in a prompt of {len(prompt):,} characters"
        # No window is that small, and no server cuts a prompt that is shorter than what it has read of another.
        if tokens_read < SMALLEST_WINDOW or estimate < (self._cut_at or 0):
            way_out = "it must have a window of 1,024 tokens or more, and report the real count or none"
            raise RequestFailed("miscounted", f"{cut}; {way_out}")
        self._cut_at = tokens_read
        raise RequestFailed("overflow", cut, window=tokens_read)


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
        # The account's tokens a minute, where a request's prompt and output limit together must stay within them.
        self._allowance: int | None = None

    def output_limit(self, chars: int) -> int:
        """Return the most tokens that the reply to a prompt of this length may have."""
        limit = _output_limit(self._settings, self._window)
        if self._allowance is None:
            return limit
        beside_prompt = self._allowance - self._allowance // 16 - budget_tokens(chars)
        room = min(_output_limit(self._settings, self._allowance), beside_prompt)
        return min(limit, max(room, LEAST_OUTPUT_LIMIT))

    def set_window(self, window: int) -> None:
        self._window, self._ceiling = window, prompt_chars(self._settings, window)

    def check(self, chars: int) -> None:
        """Raise an overflow if a prompt of this length is known not to fit."""
        if self._ceiling is not None and chars > self._ceiling:
            raise RequestFailed("overflow", f"the server takes about {self._ceiling:,} characters")

    def learn(self, chars: int, output_limit: int, overflow: RequestFailed) -> None:
        """Lower the known limits, now that a prompt of this length did not fit beside this output limit."""
        if overflow.allowance:
            if self._allowance is None:
                self._notify(
                    f"the account takes {overflow.allowance:,} tokens a minute, so the output limit is lowered"
                )
            self._allowance = overflow.allowance
            if self.output_limit(chars) < output_limit:
                return
        if not self._has_overflowed:
            self._has_overflowed = True
            self._notify(f"{overflow}. Prompts that do not fit are shortened, and the judge sees less of those runs")
        if overflow.window is None:
            shorter = self.budget_after(chars)
            if overflow.allowance:
                shorter = min(shorter, max(0, overflow.allowance - LEAST_OUTPUT_LIMIT) * _BUDGET_CHARS_A_TOKEN)
            self._ceiling = shorter
        elif overflow.window >= SMALLEST_WINDOW and overflow.window < (self._window or math.inf):
            self.set_window(overflow.window)

    def budget_after(self, chars: int) -> int:
        """Return the length to try next, when a prompt of this length did not fit."""
        return self._ceiling if self._ceiling is not None and self._ceiling < chars else int(chars * _SHRINK)
