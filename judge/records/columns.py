"""The fields of a run as flat, named columns. `export` writes them, and `--where` filters on them."""

from collections.abc import Iterable
from functools import cache
from types import UnionType
from typing import Any, Literal, NamedTuple, Union, get_args, get_origin

from judge.records.base import Record
from judge.records.figures import FIGURES
from judge.records.patch import GoldComparison, PatchFacts
from judge.records.process import ProcessFacts
from judge.records.review import Efficiency, Review
from judge.records.run import Outcome

# Each part of a review, with the prefix of its columns and the way to it.
_PARTS: tuple[tuple[str, type[Record], tuple[str, ...]], ...] = (
    ("", Review, ()),
    ("", Outcome, ("outcome",)),
    ("", Efficiency, ("efficiency",)),
    ("patch_", PatchFacts, ("patch",)),
    ("gold_", GoldComparison, ("patch", "gold")),
    ("", ProcessFacts, ("process",)),
)
_VERDICT_FIELDS = {
    "level": str,
    "status": str,
    "proxy": bool,
    "rubric_version": str,
    "reason": str,
    "error": str,
    "judge": str,
}
_FIGURE_TYPES = {"rate": bool, "count": int}
# What the study knows of a run besides its review, by the names that `RunSummary` has for them.
_SUMMARY_FIELDS = {"task_key": "task_key", "week": "week", "log_path": "origin"}


class Column(NamedTuple):
    """Where a column's values come from, and their type. Any value may be unknown."""

    source: Literal["review", "verdict", "figure", "summary"]
    # The way to the value within its source. A verdict's starts with the rubric's name.
    path: tuple[str, ...]
    # For a list, the type of its items.
    kind: type
    is_list: bool = False


def columns_for(rubrics: Iterable[str]) -> dict[str, Column]:
    """Return the columns of a study with these rubrics, by name.

    A level has its rubric's own name, so that an export reads as a label file.
    """
    columns = dict(_review_columns())
    for rubric in rubrics:
        names = {field: rubric if field == "level" else f"{rubric}_{field}" for field in _VERDICT_FIELDS}
        prefix = "rubric_" if columns.keys() & names.values() else ""
        for field, kind in _VERDICT_FIELDS.items():
            columns[prefix + names[field]] = Column("verdict", (rubric, field), kind)
    others = {name: Column("summary", (field,), str) for name, field in _SUMMARY_FIELDS.items()}
    for figure in FIGURES:
        if figure.name not in _review_columns():
            others[figure.name] = Column("figure", (figure.name,), _FIGURE_TYPES.get(figure.unit, float))
    # A rubric may have taken one of these names.
    return columns | {f"run_{name}" if name in columns else name: column for name, column in others.items()}


@cache
def _review_columns() -> dict[str, Column]:
    columns = {}
    for prefix, record, path in _PARTS:
        for field, info in record.model_fields.items():
            if field != "schema_version" and (kind := _plain_type(info.annotation)):
                columns[prefix + field] = Column("review", (*path, field), kind, get_origin(info.annotation) is tuple)
    return columns


def _plain_type(annotation: Any) -> type | None:
    """Return the type of a field's values or items, or None for a field that holds other records."""
    origin = get_origin(annotation)
    if origin is Literal:
        return str
    if origin in (tuple, Union, UnionType):
        return _plain_type(get_args(annotation)[0])
    return annotation if annotation in (str, int, float, bool) else None
