"""Outcomes, from each shape of report that evaluation harnesses write."""

import re
from functools import lru_cache
from typing import NamedTuple

from judge.fileio import Json, Object
from judge.fileio.files import File, read_json
from judge.fileio.values import count, dig, first, has, name, objects, truth
from judge.readers.path_names import is_task_id
from judge.records import Outcome

MOST_NAMES = 50
# Rows of predictions may carry their verdicts.
VERDICT_KINDS = ("report", "summary", "predictions")


class Report(NamedTuple):
    """The outcomes in one result file, by task id."""

    # A report of one run may not say which task it is for; its key is then "".
    outcomes: dict[str, Outcome]
    # Every task that was attempted, with or without an outcome. None where the file lists only successes.
    attempted: frozenset[str] | None
    is_of_one_run: bool = False

    def outcome(self, task_id: str) -> Outcome | None:
        """Return the task's outcome, or None. A task missing from a list of successes counts as unresolved."""
        # A list of successes says nothing about a run whose task is not known, such as one named by a session's id.
        is_comparable = is_task_id(task_id) or not is_task_id(next(iter(self.outcomes), ""))
        unlisted = Outcome(resolved=False) if self.attempted is None and is_comparable else None
        return self.outcomes.get(task_id.lower(), unlisted)


@lru_cache(maxsize=16)
def read_report(file: File) -> Report:
    """Read a result file. Task ids are put in lower case, because some harnesses write them so."""
    outcomes, attempted, _ = parse_report(read_json(file.path)) or Report({}, frozenset())
    lowered = {task_id.lower(): outcome for task_id, outcome in outcomes.items()}
    return Report(lowered, attempted and frozenset(map(str.lower, attempted)))


def run_outcome(report: Json) -> Outcome:
    """Read the outcome and the test results from the report of one run."""
    report = _verdict(report)
    resolved = truth(first(report, "resolved", "is_resolved"))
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


def parse_report(data: Json) -> Report | None:
    """Read the outcomes from any known shape of report. Return None if the data is not a report."""
    if isinstance(first(data, "resolved_ids", "resolved"), list):
        return _from_lists(data)
    rows = objects(first(data, "instances", "results") or data) or objects([data])
    if any(map(_is_run_report, rows)):
        outcomes: dict[str, Outcome] = {}
        for row in rows:
            task_id, outcome = name(first(row, "instance_id", "task_id")) or "", run_outcome(row)
            outcomes[task_id] = outcome if outcomes.get(task_id, outcome).resolved == outcome.resolved else Outcome()
    elif isinstance(data, dict) and any(_is_run_report(row) for key, row in data.items() if key != "info"):
        outcomes = {task_id: run_outcome(row) for task_id, row in data.items() if isinstance(row, dict)}
    elif isinstance(data, dict) and data and all("__" in key and type(flag) is bool for key, flag in data.items()):
        outcomes = {task_id: Outcome(resolved=flag) for task_id, flag in data.items()}
    else:
        return None
    return Report(outcomes, frozenset(outcomes), len(outcomes) == 1)


def _is_run_report(row: Json) -> bool:
    return truth(first(_verdict(row), "resolved", "is_resolved")) is not None and not has(row, "total")


def _verdict(row: Json) -> Json:
    """Return the object that holds `resolved`. OpenHands keeps it one or two levels down."""
    return row if has(row, "resolved") else dig(row, "report") or dig(row, "test_result", "report") or row


def _from_lists(data: Object) -> Report:
    def listed(*keys: str) -> list[str]:
        # Multi-SWE-bench writes org__repo-1 as org/repo:pr-1.
        ids = (task_id for key in keys for task_id in _names(data, key) or ())
        return [re.sub(r"^([^/]+)/([^:]+):pr-", r"\1__\2-", task_id) for task_id in ids]

    failed = listed("unresolved_ids", "unresolved", "not_resolved", "empty_patch_ids", "no_generation")
    outcomes = dict.fromkeys(failed, Outcome(resolved=False))
    outcomes |= dict.fromkeys(listed("resolved_ids", "resolved"), Outcome(resolved=True))
    if not isinstance(first(data, "unresolved_ids", "unresolved", "not_resolved"), list):
        is_partial = has(data, "error_ids") or count(data.get("total_instances")) is not None
        if not is_partial:
            return Report(outcomes, None)
    return Report(outcomes, frozenset([*outcomes, *listed("submitted_ids", "error_ids")]))


def _names(group: Json, key: str) -> tuple[str, ...] | None:
    names = dig(group, key)
    return tuple(map(str, names)) if isinstance(names, list) else None
