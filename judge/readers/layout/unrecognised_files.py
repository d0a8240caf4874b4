"""Which of the files that fit no format the user must hear about."""

import re
from collections.abc import Iterable, Iterator

from judge.readers.formats import UNKNOWN
from judge.readers.layout.sniff import RESULT_NAME, FoundFile
from judge.readers.path_names import Position, folders_above, is_task_id, log_key, stem
from judge.readers.redact import encodable
from judge.readers.spool import Spool, SpooledSet, SpoolFile
from judge.records import Unreadable

# What harnesses call the other files that they keep beside their logs.
_SIDECAR_NAME = (
    r"(?:.*[._-])?(?:config|settings|meta|metadata|args|params|results?|report|summary|stats|metrics|status|statuses"
    r"|index|info|lock|package|labels|findings|tasks|ctrf|rewards?|preds|predictions?|eval-set|logs|costs?"
    r"|readme|state|resolved|details)(?:[._-].*)?"
)
_CAUSES = {"unknown": UNKNOWN, "other": UNKNOWN, "broken": "it is empty, cut off or not valid JSON"}


def has_sidecar_name(entry: FoundFile) -> bool:
    """Return whether the file is named like one that harnesses keep beside logs, such as `config.json`."""
    name = stem(entry.path.rpartition("/")[2])
    return bool(re.fullmatch(_SIDECAR_NAME, name.lower())) and not is_task_id(name)


def is_unrecognised(entry: FoundFile) -> bool:
    """Return whether the file may matter, and is broken or fits no format."""
    return entry.kind in ("unknown", "broken")


def unreadable(entry: FoundFile) -> Unreadable:
    """Describe why the file gives no run."""
    cause = entry.error or _CAUSES.get(entry.kind) or f"it is a {entry.kind} file, which belongs beside a log"
    return Unreadable(place=encodable(entry.path), cause=cause)


def missed_files(
    entries: Iterable[FoundFile], logs: Iterable[tuple[FoundFile, Position]], spool: SpoolFile
) -> Iterator[Unreadable]:
    """Yield the unrecognised files to report: those that may be logs, and broken results.

    A run's own folder holds many files that are neither.
    """
    unrecognised = Spool(spool, filter(is_unrecognised, entries))
    run_folders, log_folders, log_names = (SpooledSet[str | None](spool) for _ in range(3))
    for log, at in logs if unrecognised else ():
        log_names.add(log_key(log.path))
        log_folders.add(log.path.rpartition("/")[0])
        if at.folder not in (None, str(at.home)):
            run_folders.add(at.folder)
    for entry in unrecognised:
        folder, _, name = entry.path.rpartition("/")
        # The same run again as text, such as ID.log beside ID.json.
        if ".json" not in name and entry.path.rpartition(".")[0] in log_names:
            continue
        is_broken = entry.kind == "broken"
        may_be_log = run_folders.isdisjoint(folders_above(entry.path)) or (is_broken and folder in log_folders)
        if (may_be_log and not has_sidecar_name(entry)) or (is_broken and re.search(RESULT_NAME, name.lower())):
            yield unreadable(entry)
