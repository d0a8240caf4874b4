"""The frozen types that every stage shares."""

from judge.records.base import Record, digest
from judge.records.patch import (
    FileChange,
    FileRole,
    ForeignChange,
    GoldComparison,
    PatchFacts,
    PatchStatus,
    SourceKind,
    SymbolChange,
)
from judge.records.process import (
    Action,
    ActionKind,
    Check,
    Evidence,
    Finding,
    FindingKind,
    Phase,
    PhaseSpan,
    ProcessFacts,
    RecurringError,
    Region,
)
from judge.records.review import Case, Efficiency, Facts, Review
from judge.records.rubric import Level, Rubric
from judge.records.run import (
    CallKind,
    EndedBy,
    FileEdit,
    Outcome,
    Run,
    Shell,
    Step,
    Task,
    ToolCall,
    Unreadable,
    Usage,
    check_system,
    make_run_id,
)
from judge.records.verdict import JudgeIdentity, NotApplicable, Rated, Undetermined, Unscored, Verdict
