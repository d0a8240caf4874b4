"""Tokens, cost and time, with one meaning in every format."""

import math
import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

from judge.fileio import Json
from judge.fileio.values import amount, count, dig, first
from judge.readers.timeline import Timeline
from judge.records import Usage

# No tokenizer gets near this many characters a token, so a count below it is wrong.
MOST_CHARS_A_TOKEN = 8
_LOWEST_STEP = 128_000
_BAND = 8_000


class Tokens(NamedTuple):
    """The token counts of one or more model calls. `input` includes cache reads and writes; `output`, reasoning."""

    input: int | None = None
    cached: int | None = None
    output: int | None = None
    cache_writes: int | None = None
    model: str | None = None
    # The cache writes that last an hour, which cost more than those that last five minutes.
    hour_writes: int | None = None

    @classmethod
    def from_keys(cls, usage: Json, keys: Sequence[str], model: str | None = None) -> "Tokens":
        """Read the counts under these keys, in the order input, cached, output and, optionally, cache writes."""
        counts = {kind: count(dig(usage, key)) for kind, key in zip(cls._fields, keys, strict=False)}
        return cls(model=model, **counts)

    def with_cache_added(self) -> "Tokens":
        """Add cache reads and writes to the input, for a log that counts them separately."""
        return self._replace(input=total((self.input, self.cached, self.cache_writes)))

    def with_total(self, whole: int | None) -> "Tokens":
        """Take all of the total that is no input for output, for a log in which only the total counts the thinking."""
        return self._replace(output=max(self.output or 0, whole - self.input)) if whole and self.input else self

    @classmethod
    def of(cls, usage: Json, model: str | None = None) -> "Tokens":
        """Read the `usage` object of the Chat Completions, Responses or Anthropic API."""
        read = count(first(usage, "cache_read_input_tokens", "cache_read_tokens"))
        written = count(first(usage, "cache_creation_input_tokens", "cache_write_tokens"))
        output = count(first(usage, "completion_tokens", "output_tokens"))
        cached = count(dig(first(usage, "prompt_tokens_details", "input_tokens_details"), "cached_tokens"))
        hour = count(dig(usage, "cache_creation", "ephemeral_1h_input_tokens"))
        if cached is None and dig(usage, "prompt_tokens") is None and (read, written) != (None, None):
            return cls(count(dig(usage, "input_tokens")), read, output, written, model, hour).with_cache_added()
        cached = cached or read or count(first(usage, "cached_input_tokens", "prompt_cache_hit_tokens")) or cached
        sent = count(first(usage, "prompt_tokens", "input_tokens"))
        # Some versions of LiteLLM leave cache writes out of the prompt's tokens.
        if sent is not None and written and sent < (cached or 0) + written:
            sent += written
        return cls(sent, read if cached is None else cached, output, written, model, hour)


@dataclass
class Meter:
    """Collects what a run spent. The harness's own totals, if a reader sets them, replace the sums of the calls."""

    calls: dict[Hashable, Tokens] = field(default_factory=dict)
    totals: list[Tokens] = field(default_factory=list)
    model_calls: int | None = None
    cost: float | None = None
    seconds: float | None = None
    # The calls' output tokens are guesses, good enough to estimate a cost but not to report.
    guesses_output: bool = False
    timeline: Timeline = field(default_factory=Timeline)

    def bill(self, tokens: Tokens, response_id: Hashable = None) -> None:
        """Count one model call. A response that is logged again replaces its earlier count."""
        self.calls[response_id or object()] = tokens

    def charge(self, cost: Json) -> None:
        """Add a cost in dollars, if it is a valid amount."""
        if (dollars := amount(cost)) is not None:
            self.cost = round((self.cost or 0) + dollars, 12)

    def clock(self, timestamp: Json) -> None:
        """Record a timestamp. The first and last give the run's duration, if the log does not state it."""
        self.timeline.tick(timestamp)

    def usage(self, model: str | None, steps: int) -> Usage:
        """Return the run's usage, with a cost estimated from list prices if the log gives none."""
        # No call is free of tokens, so all zeros mean that the provider reported none.
        billed = [tokens for tokens in self.calls.values() if tokens.input or tokens.output]
        spent = [tokens for tokens in self.totals if tokens.input or tokens.output] or billed
        calls = self.model_calls or len(self.calls) or None
        seconds = self.seconds or self.timeline.seconds()
        active = min(seconds, self.timeline.active_seconds()) if self.timeline.waited() else seconds
        return Usage(
            model_calls=calls,
            input_tokens=total(tokens.input for tokens in spent) or None,
            cached_tokens=total(tokens.cached for tokens in spent),
            output_tokens=None if self.guesses_output else total(tokens.output for tokens in spent) or None,
            cost_usd=self.cost or None,
            estimated_cost_usd=None if self.cost else _estimate(spent, model, 1 if spent is billed else calls or steps),
            seconds=round(seconds, 3) or None,
            active_seconds=round(active, 3) or None,
        )


def too_few_tokens(kind: str, counted: int) -> str:
    """Return the warning for a count of input or output tokens that cannot be right."""
    return f"The log counts {counted:,} {kind} tokens, too few for its own text; left unknown."


def total(counts: Iterable[int | None]) -> int | None:
    """Add up the counts that are known. Return None if none is."""
    known = [value for value in counts if value is not None]
    return sum(known) if known else None


def _estimate(spent: list[Tokens], model: str | None, calls_in_each: int) -> float | None:
    """Estimate the cost from list prices. Return None if any count or price is unknown."""
    if not spent or not all(tokens.input and tokens.output is not None and (tokens.model or model) for tokens in spent):
        return None
    # Prices step up with the length of a request, so requests of about one length are priced as their average.
    groups: dict[tuple[str | None, int], list[Tokens]] = defaultdict(list)
    for tokens in spent:
        length = (tokens.input or 0) // calls_in_each
        groups[tokens.model or model, 0 if length < _LOWEST_STEP else length // _BAND].append(tokens)
    costs = [_price(group, named, len(group) * calls_in_each) for (named, _), group in groups.items()]
    return None if None in costs else round(sum(filter(None, costs)), 6) or None


def _price(spent: list[Tokens], model: str | None, requests: int) -> float | None:
    """Return the cost of these tokens when spread evenly over this many requests."""
    import genai_prices

    if (prices := _prices(model)) is None:
        return None
    sent, cached, output, written = (
        (total(column) or 0) / requests for column in zip(*(used[:4] for used in spent), strict=True)
    )
    usage = genai_prices.Usage(
        input_tokens=math.ceil(sent),
        cache_read_tokens=int(cached),
        cache_write_tokens=int(written),
        cache_write_1h_tokens=int(min(written, (total(used.hour_writes for used in spent) or 0) / requests)),
        output_tokens=round(output),
    )
    try:
        return float(prices.calc_price(usage)["total_price"]) * requests
    except ValueError:
        return None


@lru_cache(maxsize=64)
def _prices(model: str) -> Any:
    import genai_prices

    for reference in (model, re.sub(r".*(?:/|anthropic\.)|-v\d:\d$", "", model[:200])):
        try:
            return genai_prices.calc_price(genai_prices.Usage(), reference).model_price
        except LookupError:
            continue
    return None
