"""Snapshots: files that are each a longer copy of the one before, and so are one run."""

import re
from collections.abc import Hashable, Iterable, Iterator
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

from judge.errors import JudgeError
from judge.fileio.files import File, parse_bytes, read_bytes, read_start
from judge.readers.combining import continues
from judge.readers.formats import read_log
from judge.readers.layout.session_folders import CHECKPOINT
from judge.readers.layout.sniff import FoundFile
from judge.readers.path_names import is_task_id, stem
from judge.readers.spool import Spool, SpooledDict, SpooledGroups, SpoolFile
from judge.readers.transcript import Transcript

# Two runs can begin alike, so the file's name must also count moments, and not tasks or attempts.
_MOMENT = (
    r"(?:round|step|turn|iter|iteration|snapshot|checkpoint|ckpt|state|call|request|completion|conversation"
    r"|messages|history)[._-]?"
)
# Numbered files that keep failing the test are separate runs, and reading them all here would be slow.
_MOST_MISSES = 5


def without_snapshots(entries: Iterable[FoundFile], spool: SpoolFile) -> Iterator[FoundFile]:
    """Mark each log that a later one continues as of no interest.

    Where that leaves one log in a folder, with a name such as `round_9.json`, the folder names its task.
    """
    logs = Spool(spool, (entry for entry in entries if entry.kind == "log"))
    series = SpooledGroups(spool, ((name, log) for log in logs if (name := _series_of(log.path))))
    logs_in: SpooledDict[str, int] = SpooledDict(spool)
    for folder in (log.path.rpartition("/")[0] for log in logs) if series else ():
        logs_in[folder] = logs_in.get(folder, 0) + 1
    for files in series.values():
        files.sort(key=_age)
        earlier = list(_continued(files))
        yield from (entry._replace(kind="other") for entry in earlier)
        folder, _, last = files[-1].path.rpartition("/")
        if earlier and logs_in[folder] == len(earlier) + 1 and re.match(rf"(?:{_MOMENT})+\d", last.lower()):
            yield files[-1]._replace(filed_as=f"{folder}/conversation.json")


def _series_of(path: str) -> Hashable:
    """Return what the log would share with its snapshots, or None if it is not named like one."""
    folder, _, name = path.rpartition("/")
    if (moment := re.search(rf"{_MOMENT}(?=\d)", name.lower())) and not is_task_id(stem(name)):
        return folder, name[: moment.end()]
    if checkpoint := re.fullmatch(CHECKPOINT, path):
        return checkpoint["root"], read_start(path, 4096)[0].partition(b"\n")[0]
    return None


def _age(entry: FoundFile) -> list[int]:
    """Order snapshots by the numbers in their names, or checkpoints, which have none, by size."""
    path = Path(entry.path)
    return [int(number) for number in re.findall(r"\d+", path.name)] or [path.stat().st_size]


def _continued(files: list[FoundFile]) -> Iterator[FoundFile]:
    """Yield each file that the next one continues."""
    misses = 0
    for earlier, later in pairwise(files):
        start, whole = (_transcript(File.at(entry.path)) for entry in (earlier, later))
        if start and whole and continues(whole, start) and _length(whole) > _length(start):
            misses = 0
            yield earlier
        elif (misses := misses + 1) == _MOST_MISSES:
            return


def _length(log: Transcript) -> int:
    return sum(1 + len(draft.replies) for draft in log.drafts)


@lru_cache(maxsize=1)
def _transcript(file: File) -> Transcript | None:
    try:
        return read_log(parse_bytes(read_bytes(file.path)[0]).data)
    except JudgeError:
        return None
