"""The `judge cache` commands, which look after the verdict cache."""

import asyncio
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import typer

from judge.cli import options
from judge.cli.render.terminal import grid, print_json, say, show
from judge.cli.scoring_options import CacheDir, ReadableCases, RunOptions, model_judge, with_option_groups
from judge.errors import JudgeError
from judge.judging.judges import JudgeSettings
from judge.judging.model import cache_upkeep
from judge.judging.model.cache import Answer, Submitted, VerdictCache, cache_directory
from judge.judging.model.survey import Unanswered, explain_misses
from judge.wording import counted

app = options.new_app()
File = Annotated[Path, typer.Argument(metavar="FILE", show_default=False)]


@app.command()
def stats(
    study: options.StudyFile = options.DEFAULT_STUDY, cache: CacheDir = None, as_json: options.AsJson = False
) -> None:
    """Count the cached answers by judge and rubric."""
    with _existing(cache, study) as store:
        groups = cache_upkeep.groups(store)
        if as_json:
            print_json(groups)
        elif groups:
            rows = [(g.judge, g.rubric, g.rubric_version, f"{g.answers:,}", f"{g.newest:%Y-%m-%d}") for g in groups]
            show(grid(("judge", "rubric", "version", "answers", "newest"), rows, "<<<><"))
        total = counted(sum(group.answers for group in groups), "answer")
        say(f"{total}, {store.size() / 1e6:,.1f} MB, in {store.directory}")
        for batch in store.entries(Submitted):
            say(f"{batch.key} has not been collected: {counted(len(batch.requests), 'request')} to {batch.model}")


@app.command()
def export(file: File, study: options.StudyFile = options.DEFAULT_STUDY, cache: CacheDir = None) -> None:
    """Write the cache as JSON Lines, for another machine."""
    with _existing(cache, study) as store:
        say(f"{counted(cache_upkeep.export_cache(store, file), 'answer')} written to {file}")


@app.command("import")
def import_(file: File, study: options.StudyFile = options.DEFAULT_STUDY, cache: CacheDir = None) -> None:
    """Add an exported cache's answers. Those already here are kept as they are."""
    with VerdictCache(cache_directory(cache, study)) as store:
        added, present = cache_upkeep.import_cache(store, file)
    say(f"{counted(added, 'answer')} added; {present:,} cached already")


@app.command()
def prune(
    model: Annotated[str | None, typer.Option(metavar="NAME", help="Only this judge's answers.")] = None,
    rubric: Annotated[str | None, typer.Option(metavar="NAME", help="Only the answers on this rubric.")] = None,
    version: Annotated[str | None, typer.Option(metavar="HASH", help="Only those on this rubric version.")] = None,
    older_than: Annotated[int | None, typer.Option(metavar="DAYS", min=0, help="Only answers this old.")] = None,
    batch: Annotated[str | None, typer.Option(metavar="ID", help="Instead, forget this uncollected batch.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Count, and remove nothing.")] = False,
    study: options.StudyFile = options.DEFAULT_STUDY,
    cache: CacheDir = None,
) -> None:
    """Remove the answers that match every filter given. A study keeps the verdicts that it has."""
    filtered = any(given is not None for given in (model, rubric, version, older_than))
    if filtered == (batch is not None):
        raise JudgeError("say what to remove: any of --model, --rubric, --version and --older-than, or else --batch")
    now = datetime.now(UTC)

    def is_unwanted(answer: Answer) -> bool:
        named = model in (None, answer.judge) and rubric in (None, answer.rubric)
        return named and version in (None, answer.rubric_version) and (now - answer.made).days >= (older_than or 0)

    with _existing(cache, study) as store:
        if batch is None:
            removed = counted(cache_upkeep.prune(store, is_unwanted, dry_run=dry_run), "answer")
        elif (submitted := store.get(Submitted, batch)) is None:
            raise JudgeError(f"no batch {batch} is waiting; `judge cache stats` lists those that are")
        else:
            removed = batch
            if not dry_run:
                store.remove(submitted)
    say(f"{removed} {'would be removed' if dry_run else 'removed'}")


@app.command()
@with_option_groups
def why(
    paths: options.Paths = None,
    limit: options.Limit = None,
    sample: options.Sample = None,
    seed: options.Seed = 0,
    as_json: options.AsJson = False,
    *,
    run: RunOptions,
    judge: JudgeSettings,
) -> None:
    """Say why `judge score` with these arguments would miss the cache."""
    setup = run.setup(judge)
    model = model_judge(setup, "give --model: only a model's verdicts are cached")
    runs = ReadableCases(run.inputs(paths, limit, sample, seed), setup)

    async def explain() -> list[Unanswered]:
        async with model:
            return explain_misses(model, runs, setup.rubrics)

    misses = asyncio.run(explain())
    if as_json:
        print_json(misses)
    elif misses:
        show(grid(("run", "rubric", "why"), [(miss.run_id, miss.rubric, miss.cause) for miss in misses], "<<w"))
    say(f"{counted(len(misses), 'verdict')} would miss the cache")
    if runs.unreadable:
        raise typer.Exit(1)


def _existing(cache: Path | None, study: Path) -> VerdictCache:
    directory = cache_directory(cache, study)
    if not (directory / "cache.db").is_file():
        raise JudgeError(f"there is no cache in {directory}; name one with --cache or --study")
    return VerdictCache(directory)
