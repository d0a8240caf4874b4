"""Which runs a figure on the Overview or in a comparison opens."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from judge.insight.answer.recurring_errors import SharedError
from judge.insight.compare import Cell
from judge.insight.estimates import Estimate
from judge.insight.metrics import COST_PER_RESOLVED, RESOLVED, Metric
from judge.present.pieces import Piece
from judge.study.selection import narrowed

Query = dict[str, Any]


@dataclass(frozen=True)
class Scope:
    """The runs that a page's figures are of. Most methods return the fields of a `RunsQuery`."""

    where: tuple[str, ...]
    # The systems whose shared tasks these are; none if no task was left out.
    shared: tuple[str, ...] = ()

    def runs(self, where: tuple[str, ...]) -> Query:
        """List the runs that match clauses which already hold the page's own, as an estimate's do."""
        return {"where": where} | ({"shared": self.shared, "shared_where": self.where} if self.shared else {})

    def of_system(self, system: str, *clauses: str) -> Query:
        """List a system's runs, or those of them that match the clauses."""
        return self.runs(narrowed(self.where, f"system={system}", *clauses))

    def estimate(self, found: Estimate, metric: Metric) -> Query:
        """List the runs that a rate counts, or those behind a mean, the largest first."""
        if metric.unit == "rate":
            return self.runs(found.where)
        known = (metric.field, "resolved") if metric is COST_PER_RESOLVED else (metric.field,)
        return self.runs(found.where) | {"known": known if found.unknown else (), "sort": f"-{metric.field}"}

    def unknown(self, system: str, metric: Metric) -> Query:
        """List a system's runs whose value is unknown."""
        return self.of_system(system) | {"unknown": _name(metric)}

    def unknown_in_either(self, metric: Metric) -> Query:
        """List the runs of all the shared systems whose value is unknown."""
        return self.of_system("|".join(self.shared)) | {"unknown": _name(metric)}

    def compared(self, system: str, peer: str, metric: Metric, all_resolved: bool | None = None) -> Query:
        """List the runs behind one system's side of a paired difference."""
        pair = Scope(self.where, tuple(sorted((system, peer))))
        order = {} if metric.unit == "rate" else {"sort": f"-{metric.field}"}
        cell = {"compared": _name(metric), "all_resolved": all_resolved}
        return pair.of_system(system, *metric.where) | cell | order

    def outcome(self, cell: Cell) -> Query:
        """List both systems' runs of the tasks in one cell of the paired table."""
        return self.of_system("|".join(self.shared)) | {"outcome": cell, "sort": "task_id"}

    def task(self, task_key: str, systems: Iterable[str]) -> tuple[str, ...]:
        """Return the clauses for these systems' runs of one task, which need not be shared."""
        return narrowed(self.where, f"task_key={task_key}", f"system={'|'.join(systems)}")

    def error(self, error: SharedError) -> Query:
        """List the runs that met a recurring error."""
        return self.of_system(error.system) | {"error": error.text}

    def piece(self, piece: Piece) -> Query | None:
        """List the runs behind a figure in a sentence. Returns None for a piece that is no figure."""
        if piece.compared:
            system, peer, metric, with_peer = piece.compared
            query = self.compared(system, peer, metric)
            both = {"where": narrowed(self.where, f"system={system}|{peer}"), "sort": "task_id"}
            return query | both if with_peer else query
        if piece.unshared:
            where = narrowed(self.where, f"system={piece.unshared.system}")
            return {
                "where": where,
                "shared_where": self.where,
                "not_run_by": piece.unshared.peer,
                "known": ("resolved",),
            }
        return None if piece.where is None else self.runs(piece.where)


def _name(metric: Metric) -> str:
    # pass@K is a figure of tasks, made from their runs' outcomes.
    return RESOLVED.name if metric.attempts else metric.name
