"""The `judge audit` command."""

import json
import sys
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from judge.cli import options
from judge.cli.render.audit import audit_text
from judge.cli.render.terminal import print_json, say, show
from judge.errors import JudgeError
from judge.insight.audit import SheetRow, draw_sheet, sheet_csv, write_sheet
from judge.insight.audit import audit as run_audit
from judge.study import Study
from judge.study.sampling import DEFAULT_SEED
from judge.wording import counted

app = options.new_app()

Labels = Annotated[
    Path | None,
    typer.Argument(
        metavar="[LABELS]",
        help="CSV, JSONL or xlsx. Default: the study's own labels. With --sample, the new file to write.",
    ),
]
Judge = Annotated[str | None, typer.Option("--judge", metavar="NAME", help="Audit only this judge. Default: all.")]
Against = Annotated[
    str | None,
    typer.Option("--against", metavar="NAME[@VERSION]", help="Use another judge or rubric version as the reference."),
]
Sample = Annotated[
    int | None,
    typer.Option("--sample", metavar="N", min=1, help="Draw a sheet of N runs to label, evenly from the systems."),
]
Seed = Annotated[int, typer.Option("--seed", metavar="N", min=0, max=10**9, help="Which random order --sample takes.")]
Revised = Annotated[
    bool, typer.Option("--revised", help="Count corrections made after seeing the verdict, in place of first labels.")
]
Coefficients = Annotated[bool, typer.Option("--coefficients", help="Show and explain every agreement coefficient.")]


@app.command()
def audit(
    labels: Labels = None,
    study: options.StudyFile = options.DEFAULT_STUDY,
    judge: Judge = None,
    against: Against = None,
    where: options.Where = None,
    rubrics: options.OnlyRubrics = None,
    sample: Sample = None,
    seed: Seed = DEFAULT_SEED,
    revised: Revised = False,
    coefficients: Coefficients = False,
    as_json: options.AsJson = False,
) -> None:
    """Measure judges against people's labels, people against each other, or one judge against another."""
    if sample is not None:
        with Study(study) as opened:
            rows = draw_sheet(opened, sample, seed=seed, rubrics=rubrics or (), judge=judge, where=where or ())
        _hand_over(rows, labels, as_json)
        return
    alone = labels is not None and study == options.DEFAULT_STUDY and not study.exists()
    with nullcontext() if alone else Study(study) as held:
        found = run_audit(
            held, labels, judge=judge, against=against, where=where or (), rubrics=rubrics or (), revised=revised
        )
    lines = found.lines
    for note in found.notes:
        say(note, style="yellow")
    absent = [name for name in rubrics or () if all(line.rubric != name for line in lines)]
    if absent or not lines:
        raise JudgeError(
            f"nothing to audit{f' on {absent[0]}' if absent else ''}: that takes a judge's ratings with people's "
            "labels (`judge audit --sample 50 labels.csv` draws a sheet), two judges, two versions of a rubric, or two "
            f"raters{f'. There is no study at {study}; --study names another' if alone else ''}"
        )
    if as_json:
        print_json(lines)
    else:
        show(audit_text(found, every_coefficient=coefficients))


def _hand_over(rows: Sequence[SheetRow], path: Path | None, as_json: bool) -> None:
    """Write a labelling sheet to the file or to stdout, and say how to fill it in."""
    if path:
        write_sheet(rows, path)
    else:
        sys.stdout.write("".join(json.dumps(row._asdict()) + "\n" for row in rows) if as_json else sheet_csv(rows))
    say(
        f"Drew {counted(len({row.run_id for row in rows}), 'run')}. Fill in `label` from the top without skipping "
        f"rows: `judge show RUN_ID --blind` prints a run without its verdicts, and `judge rubrics show RUBRIC` what "
        f"each level means. Then: judge audit {path or 'FILE'}"
    )
