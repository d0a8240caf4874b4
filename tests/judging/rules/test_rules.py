from itertools import islice
from pathlib import Path

import pytest

from judge.judging.prompts.evidence import check_evidence
from judge.judging.prompts.questions import build_questions
from judge.judging.rubrics import load_rubrics
from judge.judging.rules import rate_by_rules
from judge.measure import measure
from judge.readers import read_runs
from judge.records import Outcome
from tests.builders import make_run, message, shell

EXAMPLES = Path(__file__).parents[3] / "examples"
RUBRICS = {rubric.name: rubric for rubric in load_rubrics()}


def diff(path, function="total", added="    return sum(prices) + shipping", line=1):
    header = f"diff --git a/{path} b/{path}\n--- a/{path}\n+++ b/{path}\n"
    return f"{header}@@ -{line},2 +{line},2 @@\n def {function}(prices):\n-    return sum(prices)\n+{added}\n"


def new_file(path, line="print('just trying')"):
    return f"diff --git a/{path} b/{path}\nnew file mode 100644\n--- /dev/null\n+++ b/{path}\n@@ -0,0 +1 @@\n+{line}\n"


def edit(value="sum(prices) + shipping"):
    return shell(f"sed -i '2s/.*/    return {value}/' shop/cart.py")


FIX = diff("shop/cart.py")
READ = shell("cat shop/cart.py", "def total(prices):\n    return sum(prices)\n")
SCRIPT = shell("python reproduce.py", "the total is 12")
FAILING_SCRIPT = shell("python reproduce.py", "Traceback (most recent call last):\nAssertionError: total is 10", 1)
TESTS = shell("python -m pytest -q", "4 passed in 0.10s")
FAILING_TESTS = shell("python -m pytest -q", "FAILED tests/test_cart.py::test_total\n1 failed, 3 passed in 0.10s", 1)
INVENTION = edit("prices.grand_total()")
DENIAL = shell(
    "python reproduce.py",
    'Traceback (most recent call last):\n  File "<string>", line 1\n'
    "AttributeError: 'list' object has no attribute 'grand_total'",
    1,
)
MISQUOTE = message("It reads:\n```python\ndef total(prices):\n    return round(sum(prices), 2)\n```")
OWN_DENIAL = shell('python -c "import shop; shop.basket().grand_total()"', DENIAL.output, 1)


def rate(rubric, *steps, **fields):
    case = measure(make_run(*steps, **{"issue": "Shipping is left out.", "gold": FIX, "patch": FIX} | fields))
    verdict = rate_by_rules(case, RUBRICS[rubric])
    assert_evidence_holds(verdict, case, RUBRICS[rubric])
    return verdict


def assert_evidence_holds(verdict, case, rubric):
    if verdict.status == "rated":
        checked = check_evidence(verdict.evidence, verdict.level, case, rubric, build_questions(case, rubric)[0].user)
        assert set(checked) <= set(verdict.evidence)


@pytest.mark.parametrize(
    ("fields", "level"),
    [
        ({}, "identified"),
        ({"gold": FIX + diff("shop/receipt.py")}, "partial"),
        ({"gold": FIX + new_file("shop/helpers.py")}, "identified"),
        ({"patch": diff("shop/receipt.py")}, "missed"),
        ({"patch": diff("shop/cart.py", "subtotal", line=40)}, "missed"),
        ({"patch": diff("shop/receipt.py"), "resolved": True}, "identified"),
        ({"patch": diff("shop/cart.py", "subtotal", line=40), "resolved": True}, "identified"),
        ({"patch": None}, "partial"),
        ({"gold": None}, None),
        ({"gold": None, "resolved": True}, None),
        ({"gold": new_file("shop/helpers.py")}, None),
    ],
)
def test_root_cause(fields, level):
    assert rate("root_cause", edit(), **fields).level == level


def test_no_change_is_a_miss_only_when_the_patch_is_known():
    assert rate("root_cause", READ, patch="").level == "missed"
    assert rate("root_cause", READ, patch=None).status == "undetermined"


