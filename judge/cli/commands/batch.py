"""The `judge batch` command, which judges through OpenAI Batch files."""

import asyncio
from pathlib import Path
from typing import Annotated, Literal

import typer

from judge.cli import options
from judge.cli.render.terminal import say
from judge.cli.scoring_options import ReadableCases, RunOptions, model_judge, with_option_groups
from judge.errors import JudgeError
from judge.judging.judges import JudgeSettings
from judge.judging.model import batch_api
from judge.judging.model.batch_files import Exported, Imported, export_requests, import_answers
from judge.judging.model.survey import each_case_and_rubric
from judge.pipeline import NotYetRated
from judge.wording import counted

app = options.new_app()


@app.command()
@with_option_groups
def batch(
    action: Annotated[Literal["export", "import", "submit", "collect"], typer.Argument(metavar="ACTION")],
    paths: options.Paths = None,
    out: Annotated[Path, typer.Option(metavar="FILE", help="Where `export` writes.")] = Path("requests.jsonl"),
    answers: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="A Batch output file for `import`. Repeatable.")
    ] = None,
    limit: options.Limit = None,
    sample: options.Sample = None,
    seed: options.Seed = 0,
    *,
    run: RunOptions,
    judge: JudgeSettings,
) -> None:
    """Fill the verdict cache through a Batch API. Give every step the runs and flags that `judge score` will get.

    \b
    export   write the requests that have no cached answer
    import   check a Batch output file against the runs, and cache the answers that pass
    submit   export, and hand the requests to the provider
    collect  import the submitted batches that have ended
    """
    setup = run.setup(judge)
    model = model_judge(setup, "a batch needs --model with the name of a served model", remote=True)
    if (action == "import") != bool(answers):
        raise JudgeError("`judge batch import`, and no other action, needs --answers FILE")
    runs = ReadableCases(run.inputs(paths, limit, sample, seed), setup)
    # An answer that was paid for is always taken in, but no request goes out for a verdict that the study holds.
    asks, unrated = each_case_and_rubric(runs, setup.rubrics), NotYetRated(runs, setup, model)

    async def act() -> bool:
        async with model:
            if action == "export":
                return tell_exported(export_requests(model, unrated, out), held=unrated.held)
            if action == "import":
                return tell_imported(import_answers(model, asks, answers or ()))
            if action == "submit":
                return tell_exported(await batch_api.submit(model, unrated), "submitted", unrated.held)
            return tell_imported(await batch_api.collect(model, asks))

    if not asyncio.run(act()) or runs.unreadable:
        raise typer.Exit(1)


def tell_exported(report: Exported, fate: str | None = None, held: int = 0) -> bool:
    """Say what became of a batch's requests, and return whether no problem or budget left any out.

    `held` verdicts were in the study already, and count as cached.
    """
    fate = fate or f"written to {', '.join(map(str, report.files))}"
    for problem in report.problems:
        say(f"left out {problem}", style="yellow")
    left_out = {
        "cached": report.cached + held,
        "submitted earlier": report.pending,
        "over --max-cost": report.over_budget,
    }
    _tell(f"{counted(report.requests, 'request')} {fate}", left_out)
    if report.later:
        say(f"The provider's queue has no room for {report.later:,} more. Submit again when a batch has ended.")
    return not (report.problems or report.over_budget or report.later)


def tell_imported(report: Imported, needed: str = "the runs, --tasks, rubrics and judge flags") -> bool:
    """Say what became of a batch's answers, and return whether all were cached."""
    for problem in report.problems:
        say(f"refused {problem}", style="yellow")
    others = {"refused": len(report.problems), "cached already": report.cached, "unanswered": report.unanswered}
    _tell(f"{counted(report.stored, 'answer')} cached", others)
    if report.unmatched:
        way_out = f"give {needed} of the export"
        say(f"no request matches {counted(len(report.unmatched), 'answer')}: {way_out}", style="yellow")
    return not (report.problems or report.unanswered or report.unmatched)


def _tell(headline: str, counts: dict[str, int]) -> None:
    say("; ".join([headline, *(f"{count:,} {what}" for what, count in counts.items() if count)]))
