"""The `judge export` command."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, TextIO

import typer

from judge.cli import options
from judge.cli.render.terminal import say
from judge.errors import JudgeError
from judge.insight.export import (
    FORMATS,
    flat_table,
    left_out_as_unknown,
    replacing,
    write_chats,
    write_parquet,
    write_text,
)
from judge.present.marks import judge_names
from judge.present.unconfirmed import notes_on_filter
from judge.present.warnings import outdated_line
from judge.study import Selection, Study, choose_judge, select_ids
from judge.wording import counted

app = options.new_app()

Target = Annotated[
    Path | None, typer.Argument(metavar="[FILE]", help="A .csv, .jsonl or .parquet file. Default: CSV on stdout.")
]
Format = Annotated[
    str | None,
    typer.Option(
        "--format",
        metavar="|".join(FORMATS),
        help="`chat` gives each run as OpenAI-style messages, in JSON Lines. Default: as the file's name says.",
    ),
]


@app.command()
def export(
    file: Target = None,
    named_format: Format = None,
    study: options.StudyFile = options.DEFAULT_STUDY,
    judge: options.JudgeName = None,
    where: options.Where = None,
    as_json: options.AsJson = False,
) -> None:
    """Write a row for each run, with its facts, verdicts and figures; or write the runs as chat messages."""
    form, clauses = _format(file, named_format, as_json), where or ()
    if file and file.exists() and file.samefile(study):
        raise JudgeError(f"{file} is the study itself; name another file")
    with Study(study) as opened:
        if outdated := outdated_line(opened):
            say(outdated, style="yellow")
        chosen = choose_judge(opened, judge)
        run_ids = select_ids(opened, chosen, Selection(clauses))
        written = len(run_ids)
        if file and form == "parquet":
            with replacing(file) as partial:
                write_parquet(flat_table(opened, chosen, clauses), partial)
        else:
            with _text_file(file) as text:
                if form == "chat":
                    written = write_chats(opened, run_ids, text)
                else:
                    write_text(flat_table(opened, chosen, clauses), form, text)
        unknown = left_out_as_unknown(opened, chosen, clauses)
        unconfirmed = list(notes_on_filter(opened, chosen, clauses))
    if file:
        content = "as chat messages" if form == "chat" else f"with the verdicts of {judge_names(chosen.by_rubric)}"
        say(f"Wrote {counted(written, 'run')} to {file}, {content}.")
    if written < len(run_ids):
        say(f"Left out {counted(len(run_ids) - written, 'run')} without steps.")
    for field, count in unknown.items():
        say(f"Left out {counted(count, 'run')} whose {field} is unknown: --where {field}=unknown lists them.")
    for note in unconfirmed:
        say(note, style="yellow")


def _format(file: Path | None, named: str | None, as_json: bool) -> str:
    """Return the format that the flags or the file's name ask for. Raises JudgeError if they disagree."""
    suffix = file.suffix.lower().removeprefix(".") if file else None
    if named is None:
        form = suffix if suffix is not None else "jsonl" if as_json else "csv"
        if form not in ("csv", "jsonl", "parquet") or (as_json and form != "jsonl"):
            raise JudgeError(f"{file}: the name must end in {'.jsonl' if as_json else '.csv, .jsonl or .parquet'}")
        return form
    if named not in FORMATS:
        raise JudgeError(f"--format {named}: choose from {', '.join(FORMATS)}")
    ending = "jsonl" if named == "chat" else named
    if as_json and ending != "jsonl":
        raise JudgeError(f"choose one of --json and --format {named}")
    if suffix != ending and (file or named == "parquet"):
        raise JudgeError(f"--format {named} needs a file whose name ends in .{ending}")
    return named


@contextmanager
def _text_file(path: Path | None) -> Iterator[TextIO]:
    if path is None:
        yield sys.stdout
        return
    with replacing(path) as partial, partial.open("w", encoding="utf-8", newline="") as file:
        yield file
