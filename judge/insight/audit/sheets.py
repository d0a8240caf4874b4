"""A sheet for people to fill in: a random sample of each system's runs, without the judge's answers."""

import io
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from judge.errors import JudgeError
from judge.fileio.csv_safety import escape_formula, write_csv
from judge.study import Selection, Study, choose_judge, select_runs
from judge.study.labels import applies
from judge.study.sampling import DEFAULT_SEED, random_order

_CHOICES = " / "
_WIDTHS = {"A": 60, "B": 16, "C": 16, "D": 12, "E": 50, "F": 40, "G": 16}


class SheetRow(NamedTuple):
    """One row of a labelling sheet: a run and a rubric, with `label` and `rater` left for a person to fill in."""

    run_id: str
    rubric: str
    label: str
    rater: str
    choices: str
    # Where the log was read from.
    log: str
    # These two begin with a sign or a word, so that no spreadsheet takes them for numbers.
    log_hash: str
    draw: str


def draw_sheet(
    study: Study,
    size: int,
    *,
    seed: int = DEFAULT_SEED,
    rubrics: Sequence[str] = (),
    judge: str | None = None,
    where: Sequence[str] = (),
) -> list[SheetRow]:
    """Draw `size` random runs from the systems in turn, and return a row for each rubric that applies to each."""
    chosen = choose_judge(study, judge)
    if unknown := [name for name in rubrics if name not in chosen.rubrics]:
        raise JudgeError(f"--rubric {unknown[0]}: the judge has rated {', '.join(chosen.rubrics) or 'no rubric'}")
    wanted = [rubric for name, rubric in chosen.rubrics.items() if name in rubrics or not rubrics]
    matching = select_runs(study, chosen, Selection(where))
    runs = (run for run in matching if any(applies(rubric, run) for rubric in wanted))
    drawn = random_order(runs, seed)[:size]
    if not drawn:
        raise JudgeError(f"{study.path} has no scored run to draw{' that matches --where' if where else ''}")
    return [
        SheetRow(
            run_id=run.run_id,
            rubric=rubric.name,
            label="",
            rater="",
            choices=_CHOICES.join(rubric.level_names),
            log=run.origin,
            log_hash=f"#{run.log_hash[:12]}",
            draw=f"seed {seed}",
        )
        for run in drawn
        for rubric in wanted
        if applies(rubric, run)
    ]


def sheet_csv(rows: Sequence[SheetRow]) -> str:
    """Return the sheet as CSV text with a header row."""
    text = io.StringIO()
    write_csv([SheetRow._fields, *rows], text)
    return text.getvalue()


def write_sheet(rows: Sequence[SheetRow], path: Path) -> None:
    """Write the sheet as CSV or xlsx, by the file's suffix. An existing file may hold labels, so it is refused."""
    if path.suffix.lower() not in (".csv", ".xlsx"):
        raise JudgeError(f"{path}: a sheet's name ends in .csv or .xlsx")
    content = _workbook(rows) if path.suffix.lower() == ".xlsx" else sheet_csv(rows).encode()
    try:
        with path.open("xb") as file:
            file.write(content)
    except FileExistsError:
        raise JudgeError(f"{path} exists and may hold labels, so it is left as it is; name a new file") from None


def _workbook(rows: Sequence[SheetRow]) -> bytes:
    from openpyxl import Workbook
    from openpyxl.worksheet.datavalidation import DataValidation

    book, cells = Workbook(), defaultdict(list)
    sheet = book.worksheets[0]
    sheet.append(SheetRow._fields)
    for number, row in enumerate(rows, 2):
        sheet.append([escape_formula(cell) or None for cell in row])
        cells[row.choices].append(f"C{number}")
    for choices, places in cells.items():
        menu = choices.replace(_CHOICES, ",").replace('"', '""')
        sheet.add_data_validation(DataValidation(type="list", formula1=f'"{menu}"', sqref=" ".join(places)))
    for column, width in _WIDTHS.items():
        sheet.column_dimensions[column].width = width
    sheet.freeze_panes = "B2"
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()
