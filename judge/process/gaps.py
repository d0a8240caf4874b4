"""The parts of a run that could not be seen, and the facts that they leave unknown."""

from dataclasses import dataclass

from judge.records import Finding, PatchFacts, ProcessFacts, Run
from judge.wording import counted

_COUNTS_OF_WORK = ("checks", "phase_switches", "undone_edits")
# A call is compared with others by its text and output, whatever its tool, so only lost steps can change these.
_COUNTS_OF_STEPS = ("repeated_reads", "repeated_searches", "repeated_commands", "failure_loops", "user_turns")


def unknown_steps(run: Run) -> tuple[int, ...]:
    """Return the steps that call a tool which no reader knows."""
    return tuple(step.number for step in run.steps if step.call and step.call.kind == "unknown" and not step.rejected)


@dataclass(frozen=True)
class Gaps:
    """Where a run may have read, edited or checked without our seeing it."""

    unknown_steps: tuple[int, ...]
    # The log lost steps, as a rule its last.
    incomplete: bool
    # The patch changes these production files and no step does, so an edit is missing at some unknown point.
    unexplained_files: tuple[str, ...]

    @classmethod
    def of(cls, run: Run, patch: PatchFacts) -> "Gaps":
        """Find the gaps of a run."""
        return cls(unknown_steps(run), run.incomplete, patch.unexplained)

    @property
    def cause(self) -> str | None:
        """Why part of the run is unseen, or None if all of it was seen."""
        if self.incomplete:
            return "part of the log is lost"
        if self.unknown_steps:
            calls = counted(len(self.unknown_steps), "call")
            return f"the log has {calls} to an unknown tool, from step {self.unknown_steps[0]}"
        if self.unexplained_files:
            return f"the patch changes {self.unexplained_files[0]}, and no step in the log does"
        return None

    def before(self, step: int | None) -> bool:
        """Return whether there is a gap before this step. With no step, any gap counts."""
        if step is None:
            return self.cause is not None
        return bool(self.unexplained_files) or any(unknown < step for unknown in self.unknown_steps)

    def after(self, step: int | None) -> bool:
        """Return whether there is a gap after this step. With no step, any gap counts."""
        is_anywhere = self.incomplete or bool(self.unexplained_files)
        return is_anywhere or any(unknown > (step or 0) for unknown in self.unknown_steps)

    def undermine(self, finding: Finding) -> bool:
        """Return whether a finding rests on something not having happened, which a gap may hide."""
        if finding.kind == "unseen_code":
            return self.incomplete
        if finding.kind not in ("false_success_claim", "unchecked_success_claim"):
            return False
        if finding.kind == "unchecked_success_claim" and (self.incomplete or self.unexplained_files):
            return True
        return any(finding.steps[0] < unknown < finding.steps[-1] for unknown in self.unknown_steps)

    def blank(self, facts: ProcessFacts) -> ProcessFacts:
        """Return the facts with null in every field that a gap could change."""
        if self.cause is None:
            return facts
        unknown = [*_COUNTS_OF_WORK, *(_COUNTS_OF_STEPS if self.incomplete else ())]
        unknown += [
            name for name in ("first_gold_read", "first_edit", "first_check") if self.before(getattr(facts, name))
        ]
        unknown += [name for name in ("last_edit", "last_check") if self.after(getattr(facts, name))]
        if self.before(facts.first_edit):
            unknown.append("reproduced_before_edit")
        # A check that follows both the last edit and every gap ran on the final code, whatever the gaps did.
        if self.after(facts.last_check if facts.checked_after_last_edit else facts.last_edit):
            unknown += ["checked_after_last_edit", "passed_after_last_edit"]
        return facts.model_copy(update={**dict.fromkeys(unknown), "unseen": self.cause})
