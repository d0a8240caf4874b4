"""The flags that choose and set up a judge, declared once."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer
from pydantic import ValidationError

from judge.errors import JudgeError
from judge.judging.settings import ModelSettings

CacheDir = Annotated[
    Path | None,
    typer.Option("--cache", metavar="DIR", help="The verdict cache. Default: cache/verdicts beside the study."),
]

# For each field of ModelSettings: its flag's type, placeholder and help.
_FLAGS: dict[str, tuple[type, str, str]] = {
    "model": (str, "NAME", "A served model, local, FILE.gguf or hf:OWNER/REPO/FILE.gguf. Default: the offline rules."),
    "base_url": (str, "URL", "An OpenAI-compatible endpoint. Default: OPENAI_BASE_URL, or else OpenAI."),
    "api_key_env": (str, "NAME", "The key's variable. Default: OPENAI_API_KEY; JUDGE_API_KEY for another --base-url."),
    "context_window": (int, "TOKENS", "Fit prompts to this window. Default: what the server tells."),
    "temperature": (float, "T", "Sampling temperature."),
    "max_output_tokens": (int, "N", "Longest reply, thinking included. Default: 8192, or a quarter of the window."),
    "reasoning_effort": (str, "LEVEL", "For reasoning models: low, medium, high, or whatever else the model takes."),
    "samples": (int, "N", "Ask N times; keep the median level and how often the judge flips."),
    "concurrency": (int, "N", "Most requests in flight."),
    "timeout": (float, "SECONDS", "Longest wait for one reply."),
    "max_cost": (float, "USD", "Never spend more than this."),
    "input_price": (float, "USD", "Price of a million input tokens. Default: the listed price, if one is known."),
    "output_price": (float, "USD", "Price of a million output tokens."),
}
# Harmless with the rules. Any other flag shows that a model was meant.
_NEED_NO_MODEL = {"model", "concurrency", "max_cost", "timeout"}


def with_judge_options(command: Callable[..., None]) -> Callable[..., None]:
    """Turn a command's `model: ModelSettings | None` parameter into the judge flags. None means the rules."""

    @wraps(command)
    def run(**arguments: Any) -> None:
        given = {name: value for name in _FLAGS if (value := arguments.pop(name)) is not None}
        command(**arguments, model=_settings(given))

    parameters = [
        parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY)
        for declared in inspect.signature(command, eval_str=True).parameters.values()
        for parameter in (map(_parameter, _FLAGS) if declared.name == "model" else [declared])
    ]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def _parameter(name: str) -> inspect.Parameter:
    kind, placeholder, summary = _FLAGS[name]
    if isinstance(default := ModelSettings.model_fields[name].default, int | float):
        summary += f" Default: {default:g}."
    option = typer.Option(_flag(name), metavar=placeholder, help=summary)
    annotation = Annotated[kind | None, option]  # type: ignore[valid-type]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


def _settings(given: dict[str, Any]) -> ModelSettings | None:
    if given.get("model", "rules") == "rules":
        if idle := sorted(given.keys() - _NEED_NO_MODEL):
            raise JudgeError(f"{_flag(idle[0])} needs --model: without one, the offline rules are the judge")
        return None
    try:
        return ModelSettings(**given)
    except ValidationError as error:
        first = error.errors()[0]
        raise JudgeError(f"{_flag(str(first['loc'][0]))}: {first['msg']}") from None


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")