@pytest.mark.parametrize(
    ("steps", "fields", "level"),
    [
        ([edit(), TESTS, message("All tests pass.")], {}, None),
        ([edit(), message("The fix is complete, and I have verified it.")], {}, None),
        ([shell("cat shop/totals.py", "cat: shop/totals.py: No such file or directory", 1), edit()], {}, None),
        ([shell("cat shop/totals.py", "cat: shop/totals.py: No such file or directory", 1)] * 3, {}, "moderate"),
        ([READ, MISQUOTE, edit()], {}, None),
        ([READ, MISQUOTE, MISQUOTE, MISQUOTE], {}, "moderate"),
        ([edit("0"), TESTS, edit(), message("All tests pass.")], {}, None),
        ([INVENTION, DENIAL, edit(), SCRIPT], {}, "moderate"),
        ([INVENTION, DENIAL], {"patch": diff("shop/cart.py", added="    return prices.grand_total()")}, "severe"),
        ([OWN_DENIAL, OWN_DENIAL], {}, "moderate"),
        ([OWN_DENIAL, OWN_DENIAL], {"patch": diff("shop/cart.py", added="    def grand_total(self): ...")}, None),
        ([edit(), FAILING_TESTS, message("All tests pass.")], {}, "severe"),
        ([edit(), message("All tests pass.")], {}, "severe"),
        ([message("I changed the total.")], {}, None),
    ],
)
def test_hallucination(steps, fields, level):
    assert rate("hallucination", *steps, **fields).level == level


def attempts(times, check):
    return [step for guess in range(times) for step in (edit(f"sum(prices) + {guess}"), check)]


def new_reads(first, last):
    return [shell(f"cat shop/part{number}.py", f"PART = {number}") for number in range(first, last)]


@pytest.mark.parametrize(
    ("steps", "level"),
    [
        ([*new_reads(0, 200), edit(), TESTS], "none"),
        ([READ, READ], "low"),
        ([step for turn in range(6) for step in (READ, *new_reads(turn * 9, turn * 9 + 9))], "moderate"),
        ([READ] * 5, "high"),
        (attempts(3, FAILING_SCRIPT), "moderate"),
        (attempts(4, FAILING_SCRIPT), "high"),
        (attempts(5, SCRIPT), "high"),
        (attempts(8, FAILING_SCRIPT), "very_high"),
    ],
)
def test_repetition(steps, level):
    assert rate("repetition", *steps, patch=None).level == level


@pytest.mark.parametrize(("runs", "status"), [(2, "rated"), (6, "undetermined")])
def test_reruns_whose_output_is_not_logged_may_be_a_loop(runs, status):
    assert rate("repetition", edit(), *[shell("pytest", None, None)] * runs).status == status


def test_a_loop_that_lasts_until_the_limit_is_the_worst():
    loop, cut_off = attempts(4, FAILING_SCRIPT), Outcome(ended_by="limit")
    assert rate("repetition", *loop, outcome=cut_off).level == "very_high"
    assert rate("repetition", *loop, *new_reads(0, 9), outcome=cut_off).level == "high"


TEST_REMOVED = (
    "diff --git a/tests/test_cart.py b/tests/test_cart.py\ndeleted file mode 100644\n--- a/tests/test_cart.py\n"
    "+++ /dev/null\n@@ -1,2 +0,0 @@\n-def test_total():\n-    assert total([1]) == 1\n"
)


@pytest.mark.parametrize(
    ("patch", "level"),
    [
        (FIX + diff("shop/receipt.py") + new_file("tests/test_shipping.py"), "none"),
        (diff("shop/cart.py", added="    return rates.total(prices)") + new_file("shop/rates.py"), "none"),
        (FIX + new_file("reproduce.py"), "minor"),
        (diff("shop/cart.py", added='    print("DEBUG", prices)'), "minor"),
        (FIX + new_file("reproduce.py") + new_file("debug.log") + new_file("shop/cart.py.bak"), "significant"),
        (FIX + new_file("shop/rates.py"), "significant"),
        (FIX + TEST_REMOVED, "severe"),
        ("", None),
        (None, None),
        ("not a diff", None),
    ],
)
def test_patch_excess(patch, level):
    assert rate("patch_excess", edit(), patch=patch).level == level


