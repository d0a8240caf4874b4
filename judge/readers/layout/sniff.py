"""What a file is, from its name and as little of its content as will tell."""

import re
from codecs import BOM_UTF8
from contextlib import closing, suppress
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Literal, NamedTuple

from judge.errors import JudgeError
from judge.fileio import Json
from judge.fileio.files import MAX_BYTES, TOO_LARGE, check_size, parse_bytes, read_start, read_starts, to_text
from judge.fileio.long_json import LONG, long_layout, read_ids
from judge.fileio.tables import SPREADSHEET_SUFFIXES, column_name, open_parquet, read_rows
from judge.fileio.values import dig, has
from judge.readers.formats import all_traits, find_reader, holds_runs, is_row, opencode_store, session_of
from judge.readers.formats.chat import MESSAGE_KEYS
from judge.readers.layout.session_folders import is_in_session_folder
from judge.readers.path_names import LOG_FOLDER, is_task_id, log_key, task_in
from judge.readers.sidecars.outcomes import OUTCOME_COLUMNS, TASK_COLUMNS, VERDICT_COLUMNS, lists_outcomes, parse_report
from judge.readers.sidecars.predictions import is_predictions
from judge.readers.source import Container, SidecarKind
from judge.readers.transcript import LogPart, Session
from judge.records import Outcome

# A `log` holds one run and a `list` is a JSON array of runs. `unknown` may be a log; `other` is none of our business.
Kind = SidecarKind | Container | Literal["log", "list", "manifest", "unknown", "broken", "other"]

_BY_NAME: tuple[tuple[str, Kind], ...] = (
    (r".*\.eval", "eval"),
    (opencode_store.FILE_NAME, "store"),
    (r"ctrf\.json", "trial"),
    (r"(?:.*[._-])?(?:gold|golden|reference|oracle)(?:[._-]\w+)?\.(?:patch|diff)", "gold"),
    (r"(?:.*[._])?tests?(?:[._-]patch)?\.(?:patch|diff)", "other"),
    (r".*\.(?:patch|diff)", "patch"),
    (r"(?:issue|problem|problem_statement)\.(?:txt|md)", "issue"),
)
# Gold patches, and the harness's check of them, whose reports are of no agent's run.
_GOLD_FOLDER = r"/gold(?:en)?(?:[_-]patch(?:es)?)?/(?:[^/]+__[^/]+/)?[^/]+$"
# The rows of a Claude Code session in which nothing was said.
_NO_SESSION = ("summary", "file-history-snapshot", "queue-operation", "permission-mode")
_TEXT = r".*\.(?:jsonl?|ndjson|pred|txt|log|md|out)"
_FIRST_LOOK = 8192
_LOOKS = (_FIRST_LOOK, 2**15, 2**17, LONG, 2**24, MAX_BYTES)
_EMPTY = "it is empty"
# A file with this in its name is meant to give outcomes or predictions, so the user is told if it gives none.
RESULT_NAME = "report|result|outcome|resolved|pred"


class FoundFile(NamedTuple):
    """A file's path and kind, with what was learnt about it while its kind was found."""

    path: str
    kind: Kind
    # What a report of one run says.
    task_id: str | None = None
    resolved: bool | None = None
    error: str | None = None
    # For a part: the `key` of its log.
    part_of: str | None = None
    session: Session | None = None
    # For a log whose own name says nothing of its run: the path to go by.
    filed_as: str | None = None

    @property
    def key(self) -> str:
        """What the parts of this log call it."""
        return log_key(self.filed_as or self.path)


def sniff(path: str, is_named: bool = False) -> FoundFile:
    """Find out what kind of file this is. If the user named it (`is_named`), an unknown suffix does not rule it out."""
    name = path.rpartition("/")[2].lower().removesuffix(".gz").removesuffix(".zst")
    if owner := _owner(path):
        return FoundFile(path, "part", part_of=owner)
    try:
        kind = _by_name(path, name, is_named)
        entry = FoundFile(path, kind) if kind else _by_content(path, name)
    except JudgeError as error:
        return FoundFile(path, "broken", error=str(error))
    if entry.kind in ("patch", "report") and "/gold" in path and re.search(_GOLD_FOLDER, path):
        return FoundFile(path, "gold" if entry.kind == "patch" else "other")
    return FoundFile(path, "unknown") if entry.kind == "other" and _is_filed_as_log(path) else entry


