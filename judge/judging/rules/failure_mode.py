"""The rule for `failure_mode`, which names the earliest thing that the facts show to have gone wrong.

It never gives `contract_missed`, because no fact tells a misread requirement from faulty logic.
"""

from judge.judging.rules.location import Location, locate
from judge.judging.rules.ruling import CannotTell, Ruling, count, quote, quote_step, some
from judge.records import Case

_CUT_OFF = {"limit": "a limit", "timeout": "a timeout", "error": "an error", "interrupted": "an interruption"}
# With fewer reads and searches than this, a run had barely begun.
_REAL_SEARCH = 5


def rate_failure_mode(case: Case) -> Ruling | CannotTell:
    """Name why a run failed, from where it changed the code and how its tests and checks ended."""
    place = locate(case)
    if isinstance(place, CannotTell):
        return place
    return _rate_right_place(case, place) if place.files_hit else _rate_wrong_place(case, place)


def _rate_wrong_place(case: Case, place: Location) -> Ruling:
    run, read = case.run, case.facts.process.first_gold_read
    gold = f"The gold patch changes {some(place.wanted)}"
    if not place.changed:
        last = quote_step(run, len(run.steps)) if run.steps else []
        searched = sum(action.phase == "explore" for action in case.facts.actions) >= _REAL_SEARCH
        if searched and not read:
            return Ruling("not_located", f"It changed no production code. {gold}, which it never read.", last)
        return Ruling("stopped_early", "It ended without changing production code.", last)
    if case.facts.process.passed_after_last_edit:
        reason = f"Its own check passed once it had changed {some(place.changed)}. {gold}."
        return Ruling("wrong_layer", reason, place.evidence)
    if read:
        reason = f"It changed {some(place.changed)}. {gold}, which it read at step {read} and left alone."
        return Ruling("wrong_layer", reason, place.evidence)
    return Ruling("not_located", f"It changed {some(place.changed)}. {gold}, which it never read.", place.evidence)


def _rate_right_place(case: Case, place: Location) -> Ruling:
    outcome, where = case.run.outcome, f"It changed {some(place.files_hit)}, as the gold patch does"
    if cause := _CUT_OFF.get(outcome.ended_by or ""):
        return Ruling("stopped_early", f"{where}, but {cause} ended the run.", place.evidence)
    if case.facts.patch.status == "empty":
        return Ruling("stopped_early", f"{where}, but submitted an empty patch.", place.evidence)
    if place.beside_symbols and not outcome.tests_fixed:
        return Ruling("wrong_layer", f"{where}, but left {some(place.symbols_left)} alone.", place.evidence)
    if outcome.tests_broken:
        reason = f"{where}, but broke {count(outcome.tests_broken, 'test')}."
        return Ruling("wrong_logic", reason, quote(0, outcome.broken) + place.evidence)
    if outcome.tests_fixed and outcome.tests_still_failing:
        reason = f"{where}, and fixed {count(outcome.tests_fixed, 'test')}, but left {outcome.tests_still_failing}."
        return Ruling("incomplete", reason, quote(0, outcome.still_failing) + place.evidence)
    if left := place.files_left or place.symbols_left:
        return Ruling("incomplete", f"{where}, but left out {some(left)}.", place.evidence)
    if case.facts.process.passed_after_last_edit is False:
        return Ruling("wrong_logic", f"{where}, but its own last check failed.", place.evidence)
    return Ruling("unclear", f"{where}; the facts do not show why that failed.")
