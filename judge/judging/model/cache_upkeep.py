"""Counting, moving and pruning what the cache holds."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, TypeAdapter, ValidationError

from judge.errors import JudgeError
from judge.judging.model.cache import FORMAT, Answer, Served, Shrunk, VerdictCache
from judge.records import Record

# With the answers go the notes that make another machine build the same prompts.
Portable = Answer | Served | Shrunk
_AT_ONCE = 500


class Group(Record):
    """The number of cached answers that one judge gave on one version of a rubric."""

    judge: str
    rubric: str
    rubric_version: str
    answers: int
    newest: datetime


class _Header(Record):
    kind: Literal["verdict cache"]
    format: int
    entries: int


def groups(cache: VerdictCache) -> list[Group]:
    """Count the cached answers by judge, rubric and rubric version."""
    dates: dict[tuple[str, str, str], list[datetime]] = defaultdict(list)
    for answer in cache.entries(Answer):
        dates[answer.judge, answer.rubric, answer.rubric_version].append(answer.made)
    return [
        Group(judge=judge, rubric=rubric, rubric_version=version, answers=len(made), newest=max(made))
        for (judge, rubric, version), made in sorted(dates.items())
    ]


def export_cache(cache: VerdictCache, out: Path) -> int:
    """Write the cache to a JSON Lines file, and return the number of answers in it."""
    answers = [answer.model_dump_json(ensure_ascii=True) for answer in cache.entries(Answer)]
    notes = [note.model_dump_json(ensure_ascii=True) for note in _notes(cache)]
    header = _Header(kind="verdict cache", format=FORMAT, entries=len(answers) + len(notes))
    with out.open("w", encoding="utf-8", newline="") as file:
        file.writelines(line + "\n" for line in (header.model_dump_json(), *notes, *answers))
    return len(answers)


def import_cache(cache: VerdictCache, file: Path) -> tuple[int, int]:
    """Add the entries that the cache lacks, once the whole file has proved valid.

    Returns the number of answers added, and the number that the cache already had.
    """
    answers = sum(isinstance(entry, Answer) for entry in _read(file))
    missing = (entry for entry in _read(file) if cache.get(type(entry), entry.key) is None)
    added = 0
    while entries := list(islice(missing, _AT_ONCE)):
        cache.put(*entries)
        added += sum(isinstance(entry, Answer) for entry in entries)
    return added, answers - added


def prune(cache: VerdictCache, is_unwanted: Callable[[Answer], bool], *, dry_run: bool) -> int:
    """Remove the unwanted answers and return their number. A dry run only counts them."""
    unwanted = [answer for answer in cache.entries(Answer) if is_unwanted(answer)]
    if not dry_run:
        cache.remove(*unwanted)
        # A judge with no answers left starts afresh, with whatever window and model its server has now.
        emptied = {answer.judge for answer in unwanted} - {answer.judge for answer in cache.entries(Answer)}
        cache.remove(*(note for note in _notes(cache) if note.judge in emptied))
    return len(unwanted)


def _notes(cache: VerdictCache) -> list[Served | Shrunk]:
    return [*cache.entries(Served), *cache.entries(Shrunk)]


def _read(file: Path) -> Iterator[Portable]:
    adapter: TypeAdapter[Portable] = TypeAdapter(Annotated[Portable, Field(discriminator="kind")])
    with file.open(encoding="utf-8-sig", errors="replace") as text:
        lines = ((number, line) for number, line in enumerate(text, 1) if line.strip())
        header = _header(file, next(lines, (1, ""))[1])
        count = 0
        for number, line in lines:
            try:
                entry = adapter.validate_json(line)
            except ValidationError as error:
                raise JudgeError(f"{file}, line {number}: not a cache entry ({error.errors()[0]['msg']})") from None
            if isinstance(entry, Answer) and entry.key != entry.inputs.key:
                raise JudgeError(f"{file}, line {number}: the key is not that of the answer's request")
            count += 1
            yield entry
    if count != header.entries:
        raise JudgeError(f"{file} has {count:,} entries, but {header.entries:,} were exported")


def _header(file: Path, line: str) -> _Header:
    try:
        header = _Header.model_validate_json(line)
    except ValidationError:
        raise JudgeError(f"{file} does not begin as the UTF-8 files of `judge cache export` do") from None
    if header.format != FORMAT:
        raise JudgeError(f"{file} has cache format {header.format}, and this release reads {FORMAT}")
    return header
