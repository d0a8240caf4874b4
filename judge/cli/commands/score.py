"""The `judge score` command."""

import asyncio
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from judge.cli import options
from judge.cli.render.dry_run import print_dry_run
from judge.cli.render.scoring import progress_line, summary_tables
from judge.cli.render.terminal import print_json, say, show
from judge.cli.scoring_options import RunOptions, with_option_groups
from judge.errors import JudgeError
from judge.judging.judges import JudgeSettings
from judge.judging.model.settings import ModelSettings
from judge.pipeline import Inputs, Scoring, Setup, estimate_inputs, needs_model, score_inputs
from judge.present.scoring import ScoringSummary
from judge.records import Unreadable
from judge.study import Study, get_review
from judge.wording import counted

app = options.new_app()

DryRun = Annotated[bool, typer.Option("--dry-run", help="Print requests, cache hits, tokens and price; ask nothing.")]
PromptFolder = Annotated[
    Path | None, typer.Option("--write-prompts", metavar="DIR", help="With --dry-run, write each prompt out.")
]
ClusterAddress = Annotated[
    str | None, typer.Option("--cluster", metavar="ADDRESS", help="Do the work on this Dask scheduler's workers.")
]


@app.command()
@with_option_groups
def score(
    paths: options.Paths = None,
    limit: options.Limit = None,
    sample: options.Sample = None,
    seed: options.Seed = 0,
    as_json: options.AsJson = False,
    dry_run: DryRun = False,
    prompts: PromptFolder = None,
    cluster: ClusterAddress = None,
    *,
    run: RunOptions,
    judge: JudgeSettings,
) -> None:
    """Read, measure, judge and store runs, and print a table by system. With no PATH, rate the stored runs."""
    if prompts and not (dry_run and isinstance(judge, ModelSettings)):
        raise JudgeError("--write-prompts needs --dry-run and --model")
    inputs, setup = run.inputs(paths, limit, sample, seed), run.setup(judge, cluster)
    if dry_run:
        complete = estimate_and_print(inputs, setup, prompts, as_json)
    else:
        complete = score_and_print(inputs, setup, as_json)
    raise typer.Exit(0 if complete else 1)


def score_with_progress(inputs: Inputs, setup: Setup) -> Scoring:
    """Score the runs, showing how far the work has got."""
    try:
        with progress_line() as progress:
            return asyncio.run(score_inputs(inputs, setup, progress))
    except KeyboardInterrupt:
        say("Interrupted. What was finished is kept, and the same command carries on from there.")
        raise


def score_and_print(inputs: Inputs, setup: Setup, as_json: bool = False) -> bool:
    """Score the runs and print the summary. Returns whether every run was readable and every verdict scored."""
    scoring = score_with_progress(inputs, setup)
    with Study(setup.study) as study:
        if as_json:
            print_json(get_review(study, run_id, scoring.chosen) for run_id in scoring.origins)
        summary = ScoringSummary(study, scoring)
    show(summary_tables(summary, scoring.chosen.name), stderr=as_json)
    for note in dict.fromkeys([*summary.table_notes, *summary.notes]):
        say(note)
    if scoring.origins:
        unchanged = f" ({scoring.unchanged:,} unchanged)" if scoring.unchanged else ""
        flag, first = options.study_flag(setup.study), shlex.quote(next(iter(scoring.origins)))
        reviews = f"{counted(len(scoring.origins), 'review')} in {setup.study}{unchanged}"
        say(f"{reviews}. Next: judge profile{flag}, or judge show {first}{flag}")
    report_failures(scoring.unreadable, scoring.left_out)
    return summary.is_complete and not (scoring.unreadable or scoring.left_out)


def estimate_and_print(inputs: Inputs, setup: Setup, prompts: Path | None, as_json: bool) -> bool:
    """Print what a scoring would send and cost. Returns whether it could rate every run."""
    estimate = asyncio.run(estimate_inputs(inputs, setup, prompts))
    print_dry_run(estimate, prompts, as_json)
    report_failures(estimate.unreadable, estimate.left_out)
    return not (estimate.unreadable or estimate.left_out or estimate.cannot_fit)


def report_failures(unreadable: Sequence[Unreadable], left_out: Sequence[str]) -> None:
    """Name the runs and the rubrics that a scoring could not take."""
    if left_out:
        say(needs_model(left_out), style="red")
    for failure in unreadable:
        say(f"not scored: {failure.place}: {failure.cause}", style="red")
