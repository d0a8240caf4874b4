"""One system's files, and the result files outside its folder that belong to it."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import chain
from pathlib import Path

from judge.readers.layout.sniff import FoundFile
from judge.readers.path_names import Position, folders_above, is_task_id, names_word
from judge.readers.spool import SpooledDict, SpooledSet, SpoolFile

MANY_RUNS = ("lines", "list", "parquet", "eval", "store")
RESULTS_FOLDER = (
    r"logs?|results?|reports?|patches|preds|predictions|gold|grad(?:e|es|ing)|scor(?:es|ing)"
    r"|(?:run[_-])?eval(?:uation|uate)?s?(?:[_-]\w+)?"
)


class System:
    """One system's folder, with the logs and sidecars that were found for it."""

    def __init__(self, name: str, home: Path, is_everyday: bool, spool: SpoolFile) -> None:
        self.name, self.home = name, home
        # Its folder only collects everyday sessions, and each log's harness and model name the real system.
        self.is_everyday = is_everyday
        self.logs: SpooledDict[FoundFile, Position] = SpooledDict(spool)
        # In the order found, and each once, though several of the user's paths may lead to it.
        self.sidecars: SpooledSet[FoundFile] = SpooledSet(spool)
        # Logs of the same tasks that the user did not name. They still decide attempts and which files are whose.
        self.others: SpooledDict[FoundFile, Position] = SpooledDict(spool)
        self.warnings: tuple[str, ...] = ()

    def all_logs(self) -> Iterator[tuple[FoundFile, Position]]:
        """Yield its logs, and then the others."""
        return chain(self.logs.items(), self.others.items())


def adopt(entries: Iterable[FoundFile], systems: Collection[System], is_meant: bool, spool: SpoolFile) -> None:
    """Give each file to the system near it that its path names, or to the only one near it.

    Files that the user pointed to (`is_meant`) count as near every system.
    """
    named: set[System] = set()
    unnamed: dict[tuple[System, ...], SpooledSet[FoundFile]] = defaultdict(lambda: SpooledSet(spool))
    for entry in entries:
        near = {system: path for system in systems if (path := _path_from_fork(entry.path, system, is_meant))}
        fitting = [system for system, path in near.items() if names_word(path, system.home.name or system.name)]
        longest = max((len(system.home.name) for system in fitting), default=0)
        owners = [system for system in fitting if len(system.home.name) == longest]
        named.update(owners)
        for system in near if entry.kind in ("gold", "issue") else owners:
            system.sidecars.add(entry)
        if not owners and entry.kind not in ("gold", "issue"):
            unnamed[tuple(near)].add(entry)
    for candidates, files in unnamed.items():
        names = sorted({system.name for system in candidates})
        for system in candidates:
            if len(names) > 1:
                first = next(iter(files)).path
                system.warnings += (f"{first} could belong to {' or '.join(names)}; move it into its folder.",)
            elif system not in named:
                system.sidecars.update(files)
    if len(systems) == 1:
        _warn_of_far_results(next(iter(systems)), unnamed.get((), []))


def _warn_of_far_results(system: System, far: Iterable[FoundFile]) -> None:
    """Warn of results in what may be another system's folder, where they are the only results that were found."""
    report = next((entry for entry in far if entry.kind in ("report", "summary")), None)
    if report and not any(entry.kind in ("report", "summary", "trial") for entry in system.sidecars):
        system.warnings += (f"{report.path} could belong to {system.name}; if it does, score with --system.",)


def _path_from_fork(path: str, system: System, is_meant: bool) -> str | None:
    """Return the file's path relative to the folder that it shares with the system.

    Return None if the path leads through what may be another system's folder, unless the user pointed to the file.
    """
    home = f"{system.home}/"
    fork = next((folder for folder in folders_above(path) if home.startswith(f"{folder}/")), "")
    rest = path.removeprefix(f"{fork}/")
    folders = rest.partition("run_evaluation/")[0].split("/")[:-1]
    is_near = all(
        name == system.home.name or is_task_id(name) or re.fullmatch(RESULTS_FOLDER, name) for name in folders
    )
    return rest if is_near or is_meant else None
