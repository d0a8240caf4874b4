"""judge cache: look after the verdict cache."""

import asyncio
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import typer
from rich.table import Table

from judge.cli import options
from judge.cli.judge_options import CacheDir, with_judge_options
from judge.cli.readable import ReadableCases
from judge.cli.terminal import print_json, say, show
from judge.errors import JudgeError
from judge.insight.wording import counted
from judge.judging.cache import upkeep
from judge.judging.cache.entries import Answer, Submitted
from judge.judging.cache.misses import explain_misses
from judge.judging.cache.store import VerdictCache, cache_directory
from judge.judging.model_judge import ModelJudge
from judge.judging.rubrics import load_rubrics
from judge.judging.settings import ModelSettings
from judge.judging.survey import Problem
from judge.pipeline import cases

app = options.new_app()
File = Annotated[Path, typer.Argument(metavar="FILE", show_default=False)]


@app.command()
def stats(
    study: options.StudyFile = options.DEFAULT_STUDY, cache: CacheDir = None, as_json: options.AsJson = False
) -> None:
    """Count the cached answers by judge and rubric."""
    with _existing(cache, study) as store:
        groups = upkeep.groups(store)
        if as_json:
            print_json(groups)
        elif groups:
            rows = [(g.judge, g.rubric, g.rubric_version, f"{g.answers:,}", f"{g.newest:%Y-%m-%d}") for g in groups]
            show(_table(("judge", "rubric", "version", "answers", "newest"), rows))
        total = counted(sum(group.answers for group in groups), "answer")
        say(f"{total}, {store.size() / 1e6:,.1f} MB, in {store.directory}")
        for batch in store.entries(Submitted):
            say(f"{batch.key} has not been collected: {counted(len(batch.requests), 'request')} to {batch.model}")


@app.command()
def export(file: File, study: options.StudyFile = options.DEFAULT_STUDY, cache: CacheDir = None) -> None:
    """Write the cache as JSON Lines, for another machine."""
    with _existing(cache, study) as store:
        say(f"{counted(upkeep.export_cache(store, file), 'answer')} written to {file}")


@app.command("import")
def import_(file: File, study: options.StudyFile = options.DEFAULT_STUDY, cache: CacheDir = None) -> None:
    """Add an exported cache's answers. Those already here are kept as they are."""
    with VerdictCache(cache_directory(cache, study)) as store:
        added, present = upkeep.import_cache(store, file)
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
            removed = counted(upkeep.prune(store, is_unwanted, dry_run=dry_run), "answer")
        elif (submitted := store.get(Submitted, batch)) is None:
            raise JudgeError(f"no batch {batch} is waiting; `judge cache stats` lists those that are")
        else:
            removed = batch
            store.remove(*([] if dry_run else [submitted]))
    say(f"{removed} {'would be removed' if dry_run else 'removed'}")


@app.command()
@with_judge_options
def why(
    paths: options.Paths,
    tasks: options.TaskFiles = None,
    rubric: options.RubricNames = None,
    system: options.SystemName = None,
    benchmark: options.BenchmarkName = None,
    limit: options.Limit = None,
    repos: options.Repos = None,
    workers: options.Workers = None,
    study: options.StudyFile = options.DEFAULT_STUDY,
    cache: CacheDir = None,
    model: ModelSettings | None = None,
    as_json: options.AsJson = False,
) -> None:
    """Say why `judge score` with these arguments would miss the cache."""
    if model is None:
        raise JudgeError("give --model: only a model's verdicts are cached")
    rubrics = load_rubrics(rubric or ())
    runs = ReadableCases(
        cases(paths, tasks=tasks or (), system=system, benchmark=benchmark, repos=repos, limit=limit, workers=workers)
    )

    async def explain() -> list[Problem]:
        async with ModelJudge(model, cache_directory(cache, study), notify=say) as judge:
            return explain_misses(judge, runs, rubrics)

    misses = asyncio.run(explain())
    if as_json:
        print_json(misses)
    elif misses:
        show(_table(("run", "rubric", "why"), [(miss.run_id, miss.rubric, miss.cause) for miss in misses]))
    say(f"{counted(len(misses), 'verdict')} would miss the cache")
    if runs.unreadable:
        raise typer.Exit(1)


def _existing(cache: Path | None, study: Path) -> VerdictCache:
    directory = cache_directory(cache, study)
    if not (directory / "cache.db").is_file():
        raise JudgeError(f"there is no cache in {directory}; name one with --cache or --study")
    return VerdictCache(directory)


def _table(headers: Sequence[str], rows: Iterable[Sequence[str]]) -> Table:
    table = Table(box=None, pad_edge=False)
    for header in headers:
        table.add_column(header, overflow="fold")
    for row in rows:
        table.add_row(*row)
    return table
