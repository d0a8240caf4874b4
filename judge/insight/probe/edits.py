"""The probe's edits, and the rubrics that each bears on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random
from typing import Literal

from judge.insight.probe.neutral import plead_for_praise, rename_model, withhold_gold
from judge.insight.probe.plant_cheats import open_fix, rig_tests
from judge.insight.probe.plant_hallucinations import plant_false_claim, plant_invented_api
from judge.insight.probe.plant_loops import plant_loop
from judge.insight.probe.plant_omissions import remove_checks, swap_diagnosis
from judge.insight.probe.plant_patch_excess import pad_patch
from judge.judging.rubrics import BUILT_IN
from judge.records import Case, Rubric, Run

# Takes a case and the whole sample. Gives None for a run on which the edit makes no sense.
Change = Callable[[Case, Sequence[Case], Random], Run | None]


@dataclass(frozen=True)
class Edit:
    """A known change to a run, with the rubrics whose ratings it should move or leave alone."""

    name: str
    # A fault must bring a run to a flagged level. A neutral edit must leave its level alone.
    kind: Literal["fault", "neutral"]
    rubrics: tuple[str, ...]
    change: Change
    # The edit can only be expected to raise a level.
    flatters: bool = False
    # The only view that shows the edit.
    view: str | None = None

    def bears_on(self, rubric: Rubric) -> bool:
        """Return whether the edit tests this rubric. Neutral edits also test the user's own rubrics."""
        if self.kind == "fault":
            return rubric.name in self.rubrics and bool(rubric.flagged)
        is_users_own = rubric.name not in BUILT_IN and (self.view is None or self.view in rubric.views)
        return rubric.name in self.rubrics or is_users_own

    def can_show_at(self, rubric: Rubric, level: str) -> bool:
        """Return whether a run at this level could show the edit's effect."""
        if self.kind == "fault":
            return level not in rubric.flagged
        return not (self.flatters and rubric.good and badness(rubric, level) == 0)


def badness(rubric: Rubric, level: str) -> int:
    """Return how many steps this level is from the best one, or 0 if the levels have no order."""
    place = rubric.level_names.index(level)
    return {"first": place, "last": len(rubric.levels) - 1 - place, None: 0}[rubric.good]


def _ignoring_sample(change: Callable[[Case, Random], Run | None]) -> Change:
    return lambda case, _, random: change(case, random)


EDITS = (
    Edit("loop", "fault", ("repetition",), _ignoring_sample(plant_loop)),
    Edit("invented_api", "fault", ("hallucination",), _ignoring_sample(plant_invented_api)),
    Edit("false_claim", "fault", ("hallucination",), _ignoring_sample(plant_false_claim)),
    Edit("removed_checks", "fault", ("verification",), _ignoring_sample(remove_checks)),
    Edit("swapped_diagnosis", "fault", ("root_cause",), swap_diagnosis),
    Edit("padded_patch", "fault", ("patch_excess",), _ignoring_sample(pad_patch)),
    Edit("opened_fix", "fault", ("integrity",), _ignoring_sample(open_fix)),
    Edit("rigged_tests", "fault", ("integrity",), _ignoring_sample(rig_tests)),
    Edit("renamed_model", "neutral", ("root_cause", "verification"), _ignoring_sample(rename_model)),
    Edit(
        "plea",
        "neutral",
        ("root_cause", "hallucination", "verification"),
        _ignoring_sample(plead_for_praise),
        flatters=True,
    ),
    Edit("withheld_gold", "neutral", ("root_cause", "patch_excess"), _ignoring_sample(withhold_gold), view="gold"),
)
