"""Prices, what has been spent, and the cap on it."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from judge.errors import JudgeError
from judge.judging.model.completions import BilledTokens, Json
from judge.judging.model.failures import RequestFailed
from judge.judging.model.providers import provider_for
from judge.judging.model.settings import ModelSettings
from judge.judging.protocol import Spend

if TYPE_CHECKING:
    from genai_prices.types import ModelPrice

# What a chat template and the server's own preamble may add to a prompt.
_TEMPLATE_TOKENS = 256
# Ample for a verdict with little thinking before it.
_LEAST_OUTPUT_LIMIT = 1024


class Prices:
    def __init__(self, settings: ModelSettings) -> None:
        self._settings = settings
        self._is_free = provider_for(settings).is_free

    def cost(self, tokens: BilledTokens) -> float | None:
        settings = self._settings
        if settings.input_price is not None and settings.output_price is not None:
            return (tokens.input * settings.input_price + tokens.output * settings.output_price) / 1e6
        if self._is_free:
            return 0.0
        if self._listed is None:
            return None
        from genai_prices import Usage

        usage = Usage(
            input_tokens=tokens.input,
            output_tokens=tokens.output,
            cache_read_tokens=tokens.cached,
            cache_write_tokens=tokens.cache_written,
        )
        return float(self._listed.calc_price(usage)["total_price"])

    def spend(self, tokens: BilledTokens | None) -> Spend:
        """One answered request, without its count: attempts are counted as they are sent."""
        if tokens is None:
            return Spend(0, 0, None, None, None, None)
        return Spend(0, 0, tokens.input, tokens.cached, tokens.output, self.cost(tokens))

    def most(self, body: Json) -> float:
        """The most that a request can cost: no token is shorter than a byte, and a cache write costs the most."""
        read = _TEMPLATE_TOKENS + len(str(body.get("response_format", "")))
        read += sum(len(message["content"].encode()) for message in body["messages"])
        limit = body[_limit_field(body)]
        return max(self.cost(BilledTokens(read, limit, cache_written=written)) or 0.0 for written in (0, read))

    def require(self) -> None:
        if self.cost(BilledTokens(1, 1)) is None:
            raise JudgeError(
                f"--max-cost needs a price, and none is known for {self._settings.model} at {self._settings.base_url}: "
                "give --input-price and --output-price"
            )

    @cached_property
    def _listed(self) -> "ModelPrice | None":
        # By address as well as name: the same model costs something else, or nothing, at another endpoint.
        if not self._settings.base_url.startswith("https:"):
            return None  # No provider's address, so the price list need not be loaded.
        from genai_prices import Usage, calc_price

        try:
            return calc_price(Usage(), self._settings.model, provider_api_url=self._settings.base_url).model_price
        except LookupError:
            return None


@dataclass
class Charge:
    # The request as the cap allows it.
    body: Json
    usd: float = 0.0


class Budget:
    """Sets aside each attempt's highest possible cost before it is sent, so that the cap holds with many in flight."""

    def __init__(self, cap: float, prices: Prices, notify: Callable[[str], None]) -> None:
        self._cap = cap
        self._prices = prices
        self._notify = notify
        self._charged = self._held = 0.0
        self._in_flight = 0
        # A server may bill more than seemed possible, for thinking past the limit say. So the first request goes
        # alone, and no less is set aside than the dearest such bill.
        self._has_settled = False
        self._overrun = 0.0
        self._reached = False
        self._turn = asyncio.Lock()
        self._settled = asyncio.Event()

    @asynccontextmanager
    async def hold(self, body: Json) -> AsyncIterator[Charge]:
        """Lower the charge once the real cost is known. If it never is, all that was held counts as spent."""
        async with self._turn:
            while self._in_flight and not (self._has_settled and self._most(body) <= self.left):
                self._settled.clear()
                await self._settled.wait()
            charge = self._affordable(body)
            held = charge.usd
            self._held += held
            self._in_flight += 1
        try:
            yield charge
        finally:
            self._in_flight -= 1
            self._held -= held
            self._charged += charge.usd
            if charge.usd > held:
                self._overrun = max(self._overrun, charge.usd)
            self._has_settled = True
            self._settled.set()

    def _affordable(self, body: Json) -> Charge:
        """A reply that ends by itself is the same under a lower output limit, so that gives way first."""
        field = _limit_field(body)
        while (most := self._most(body)) > self.left and body[field] > _LEAST_OUTPUT_LIMIT:
            body = body | {field: max(_LEAST_OUTPUT_LIMIT, body[field] // 2)}
        if most > self.left and not self._reached:
            self._reached = True
            self._notify(
                f"one more request could cost ${most:.4f}, and ${max(0, self.left):.4f} is left of "
                f"--max-cost ${self._cap:g}, so no more are sent"
            )
        if self._reached:
            raise RequestFailed("cost_cap", f"not asked: it could have passed --max-cost ${self._cap:g}")
        return Charge(body, most)

    def _most(self, body: Json) -> float:
        return max(self._prices.most(body), self._overrun)

    @property
    def left(self) -> float:
        return self._cap - self._charged - self._held


def _limit_field(body: Json) -> str:
    return "max_tokens" if "max_tokens" in body else "max_completion_tokens"
