"""One system's files, and the result files outside its folder that belong to it."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from judge.readers.layout.sniff import FoundFile
from judge.readers.path_names import Position, folders_above, is_task_id, names_word

MANY_RUNS = ("lines", "list", "parquet", "eval", "store")
RESULTS_FOLDER = (
    r"logs?|results?|reports?|patches|preds|predictions|gold|grad(?:e|es|ing)|scor(?:es|ing)"
    r"|(?:run[_-])?eval(?:uation|uate)?s?(?:[_-]\w+)?"
)


@dataclass(eq=False)
class System:
    """One system's folder, with the logs and sidecars that were found for it."""

    name: str
    home: Path
    # Its folder only collects everyday sessions, and each log's harness and model name the real system.
    is_everyday: bool = False
    logs: dict[FoundFile, Position] = field(default_factory=dict)
    # In the order found, and each once, though several of the user's paths may lead to it.
    sidecars: dict[FoundFile, None] = field(default_factory=dict)
    # Logs of the same tasks that the user did not name. They still decide attempts and which files are whose.
    others: dict[FoundFile, Position] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()


def adopt(entries: Iterable[FoundFile], systems: Collection[System], is_meant: bool) -> None:
    """Give each file to the system near it that its path names, or to the only one near it.

    Files that the user pointed to (`is_meant`) count as near every system.
    """
    named: set[System] = set()
    unnamed: dict[tuple[System, ...], list[FoundFile]] = defaultdict(list)
    for entry in entries:
        near = {system: path for system in systems if (path := _path_from_fork(entry.path, system, is_meant))}
        fitting = [system for system, path in near.items() if names_word(path, system.home.name or system.name)]
        longest = max((len(system.home.name) for system in fitting), default=0)
        owners = [system for system in fitting if len(system.home.name) == longest]
        named.update(owners)
        for system in near if entry.kind in ("gold", "issue") else owners:
            system.sidecars[entry] = None
        if not owners and entry.kind not in ("gold", "issue"):
            unnamed[tuple(near)].append(entry)
    for candidates, files in unnamed.items():
        names = sorted({system.name for system in candidates})
        for system in candidates:
            if len(names) > 1:
                system.warnings += (f"{files[0].path} could belong to {' or '.join(names)}; move it into its folder.",)
            elif system not in named:
                system.sidecars |= dict.fromkeys(files)
    if len(systems) == 1:
        _warn_of_far_results(next(iter(systems)), unnamed.get((), []))


def _warn_of_far_results(system: System, far: list[FoundFile]) -> None:
    """Warn of results in what may be another system's folder, where they are the only results that were found."""
    reports = [entry for entry in far if entry.kind in ("report", "summary")]
    if reports and not any(entry.kind in ("report", "summary", "trial") for entry in system.sidecars):
        system.warnings += (f"{reports[0].path} could belong to {system.name}; if it does, score with --system.",)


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
