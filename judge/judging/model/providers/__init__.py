"""The table of providers. A new one is a module with a `Provider` subclass, and a row here."""

from judge.judging.model.providers.base import Provider
from judge.judging.model.providers.llama_cpp import LlamaCpp
from judge.judging.model.providers.openai_compatible import OpenAICompatible
from judge.judging.model.settings import ModelSettings

# The first that serves the settings is taken, so the most general comes last.
PROVIDERS: tuple[type[Provider], ...] = (LlamaCpp, OpenAICompatible)


def provider_for(settings: ModelSettings) -> Provider:
    """Make the provider of this model. Nothing is loaded or sent until its first request."""
    provider = next(provider for provider in PROVIDERS if provider.serves(settings))
    return provider(provider.with_defaults(settings))
