"""The user's paths in, sources out."""

import hashlib
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import chain
from pathlib import Path

from judge.readers.files import File
from judge.readers.layout.manifest import check_manifest, read_manifest
from judge.readers.layout.pairing import sources
from judge.readers.layout.system import System
from judge.readers.layout.systems import survey
from judge.readers.loading import load
from judge.readers.redact import encodable
from judge.readers.reported import Reported, count_reported
from judge.readers.sides.tasks import check_tasks, task_files_in
from judge.readers.source import Source
from judge.records import Run, Unreadable, check_system


class Discovery(Iterator[Source | Unreadable]):
    """The sources, and what the same look at the disk says about their systems."""

    def __init__(self, items: Iterator[Source | Unreadable], systems: Collection[System]) -> None:
        self._items, self._systems = items, systems

    def __next__(self) -> Source | Unreadable:
        return next(self._items)

    def reported(self) -> dict[str, Reported]:
        """By system, for those that have result files."""
        return count_reported(self._systems)


def discover(
    paths: Sequence[str | Path], *, tasks: Sequence[Path] = (), system: str | None = None, benchmark: str | None = None
) -> Discovery:
    """Every log under the paths, in a fixed order. Whatever stops the work is raised by the call itself."""
    if system is not None:
        check_system(system)
    task_files = task_files_in(tasks)
    check_tasks(task_files)
    found = survey(paths, system)
    manifests = list(dict.fromkeys(found.manifests))
    for manifest in manifests:
        check_manifest(manifest, system)
    items = chain(
        found.unreadable.values(),
        chain.from_iterable(read_manifest(manifest, system) for manifest in manifests),
        chain.from_iterable(sources(found.systems[key]) for key in sorted(found.systems)),
    )
    stamped = (_stamped(item, task_files, benchmark) if isinstance(item, Source) else item for item in items)
    return Discovery(stamped, found.systems.values())


def read_runs(
    paths: Sequence[str | Path], *, tasks: Sequence[Path] = (), system: str | None = None, benchmark: str | None = None
) -> Iterator[Run | Unreadable]:
    found = discover(paths, tasks=tasks, system=system, benchmark=benchmark)
    return chain.from_iterable(load(item) if isinstance(item, Source) else [item] for item in found)


def _stamped(source: Source, tasks: tuple[File, ...], benchmark: str | None) -> Source:
    place = source.place.encode(errors="backslashreplace").decode()
    benchmark = benchmark or source.benchmark
    source = replace(source, system=encodable(source.system), place=place, tasks=tasks, benchmark=benchmark)
    return replace(source, stamp=_digest((replace(source, shared=()), _shared_digest(source.shared))))


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:32]


# Thousands of a system's sources may share thousands of files.
_shared_digest = lru_cache(maxsize=4)(_digest)
