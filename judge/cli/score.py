"""`judge score`"""

import asyncio
import json
import sys
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from judge.cli import options
from judge.cli.judge_options import CacheDir, with_judge_options
from judge.cli.score_progress import progress_line
from judge.cli.score_summary import Summary
from judge.cli.terminal import print_json, say, show
from judge.errors import JudgeError
from judge.judging.rubrics import load_rubrics
from judge.judging.settings import ModelSettings
from judge.pipeline import Inputs, Setup, estimate_inputs, score_inputs
from judge.records import Unreadable
from judge.study import Study, get_review

app = options.new_app()

DryRun = Annotated[bool, typer.Option("--dry-run", help="Print requests, cache hits, tokens and price; ask nothing.")]
PromptFolder = Annotated[
    Path | None, typer.Option("--write-prompts", metavar="DIR", help="With --dry-run, write each prompt out.")
]
ClusterAddress = Annotated[
    str | None, typer.Option("--cluster", metavar="ADDRESS", help="Do the work on this Dask scheduler's workers.")
]


@app.command()
@with_judge_options
def score(
    paths: options.Paths,
    tasks: options.TaskFiles = None,
    rubric: options.RubricNames = None,
    system: options.SystemName = None,
    benchmark: options.BenchmarkName = None,
    limit: options.Limit = None,
    repos: options.Repos = None,
    study: options.StudyFile = options.DEFAULT_STUDY,
    as_json: options.AsJson = False,
    model: ModelSettings | None = None,
    cache: CacheDir = None,
    dry_run: DryRun = False,
    prompts: PromptFolder = None,
    workers: options.Workers = None,
    cluster: ClusterAddress = None,
) -> None:
    """Read, measure, judge and store runs, and print a table by system."""
    if prompts and not (dry_run and model):
        raise JudgeError("--write-prompts needs --dry-run and --model")
    inputs = Inputs(paths, tasks or (), system, benchmark, limit)
    setup = Setup(study, load_rubrics(rubric or ()), model, cache, repos, workers, cluster, notify=say)
    complete = _estimate(inputs, setup, prompts, as_json) if dry_run else score_and_print(inputs, setup, as_json)
    raise typer.Exit(0 if complete else 1)


def score_and_print(inputs: Inputs, setup: Setup, as_json: bool = False) -> bool:
    """True if every run was readable and every verdict was scored."""
    try:
        with progress_line() as progress:
            tally = asyncio.run(score_inputs(inputs, setup, progress))
    except KeyboardInterrupt:
        say("Interrupted. What was finished is kept, and the same command carries on from there.")
        raise
    with Study(setup.study) as study:
        if as_json:
            print_json(get_review(study, run_id, tally.judge) for run_id in tally.origins)
        summary = Summary(study, tally)
    show(summary.tables(), stderr=as_json)
    for note in summary.notes():
        say(note)
    _report(tally.unreadable)
    return not (tally.unreadable or summary.unscored)


def _estimate(inputs: Inputs, setup: Setup, prompts: Path | None, as_json: bool) -> bool:
    estimate = asyncio.run(estimate_inputs(inputs, setup, prompts))
    if as_json:
        line = {"judge": estimate.judge, "runs": estimate.runs, **asdict(estimate.spend)}
        sys.stdout.write(json.dumps(line) + "\n")
    about = " (tokens and price are estimates)" if estimate.spend.requests else ""
    show(f"Dry run of {estimate.runs:,} runs, judged by {estimate.judge}: {estimate.spend}{about}", stderr=as_json)
    if estimate.spend.cost_usd is None:
        say("No price is known for this model at this endpoint; --input-price and --output-price give one.")
    if estimate.cannot_fit:
        say(f"Verdicts left unscored, as their rubric does not fit the context window: {estimate.cannot_fit:,}.")
    if prompts:
        say(f"The prompts are in {prompts}.")
    _report(estimate.unreadable)
    return not (estimate.unreadable or estimate.cannot_fit)


def _report(unreadable: Sequence[Unreadable]) -> None:
    for failure in unreadable:
        say(f"not scored: {failure.place}: {failure.cause}", style="red")
