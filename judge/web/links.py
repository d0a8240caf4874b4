"""The addresses of the pages. Templates ask for every address, so that a report can give its own."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any
from urllib.parse import quote, urlencode

from pydantic import BaseModel, Field

from judge.insight import compare
from judge.insight.audit.results import Counted

# The `run_ids` or `task_keys` of a table's cell.
Cell = Mapping[str, Collection[str]]


class RunsQuery(BaseModel):
    """The whole state of the list of runs, as its URL holds it."""

    where: tuple[str, ...] = ()
    q: str = ""
    regex: bool = False
    # The first run to search, when an earlier search ran out of time there.
    start: str = ""
    sort: str = "run_id"
    page: int = Field(default=1, ge=1)
    judge: str | None = None
    # Only the runs for which these figures are known.
    known: tuple[str, ...] = ()
    # Only the tasks that these systems share under `shared_where`; of two systems, only one cell of the paired table.
    shared: tuple[str, ...] = ()
    shared_where: tuple[str, ...] = ()
    outcome: compare.Cell | None = None
    # Only the runs on which the `shared` systems were compared for this metric, as `compared_runs` gives them.
    compared: str | None = None
    all_resolved: bool | None = None
    # Only the tasks of which this system has no run under `shared_where`.
    not_run_by: str | None = None
    # Only the runs whose value of this metric is unknown.
    unknown: str | None = None
    # Only the runs that met this recurring error.
    error: str | None = None
    # Only the runs that have a warning with this key.
    warning: str | None = None
    # Only some runs of an audit: its rubric and two sides, and then one of its counts or what each side said.
    audit: str | None = None
    reference: str | None = None
    rated_by: str | None = None
    revised: bool = False
    counted: Counted | None = None
    label: str | None = None
    level: str | None = None

    @property
    def state(self) -> dict[str, Any]:
        """What a link to the same list keeps: everything but the page."""
        return self.model_dump(include=set(RunsQuery.model_fields) - {"page"}, exclude_defaults=True)


def address_of(run_id: str) -> str:
    """Escape a run id for use in a URL's path."""
    return quote(run_id, safe="/~")


class Links:
    """The service's addresses. Each keeps the judge and the systems that the reader chose."""

    # Whether there is a service behind the pages, to take forms.
    live = True

    def __init__(self, judge: str | None = None, systems: Sequence[str] = ()) -> None:
        self.judge = judge
        self.systems = tuple(systems)

    def page(self, name: str, **query: Any) -> str:
        """Return the address of the named page, with this query."""
        stated = {"judge": self.judge, "system": self.systems, **query}
        given = {key: value for key, value in stated.items() if value not in (None, "")}
        return f"/{name.removeprefix('overview')}?{urlencode(given, doseq=True)}".removesuffix("?")

    def tab(self, name: str, slices: Sequence[str] = ()) -> str:
        """Return the address of a tab of the navigation bar. `slices` are the clauses that choose tasks."""
        if name == "runs" and self.systems:
            return self.page(name, where=[*slices, f"system={'|'.join(self.systems)}"])
        return self.page(name, where=slices if name in ("overview", "runs", "compare") else ())

    def runs(self, cell: Cell | None = None, **query: Any) -> str:
        """Return the address of a list of runs.

        `cell` spares a report from working out the runs again.
        """
        return self.page("runs", **RunsQuery(**query).model_dump(exclude_defaults=True))

    def run(self, run_id: str, anchor: str = "", **query: Any) -> str:
        """Return the address of a run's page, or of an anchor on it."""
        return self.page(f"runs/{address_of(run_id)}", **query) + (f"#{anchor}" if anchor else "")

    def anchor(self, name: str) -> str:
        """Return the id for an element of the page that is being written."""
        return name
