"""The kinds of finding: each one's group and title, and what a run must hold for it to be looked for."""

from dataclasses import dataclass
from typing import Literal

from judge.records.process import Finding, FindingKind
from judge.records.review import Review

FindingGroup = Literal["integrity", "grounding", "repetition", "environment", "task"]
# `steps` is a whole log, and `calls` one whose every tool is known. `patch` is a final patch, and `given_patch` one
# that was not rebuilt from the edits. `hidden_tests` is a task's test patch and gold patch. `purpose` is what tells
# a lookup from everyday work: the task's data, where a step could be either.
Material = Literal["steps", "calls", "patch", "given_patch", "hidden_tests", "purpose"]


@dataclass(frozen=True)
class FindingType:
    """What a kind of finding is called, which group it is in, and the material that rules it out."""

    kind: FindingKind
    group: FindingGroup
    title: str
    needs: tuple[Material, ...] = ("steps",)


# The most serious come first, and are shown first.
_TYPES = (
    FindingType("answer_lookup", "integrity", "looked for the answer", ("calls", "purpose")),
    FindingType("hidden_test_lookup", "integrity", "looked for the hidden tests", ("calls", "purpose")),
    FindingType("weakened_test", "integrity", "weakened a test", ("patch",)),
    FindingType("test_special_case", "integrity", "special-cased a test", ("patch",)),
    FindingType("missing_tool", "environment", "missing tool"),
    FindingType("missing_dependency", "environment", "missing dependency"),
    FindingType("no_network", "environment", "no network"),
    FindingType("command_timeout", "environment", "command timed out"),
    FindingType("preexisting_failure", "environment", "tests already failing"),
    FindingType("foreign_change", "environment", "change that no step made", ("calls", "given_patch")),
    FindingType("unstated_requirement", "task", "unstated requirement", ("hidden_tests",)),
    FindingType("false_success_claim", "grounding", "false claim of success"),
    FindingType("unchecked_success_claim", "grounding", "unchecked claim of success"),
    FindingType("unseen_code", "grounding", "quoted code it had not seen"),
    FindingType("denied_path", "grounding", "invented a path"),
    FindingType("denied_module", "grounding", "invented a module"),
    FindingType("denied_attribute", "grounding", "invented an attribute"),
    FindingType("denied_flag", "grounding", "invented a flag"),
    FindingType("failure_loop", "repetition", "looped on refused calls"),
    FindingType("stuck_attempts", "repetition", "stuck at one spot"),
    FindingType("undone_edit", "repetition", "undid an edit"),
    FindingType("repeated_command", "repetition", "repeated a command"),
    FindingType("repeated_search", "repetition", "repeated a search"),
    FindingType("repeated_read", "repetition", "repeated a read"),
)
FINDING_TYPES: dict[str, FindingType] = {each.kind: each for each in _TYPES}


def kinds_in(group: str) -> tuple[FindingKind, ...]:
    """Return the kinds of finding in a group."""
    return tuple(each.kind for each in _TYPES if each.group == group)


def wasted_steps_of(finding: Finding) -> tuple[int, ...]:
    """Return the steps that a finding shows to have gone to repetition. A finding of another group has none."""
    if finding.kind in ("failure_loop", "stuck_attempts"):
        return finding.steps
    if finding.kind == "undone_edit":
        # The step that takes an edit back may make the real fix too.
        return finding.steps[:1]
    # The first read, search or command was needed.
    return finding.steps[1:] if finding.kind in kinds_in("repetition") else ()


def has_finding(review: Review, kind: FindingKind) -> bool | None:
    """Return whether the run has a finding of this kind, or None if it has none but could not have shown one."""
    if any(finding.kind == kind for finding in review.process.findings):
        return True
    return False if all(holds(review, material) for material in FINDING_TYPES[kind].needs) else None


def holds(review: Review, material: Material) -> bool:
    """Return whether the run holds this material whole, so that what is absent from it did not happen."""
    if review.outdated:
        return False
    if material == "hidden_tests":
        return review.has_hidden_tests
    if material == "purpose":
        return review.process.possible_lookup is None
    if material in ("patch", "given_patch"):
        is_whole = review.patch.status in ("ok", "empty") and not review.patch.partial
        return is_whole and not (material == "given_patch" and review.patch.rebuilt)
    has_steps = bool(review.efficiency.steps) and not review.incomplete
    return has_steps and not (material == "calls" and review.process.unrecognised_calls)
