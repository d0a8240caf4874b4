"""Choose between the two judges: the offline rules and a model."""

from collections.abc import Callable
from pathlib import Path

from judge.judging.model.judge import ModelJudge
from judge.judging.model.providers import provider_for
from judge.judging.model.providers.base import Transport
from judge.judging.model.settings import ModelSettings
from judge.judging.protocol import Judge
from judge.judging.rules import RulesJudge, RulesSettings

JudgeSettings = RulesSettings | ModelSettings


def new_judge(
    settings: JudgeSettings,
    cache: Path,
    notify: Callable[[str], None],
    relay: Callable[[ModelSettings], Transport] | None = None,
) -> Judge:
    """Make the judge that these settings describe. A `relay` sends a model's requests from another machine."""
    if isinstance(settings, RulesSettings):
        return RulesJudge()
    provider = provider_for(settings)
    transport = relay(provider.settings) if relay and provider.is_remote else None
    return ModelJudge(settings, cache, transport=transport, notify=notify)
