"""The `judge export` command."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from judge.cli import options
from judge.cli.render.terminal import say
from judge.errors import JudgeError
from judge.insight.export import FORMATS, flat_table, write_file, write_text
from judge.present.warnings import outdated_line
from judge.study import Study
from judge.wording import counted

app = options.new_app()

Target = Annotated[
    Path | None, typer.Argument(metavar="[FILE]", help="A .csv, .jsonl or .parquet file. Default: CSV on stdout.")
]


@app.command()
def export(
    file: Target = None,
    study: options.StudyFile = options.DEFAULT_STUDY,
    judge: options.JudgeName = None,
    where: options.Where = None,
    as_json: options.AsJson = False,
) -> None:
    """Write the study as a flat table: a row for each run, with its facts and one judge's verdicts."""
    form = file.suffix.lower().removeprefix(".") if file else "jsonl" if as_json else "csv"
    if form not in FORMATS or (as_json and form != "jsonl"):
        raise JudgeError(f"{file}: the name must end in {'.jsonl' if as_json else '.csv, .jsonl or .parquet'}")
    if file and file.exists() and file.samefile(study):
        raise JudgeError(f"{file} is the study itself; name another file")
    with Study(study) as opened:
        if outdated := outdated_line(opened):
            say(outdated, style="yellow")
        table = flat_table(opened, judge=judge, where=where or ())
        if file is None:
            write_text(table, form, sys.stdout)
        else:
            write_file(table, form, file)
            say(f"Wrote {counted(table.size, 'run')} to {file}, with the verdicts of {table.judge or 'no judge'}.")
