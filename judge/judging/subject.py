"""What a judge holds of a run while it waits for a model's answers."""

from collections.abc import Callable
from functools import cached_property

from judge.judging.prompts.evidence import RunTexts
from judge.records import Case


class Subject:
    """The little of a case that it takes to check and file the answers about it.

    This is far quicker than the case to pass between processes. `load` gives the case itself, which only a prompt that
    must be written again needs.
    """

    def __init__(self, case: Case, load: Callable[[], Case]) -> None:
        self.run_id, self.log_hash = case.run.run_id, case.run.log_hash
        self.texts = RunTexts.of(case)
        self.has_partial_log, self.has_partial_patch = case.run.incomplete, case.facts.patch.partial
        self._load = load

    @classmethod
    def of(cls, run: "Case | Subject") -> "Subject":
        """Return the subject of a case that this process holds, or the subject that was given."""
        return run if isinstance(run, Subject) else cls(run, lambda: run)

    @cached_property
    def case(self) -> Case:
        return self._load()
