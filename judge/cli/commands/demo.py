"""The `judge demo` command."""

import asyncio
from pathlib import Path
from typing import Annotated

import typer

from judge.cli import options
from judge.cli.render.profile import profile_opening
from judge.cli.render.terminal import say, show
from judge.insight.profile import profile
from judge.pipeline import RunInputs, Setup, score_inputs
from judge.resources import EXAMPLES
from judge.study import Study

app = options.new_app()

# A file of its own, so that staged runs never end up in a real study.
DemoStudy = Annotated[Path, typer.Option("--study", metavar="FILE", help="Where to keep the demo's study.")]


@app.command()
def demo(study: DemoStudy = Path("demo.db")) -> None:
    """Score the staged example runs with the offline rules, and show the answer that opens their profile."""
    flag = options.study_flag(study)
    say(f"$ judge score examples/runs --tasks examples/tasks.jsonl{flag}  # staged runs", style="bold")
    inputs = RunInputs([EXAMPLES / "runs"], [EXAMPLES / "tasks.jsonl"], benchmark="examples")
    asyncio.run(score_inputs(inputs, Setup(study)))
    say(
        f"$ judge profile{flag}  # it goes on with tables; `judge show RUN` and `judge serve` show the runs\n",
        style="bold",
    )
    with Study(study) as opened:
        show(profile_opening(profile(opened)))
