"""A question for a judge, and the scale that it is answered on."""

from functools import lru_cache
from typing import Literal

from judge.records.base import Record, digest


class Level(Record):
    """One possible answer on a rubric's scale."""

    name: str
    # What a reader of the run can observe at this level.
    anchor: str
    # What would help a system whose runs land here; shown in profiles, never to the judge.
    advice: str | None = None


class Rubric(Record):
    """A question for a judge, with the levels to choose from and the views of the run to read."""

    name: str
    question: str
    guidance: str = ""
    levels: tuple[Level, ...]
    # Which end of the scale is good. None makes the levels unordered.
    good: Literal["first", "last"] | None
    # The levels that a profile counts as a problem.
    flagged: tuple[str, ...] = ()
    views: tuple[str, ...]
    applies_to: Literal["all", "unresolved"] = "all"
    # Whether evidence that cannot fit one request is spread over several, the worst finding standing.
    split: bool = False
    # With `split` and two levels: one part can rule out the second level, as for "did it never run the tests?".
    refutable: bool = False
    # With `split`, the share of the run's output that is shown, or up to twice that if the agent's words rest on it.
    output_share: float = 1.0
    # A hash of the views and templates that it was loaded with. Empty in the rubrics that release 0.1.0 stored.
    prompt_version: str = ""

    def __hash__(self) -> int:
        # Several caches are asked about a rubric for each verdict, and hashing every field would be most of their time.
        return hash(self.name)

    @property
    def level_names(self) -> tuple[str, ...]:
        return tuple(level.name for level in self.levels)

    @property
    def problem_levels(self) -> tuple[str, ...]:
        """The flagged levels in the scale's order or, where an ordered scale flags none, its worst."""
        if self.flagged or self.good is None:
            return tuple(level for level in self.level_names if level in self.flagged)
        return (self.level_names[-1 if self.good == "first" else 0],)

    @property
    def version(self) -> str:
        """A short hash that changes whenever the rubric, a view or a prompt template is edited."""
        return _version(self)


@lru_cache(maxsize=256)
def _version(rubric: Rubric) -> str:
    # Defaults are left out, so that a release which adds a field changes no existing rubric's version.
    return digest(rubric.model_dump(mode="json", exclude_defaults=True))[:6]
