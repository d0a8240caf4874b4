"""Bring a file's labels into a study, and write a study's labels as a file that reads back the same."""

import io
import json
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from judge.errors import JudgeError
from judge.fileio.csv_safety import escape_formula, write_csv
from judge.insight.audit.label_files import UNNAMED_RATER, label_scales, read_labels, unknown_runs_note
from judge.records import Record
from judge.study import Study, choose_judge
from judge.study.labels import Label, list_labels, merge_labels, rater_key
from judge.study.queries import log_hashes
from judge.wording import counted

FORMATS = ("csv", "jsonl", "json", "xlsx")


class Imported(Record):
    """What became of the labels in a file."""

    added: int = 0
    unchanged: int = 0
    updated: int = 0
    # Kept as corrections, beside a different blind label by the same rater.
    revised: int = 0
    # Not stored; `notes` say why.
    left_out: int = 0
    notes: tuple[str, ...] = ()


def import_labels(study: Study, path: Path, rater: str | None = None) -> Imported:
    """Store a file's labels, or none of them if the file has a fault. `rater` is for the rows that name none."""
    scales = label_scales(study, choose_judge(study))
    found, hashes = read_labels(path, scales), log_hashes(study)
    # A sheet's rows that nobody has reached yet are no skips.
    rows = [label for label in found.labels if label.levels or (label.rater != UNNAMED_RATER and _is_remark(label))]
    placed = [_placed(label, hashes, rater) for label in rows if label.rubric in scales]
    storable = [label for label in placed if label.log_hash]
    notes = [] if found.scales.keys() - scales.keys() else list(found.notes)
    for name, count in Counter(label.rubric for label in rows if label.rubric not in scales).items():
        notes.append(f"The study has no rubric {name}, so {counted(count, 'label')} on it cannot be stored.")
    if unknown := {label.run_id for label in placed} - hashes.keys():
        notes.append(unknown_runs_note(unknown))
    if stale := sum(hashes.get(label.run_id, label.log_hash) != label.log_hash for label in placed):
        notes.append(f"Audits will not use {counted(stale, 'label')} given for a different log than the study holds.")
    if not storable:
        raise JudgeError(f"{path}: no label was stored. {' '.join(notes)}")
    changes = merge_labels(study, storable)
    return Imported.model_validate({**changes, "left_out": len(rows) - len(storable), "notes": notes})


def import_content(study: Study, content: bytes, name: str | None = None) -> Imported:
    """Store the labels of a file that was sent. Messages call it by `name`, which is never used as a path."""
    with TemporaryDirectory() as folder:
        path = Path(folder, "labels")
        path.write_bytes(content)
        try:
            return import_labels(study, path)
        except JudgeError as error:
            raise type(error)(str(error).replace(str(path), name or "the label file")) from error


def _is_remark(label: Label) -> bool:
    """Return whether a row without a level still says something: that its run was skipped, or a note."""
    return bool(label.run_id) and (label.is_skip or label.note is not None)


def _placed(label: Label, hashes: Mapping[str, str], rater: str | None) -> Label:
    """Tie a label to its run's present log, unless it names another. It has no hash if neither is known."""
    present = hashes.get(label.run_id, "")
    log_hash = present if present.startswith(label.log_hash or "") else label.log_hash
    name = rater if rater and label.rater == UNNAMED_RATER else label.rater
    return label.model_copy(update={"log_hash": log_hash or None, "rater": name})


def select_labels(
    study: Study, raters: Sequence[str] = (), rubrics: Sequence[str] = (), run_ids: Sequence[str] = ()
) -> list[Label]:
    """Return the stored labels by any of these raters, on any of these rubrics and runs. An empty list allows all."""
    keys = set(map(rater_key, raters))
    return [
        label
        for label in list_labels(study)
        if (not keys or rater_key(label.rater) in keys)
        and (not rubrics or label.rubric in rubrics)
        and (not run_ids or label.run_id in run_ids)
    ]


def labels_file(labels: Sequence[Label], file_format: str) -> bytes:
    """Return the content of a label file in one of `FORMATS`."""
    if file_format == "json":
        return json.dumps([label.model_dump() for label in labels], indent=1).encode()
    if file_format == "jsonl":
        return "".join(json.dumps(label.model_dump()) + "\n" for label in labels).encode()
    rows = [list(Label.model_fields), *map(_cells, labels)]
    if file_format == "xlsx":
        return _workbook(rows)
    text = io.StringIO()
    write_csv(rows, text)
    return text.getvalue().encode()


def _cells(label: Label) -> list[str]:
    # The hash and the seed begin with a sign or a word, so that no spreadsheet takes them for numbers.
    spelt = {
        "log_hash": f"#{label.log_hash}",
        "draw": None if label.draw is None else f"seed {label.draw}",
        "withdrawn": "true" if label.withdrawn else None,
    }
    return [cell or "" for cell in (label.model_dump() | spelt).values()]


def _workbook(rows: Sequence[Sequence[str]]) -> bytes:
    from openpyxl import Workbook

    book, content = Workbook(), io.BytesIO()
    for row in rows:
        book.worksheets[0].append([escape_formula(cell) or None for cell in row])
    book.save(content)
    return content.getvalue()