def _is_filed_as_log(path: str) -> bool:
    """Return whether the path looks like a log's, such as `trajs/ID.yaml`."""
    *_, folder, name = path.split("/")
    return is_task_id(name.rpartition(".")[0]) and bool(re.fullmatch(LOG_FOLDER, folder))


def _owner(path: str) -> str | None:
    """Return the `log_key` of the log that this file is a part of, or None."""
    for part in _log_parts():
        if part.marker in path and (found := re.fullmatch(part.pattern, path)):
            return log_key(found.expand(part.log))
    return None


@cache
def _log_parts() -> list[LogPart]:
    return [part for traits in all_traits() for part in traits.part_patterns]


def _by_name(path: str, name: str, is_named: bool) -> Kind | None:
    # A repository may be called `oracle` or `tests`.
    words = name.replace(task_in(name) or "/", "task")
    for pattern, kind in _kinds_by_name():
        if pattern.fullmatch(words):
            return kind
    if name.endswith(".parquet"):
        return "parquet" if set(open_parquet(path).schema_arrow.names).intersection(MESSAGE_KEYS) else "other"
    if name.endswith(SPREADSHEET_SUFFIXES):
        return _spreadsheet_kind(path, is_named)
    return None if is_named or re.fullmatch(_TEXT, name) else "other"


def _spreadsheet_kind(path: str, is_named: bool) -> Kind:
    """Tell a manifest from a table of outcomes by the cells at the top. One that the user named is one of the two.

    Raises JudgeError for a table that is named as results are, and is empty or has only half of their columns.
    """
    cells: set[str] = set()
    if path.lower().endswith(".xlsx"):
        with suppress(JudgeError):
            cells.update(*(row.cells for row in islice(read_rows(Path(path), OUTCOME_COLUMNS), 50)))
    else:
        cells.update(map(column_name, re.split(r'[,;\t|"\r\n]', to_text(read_start(path, _FIRST_LOOK)[0]))))
    # This tool's own export has outcomes too, beside a `run_id`.
    is_other_table = any(cell == "run_id" or cell.startswith("trajectory") for cell in cells)
    if cells.intersection(TASK_COLUMNS) and cells.intersection(VERDICT_COLUMNS) and not is_other_table:
        return "summary"
    if re.search(RESULT_NAME, Path(path).name.lower()) and not (is_other_table or is_named):
        if cells.intersection(OUTCOME_COLUMNS):
            raise JudgeError("a table of outcomes needs the columns `instance_id` and `resolved`")
        if not read_start(path, _FIRST_LOOK)[0].removeprefix(BOM_UTF8).strip():
            raise JudgeError(_EMPTY)
    return "manifest" if is_named or {"task_id", "trajectory"} <= cells else "other"


@cache
def _kinds_by_name() -> list[tuple[re.Pattern[str], Kind]]:
    kinds: list[tuple[str, Kind]] = []
    for traits in all_traits():
        kinds += [(pattern, "log") for pattern in traits.file_patterns]
        kinds += [(pattern, "other") for pattern in traits.ignored_patterns]
    return [(re.compile(pattern), kind) for pattern, kind in (*kinds, *_BY_NAME)]


def _by_content(path: str, name: str) -> FoundFile:
    """Classify a file by parsing more and more of its start, until its kind is clear."""
    if name.endswith(".json"):
        check_size(path)
    with closing(read_starts(path, _LOOKS)) as starts:
        for size, (content, _) in zip(_LOOKS, starts, strict=True):
            if len(content) == MAX_BYTES:
                break
            is_whole = len(content) < size
            # Half a report says too little, and a first row that holds a harness's instructions is long.
            is_in_first_object = content.startswith(b"{") and (name.endswith(".json") or b"\n" not in content)
            if size == _FIRST_LOOK and is_in_first_object and ".json" in name and not is_whole:
                continue
            if entry := _by_start(path, name, content, is_whole):
                return entry
    raise JudgeError(f"{TOO_LARGE} when expanded")


