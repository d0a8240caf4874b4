"""The parts of a run that could not be seen, and the facts that they leave unknown."""

from collections.abc import Sequence
from dataclasses import dataclass

from judge.records import Action, Finding, ProcessFacts, Run
from judge.wording import counted

_COUNTS_OF_WORK = ("checks", "phase_switches", "undone_edits")
# A call is compared with others by its text and output, whatever its tool, so only lost steps can change these.
_COUNTS_OF_STEPS = ("repeated_reads", "repeated_searches", "repeated_commands", "failure_loops", "user_turns")


@dataclass(frozen=True)
class Gaps:
    """Where a run may have read, edited or checked without our seeing it."""

    # The steps that call a tool which no reader knows, and the commands that could be followed only in part.
    unknown_calls: tuple[int, ...]
    unclear_commands: tuple[Action, ...]
    # The log lost steps, as a rule its last.
    incomplete: bool
    # The patch changes these production files and no step does, so an edit is missing at some unknown point.
    unexplained_files: tuple[str, ...]

    @classmethod
    def of(cls, run: Run, actions: Sequence[Action], unexplained_files: tuple[str, ...] = ()) -> "Gaps":
        """Find the gaps of a run."""
        unknown = tuple(it.number for it in run.steps if it.call and it.call.kind == "unknown" and not it.rejected)
        unclear = tuple(action for action in actions if action.unseen)
        return cls(unknown, unclear, run.incomplete, unexplained_files)

    @property
    def unknown_steps(self) -> tuple[int, ...]:
        """The steps that may have changed the code in a way that the log does not show."""
        return (*self.unknown_calls, *(action.step for action in self.unclear_commands))

    @property
    def cause(self) -> str | None:
        """Why part of the run is unseen, or None if all of it was seen."""
        if self.incomplete:
            return "part of the log is lost"
        if self.unknown_calls:
            calls = counted(len(self.unknown_calls), "call")
            return f"the log has {calls} to an unknown tool, from step {self.unknown_calls[0]}"
        if self.unclear_commands:
            return f"step {self.unclear_commands[0].step} {self.unclear_commands[0].unseen}"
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
