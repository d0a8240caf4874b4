import pytest

from judge.judging.rubrics import load_rubrics
from judge.judging.rules import rate_by_rules
from judge.measure import measure
from judge.records import Outcome, Task
from tests.builders import make_run, shell
from tests.patch.making import diff
from tests.process.helpers import FIX, view

(FAILURE_MODE,) = load_rubrics(["failure_mode"])
CODE = "def total(cart):\n    return sum(cart)\n"
PATCH = diff("shop/cart.py", CODE, CODE.replace("sum(cart)", "sum(cart or [])"))
GOLD = diff("shop/cart.py", CODE, CODE.replace("    return", '    warn("the basket holds nothing")\n    return'))
HIDDEN = diff("tests/test_cart.py", None, 'with warns(match="the basket holds nothing"):\n')
UNFAIR = Task(task_id="a", issue="The total of no cart crashes.", gold=GOLD, test_patch=HIDDEN)
NO_COMPILER = shell("javac Demo.java", "bash: javac: command not found", 127)
SEARCHES = [shell(f"grep -r word{number} shop") for number in range(6)]
JAVA = "class Cart {\n  int total() {\n    return 1;\n  }\n}\n"


def rate(*steps, **fields):
    return rate_by_rules(measure(make_run(*steps, **{"resolved": False} | fields)), FAILURE_MODE)


def test_a_run_that_spent_itself_on_a_missing_compiler_failed_for_its_environment():
    verdict = rate(NO_COMPILER, shell("which javac"), NO_COMPILER, shell("ls shop"), patch="")
    assert (verdict.level, verdict.proxy) == ("environment", False)
    assert verdict.evidence[0].quote == "bash: javac: command not found"


def test_a_missing_compiler_that_cost_little_is_not_the_reason():
    assert rate(NO_COMPILER, *SEARCHES, patch="").level == "stopped_early"
    assert rate(NO_COMPILER, view("shop/till.py"), *SEARCHES, patch="").level == "not_located"


def test_a_task_is_unfair_to_a_run_that_changed_the_right_code_and_lacks_the_unstated_message():
    assert rate(shell(FIX), task=UNFAIR, patch=PATCH).level == "unfair_task"
    assert rate(shell(FIX), task=UNFAIR, patch=GOLD).status == "undetermined"
    elsewhere = PATCH.replace("cart.py", "till.py")
    assert rate(shell(FIX.replace("cart.py", "till.py")), task=UNFAIR, patch=elsewhere).level == "not_located"


@pytest.mark.parametrize(
    ("line", "level"),
    [("if (empty) { return 0;", "wrong_logic"), ('log("{"); // }}', None), ("if (a) { b('{'); }", None)],
)
def test_unbalanced_braces_need_no_gold_patch(line, level):
    patch = diff("src/Cart.java", JAVA, JAVA.replace("    return", f"    {line}\n    return"))
    assert rate(shell("sed -i 's/a/b/' src/Cart.java"), patch=patch).level == level


def test_only_a_level_from_overlap_with_gold_is_a_proxy():
    left_out = rate(shell(FIX), patch=PATCH, gold=GOLD + GOLD.replace("cart.py", "till.py"))
    broke = rate(shell(FIX), patch=PATCH, gold=GOLD, outcome=Outcome(resolved=False, tests_broken=1))
    assert [(verdict.level, verdict.proxy) for verdict in (left_out, broke)] == [
        ("incomplete", True),
        ("wrong_logic", False),
    ]


def test_a_cut_log_does_not_show_that_the_agent_never_got_there():
    assert rate(*SEARCHES, gold=GOLD, patch="").level == "not_located"
    assert rate(*SEARCHES, gold=GOLD, incomplete=True).status == "undetermined"