def _by_start(path: str, name: str, content: bytes, is_whole: bool) -> FoundFile | None:
    """Classify a file by the start of its content. Return None if that takes more of it."""
    is_json = name.endswith((".json", ".jsonl", ".ndjson"))
    # An agent that is opened and closed again leaves an empty file.
    if not content and is_in_session_folder(path):
        return FoundFile(path, "other")
    data, damage = parse_bytes(content)
    if kind := _log_kind(data, path, name):
        session = session_of(data, path) if kind == "log" else None
        # A subagent's parent may be named late in a long first row.
        if session and ".jsonl" in name and b"\n" not in content and not is_whole:
            return None
        return FoundFile(path, kind, session=session)
    if isinstance(data, str) and (is_whole or not is_json or not data.lstrip().startswith(("{", "["))):
        is_aider = data.lstrip().startswith("# aider chat started")
        return FoundFile(path, "broken" if is_json else "unknown" if is_aider else "other")
    if is_whole and is_json and not (data or damage) and re.search(RESULT_NAME, name):
        raise JudgeError(_EMPTY)
    entry = _other_file(path, data)
    # Two whole rows show what a table is, but an event stream may open with many rows that say nothing.
    if is_whole or (isinstance(data, list) and len(data) > (200 if entry.kind == "unknown" else 2)):
        if is_whole and damage and entry.kind not in ("other", "manifest"):
            entry = FoundFile(path, "broken")
        return FoundFile(path, "other") if entry.kind in ("unknown", "broken") and not is_json else entry
    return _long_result_file(entry) if len(content) == LONG else None


def _long_result_file(start: FoundFile) -> FoundFile | None:
    """Return the file if it is a long one of results or predictions, without holding it whole."""
    layout = long_layout(start.path)
    if layout == "ids":
        # The list of resolved tasks may come after others. A damaged file is left to the usual reading.
        with suppress(JudgeError):
            if lists_outcomes(read_ids(start.path, keep=lambda ids: [])):
                return FoundFile(start.path, "summary")
    return start if layout == "object" and start.kind in ("predictions", "summary") else None


def _log_kind(data: Json, path: str, name: str) -> Kind | None:
    is_lines = name.endswith((".jsonl", ".ndjson")) and not any(map(task_in, path.split("/")[-2:]))
    if holds_runs(data):
        # A row of spans is not a run, so such a file cannot be read a slice at a time.
        return "lines" if is_lines and isinstance(data, list) and any(map(is_row, data[:3])) else "list"
    if find_reader(data):
        return "lines" if is_lines and is_row(data) else "log"
    # JSON Lines of one row parse as that row.
    return "log" if not name.endswith(".json") and find_reader([data]) else None


def _other_file(path: str, data: Json) -> FoundFile:
    """Classify JSON that is not a log: a manifest, a trial record, predictions, a report or something else."""
    row = dig(data, 0) if isinstance(data, list) else data
    columns = {column_name(key) for key in row} if isinstance(row, dict) else set()
    if {"trajectory", "task_id"} <= columns or {"trajectory", "system"} <= columns:
        return FoundFile(path, "manifest")
    if has(data, "task_name", "trial_name"):
        return FoundFile(path, "trial")
    if is_predictions(data):
        return FoundFile(path, "predictions")
    if ("instance_id" in columns or "run_id" not in columns) and (report := parse_report(data)):
        task_id, outcome = next(iter(report.outcomes.items()), ("", Outcome()))
        if report.is_of_one_run:
            return FoundFile(path, "report", task_id, outcome.resolved)
        return FoundFile(path, "summary")
    # Tasks, labels, batch files and this tool's own reviews.
    is_known = columns & {"problem_statement", "fix_patch", "patch", "run_id", "custom_id"}
    is_idle = all(dig(event, "type") in _NO_SESSION for event in (data if isinstance(data, list) and data else [data]))
    return FoundFile(path, "other" if is_known or is_idle else "unknown")
