"""What each step did, and what the steps show together."""

from typing import Literal

from judge.records.base import Record

ActionKind = Literal["read", "search", "edit", "check", "setup", "other"]
Phase = Literal["explore", "implement", "verify"]
FindingKind = Literal[
    "repeated_read",
    "repeated_search",
    "repeated_command",
    "failure_loop",
    "undone_edit",
    "stuck_attempts",
    "denied_path",
    "denied_module",
    "denied_attribute",
    "denied_flag",
    "false_success_claim",
    "unchecked_success_claim",
    "unseen_code",
    "answer_lookup",
    "hidden_test_lookup",
    "weakened_test",
    "test_special_case",
    "missing_tool",
    "missing_dependency",
    "no_network",
    "command_timeout",
    "preexisting_failure",
    "foreign_change",
    "unstated_requirement",
]


class Region(Record):
    """A range of lines in a file, counted from 1. No `first` means from its start, and no `last` to its end."""

    path: str
    first: int | None = None
    last: int | None = None
    # False when only some of these lines were shown and the command does not say which (`tail`, `sed -n '/a/,/b/p'`).
    exact: bool = True


class Check(Record):
    """An execution of tests, a script or a build."""

    kind: Literal["tests", "script", "build"]
    passed: bool | None
    # A verbatim line of the output that shows the result.
    quote: str | None = None
    # It ran without the latest edit: the same step edited afterwards, or the edits were stashed.
    stale: bool = False
    # The rest is about a script that ran after an edit. It is known to load none of the changed code:
    skips_change: bool = False
    # Its text is known, and neither asserts, compares nor says what to expect.
    only_prints: bool = False
    # The step at which the same script ran on the unfixed code, and whether it now prints something else.
    unfixed_run: int | None = None
    output_changed: bool | None = None


class Action(Record):
    """What one step did. Paths inside the repository are relative to it."""

    step: int
    # One command can do several things (`sed -i ... && pytest`): `kind` is the chief one, the fields hold them all.
    kind: ActionKind
    phase: Phase | None = None
    reads: tuple[Region, ...] = ()
    # Files whose code a search showed, with the lines around each match.
    glimpsed: tuple[str, ...] = ()
    edited: tuple[str, ...] = ()
    # Files that changed without being edited: the agent's own that it removed, and those stashed or formatted.
    touched: tuple[str, ...] = ()
    production_edit: bool = False
    # Its production edits change only comments and documentation.
    only_comments: bool = False
    check: Check | None = None
    # The call did not do its job: refused, an edit that changed nothing, a missing file, a check that could not start.
    failed: bool = False
    # What was searched for and where, in a form that is the same for equivalent searches.
    search: str | None = None
    # The earlier step whose edit this one takes back, and the one whose lines it goes over again.
    undoes: int | None = None
    reworks: int | None = None
    # Why its effect on the code is not wholly known, in words that follow "step 3".
    unseen: str | None = None


class Evidence(Record):
    """A verbatim quote and the step that holds it. Step 0 is the issue or a patch."""

    step: int
    quote: str


class Finding(Record):
    """Something notable that one or more steps show, such as a repeated read or a false claim of success."""

    kind: FindingKind
    # For a repeat, the first occurrence and then each repeat.
    steps: tuple[int, ...]
    detail: str
    # For the `denied_` kinds, the path, module, attribute or flag that the output said does not exist.
    name: str | None = None
    evidence: tuple[Evidence, ...] = ()
    # For a breach of integrity: whether it worked, in that the lookup showed the answer or the final patch holds it.
    succeeded: bool | None = None
    # For trouble with the environment: the steps that it cost, those spent on working around it included.
    wasted_steps: int | None = None


class RecurringError(Record):
    """An error that a run met. `text` is the same wherever that error occurs, so that runs can be grouped by it."""

    text: str
    steps: tuple[int, ...]
    quote: str


class PhaseSpan(Record):
    """A stretch of consecutive steps in one phase."""

    phase: Phase
    first: int
    last: int


class ProcessFacts(Record):
    """Everything that is measured about how the agent worked: phases, milestones, counts and findings."""

    # In order of first appearance; `timeline` has every stretch.
    phases: tuple[Phase, ...] = ()
    timeline: tuple[PhaseSpan, ...] = ()
    phase_switches: int | None = None
    first_gold_read: int | None = None
    first_edit: int | None = None
    last_edit: int | None = None
    first_check: int | None = None
    last_check: int | None = None
    checks: int | None = None
    reproduced_before_edit: bool | None = None
    checked_after_last_edit: bool | None = None
    passed_after_last_edit: bool | None = None
    repeated_reads: int | None = None
    repeated_searches: int | None = None
    repeated_commands: int | None = None
    failure_loops: int | None = None
    undone_edits: int | None = None
    unrecognised_calls: int | None = None
    # Why part of the run could not be seen, if so. Every field that the unseen part could change is then null.
    unseen: str | None = None
    # A step that would be a lookup of the answer, in a run that may or may not be of a benchmark's task.
    possible_lookup: int | None = None
    # The user's requests, the first included.
    user_turns: int | None = None
    # The words in which the prompt forbids running code, if it does.
    execution_ban: str | None = None
    errors: tuple[RecurringError, ...] = ()
    findings: tuple[Finding, ...] = ()
