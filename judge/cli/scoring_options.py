"""The groups of flags that say which runs to read and which judge rates them, each declared once."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer
from pydantic import ValidationError

from judge.cli import options
from judge.cli.render.terminal import say
from judge.errors import JudgeError
from judge.judging.judges import JudgeSettings
from judge.judging.model.judge import ModelJudge
from judge.judging.model.providers.presets import PRESETS
from judge.judging.model.settings import ModelSettings
from judge.judging.rubrics import load_rubrics
from judge.judging.rules import RULES, RulesSettings
from judge.pipeline import Inputs, RunInputs, Setup, StoredRuns, cases
from judge.records import Case
from judge.study.judges import stored_rubrics

CacheDir = Annotated[
    Path | None,
    typer.Option("--cache", metavar="DIR", help="The verdict cache. Default: cache/verdicts beside the study."),
]
# For each field of ModelSettings: its flag's type, placeholder and help.
_FLAGS: dict[str, tuple[type, str, str]] = {
    "model": (
        str,
        "NAME",
        f"A served model; PROVIDER:NAME for {', '.join(PRESETS)}; local, FILE.gguf or hf:OWNER/REPO/FILE.gguf. "
        "Without it, `score` and `probe` use the offline rules.",
    ),
    "base_url": (str, "URL", "An OpenAI-compatible endpoint. Default: OPENAI_BASE_URL, or else OpenAI."),
    "api_key_env": (
        str,
        "NAME",
        "The key's variable. Default: the provider's usual one; JUDGE_API_KEY for a --base-url.",
    ),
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
    "cached_price": (float, "USD", "Price of a million input tokens that the provider had cached. Default: as input."),
}
# Harmless with the rules. Any other flag shows that a model was meant.
_NEED_NO_MODEL = {"model", "concurrency", "max_cost", "timeout"}


@dataclass
class RunOptions:
    """The flags of every command that takes runs from logs or from the study. Each field is one flag."""

    tasks: options.TaskFiles = None
    rubric: options.RubricNames = None
    system: options.SystemName = None
    benchmark: options.BenchmarkName = None
    attempt: options.AttemptName = None
    where: options.Where = None
    repos: options.Repos = None
    workers: options.Workers = None
    study: options.StudyFile = options.DEFAULT_STUDY
    cache: CacheDir = None

    def inputs(
        self, paths: Sequence[Path] | None, limit: int | None = None, sample: int | None = None, seed: int = 0
    ) -> Inputs:
        """Return which runs to take: those under the paths, or with no path those that the study holds."""
        if paths:
            if self.where or sample:
                raise JudgeError("--where and --sample choose among a study's runs: give them without PATH")
            return RunInputs(paths, self.tasks or (), self.system, self.benchmark, limit, self.attempt)
        if self.tasks or self.system or self.benchmark or self.attempt:
            raise JudgeError("--tasks, --system, --benchmark and --attempt describe PATH: give one, or use --where")
        if not self.study.is_file():
            raise JudgeError(f"give a PATH of logs: there is no study at {self.study} to take runs from")
        return StoredRuns(self.where or (), sample, seed, limit)

    def setup(self, judge: JudgeSettings, cluster: str | None = None) -> Setup:
        """Load the rubrics, and return the pipeline's setup for this judge."""
        rubrics = load_rubrics(self.rubric, stored_rubrics(self.study)) if self.rubric else load_rubrics()
        return Setup(self.study, rubrics, judge, self.cache, self.repos, self.workers, cluster, notify=say)


class ReadableCases:
    """Yields runs with their facts, and tells the user of each log or stored run that gives none."""

    def __init__(self, inputs: Inputs, setup: Setup) -> None:
        self._found = cases(inputs, setup.repos, setup.workers, setup.study)
        self.unreadable = 0

    def __iter__(self) -> Iterator[Case]:
        for item in self._found:
            if isinstance(item, Case):
                yield item
            else:
                self.unreadable += 1
                say(f"unreadable: {item.place}: {item.cause}", style="yellow")


def model_judge(setup: Setup, otherwise: str, *, remote: bool = False) -> ModelJudge:
    """Return the setup's model judge. Raises JudgeError(otherwise) if it is no model, or is local despite `remote`."""
    judge = setup.new_judge()
    if not isinstance(judge, ModelJudge) or (remote and not judge.provider.is_remote):
        raise JudgeError(otherwise)
    return judge


def with_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Turn a command's parameters `run: RunOptions` and `judge: JudgeSettings` into their flags."""
    declared = inspect.signature(command, eval_str=True).parameters
    groups: dict[str, tuple[list[inspect.Parameter], Callable[..., object]]] = {
        "run": (list(inspect.signature(RunOptions).parameters.values()), RunOptions),
        "judge": (list(map(_judge_parameter, _FLAGS)), _judge_settings),
    }

    @wraps(command)
    def run(**arguments: Any) -> None:
        for name in groups.keys() & declared.keys():
            flags, build = groups[name]
            arguments[name] = build(**{flag.name: arguments.pop(flag.name) for flag in flags})
        command(**arguments)

    parameters = [
        parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY)
        for name, own in declared.items()
        for parameter in (groups[name][0] if name in groups else [own])
    ]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def _judge_parameter(name: str) -> inspect.Parameter:
    kind, placeholder, summary = _FLAGS[name]
    if isinstance(default := ModelSettings.model_fields[name].default, int | float):
        summary += f" Default: {default:g}."
    option = typer.Option(_flag(name), metavar=placeholder, help=summary)
    annotation = Annotated[kind | None, option]  # type: ignore[valid-type]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


def _judge_settings(**flags: Any) -> JudgeSettings:
    given = {name: value for name, value in flags.items() if value is not None}
    if given.get("model", RULES.name) == RULES.name:
        if idle := sorted(given.keys() - _NEED_NO_MODEL):
            raise JudgeError(f"{_flag(idle[0])} needs --model: without one, the offline rules are the judge")
        return RulesSettings()
    try:
        return ModelSettings(**given)
    except ValidationError as error:
        first = error.errors()[0]
        raise JudgeError(f"{_flag(str(first['loc'][0]))}: {first['msg']}") from None


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")
