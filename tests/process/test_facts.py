import pytest

from judge.process import classify_steps, measure_process
from judge.records import FileChange, GoldComparison, PatchFacts, ProcessFacts
from tests.builders import make_run, message, shell
from tests.process.helpers import FAILED, FIX, PASSED, facts


def test_milestones_of_a_careful_run():
    run = make_run(
        shell("grep -rn total shop/cart.py"),
        shell("cat shop/cart.py"),
        shell("pip install pytest"),
        shell("pytest", FAILED, 1),
        shell(FIX),
        shell("pytest", PASSED),
        shell("echo fixed >> CHANGES.md"),
    )
    gold = GoldComparison(
        changes=[FileChange(path="shop/cart.py", change="changed", role="production", added=1, removed=1)]
    )
    measured = measure_process(run, classify_steps(run), PatchFacts(status="ok", gold=gold))
    assert [(span.phase, span.first, span.last) for span in measured.timeline] == [
        ("explore", 1, 2),
        ("verify", 4, 4),
        ("implement", 5, 5),
        ("verify", 6, 6),
    ]
    assert (measured.phases, measured.phase_switches) == (("explore", "verify", "implement"), 3)
    assert (measured.first_gold_read, measured.first_check, measured.first_edit, measured.last_edit) == (2, 4, 5, 5)
    assert measured.reproduced_before_edit and measured.checked_after_last_edit and measured.passed_after_last_edit


def test_unknown_is_null():
    assert facts() == ProcessFacts()
    unedited = facts(shell("pytest", PASSED))
    assert (unedited.checked_after_last_edit, unedited.reproduced_before_edit) == (None, None)


@pytest.mark.parametrize(
    ("command", "checked"),
    [
        (f"{FIX} && pytest", True),
        (f"pytest; {FIX}", False),
        (f"{FIX}; git stash; pytest; git stash pop", False),
        (f"git stash; {FIX}; pytest", True),
        (f"{FIX}; cat tests/test_cart.py", False),
    ],
)
def test_order_within_one_step(command, checked):
    assert facts(shell(command)).checked_after_last_edit is checked


@pytest.mark.parametrize(
    ("steps", "reproduced"),
    [
        ([], False),
        ([shell("pytest", PASSED)], False),
        ([shell("python repro.py", "ModuleNotFoundError: No module named 'six'", 1)], False),
        ([shell("python repro.py", "AssertionError", 1)], True),
        ([shell("python repro.py", "total is 3")], None),
        ([shell("python repro.py", "total is 3"), message("That confirms the bug.")], True),
    ],
)
def test_reproduction(steps, reproduced):
    assert facts(*steps, shell(FIX)).reproduced_before_edit is reproduced