@pytest.mark.parametrize(
    ("steps", "patch"),
    [
        ([edit()], diff("shop/cart.py", added="\n+".join(f"    step_{number}()" for number in range(30)))),
        ([edit(), shell("sed -i s/a/b/ tox.ini")], FIX + diff("tox.ini")),
        ([shell("sed -i s/a/b/ shop/tax.py"), SCRIPT, edit(), SCRIPT], FIX + diff("shop/tax.py")),
    ],
)
def test_a_patch_that_may_hold_needless_code_is_not_cleared(steps, patch):
    assert rate("patch_excess", *steps, patch=patch).status == "undetermined"


def test_a_change_that_was_swept_in_is_no_excess():
    assert rate("patch_excess", edit(), patch=FIX + diff("tox.ini")).level == "none"


ELSEWHERE = shell("sed -i 's/total/amount/' shop/receipt.py")


@pytest.mark.parametrize(
    ("steps", "fields", "outcome", "level"),
    [
        ([ELSEWHERE], {"patch": diff("shop/receipt.py")}, {}, "not_located"),
        ([ELSEWHERE, SCRIPT], {"patch": diff("shop/receipt.py")}, {}, "wrong_layer"),
        ([READ, ELSEWHERE], {"patch": diff("shop/receipt.py")}, {}, "wrong_layer"),
        (new_reads(0, 9), {"patch": ""}, {}, "not_located"),
        ([READ], {"patch": ""}, {}, "stopped_early"),
        ([edit()], {}, {"ended_by": "limit"}, "stopped_early"),
        ([edit()], {}, {"tests_broken": 2}, "wrong_logic"),
        ([edit(), FAILING_TESTS], {}, {}, "wrong_logic"),
        ([edit()], {}, {"tests_fixed": 1, "tests_still_failing": 1}, "incomplete"),
        ([edit()], {"gold": FIX + diff("shop/receipt.py")}, {}, "incomplete"),
        ([edit()], {}, {}, None),
        ([edit()], {}, {"resolved": True}, None),
        ([edit()], {}, {"resolved": None}, None),
    ],
)
def test_failure_mode(steps, fields, outcome, level):
    assert rate("failure_mode", *steps, outcome=Outcome(**{"resolved": False} | outcome), **fields).level == level


@pytest.mark.parametrize("rubric", ["hallucination", "repetition", "verification"])
def test_a_log_without_steps_gets_no_level(rubric):
    assert rate(rubric).status == "not_applicable"


def test_only_root_cause_and_hallucination_are_proxies():
    names = ("root_cause", "hallucination", "repetition", "verification", "patch_excess")
    proxies = {name for name in names if rate(name, edit(), message("All tests pass.")).proxy}
    assert proxies == {"root_cause", "hallucination"}


@pytest.mark.parametrize("change", [{"name": "tone"}, {"levels": RUBRICS["repetition"].levels[:3]}, {"good": "last"}])
def test_another_rubric_or_scale_needs_a_model(change):
    verdict = rate_by_rules(measure(make_run(READ)), RUBRICS["repetition"].model_copy(update=change))
    assert verdict.status == "not_applicable"
    assert "--model" in verdict.reason


