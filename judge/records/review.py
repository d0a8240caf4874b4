"""All that is known of a run: the facts that code measured, and one judge's verdicts."""

from typing import Literal

from pydantic import Field

from judge.records.base import Record
from judge.records.patch import PatchFacts
from judge.records.process import Action, Finding, FindingKind, ProcessFacts
from judge.records.run import Outcome, Run, Usage
from judge.records.verdict import Verdict


class Efficiency(Usage):
    """What a run used: tokens, money, time, steps and tool calls."""

    steps: int | None = None
    tool_calls: int | None = None
    # How much of its reasoning the log shows, which differs by harness and bears on `root_cause`.
    reasoning_chars: int | None = None


class Facts(Record):
    """Everything that code measures about a run, without a judge."""

    efficiency: Efficiency
    patch: PatchFacts
    process: ProcessFacts
    # One for each step, in order.
    actions: tuple[Action, ...]
    warnings: tuple[str, ...] = ()


class Case(Record):
    """A run with its facts: what a judge is asked about."""

    run: Run
    facts: Facts

    def findings(self, *kinds: FindingKind) -> list[Finding]:
        """Return the run's findings of these kinds."""
        return [finding for finding in self.facts.process.findings if finding.kind in kinds]


class Review(Record):
    """The result for one run: its outcome, its measured facts and one judge's verdicts."""

    schema_version: Literal[1] = Field(default=1, alias="schema")
    run_id: str
    system: str
    task_id: str
    attempt: str | None
    benchmark: str | None
    repository: str | None
    language: str | None
    difficulty: str | None
    format: str
    model: str | None
    harness_version: str | None = None
    started_at: str | None = None
    project: str | None = None
    # Part of the log is lost.
    incomplete: bool = False
    # A person usually sits at its harness.
    attended: bool = False
    # The task came with its hidden tests and its gold patch.
    has_hidden_tests: bool = False
    outcome: Outcome
    efficiency: Efficiency
    patch: PatchFacts
    process: ProcessFacts
    judge: str | None = None
    verdicts: dict[str, Verdict] = Field(default_factory=dict)
    warnings: tuple[str, ...] = ()
    # An earlier release measured the run, so a fact or finding that it did not know is missing, not absent.
    outdated: bool = False

    @classmethod
    def of(cls, case: Case) -> "Review":
        """Return the review of a case that no judge has rated yet."""
        run, facts = case.run, case.facts
        return cls(
            run_id=run.run_id,
            system=run.system,
            task_id=run.task.task_id,
            attempt=run.attempt,
            benchmark=run.task.benchmark,
            repository=run.task.repository,
            language=run.task.language or _main_language(facts.patch),
            difficulty=run.task.difficulty,
            format=run.format,
            model=run.model,
            harness_version=run.harness_version,
            started_at=run.started_at,
            project=run.project,
            incomplete=run.incomplete,
            attended=run.attended,
            has_hidden_tests=bool(run.task.test_patch and run.task.gold),
            outcome=run.outcome,
            efficiency=facts.efficiency,
            patch=facts.patch,
            process=facts.process,
            warnings=run.warnings + facts.warnings,
        )


def _main_language(patch: PatchFacts) -> str | None:
    # Gold comes first: it is the same for every system, so a task falls in one slice.
    changes = patch.gold.changes if patch.gold else patch.changes
    code = [change for change in changes if change.language and change.role == "production"]
    return max(code, key=lambda change: change.added + change.removed).language if code else None
