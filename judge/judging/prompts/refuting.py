"""The answers that one part of a run can give when another part may refute it.

No single part can show that something never happened. So a part may also say that it only lacks the thing, or that
it shows the very thing that must not have happened.
"""

from functools import lru_cache

from judge.records import Level, Rubric

UNLESS_REFUTED, REFUTED = "unless_refuted", "refuted"


@lru_cache(maxsize=256)
def rubric_for_parts(rubric: Rubric) -> Rubric:
    """Return the rubric with the levels that each of several parts is rated on."""
    if not rubric.refutable:
        return rubric
    clear, found = rubric.levels
    anchors = {
        clear.name: f"{clear.anchor} Choose this only if none of the other levels fits this part.",
        found.name: f"{found.anchor} This part proves it alone, whatever the other parts hold.",
        UNLESS_REFUTED: f"{found.name!r} needs something NOT to happen in the run, and it does not happen in this "
        f"part. So it is {found.name!r}, unless another part shows that thing. Quote what the agent does instead.",
        REFUTED: f"{found.name!r} needs something NOT to happen in the run, and this part shows that it did. So it "
        f"is {clear.name!r}, whatever the other parts hold.",
    }
    return rubric.model_copy(update={"levels": tuple(Level(name=name, anchor=text) for name, text in anchors.items())})
