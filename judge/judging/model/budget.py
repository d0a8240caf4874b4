"""Prices, what has been spent, and the cap on it."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from judge.errors import JudgeError
from judge.judging.model.completions import BilledTokens, Json, PromptText
from judge.judging.model.context_window import LEAST_OUTPUT_LIMIT
from judge.judging.model.dialect import limit_field
from judge.judging.model.failures import RequestFailed
from judge.judging.model.providers import provider_for
from judge.judging.model.settings import ModelSettings
from judge.judging.protocol import Spend

if TYPE_CHECKING:
    from genai_prices.types import ModelPrice

# What a chat template and the server's own preamble may add to a prompt.
_TEMPLATE_TOKENS = 256


class Prices:
    """Works out what a model's tokens cost, from the user's prices or else a published list."""

    def __init__(self, settings: ModelSettings) -> None:
        provider = provider_for(settings)
        self._settings, self._is_free = provider.settings, provider.is_free

    def cost(self, tokens: BilledTokens) -> float | None:
        """Return the cost of these tokens in US dollars, or None if no price is known."""
        settings = self._settings
        if settings.input_price is not None and settings.output_price is not None:
            cached_price = settings.input_price if settings.cached_price is None else settings.cached_price
            read = (tokens.input - tokens.cached) * settings.input_price + tokens.cached * cached_price
            return (read + tokens.output * settings.output_price) / 1e6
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
        """Return the tokens and cost of one reply. The request itself was counted when it was sent."""
        if tokens is None:
            return Spend(0, 0, None, None, None, None)
        return Spend(0, 0, tokens.input, tokens.cached, tokens.output, self.cost(tokens))

    def most(self, body: Json) -> float:
        """Return the most that a request can cost.

        It assumes a token for each byte, and tries the price of a cache write as well as the usual one.
        """
        read = _TEMPLATE_TOKENS + len(str(body.get("response_format", "")))
        read += len(str(PromptText(body)).encode())
        limit = body[limit_field(body)]
        return max(self.cost(BilledTokens(read, limit, cache_written=written)) or 0.0 for written in (0, read))

    def require(self) -> None:
        """Raise JudgeError if no price is known, since a cost cap needs one."""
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
    """One attempt's request, and the amount that counts against the cap for it."""

    # The request as the cap allows it.
    body: Json
    usd: float = 0.0


class Budget:
    """Keeps spending under a cap.

    Each attempt's highest possible cost is set aside before it is sent, so the cap holds with many in flight.
    """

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
        """Set aside the highest cost of this request while it is sent. Raises RequestFailed if the cap forbids it.

        The caller lowers the charge once the real cost is known. Otherwise all that was set aside counts as spent.
        """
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
        """Return the request's charge, lowering its output limit if the budget needs that.

        A reply that ends by itself is the same under a lower limit.
        """
        field = limit_field(body)
        while (most := self._most(body)) > self.left and body[field] > LEAST_OUTPUT_LIMIT:
            body = body | {field: max(LEAST_OUTPUT_LIMIT, body[field] // 2)}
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
        """The US dollars that are neither spent nor set aside."""
        return self._cap - self._charged - self._held
