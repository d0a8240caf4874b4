"""The `judge labels` command."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from judge.cli import options
from judge.cli.render.terminal import confirm, grid, print_json, say, show
from judge.errors import JudgeError
from judge.insight.audit.label_transfer import FORMATS, import_labels, labels_file, select_labels
from judge.present import labels as words
from judge.study import Study
from judge.study.labels import list_labels, list_raters, remove_labels
from judge.wording import counted

app = options.new_app()

Raters = Annotated[list[str] | None, typer.Option("--rater", metavar="NAME", help="Only this rater's. Repeatable.")]
Runs = Annotated[list[str] | None, typer.Option("--run", metavar="RUN_ID", help="Only this run's. Repeatable.")]


@app.callback(invoke_without_command=True)
def default(
    context: typer.Context, study: options.StudyFile = options.DEFAULT_STUDY, as_json: options.AsJson = False
) -> None:
    """Bring labels into a study, take them out, or remove them. With no command, count them by rater and rubric."""
    if context.invoked_subcommand:
        # `judge labels --study FILE remove` must act on FILE, not on the default study.
        context.default_map = {context.invoked_subcommand: {"study": study, "as_json": as_json}}
        return
    with Study(study) as opened:
        labels = list_labels(opened)
    if as_json:
        print_json(labels)
    elif labels:
        rows = [[*row[:2], *(f"{count:,}" for count in row[2:])] for row in words.tally(labels)]
        show(grid(words.Tally._fields, rows, "<<>>>>"))
    else:
        say(f"{study} holds no labels. Give some in `judge serve`, or bring them in: judge labels import FILE")


@app.command("import")
def import_(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="CSV, JSON, JSONL or xlsx.")],
    study: options.StudyFile = options.DEFAULT_STUDY,
    rater: Annotated[str | None, typer.Option(metavar="NAME", help="Who gave the labels that name no rater.")] = None,
    as_json: options.AsJson = False,
) -> None:
    """Store a file's labels in the study. A fault in the file stops it before any is stored."""
    with Study(study) as opened:
        result = import_labels(opened, file, rater and rater.strip())
    for note in result.notes:
        say(note, style="yellow")
    if as_json:
        print_json([result])
    else:
        say(words.imported(result))


@app.command()
def export(
    file: Annotated[
        Path | None, typer.Argument(metavar="[FILE]", help="A .csv, .jsonl, .json or .xlsx. Default: CSV on stdout.")
    ] = None,
    study: options.StudyFile = options.DEFAULT_STUDY,
    raters: Raters = None,
    rubrics: options.OnlyRubrics = None,
    force: Annotated[bool, typer.Option("--force", help="Replace the file if it exists.")] = False,
) -> None:
    """Write the study's labels, with their draws, corrections and notes."""
    with Study(study) as opened:
        labels = select_labels(opened, raters or (), rubrics or ())
    if not labels:
        raise JudgeError(f"{study} holds no labels{' that match' if raters or rubrics else ''}")
    if file is None or str(file) == "-":
        sys.stdout.write(labels_file(labels, "csv").decode())
        return
    file_format = file.suffix.lower().removeprefix(".")
    if file_format not in FORMATS:
        raise JudgeError(f"{file}: a label file's name ends in one of .{', .'.join(FORMATS)}")
    if file.exists() and not force:
        raise JudgeError(f"{file} exists and may hold labels, so it is left as it is; name a new file, or add --force")
    file.write_bytes(labels_file(labels, file_format))
    say(f"Wrote {counted(len(labels), 'label')} to {file}.")


@app.command()
def remove(
    study: options.StudyFile = options.DEFAULT_STUDY,
    raters: Raters = None,
    rubrics: options.OnlyRubrics = None,
    runs: Runs = None,
    everything: Annotated[bool, typer.Option("--all", help="Remove every label.")] = False,
    yes: options.Yes = False,
) -> None:
    """Delete labels for good, with their corrections and notes."""
    if not (raters or rubrics or runs or everything):
        raise JudgeError("say which labels to remove: --rater, --rubric, --run or --all")
    with Study(study) as opened:
        labels = select_labels(opened, raters or (), rubrics or (), runs or ())
        if not labels:
            raise JudgeError(f"{study} holds no such label; its raters are: {', '.join(list_raters(opened)) or 'none'}")
        if not yes:
            confirm(f"Remove {counted(len(labels), 'label')} from {study}?")
        remove_labels(opened, labels)
    say(f"Removed {counted(len(labels), 'label')}.")
