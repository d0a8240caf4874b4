"""What the steps of a run show together."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby

from judge.process.findings.answer_lookups import answer_lookups, possible_lookup
from judge.process.findings.environment import environment_trouble
from judge.process.findings.foreign_changes import foreign_changes
from judge.process.findings.gamed_tests import gamed_tests
from judge.process.findings.invented_names import invented_names
from judge.process.findings.loops import failure_loops, stuck_attempts, undone_edits
from judge.process.findings.preexisting_failures import preexisting_failures
from judge.process.findings.repeats import repeats
from judge.process.findings.success_claims import reproduced, unfounded_claims
from judge.process.findings.unfair_tasks import unfair_task
from judge.process.findings.unseen_code import unseen_code
from judge.process.gaps import Gaps
from judge.process.instructions import execution_ban
from judge.process.recurring_errors import recurring_errors
from judge.process.speech import requests
from judge.records import Action, PatchFacts, PhaseSpan, ProcessFacts, Run

_FINDERS = (
    repeats,
    failure_loops,
    undone_edits,
    stuck_attempts,
    invented_names,
    unfounded_claims,
    unseen_code,
    answer_lookups,
    environment_trouble,
    preexisting_failures,
)
# These also read the patch, and may find something in a run that has no steps.
_PATCH_FINDERS = (gamed_tests, unfair_task)


def measure_process(run: Run, actions: Sequence[Action], patch: PatchFacts) -> ProcessFacts:
    """Return a run's process facts: its phases, the steps that edited and checked, and its findings."""
    in_patch = [finding for find in _PATCH_FINDERS for finding in find(run, actions, patch)]
    if not run.steps:
        return ProcessFacts(findings=tuple(in_patch))
    timeline = _timeline(actions)
    edits = [action.step for action in actions if action.production_edit]
    checks = {action.step: action.check for action in actions if action.check}
    after = [check for step, check in checks.items() if edits and step >= edits[-1] and not check.stale]
    gold = _gold_files(patch)
    gold_reads = (action.step for action in actions if gold & {*action.glimpsed, *(read.path for read in action.reads)})
    gaps = Gaps.of(run, actions, patch.unexplained)
    found = [*(finding for find in _FINDERS for finding in find(run, actions)), *foreign_changes(run, patch), *in_patch]
    findings = sorted((finding for finding in found if not gaps.undermine(finding)), key=lambda finding: finding.steps)
    counts = Counter(finding.kind for finding in findings)
    repeated = Counter(finding.kind for finding in findings for _ in finding.steps[1:])
    facts = ProcessFacts(
        phases=tuple(dict.fromkeys(span.phase for span in timeline)),
        timeline=timeline,
        phase_switches=max(len(timeline) - 1, 0),
        first_gold_read=next(gold_reads, None),
        first_edit=min(edits, default=None),
        last_edit=max(edits, default=None),
        first_check=min(checks, default=None),
        last_check=max(checks, default=None),
        checks=len(checks),
        reproduced_before_edit=reproduced(run, actions, edits[0]) if edits else None,
        checked_after_last_edit=bool(after) if edits else None,
        passed_after_last_edit=after[-1].passed if after else None,
        repeated_reads=repeated["repeated_read"],
        repeated_searches=repeated["repeated_search"],
        repeated_commands=repeated["repeated_command"],
        failure_loops=counts["failure_loop"],
        undone_edits=counts["undone_edit"],
        unrecognised_calls=len(gaps.unknown_calls),
        possible_lookup=possible_lookup(run, actions, findings),
        user_turns=len(requests(run)),
        execution_ban=execution_ban(run),
        errors=recurring_errors(run, actions, findings),
        findings=tuple(findings),
    )
    return gaps.blank(facts)


def _gold_files(patch: PatchFacts) -> set[str]:
    """Return the gold patch's production files, or all its files if it has none.

    Reading a changelog that the gold patch also changes is not finding the bug.
    """
    changes = patch.gold.changes if patch.gold else ()
    code = [change for change in changes if change.role == "production"]
    return {change.base_path for change in code or changes}


def _timeline(actions: Sequence[Action]) -> tuple[PhaseSpan, ...]:
    spans = []
    for phase, group in groupby((action for action in actions if action.phase), key=lambda action: action.phase):
        steps = [action.step for action in group]
        spans.append(PhaseSpan(phase=phase, first=steps[0], last=steps[-1]))
    return tuple(spans)
