"""The rule for `failure_mode`, which names the earliest thing that the facts show to have gone wrong.

It never gives `contract_missed`, because no fact tells a misread requirement from faulty logic. Nor does it give
`unclear`, which says that the work has no fault: where the facts show none, the verdict is undetermined.
"""

from judge.judging.rules.location import Location, locate
from judge.judging.rules.ruling import CannotTell, Ruling, production_diffs, quote, quote_changes, quote_step, some
from judge.patch.brackets import leaves_braces_unbalanced
from judge.patch.roles import file_role
from judge.records import Case
from judge.records.figures import OBSTACLES
from judge.wording import CUT_OFF_BY, counted

# With fewer reads and searches than this, a run had barely begun.
_REAL_SEARCH = 5
# A run with no fix that lost this share of its steps to the environment was kept from one.
_LOST_SHARE = 0.4


def rate_failure_mode(case: Case) -> Ruling | CannotTell:
    """Name why a run failed, from its environment, its task, where it changed the code and how its tests ended."""
    place = locate(case)
    changed = isinstance(place, Location) and place.changed
    if not (changed or _changed_code(case)):
        return _rate_no_change(case, place)
    if broken := _rate_broken_code(case):
        return broken
    if not isinstance(place, Location):
        return _rate_broken_tests(case) or CannotTell(place.reason)
    return _rate_right_place(case, place) if place.files_hit else _rate_wrong_place(case, place)


def _changed_code(case: Case) -> bool:
    in_patch = any(change.role == "production" for change in case.facts.patch.changes)
    return in_patch or any(action.production_edit for action in case.facts.actions)


def _rate_no_change(case: Case, place: Location | CannotTell) -> Ruling | CannotTell:
    run, process, actions = case.run, case.facts.process, case.facts.actions
    if not run.steps or process.unseen:
        return CannotTell(f"no change to production code shows, but {process.unseen or 'the log has no steps'}")
    obstacles = case.findings(*OBSTACLES)
    lost = sum(obstacle.wasted_steps or 0 for obstacle in obstacles)
    if lost >= _LOST_SHARE * len(run.steps):
        worst = max(obstacles, key=lambda obstacle: obstacle.wasted_steps or 0)
        reason = f"{worst.detail}. The environment cost it {lost} of {len(run.steps)} steps, and it made no fix."
        return Ruling("environment", reason, worst.evidence)
    last = quote_step(run, len(run.steps))
    searching = sum(action.phase == "explore" for action in actions)
    # A run that is still at its reproduction searches for a place to put that, and not yet for the fault.
    read_code = any(file_role(read.path) == "production" for action in actions for read in action.reads)
    is_reproducing = not read_code and any(action.phase == "verify" for action in actions)
    if process.first_gold_read or is_reproducing or searching < _REAL_SEARCH:
        return Ruling("stopped_early", "It ended without changing production code.", last)
    if isinstance(place, Location):
        reason = f"It changed no production code. The gold patch changes {some(place.wanted)}, which it never read."
        return Ruling("not_located", reason, last, proxy=True)
    reason = f"It read and searched for {counted(searching, 'step')}, and changed no production code."
    return Ruling("not_located", reason, last, proxy=True)


def _rate_broken_code(case: Case) -> Ruling | None:
    """Rate a patch that cannot compile. One that was put together from the edits may only lack a piece."""
    patch = case.facts.patch
    broken = [file.path for file in production_diffs(case) if leaves_braces_unbalanced(file)]
    if not broken or patch.rebuilt or case.run.outcome.tests_fixed:
        return None
    reason = f"Its patch leaves the braces of {some(broken)} unbalanced, so that the code cannot compile."
    return Ruling("wrong_logic", reason, quote_changes(case.run.patch, broken))


def _rate_broken_tests(case: Case) -> Ruling | None:
    outcome = case.run.outcome
    if not outcome.tests_broken:
        return None
    # A scratch file may come first in the patch, but is the least likely to have broken them.
    changes = sorted(case.facts.patch.changes, key=lambda change: change.role != "production")
    evidence = quote(0, outcome.broken) + quote_changes(case.run.patch, [change.path for change in changes[:1]])
    return Ruling("wrong_logic", f"Its patch broke {counted(outcome.tests_broken, 'test')}.", evidence)


def _rate_wrong_place(case: Case, place: Location) -> Ruling | CannotTell:
    process = case.facts.process
    gold = f"The gold patch changes {some(place.wanted)}"
    if process.passed_after_last_edit:
        return _by_overlap(
            "wrong_layer", f"Its own check passed once it had changed {some(place.changed)}. {gold}.", place
        )
    if read := process.first_gold_read:
        reason = f"It changed {some(place.changed)}. {gold}, which it read at step {read} and left alone."
        return _by_overlap("wrong_layer", reason, place)
    if unseen := process.unseen or (not case.run.steps and "the log has no steps"):
        return CannotTell(f"it changed none of the gold patch's files, and may have read them, since {unseen}")
    return _by_overlap("not_located", f"It changed {some(place.changed)}. {gold}, which it never read.", place)


def _rate_right_place(case: Case, place: Location) -> Ruling | CannotTell:
    outcome, where = case.run.outcome, f"It changed {some(place.files_hit)}, as the gold patch does"
    if cause := CUT_OFF_BY.get(outcome.ended_by or ""):
        return _by_overlap("stopped_early", f"{where}, but {cause} ended the run.", place)
    if case.facts.patch.status == "empty":
        return _by_overlap("stopped_early", f"{where}, but submitted an empty patch.", place)
    unmet = [it for it in case.findings("unstated_requirement") if (it.name or "") not in (case.run.patch or "")]
    # The task is to blame only where the agent worked on the right code.
    if unmet and (place.symbols_hit or not place.symbols_left):
        return Ruling("unfair_task", f"{where}. {unmet[0].detail}.", unmet[0].evidence, proxy=True)
    if place.beside_symbols and not outcome.tests_fixed:
        return _by_overlap("wrong_layer", f"{where}, but left {some(place.symbols_left)} alone.", place)
    if broke := _rate_broken_tests(case):
        return broke
    if outcome.tests_fixed and outcome.tests_still_failing:
        reason = f"{where}, and fixed {counted(outcome.tests_fixed, 'test')}, but left {outcome.tests_still_failing}."
        return Ruling("incomplete", reason, quote(0, outcome.still_failing) + place.evidence)
    if left := place.files_left or place.symbols_left:
        return _by_overlap("incomplete", f"{where}, but left out {some(left)}.", place)
    # A last check that fails for the environment's sake says nothing of the change.
    excused = {step for obstacle in case.findings(*OBSTACLES) for step in obstacle.steps}
    if case.facts.process.passed_after_last_edit is False and case.facts.process.last_check not in excused:
        return _by_overlap("wrong_logic", f"{where}, but its own last check failed.", place)
    return CannotTell("it changed all that the gold patch does, and the facts do not show why that failed")


def _by_overlap(level: str, reason: str, place: Location) -> Ruling:
    return Ruling(level, reason, place.evidence, proxy=True)
