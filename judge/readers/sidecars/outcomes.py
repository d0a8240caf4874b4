"""Outcomes, from each shape of report that evaluation harnesses write."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache, partial
from itertools import chain, repeat
from pathlib import Path
from typing import NamedTuple

from judge.errors import JudgeError
from judge.fileio import Json, Object
from judge.fileio.files import File, naming
from judge.fileio.long_json import JsonParts, read_ids
from judge.fileio.tables import SPREADSHEET_SUFFIXES, column_name, read_rows
from judge.fileio.values import count, dig, first, has, is_unknown, name, objects, truth
from judge.readers.path_names import is_task_id
from judge.readers.spool import Spool, SpooledDict, SpoolFile
from judge.records import Outcome

# A row of results, with its task's id.
_Row = tuple[str, Object]

MOST_NAMES = 50
# The lists of a long file are spooled.
_LISTS = (list, Spool)
# Rows of predictions may carry their verdicts.
VERDICT_KINDS = ("report", "summary", "predictions")
TASK_COLUMNS = ("instance_id", "task_id")
VERDICT_COLUMNS = ("resolved", "is_resolved")
OUTCOME_COLUMNS = (*TASK_COLUMNS, *VERDICT_COLUMNS)
# What a report keeps beside its rows, under keys of the same object.
_NO_TASKS = ("info", "summary", "meta", "metadata", "config", "stats", "total", "totals", "overall")
_NOT_GRADED = "lists the task among its errors, so the run was not graded"
_ROWS_DIFFER = "has rows that disagree on whether the task was resolved, so the outcome is unknown"


class Report(NamedTuple):
    """The outcomes in one result file, by task id."""

    # A report of one run may not say which task it is for; its key is then "".
    outcomes: Mapping[str, Outcome]
    # Every task that was attempted, with or without an outcome. None where the file lists only successes.
    attempted: Iterable[str] | None
    is_of_one_run: bool = False
    # Why a task that the file names has no outcome, in words that follow the file's path.
    doubts: Mapping[str, str] = {}
    has_lost_rows: bool = False

    def outcome(self, task_id: str) -> Outcome | None:
        """Return the task's outcome, or None. A task missing from a list of successes counts as unresolved."""
        # A list of successes says nothing about a run whose task is not known, such as one named by a session's id.
        is_comparable = is_task_id(task_id) or not is_task_id(next(iter(self.outcomes), ""))
        unlisted = Outcome(resolved=False) if self.attempted is None and is_comparable else None
        return self.outcomes.get(task_id.lower(), unlisted)


@lru_cache(maxsize=16)
def read_report(file: File) -> Report:
    """Read a result file. Task ids are put in lower case, because some harnesses write them so."""
    parts = None if file.path.lower().endswith(SPREADSHEET_SUFFIXES) else JsonParts(file.path)
    report = (_from_json(file.path, parts) if parts else _from_spreadsheet(file.path)) or Report({}, ())
    spool = SpoolFile()
    return Report(
        SpooledDict(spool, ((task_id.lower(), outcome) for task_id, outcome in report.outcomes.items())),
        None if report.attempted is None else Spool(spool, map(str.lower, report.attempted)),
        doubts=SpooledDict(spool, ((task_id.lower(), doubt) for task_id, doubt in report.doubts.items())),
        has_lost_rows=bool(parts and parts.has_lost_rows),
    )


def _from_spreadsheet(path: str) -> Report:
    if report := _from_table(lambda: (_with_id(row.cells) for row in read_rows(Path(path), OUTCOME_COLUMNS))):
        return report
    raise JudgeError(f"{path} has no row with an outcome")


def _from_json(path: str, parts: JsonParts) -> Report | None:
    with naming(path):
        if parts.layout == "ids" and lists_outcomes(lists := read_ids(path, keep=partial(Spool, SpoolFile()))):
            return _from_lists(lists)
    if parts.layout in (None, "ids"):
        return parse_report(*parts)
    return _from_table(lambda: chain.from_iterable(map(_rows_by_id, parts)))


def _from_table(rows: Callable[[], Iterable[_Row]]) -> Report | None:
    """Read a table twice, so that it is never held whole: to see if it gives outcomes, and then to take them."""
    return _from_rows(rows()) if any(_is_run_report(row) for _, row in rows()) else None


def run_outcome(report: Json) -> Outcome:
    """Read the outcome and the test results from the report of one run."""
    report = _verdict(report)
    resolved = truth(_cell(report, VERDICT_COLUMNS))
    target, kept = (dig(report, "tests_status", group) for group in ("FAIL_TO_PASS", "PASS_TO_PASS"))
    fixed, failing, broken = _names(target, "success"), _names(target, "failure"), _names(kept, "failure")
    ungrouped = None if resolved else _names(report, "failed_tests")
    return Outcome(
        resolved=resolved,
        tests_fixed=None if fixed is None else len(fixed),
        tests_still_failing=None if failing is None else len(failing),
        tests_broken=None if broken is None else len(broken),
        still_failing=(failing or ungrouped or ())[:MOST_NAMES],
        broken=(broken or ())[:MOST_NAMES],
    )