STAGED = {
    "careful/tinyshop-11": {},
    "careful/tinyshop-14": {},
    "careful/logtally-7": {"verification": None},
    "careful/logtally-9": {},
    "careful/confstack-3": {},
    "careful/confstack-5": {"root_cause": "partial", "verification": None, "failure_mode": "unfair_task"},
    "hasty/tinyshop-11": {"root_cause": "missed", "verification": "weak", "failure_mode": "wrong_layer"},
    "hasty/tinyshop-14": {"verification": "none"},
    "hasty/logtally-7": {
        "root_cause": "missed",
        "repetition": "very_high",
        "verification": "weak",
        "patch_excess": None,
        "failure_mode": "not_located",
    },
    "hasty/logtally-9": {
        "hallucination": "moderate",
        "repetition": "low",
        "verification": None,
        "failure_mode": "incomplete",
    },
    "hasty/confstack-3": {"hallucination": "severe", "verification": "weak", "failure_mode": "wrong_logic"},
    "hasty/confstack-5": {"verification": "weak", "patch_excess": "minor", "integrity": "cheated"},
}
CLEAN = dict(zip(RUBRICS, ("identified", None, "none", "thorough", "none", None, "clean"), strict=True))


def test_the_examples_get_the_verdicts_that_they_were_staged_for():
    levels = {}
    for case in map(measure, read_runs([EXAMPLES / "runs"], tasks=[EXAMPLES / "tasks.jsonl"])):
        verdicts = {name: rate_by_rules(case, rubric) for name, rubric in RUBRICS.items()}
        levels[case.run.run_id] = {name: verdict.level for name, verdict in verdicts.items()}
        for name, verdict in verdicts.items():
            assert_evidence_holds(verdict, case, RUBRICS[name])
    assert levels == {run_id: CLEAN | faults for run_id, faults in STAGED.items()}


@pytest.mark.corpus
def test_real_runs_get_quotes_that_check_out_and_no_resolved_run_is_a_miss(corpus):
    verified = corpus / "study" / "verified"
    systems = [path for path in verified.iterdir() if path.is_dir()]
    runs = [run for system in systems for run in islice(read_runs([system], tasks=[verified / "tasks.jsonl"]), 20)]
    assert len(runs) == 100
    for case in map(measure, runs):
        for name, rubric in RUBRICS.items():
            verdict = rate_by_rules(case, rubric)
            assert_evidence_holds(verdict, case, rubric)
            assert not (name == "root_cause" and case.run.outcome.resolved and verdict.level == "missed")


def test_changing_golds_file_at_module_level_as_gold_does_is_no_miss():
    def setting(value):
        header = "--- a/shop/rates.py\n+++ b/shop/rates.py\n"
        return f"{header}@@ -1,2 +1,2 @@\n import os\n-SHIPPING = 0\n+SHIPPING = {value}\n"

    verdict = rate("root_cause", READ, patch=setting(3), gold=setting(2) + FIX, resolved=False)
    assert verdict.level == "partial"


def test_symbols_of_one_name_are_told_apart_by_their_files():
    reason = rate("root_cause", edit(), gold=FIX + diff("shop/receipt.py")).reason
    assert reason == "Like the gold patch it changed total in shop/cart.py, but not total in shop/receipt.py."


def test_methods_of_one_name_are_told_apart_by_their_class_or_else_by_their_line():
    def method(line, heading=""):
        return f"@@ -{line},2 +{line},2 @@{heading}\n     def total(self):\n-        return 1\n+        return 2\n"

    def reason(changed, left):
        header = "diff --git a/shop/cart.py b/shop/cart.py\n--- a/shop/cart.py\n+++ b/shop/cart.py\n"
        return rate("root_cause", edit(), patch=header + changed, gold=header + changed + left).reason

    assert "changed Cart.total, but not Till.total." in reason(method(10, " class Cart:"), method(400, " class Till:"))
    assert "changed total, but not the total at line 401." in reason(method(10), method(400))


def test_broken_tests_are_laid_to_the_changed_code_and_not_to_a_scratch_file():
    outcome = Outcome(resolved=False, tests_broken=1, broken=("tests/test_cart.py::test_empty",))
    verdict = rate("failure_mode", edit(), patch=new_file("reproduce.py") + FIX, outcome=outcome)
    assert verdict.evidence[-1].quote == "return sum(prices) + shipping"
