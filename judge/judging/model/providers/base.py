"""What a provider is: the code that reaches one kind of model, and says how that model is identified."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Protocol

from judge.judging.model.cache import VerdictCache
from judge.judging.model.completions import Json
from judge.judging.model.settings import ModelSettings


class Transport(Protocol):
    """Makes single attempts. Retries, checks, the budget and the cache all sit above it."""

    async def send(self, body: Json) -> Json:
        """Send one chat-completions request and return the reply. Raises RequestFailed.

        `request_json` serialises the body, whose prompt has been encoded already.
        """

    async def context_window(self) -> int | None:
        """The model's window in tokens, if the server tells it. Never raises."""

    async def close(self) -> None: ...


class Provider(Transport, ABC):
    """A transport that also describes its model. The defaults suit a model that is served at an address."""

    is_free = False
    # Whether another machine can send its requests, as a Dask worker or a Batch API does.
    is_remote = True

    def __init__(self, settings: ModelSettings) -> None:
        self.settings = settings
        # What verdicts call the judge, and what cache keys call the model.
        self.judge_name = self.cached_name = settings.model
        self.most_in_flight = settings.concurrency

    @staticmethod
    @abstractmethod
    def serves(settings: ModelSettings) -> bool:
        """Return whether these settings name a model of this provider."""

    @staticmethod
    def with_defaults(settings: ModelSettings) -> ModelSettings:
        """Return the settings with what this provider supplies where the user gave nothing, such as its address."""
        return settings

    def locate(self, cache: VerdictCache) -> str | None:
        """Return what tells this model from another of the same name, or None until it has been downloaded."""
        return self.settings.address

    def identify(self, cache: VerdictCache) -> dict[str, str | None]:
        """Return where the model is, as a study records it."""
        return {"base_url": self.settings.address}

    async def download(self, notify: Callable[[str], None]) -> None:
        """Fetch the model, if `locate` finds none."""
