"""Listing, renaming and removing the systems of a study."""

from collections import defaultdict

from judge.errors import JudgeError
from judge.records import Record, check_system
from judge.study.database import Study


class SystemListing(Record):
    """A system with its counts of runs, tasks and resolved runs."""

    system: str
    runs: int
    tasks: int
    resolved: int
    # The denominator of `resolved`.
    with_outcome: int
    benchmarks: tuple[str, ...]


def list_systems(study: Study) -> list[SystemListing]:
    """Return every system with its counts, in order of name."""
    benchmarks: dict[str, list[str]] = defaultdict(list)
    named = study.db.execute("SELECT DISTINCT system, benchmark FROM runs WHERE benchmark IS NOT NULL ORDER BY 2")
    for system, benchmark in named:
        benchmarks[system].append(benchmark)
    rows = study.db.execute(
        "SELECT system, count(*), count(DISTINCT task_id), coalesce(sum(resolved), 0), count(resolved)"
        " FROM runs GROUP BY system ORDER BY system"
    )
    listings = []
    for system, runs, tasks, resolved, known in rows:
        counts = {"runs": runs, "tasks": tasks, "resolved": resolved, "with_outcome": known}
        listings.append(SystemListing(system=system, benchmarks=tuple(benchmarks[system]), **counts))
    return listings


def system_names(study: Study) -> list[str]:
    """Return the systems' names, sorted."""
    return [name for (name,) in study.db.execute("SELECT DISTINCT system FROM runs ORDER BY system")]


def require_system(study: Study, system: str) -> None:
    """Raise JudgeError unless the study has this system."""
    names = system_names(study)
    if system not in names:
        raise JudgeError(f"there is no system {system} in {study.path}; it has: {', '.join(names) or 'none'}")


def rename_system(study: Study, old: str, new: str) -> int:
    """Rename the system, with its verdicts and labels. Returns its number of runs."""
    check_system(new)
    with study.transaction() as db:
        require_system(study, old)
        if new in system_names(study):
            raise JudgeError(f"there is already a system {new}, and two systems are never merged")
        db.execute("DELETE FROM finished WHERE run_id IN (SELECT run_id FROM runs WHERE system = ?)", (old,))
        db.execute("UPDATE skipped_inputs SET system = ? WHERE system = ?", (new, old))
        return db.execute(
            "UPDATE runs SET system = :new, run_id = :new || substr(run_id, length(:old) + 1) WHERE system = :old",
            {"old": old, "new": new},
        ).rowcount


def remove_system(study: Study, system: str) -> int:
    """Remove the system's runs and verdicts. Returns its number of runs."""
    with study.transaction() as db:
        require_system(study, system)
        db.execute("DELETE FROM skipped_inputs WHERE system = ?", (system,))
        return db.execute("DELETE FROM runs WHERE system = ?", (system,)).rowcount
