"""The `judge probe` command."""

import asyncio
import json
import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, cast

import typer

from judge.cli import options
from judge.cli.commands.batch import tell_exported, tell_imported
from judge.cli.render.probe import probe_tables
from judge.cli.render.terminal import print_json, say, show
from judge.cli.scoring_options import ReadableCases, RunOptions, model_judge, with_option_groups
from judge.errors import JudgeError
from judge.insight import probe as probing
from judge.judging.judges import JudgeSettings
from judge.judging.model.judge import ModelJudge
from judge.records import Unscored
from judge.wording import counted

app = options.new_app()

Size = Annotated[int, typer.Option("--limit", metavar="N", min=1, help="How many runs to sample.")]
Seed = Annotated[int, typer.Option("--seed", metavar="N", help="Chooses the sample and the form of each edit.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Print the most requests, tokens and price; ask nothing.")]
Export = Annotated[Path | None, typer.Option("--export", metavar="FILE", help="Write the requests as a Batch file.")]
Answers = Annotated[
    list[Path] | None, typer.Option("--answers", metavar="FILE", help="Read Batch output; ask nothing. Repeatable.")
]


@app.command()
@with_option_groups
def probe(
    paths: options.Paths = None,
    limit: Size = 20,
    seed: Seed = 0,
    as_json: options.AsJson = False,
    dry_run: DryRun = False,
    export: Export = None,
    answers: Answers = None,
    *,
    run: RunOptions,
    judge: JudgeSettings,
) -> None:
    """Test a judge without labels: plant faults in real runs, make edits that must not matter, and see what moves."""
    if sum(map(bool, (dry_run, export, answers))) > 1:
        raise JudgeError("give only one of --dry-run, --export and --answers")
    setup = run.setup(judge)
    needs = "--export and --answers need --model with a served model's name"
    rater = model_judge(setup, needs, remote=True) if export or answers else setup.new_judge()
    logs = ReadableCases(run.inputs(paths, sample=None if paths else limit, seed=seed), setup)
    sample = probing.sample_cases(logs, limit, seed)
    trials = probing.plan_trials(sample, setup.rubrics, seed, setup.repos)
    if not trials:
        raise JudgeError("no edit applies to these runs and rubrics" if sample else "there are no runs to probe")
    name = rater.identity.name

    async def act() -> bool:
        async with rater:
            if dry_run:
                spend = await probing.estimate(rater, trials)
                if as_json:
                    sys.stdout.write(json.dumps({"judge": name, "runs": len(sample), **asdict(spend)}) + "\n")
                show(f"Dry run of {counted(len(sample), 'run')}, judged by {name}: at most {spend}", stderr=as_json)
                return True
            if export:
                return tell_exported(await probing.export_batch(cast(ModelJudge, rater), trials, export))
            if answers:
                imported = probing.import_batch(cast(ModelJudge, rater), trials, answers)
                tell_imported(imported, "the runs, --limit, --seed, rubrics and judge flags")
            else:
                say(f"Putting {counted(len(trials), 'trial')} to {name}")
            results = await probing.judge_trials(rater, trials, cached_only=bool(answers))
        say(str(rater.spend))
        rates = probing.probe_rates(results, setup.rubrics, name, len(sample))
        if as_json:
            print_json(rates)
        show(probe_tables(f"Probe of {name} on {counted(len(sample), 'run')}, seed {seed}", rates), stderr=as_json)
        return _report_unscored(results)

    raise typer.Exit(0 if asyncio.run(act()) and not logs.unreadable else 1)


def _report_unscored(results: Sequence[probing.Result]) -> bool:
    """Print the commonest causes of unscored verdicts, and return whether there were none."""
    verdicts = (verdict for result in results for verdict in (result.before, result.after))
    causes = Counter(verdict.error for verdict in verdicts if isinstance(verdict, Unscored))
    for cause, times in causes.most_common(3):
        say(f"unscored in {counted(times, 'trial')}: {cause}", style="yellow")
    return not causes
