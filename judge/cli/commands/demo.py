"""The `judge demo` command."""

from pathlib import Path
from typing import Annotated

import typer

from judge.cli import options
from judge.cli.commands.profile import profile
from judge.cli.commands.score import score_and_print
from judge.cli.commands.show import show
from judge.cli.render.terminal import say
from judge.pipeline import RunInputs, Setup
from judge.resources import EXAMPLES
from judge.study import Selection, Study, choose_judge, select_runs

app = options.new_app()

# A file of its own, so that staged runs never end up in a real study.
DemoStudy = Annotated[Path, typer.Option("--study", metavar="FILE", help="Where to keep the demo's study.")]


@app.command()
def demo(study: DemoStudy = Path("demo.db")) -> None:
    """Score the staged example runs with the offline rules, then show one run and the systems' profiles."""
    flag = options.study_flag(study)
    say(f"$ judge score examples/runs --tasks examples/tasks.jsonl{flag}  # staged runs", style="bold")
    score_and_print(RunInputs([EXAMPLES / "runs"], [EXAMPLES / "tasks.jsonl"], benchmark="examples"), Setup(study))
    with Study(study) as opened:
        # The longest failure has the most to show.
        failures = select_runs(opened, choose_judge(opened), Selection(["benchmark=examples", "resolved=false"]))
        run_id = max(failures, key=lambda run: run.figures["steps"]).run_id
    say(f"\n$ judge show {run_id}{flag}", style="bold")
    show(run_id, study)
    say(f"\n$ judge profile{flag}", style="bold")
    profile(study=study)
    say(f"\nTo browse these runs: judge serve{flag}")
