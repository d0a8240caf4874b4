"""The `judge report` command."""

from pathlib import Path
from typing import Annotated

import typer

from judge.cli import options
from judge.cli.render.terminal import print_json, say
from judge.records import Record
from judge.study import Study
from judge.web.report import SMALL_STUDY, write_report
from judge.wording import counted

app = options.new_app()

_OUT = f"FILE.html for one file, or a folder. Default: report.html, or report/ for over {SMALL_STUDY} runs."
Out = Annotated[Path | None, typer.Option("--out", "-o", metavar="PATH", help=_OUT)]
Labels = Annotated[
    Path | None, typer.Option("--labels", metavar="FILE", help="Audit against this file. Default: the study's labels.")
]


class Written(Record):
    """What `judge report --json` prints: the file to open and its number of runs."""

    path: Path
    runs: int


@app.command()
def report(
    out: Out = None,
    labels: Labels = None,
    study: options.StudyFile = options.DEFAULT_STUDY,
    judge: options.JudgeName = None,
    where: options.Where = None,
    as_json: options.AsJson = False,
) -> None:
    """Write the study's pages as HTML, to open from disk or send on."""
    with Study(study) as opened:
        path, runs = write_report(opened, out, judge, where or (), labels)
    if as_json:
        print_json([Written(path=path, runs=runs)])
    say(f"Wrote {path}, with {counted(runs, 'run')}. It holds their logs, so share it as you would share those.")
