"""The `judge demo` command."""

import asyncio
from itertools import takewhile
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
    """Score the staged example runs with the offline rules, and show how their profile opens."""
    inputs = RunInputs([EXAMPLES / "runs"], [EXAMPLES / "tasks.jsonl"], benchmark="examples")
    asyncio.run(score_inputs(inputs, Setup(study)))
    say(f"$ judge profile{options.study_flag(study)}  # how it opens, on the staged example runs", style="bold")
    with Study(study) as opened:
        found = profile(opened)
    # Each system's further changes would overrun a small screen.
    leading = takewhile(lambda point: point.kind != "change" or point.rank == 1, found.opening)
    show(profile_opening(found.model_copy(update={"opening": tuple(leading)})))
