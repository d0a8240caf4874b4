"""`judge probe`"""

import asyncio
import json
import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from judge.cli import options
from judge.cli.batch import tell_exported
from judge.cli.judge_options import CacheDir, with_judge_options
from judge.cli.probe_tables import probe_tables
from judge.cli.readable import ReadableCases
from judge.cli.terminal import print_json, say, show
from judge.errors import JudgeError
from judge.insight import probe as probing
from judge.judging.batch.files import Exported
from judge.judging.cache.store import cache_directory
from judge.judging.model.money import Spend
from judge.judging.model_judge import ModelJudge
from judge.judging.rubrics import load_rubrics
from judge.judging.rules import RULES
from judge.judging.settings import ModelSettings
from judge.pipeline import cases
from judge.records import Unscored
from judge.study import Study

app = options.new_app()

SomePaths = Annotated[
    list[Path] | None, typer.Argument(metavar="[PATH]...", help="Runs, as for `judge score`. Default: the study's.")
]
Size = Annotated[int, typer.Option("--limit", metavar="N", min=1, help="How many runs to sample.")]
Seed = Annotated[int, typer.Option("--seed", metavar="N", help="Chooses the sample and the form of each edit.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Print the most requests, tokens and price; ask nothing.")]
Export = Annotated[Path | None, typer.Option("--export", metavar="FILE", help="Write the requests as a Batch file.")]
Answers = Annotated[
    list[Path] | None, typer.Option("--answers", metavar="FILE", help="Read Batch output; ask nothing. Repeatable.")
]


@app.command()
@with_judge_options
def probe(
    paths: SomePaths = None,
    tasks: options.TaskFiles = None,
    rubric: options.RubricNames = None,
    system: options.SystemName = None,
    benchmark: options.BenchmarkName = None,
    limit: Size = 20,
    seed: Seed = 0,
    repos: options.Repos = None,
    workers: options.Workers = None,
    study: options.StudyFile = options.DEFAULT_STUDY,
    where: options.Where = None,
    as_json: options.AsJson = False,
    model: ModelSettings | None = None,
    cache: CacheDir = None,
    dry_run: DryRun = False,
    export: Export = None,
    answers: Answers = None,
) -> None:
    """Test a judge without labels: plant faults in real runs, make edits that must not matter, and see what moves."""
    _check_flags(
        {
            "--where chooses among a study's runs: give it without PATH": paths and where,
            "--tasks, --system and --benchmark describe PATH: give one": not paths and (tasks or system or benchmark),
            "--export and --answers need --model with a served model's name": (export or answers)
            and (model is None or model.embedded),
            "give only one of --dry-run, --export and --answers": sum(map(bool, (dry_run, export, answers))) > 1,
        }
    )
    rubrics = load_rubrics(rubric or ())
    logs = ReadableCases(
        cases(paths or (), tasks=tasks or (), system=system, benchmark=benchmark, repos=repos, workers=workers)
    )
    if paths:
        sample = probing.sample_cases(logs, limit, seed)
    else:
        with Study(study) as opened:
            sample = probing.sample_study(opened, where or (), limit, seed, repos)
    trials = probing.plan_trials(sample, rubrics, seed, repos)
    if not trials:
        raise JudgeError("no edit applies to these runs and rubrics" if sample else "there are no runs to probe")
    judge = model and ModelJudge(model, cache_directory(cache, study), notify=say)
    name = judge.identity.name if judge else RULES.name
    complete = True
    if dry_run:
        spend = asyncio.run(_estimate(judge, trials)) if judge else Spend()
        if as_json:
            sys.stdout.write(json.dumps({"judge": name, "runs": len(sample), **asdict(spend)}) + "\n")
        show(f"Dry run of {len(sample):,} runs, judged by {name}: at most {spend}", stderr=as_json)
    elif judge and export:
        complete = tell_exported(asyncio.run(_export(judge, trials, export)))
    else:
        results = asyncio.run(_ask(judge, trials, answers)) if judge else probing.judge_by_rules(trials)
        rates = probing.probe_rates(results, rubrics, name, len(sample))
        print_json(rates if as_json else ())
        show(probe_tables(f"Probe of {name} on {len(sample):,} runs, seed {seed}", rates), stderr=as_json)
        complete = _report_unscored(results)
    raise typer.Exit(0 if complete and not logs.unreadable else 1)


def _check_flags(faults: dict[str, object]) -> None:
    for message, found in faults.items():
        if found:
            raise JudgeError(message)


async def _estimate(judge: ModelJudge, trials: Sequence[probing.Trial]) -> Spend:
    async with judge:
        return await probing.estimate(judge, trials)


async def _export(judge: ModelJudge, trials: Sequence[probing.Trial], out: Path) -> Exported:
    async with judge:
        return await probing.export_batch(judge, trials, out)


async def _ask(judge: ModelJudge, trials: Sequence[probing.Trial], answers: list[Path] | None) -> list[probing.Result]:
    async with judge:
        if answers:
            imported = probing.import_batch(judge, trials, answers)
            say(f"{imported.stored:,} answers cached")
            for problem in imported.problems:
                say(f"refused {problem}", style="yellow")
            if imported.unmatched:
                hint = "give the runs, --limit, --seed, rubrics and judge flags that they were exported with"
                say(f"{len(imported.unmatched):,} answers match no request: {hint}", style="yellow")
        else:
            say(f"Putting {len(trials):,} trials to {judge.identity.name}")
        results = await probing.judge_by_model(judge, trials, cached_only=bool(answers))
        say(str(judge.spend))
        return results


def _report_unscored(results: Sequence[probing.Result]) -> bool:
    """True if there were none."""
    verdicts = (verdict for result in results for verdict in (result.before, result.after))
    causes = Counter(verdict.error for verdict in verdicts if isinstance(verdict, Unscored))
    for cause, times in causes.most_common(3):
        say(f"unscored in {times:,} trials: {cause}", style="yellow")
    return not causes
