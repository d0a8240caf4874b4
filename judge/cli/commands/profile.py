"""The `judge profile` command."""

import sys
from typing import Annotated

import typer

from judge.cli import options
from judge.cli.render.answer import opening_markdown, print_answer_json
from judge.cli.render.profile import profile_text
from judge.cli.render.terminal import console, show
from judge.errors import JudgeError
from judge.insight.profile import profile as profile_of
from judge.insight.run_table import SLICE_FIELDS
from judge.present.answer import warnings_of
from judge.present.marks import scope
from judge.present.profile import headline
from judge.study import Study

app = options.new_app()

Systems = Annotated[list[str] | None, typer.Argument(metavar="[SYSTEM]...", help="Default: all of them.")]
By = Annotated[str | None, typer.Option("--by", metavar="FIELD", help=f"Slice by {', '.join(SLICE_FIELDS)}.")]
AsMarkdown = Annotated[bool, typer.Option("--markdown", help="Only the opening answer, for a pull request.")]


@app.command()
def profile(
    systems: Systems = None,
    study: options.StudyFile = options.DEFAULT_STUDY,
    judge: options.JudgeName = None,
    where: options.Where = None,
    by: By = None,
    as_json: options.AsJson = False,
    markdown: AsMarkdown = False,
) -> None:
    """Say who resolves more, whether to believe it and what to change first; then profile each system."""
    check_one_format(as_json, markdown)
    with Study(study) as opened:
        found = profile_of(opened, systems or (), judge=judge, where=where or (), by=by)
        warnings = warnings_of(opened, systems or (), found.where, judge)
    if as_json:
        print_answer_json(found, warnings)
    elif markdown:
        sys.stdout.write(opening_markdown(headline(found), scope(found.judges, found.where), found, warnings))
    else:
        show(profile_text(found, console().width, warnings))


def check_one_format(as_json: bool, markdown: bool) -> None:
    """Refuse to print JSON and Markdown at once."""
    if as_json and markdown:
        raise JudgeError("choose one of --json and --markdown")
