"""Prices, what has been spent, and the cap on it."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from judge.errors import JudgeError
from judge.judging.model.completions import Tokens
from judge.judging.settings import ModelSettings
from judge.judging.transport import Json, RequestFailed

if TYPE_CHECKING:
    from genai_prices.types import ModelPrice

# What a chat template and the server's own preamble may add to a prompt.
_TEMPLATE_TOKENS = 256


@dataclass(frozen=True)
class Spend:
    """Spent or estimated. Tokens and cost become None once any part of them is unknown."""

    requests: int = 0
    cache_hits: int = 0
    input_tokens: int | None = 0
    cached_tokens: int | None = 0
    output_tokens: int | None = 0
    cost_usd: float | None = 0.0

    def __add__(self, other: "Spend") -> "Spend":
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Spend(*(None if a is None or b is None else a + b for a, b in pairs))  # type: ignore[arg-type]

    def __str__(self) -> str:
        known = self.input_tokens is not None and self.output_tokens is not None
        tokens = f"{self.input_tokens:,} tokens in, {self.output_tokens:,} out" if known else "tokens unknown"
        cost = "cost unknown" if self.cost_usd is None else f"${self.cost_usd:,.{2 if self.cost_usd >= 1 else 4}f}"
        requests = f"{self.requests:,} request{'s' * (self.requests != 1)}"
        return f"{requests}, {self.cache_hits:,} cache hit{'s' * (self.cache_hits != 1)}, {tokens}, {cost}"


class Prices:
    def __init__(self, settings: ModelSettings) -> None:
        self._settings = settings

    def cost(self, tokens: Tokens) -> float | None:
        settings = self._settings
        if settings.input_price is not None and settings.output_price is not None:
            return (tokens.input * settings.input_price + tokens.output * settings.output_price) / 1e6
        if settings.embedded:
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

    def spend(self, tokens: Tokens | None) -> Spend:
        """One answered request, without its count: attempts are counted as they are sent."""
        if tokens is None:
            return Spend(0, 0, None, None, None, None)
        return Spend(0, 0, tokens.input, tokens.cached, tokens.output, self.cost(tokens))

    def most(self, body: Json) -> float:
        """The most that a request can cost: no token is shorter than a byte, and a cache write costs the most."""
        read = _TEMPLATE_TOKENS + len(str(body.get("response_format", "")))
        read += sum(len(message["content"].encode()) for message in body["messages"])
        limit = body.get("max_tokens") or body["max_completion_tokens"]
        return max(self.cost(Tokens(read, limit, cache_written=written)) or 0.0 for written in (0, read))

    def require(self) -> None:
        if self.cost(Tokens(1, 1)) is None:
            raise JudgeError(
                f"--max-cost needs a price, and none is known for {self._settings.model} at {self._settings.base_url}: "
                "give --input-price and --output-price"
            )

    @cached_property
    def _listed(self) -> "ModelPrice | None":
        # By address as well as name: the same model costs something else, or nothing, at another endpoint.
        from genai_prices import Usage, calc_price

        try:
            return calc_price(Usage(), self._settings.model, provider_api_url=self._settings.base_url).model_price
        except LookupError:
            return None


@dataclass
class Charge:
    usd: float


class Budget:
    """Sets aside each attempt's highest possible cost before it is sent, so that the cap holds with many in flight."""

    def __init__(self, cap: float, notify: Callable[[str], None]) -> None:
        self._cap = cap
        self._notify = notify
        self._charged = self._held = 0.0
        self._in_flight = 0
        self._reached = False
        self._turn = asyncio.Lock()
        self._settled = asyncio.Event()

    @asynccontextmanager
    async def hold(self, most: float) -> AsyncIterator[Charge]:
        """Lower the charge once the real cost is known. If it never is, all that was held counts as spent."""
        async with self._turn:
            while not self._fits(most) and self._in_flight:
                self._settled.clear()
                await self._settled.wait()
            if not self._reached and not self._fits(most):
                self._reached = True
                self._notify(f"one more request could pass --max-cost ${self._cap:g}, so no more are sent")
            if self._reached:
                raise RequestFailed("cost_cap", f"not asked: --max-cost ${self._cap:g} was reached")
            self._held += most
            self._in_flight += 1
        charge = Charge(most)
        try:
            yield charge
        finally:
            self._in_flight -= 1
            self._held -= most
            self._charged += charge.usd
            self._settled.set()

    def _fits(self, most: float) -> bool:
        return self._charged + self._held + most <= self._cap
