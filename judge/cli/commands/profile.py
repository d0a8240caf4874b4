"""The `judge profile` command."""

from typing import Annotated

import typer

from judge.cli import options
from judge.cli.render.profile import profile_text
from judge.cli.render.terminal import console, print_json, show
from judge.insight.profile import profile as profile_of
from judge.insight.run_table import SLICE_FIELDS
from judge.study import Study

app = options.new_app()

Systems = Annotated[list[str] | None, typer.Argument(metavar="[SYSTEM]...", help="Default: all of them.")]
By = Annotated[str | None, typer.Option("--by", metavar="FIELD", help=f"Slice by {', '.join(SLICE_FIELDS)}.")]


@app.command()
def profile(
    systems: Systems = None,
    study: options.StudyFile = options.DEFAULT_STUDY,
    judge: options.JudgeName = None,
    where: options.Where = None,
    by: By = None,
    as_json: options.AsJson = False,
) -> None:
    """Profile each system's outcome, efficiency, patches and process, on the tasks that the systems share."""
    with Study(study) as opened:
        found = profile_of(opened, systems or (), judge=judge, where=where or (), by=by)
    if as_json:
        print_json([found])
    else:
        show(profile_text(found, console().width))
