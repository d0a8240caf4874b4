"""judge batch: judge through OpenAI Batch files."""

import asyncio
from pathlib import Path
from typing import Annotated, Literal

import typer

from judge.cli import options
from judge.cli.judge_options import CacheDir, with_judge_options
from judge.cli.readable import ReadableCases
from judge.cli.terminal import say
from judge.errors import JudgeError
from judge.insight.wording import counted
from judge.judging.batch import provider
from judge.judging.batch.files import Exported, Imported, export_requests, import_answers
from judge.judging.cache.store import cache_directory
from judge.judging.model_judge import ModelJudge
from judge.judging.rubrics import load_rubrics
from judge.judging.settings import ModelSettings
from judge.judging.survey import every_ask
from judge.pipeline import cases

app = options.new_app()


@app.command()
@with_judge_options
def batch(
    action: Annotated[Literal["export", "import", "submit", "collect"], typer.Argument(metavar="ACTION")],
    paths: options.Paths,
    out: Annotated[Path, typer.Option(metavar="FILE", help="Where `export` writes.")] = Path("requests.jsonl"),
    answers: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="A Batch output file for `import`. Repeatable.")
    ] = None,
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
) -> None:
    """Fill the verdict cache through a Batch API. Give every step the runs and flags that `judge score` will get.

    \b
    export   write the requests that have no cached answer
    import   check a Batch output file against the runs, and cache the answers that pass
    submit   export, and hand the requests to the provider
    collect  import the submitted batches that have ended
    """
    if model is None or model.embedded:
        raise JudgeError("a batch needs --model with the name of a served model")
    if (action == "import") != bool(answers):
        raise JudgeError("`judge batch import`, and no other action, needs --answers FILE")
    rubrics = load_rubrics(rubric or ())
    runs = ReadableCases(
        cases(paths, tasks=tasks or (), system=system, benchmark=benchmark, repos=repos, limit=limit, workers=workers)
    )

    asks = every_ask(runs, rubrics)

    async def act() -> bool:
        async with ModelJudge(model, cache_directory(cache, study), notify=say) as judge:
            if action == "export":
                return tell_exported(export_requests(judge, asks, out))
            if action == "import":
                return _tell_imported(import_answers(judge, asks, answers or ()))
            if action == "submit":
                return tell_exported(await provider.submit(judge, asks), "submitted")
            return _tell_imported(await provider.collect(judge, asks))

    if not asyncio.run(act()) or runs.unreadable:
        raise typer.Exit(1)


def tell_exported(report: Exported, fate: str | None = None) -> bool:
    """True if nothing was left out."""
    fate = fate or f"written to {', '.join(map(str, report.files))}"
    for problem in report.problems:
        say(f"left out {problem}", style="yellow")
    left_out = {"cached": report.cached, "submitted earlier": report.pending, "over --max-cost": report.over_budget}
    _tell(f"{counted(report.requests, 'request')} {fate}", left_out)
    return not (report.problems or report.over_budget)


def _tell_imported(report: Imported) -> bool:
    for problem in report.problems:
        say(f"refused {problem}", style="yellow")
    others = {"refused": len(report.problems), "cached already": report.cached, "unanswered": report.unanswered}
    _tell(f"{counted(report.stored, 'answer')} cached", others)
    if report.unmatched:
        way_out = "give the runs, --tasks, rubrics and judge flags of the export"
        say(f"no request matches {counted(len(report.unmatched), 'answer')}: {way_out}", style="yellow")
    return not (report.problems or report.unanswered or report.unmatched)


def _tell(headline: str, counts: dict[str, int]) -> None:
    say("; ".join([headline, *(f"{count:,} {what}" for what, count in counts.items() if count)]))
