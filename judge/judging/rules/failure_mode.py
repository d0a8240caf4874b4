"""`failure_mode`: the earliest thing that the facts show to have gone wrong."""

from judge.judging.rules.location import locate
from judge.judging.rules.ruling import CannotTell, Ruling, quote, quote_step, some
from judge.records import Case


def rate_failure_mode(case: Case) -> Ruling | CannotTell:
    place = locate(case)
    if isinstance(place, CannotTell):
        return place
    outcome = case.run.outcome
    if not place.changed:
        return Ruling("stopped_early", "It changed no production code.", quote_step(case.run, len(case.run.steps)))
    if not place.files_hit:
        return Ruling("not_located", f"It changed {some(place.changed)}, not {some(place.wanted)}.", place.evidence)
    if outcome.tests_broken:
        return Ruling("wrong_logic", "It broke tests.", quote(0, outcome.broken) + place.evidence)
    if left := place.files_left or place.symbols_left:
        return Ruling("incomplete", f"It left out {some(left)}.", place.evidence)
    return Ruling("unclear", "It changed the code that the gold patch does, and the facts show no fault.")