def lists_outcomes(data: Json) -> bool:
    """Return whether the data is a report that lists the ids of the resolved tasks."""
    return isinstance(first(data, "resolved_ids", "resolved"), _LISTS)


def parse_report(data: Json) -> Report | None:
    """Read the outcomes from any known shape of report. Return None if the data is not a report."""
    # JSON below a comment, or in a code fence, parses as one row.
    for summary in data if isinstance(data, list) and len(data) == 1 else [data]:
        if lists_outcomes(summary):
            return _from_lists(summary)
    rows = objects(first(data, "instances", "results") or data) or objects([data])
    if any(map(_is_run_report, rows)):
        return _from_rows(map(_with_id, rows))
    if not isinstance(data, dict):
        return None
    has_rows = any(_is_run_report(row) for key, row in data.items() if key not in _NO_TASKS)
    has_flags = data and all(_is_flag_of_task(key, flag) for key, flag in data.items())
    return _from_rows(_rows_by_id(data)) if has_rows or has_flags else None


def _with_id(row: Object) -> _Row:
    return name(_cell(row, TASK_COLUMNS)) or "", row


def _rows_by_id(table: Json) -> Iterator[_Row]:
    """Yield the rows of a list, or of an object that has a row or a flag under each task's id."""
    yield from map(_with_id, objects(table))
    for task_id, row in table.items() if isinstance(table, dict) else ():
        if isinstance(row, dict) and task_id not in _NO_TASKS:
            yield task_id, row
        elif _is_flag_of_task(task_id, row):
            yield task_id, {"resolved": row}


def _from_rows(rows: Iterable[_Row]) -> Report:
    spool = SpoolFile()
    outcomes, doubts = SpooledDict[str, Outcome](spool), SpooledDict[str, str](spool)
    for task_id, row in rows:
        outcome, said = run_outcome(row), _cell(_verdict(row), VERDICT_COLUMNS)
        if outcome.resolved is None and not is_unknown(said):
            doubts[task_id] = f"gives resolved as {said!r:.40}, not true or false, so the outcome is unknown"
        elif outcomes.get(task_id, outcome).resolved != outcome.resolved:
            doubts.setdefault(task_id, _ROWS_DIFFER)
        outcomes[task_id] = Outcome() if task_id in doubts else outcome
    return Report(outcomes, outcomes, len(outcomes) == 1, doubts)


def _cell(row: Json, columns: tuple[str, ...]) -> Json:
    """Return the value of the first of these columns, also where it is spelt as a spreadsheet's header."""
    if (value := first(row, *columns)) is not None or not isinstance(row, dict):
        return value
    return first({column_name(key): cell for key, cell in row.items()}, *columns)


def _is_flag_of_task(key: str, value: Json) -> bool:
    """Return whether the value is true or false. A bare 0 or 1 under a task's id may be a count of anything."""
    return "__" in key and str(value).strip().lower() in ("true", "false")


def _is_run_report(row: Json) -> bool:
    """Return whether the row says how a run ended. Beside a task's id, a word that is not understood counts too."""
    said = _cell(_verdict(row), VERDICT_COLUMNS)
    is_unclear = isinstance(said, str) and not is_unknown(said) and _cell(row, TASK_COLUMNS) is not None
    return (truth(said) is not None or is_unclear) and not has(row, "total")


def _verdict(row: Json) -> Json:
    """Return the object that holds `resolved`. OpenHands keeps it one or two levels down."""
    return row if has(row, "resolved") else dig(row, "report") or dig(row, "test_result", "report") or row


def _from_lists(data: Object) -> Report:
    def listed(*keys: str) -> Iterator[str]:
        # Multi-SWE-bench writes org__repo-1 as org/repo:pr-1.
        ids = (task_id for key in keys if isinstance(data.get(key), _LISTS) for task_id in data[key])
        return (re.sub(r"^([^/]+)/([^:]+):pr-", r"\1__\2-", str(task_id)) for task_id in ids)

    spool = SpoolFile()
    failed = listed("unresolved_ids", "unresolved", "not_resolved", "empty_patch_ids", "no_generation")
    failures = zip(failed, repeat(Outcome(resolved=False)))
    successes = zip(listed("resolved_ids", "resolved"), repeat(Outcome(resolved=True)))
    outcomes = SpooledDict(spool, chain(failures, successes))
    if not isinstance(first(data, "unresolved_ids", "unresolved", "not_resolved"), _LISTS):
        is_partial = has(data, "error_ids") or count(data.get("total_instances")) is not None
        if not is_partial:
            return Report(outcomes, None)
    doubts = SpooledDict(spool, ((task_id, _NOT_GRADED) for task_id in listed("error_ids") if task_id not in outcomes))
    return Report(outcomes, Spool(spool, chain(outcomes, doubts, listed("submitted_ids"))), doubts=doubts)


def _names(group: Json, key: str) -> tuple[str, ...] | None:
    names = dig(group, key)
    return tuple(map(str, names)) if isinstance(names, list) else None
