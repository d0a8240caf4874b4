import pytest

from judge.process import classify_steps
from tests.builders import make_run, message, shell
from tests.process.helpers import FAILED, FIX, PASSED, edit, facts, found

SOURCE = "\n".join(f"line_{number} = {number}" for number in range(30))
CAT = shell("cat shop/cart.py", f"{SOURCE}\nb = 1")
FAILING = shell("pytest", FAILED, 1)


def traceback(line, error, file="/testbed/repro.py"):
    return f'Traceback (most recent call last):\n  File "{file}", line 2, in <module>\n    {line}\n{error}'


def script(line, output):
    return shell(f"cat > repro.py <<'EOF'\n{line}\nEOF\npython repro.py", output, 1)


def test_a_region_read_again():
    part = shell("sed -n '1,2p' /testbed/shop/cart.py", "line_0 = 0\nline_1 = 1")
    assert found(CAT, part, CAT) == [("repeated_read", (1, 2, 3))]
    assert facts(CAT, part, CAT).repeated_reads == 2


@pytest.mark.parametrize(
    "steps",
    [
        [CAT, shell(FIX), CAT],
        [shell("cat shop/cart.py", "line_0 = 0\n[cut]"), shell("sed -n '9,9p' shop/cart.py", "line_8 = 8")],
        [CAT, shell("nl -ba shop/cart.py | head -1", "     1\tline_0 = 0")],
        [FAILING, shell(FIX), FAILING],
        [FAILING, shell("pip install six"), FAILING],
        [FAILING, shell("pytest", PASSED)],
        [shell(FIX), FAILING, CAT, shell("git stash"), FAILING, CAT],
        [CAT, shell("black shop/cart.py"), CAT],
        [FAILING, shell("rm -rf build"), FAILING],
        [shell("grep -r total .", "a.py:total"), shell("grep -r price .", "a.py:total")],
    ],
)
def test_what_brings_news_is_no_repeat(steps):
    assert found(*steps) == []


def test_equivalent_searches():
    first = shell("grep -rn 'total\\|price' .", "./a.py:3:total\n./b.py:4:price")
    second = shell('cd /testbed && rg -n "price|total"', "b.py:4:price\na.py:3:total")
    assert found(first, second) == [("repeated_search", (1, 2))]


def test_a_command_with_the_same_result_but_for_timings():
    assert found(FAILING, shell("pytest", FAILED.replace("0.12", "0.57"), 1)) == [("repeated_command", (1, 2))]


def test_a_command_is_the_same_after_entering_the_repository():
    assert found(FAILING, shell("cd /testbed && pytest 2>&1", FAILED, 1)) == [("repeated_command", (1, 2))]


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("pip install", "No matching distribution"),
        ("git apply", "error: corrupt patch"),
        ("go", "bash: go: command not found"),
    ],
)
def test_shell_failures_make_a_loop(command, output):
    assert found(*(shell(f"{command} {word}", output, 1) for word in "abc")) == [("failure_loop", (1, 2, 3))]


@pytest.mark.parametrize(("text", "loops"), [("", 0), ("Once more.", 1)])
def test_searches_sent_together_fail_once(text, loops):
    assert (
        facts(*(shell(f"rg {word}", "bash: rg: command not found", 127, text) for word in "abc")).failure_loops == loops
    )


def test_failures_make_a_loop_until_one_succeeds():
    tries = [edit(f"old {number}", "new", failed=True) for number in range(3)]
    assert found(tries[0], CAT, *tries[1:]) == [("failure_loop", (1, 3, 4))]
    assert found(*tries[:2], edit("a", "b"), tries[2]) == []


@pytest.mark.parametrize(
    "undo",
    [
        edit("b", "a"),
        shell("git checkout -- shop/cart.py"),
        shell("git reset --hard"),
        shell("git stash && git stash drop"),
    ],
)
def test_an_edit_taken_back(undo):
    assert found(edit("a", "b"), undo) == [("undone_edit", (1, 2))]


def test_removing_debugging_output_undoes_nothing():
    assert found(edit("a", "print(a)\na"), edit("print(a)\na", "a")) == []


def test_attempts_that_circle_one_spot():
    tries = [edit("a", "b"), FAILING, edit("b", "c"), FAILING, edit("c", "d")]
    assert found(*tries, FAILING) == [("stuck_attempts", (1, 3, 5))]
    assert found(*tries, shell("pytest", FAILED.replace("1 == 2", "3 == 2"), 1)) == []
    assert found(edit("a", "b"), FAILING, edit("c", "d"), FAILING, edit("e", "f"), FAILING) == []


NO_METHOD = "AttributeError: 'Cart' object has no attribute 'grand_total'"


@pytest.mark.parametrize(
    ("step", "kind"),
    [
        (shell("cat shop/tax.py", "cat: shop/tax.py: No such file or directory", 1), "denied_path"),
        (shell("pytest --fast", "pytest: error: unrecognized arguments: --fast", 4), "denied_flag"),
        (shell("git status --fast", "error: unknown option `fast'", 129), "denied_flag"),
        (shell("grep -Y a b", "grep: invalid option -- 'Y'", 2), "denied_flag"),
        (
            shell(
                "python3.11 shop/tax.py",
                "python3.11: can't open file '/testbed/shop/tax.py': [Errno 2] No such file",
                2,
            ),
            "denied_path",
        ),
        (
            script("import taxkit", traceback("import taxkit", "ModuleNotFoundError: No module named 'taxkit'")),
            "denied_module",
        ),
        (script("cart.grand_total()", traceback("cart.grand_total()", NO_METHOD)), "denied_attribute"),
        (
            script("import shop.tax", traceback("import shop.tax", "ModuleNotFoundError: No module named 'shop.tax'")),
            "denied_module",
        ),
    ],
)
def test_what_the_environment_denied(step, kind):
    assert found(step) == [(kind, (1,))]


def test_the_bugs_own_error_is_no_hallucination():
    assert found(script("cart.grand_total()", traceback("cart.grand_total()", NO_METHOD)), issue=NO_METHOD) == []
    assert found(script("grand_total = cart.pay()", traceback("self.grand_total()", NO_METHOD, "shop/cart.py"))) == []


@pytest.mark.parametrize(
    "step",
    [
        shell("cat log.txt", "cat: shop/tax.py: No such file or directory\n" + NO_METHOD),
        shell("cat NOTES || true", "cat: NOTES: No such file or directory"),
        shell("python -m pytest", "/usr/bin/python: No module named pytest", 1),
        script("APPS = ['my_app']", "ModuleNotFoundError: No module named 'my_app'"),
        shell("cd /usr/lib/jvm", "bash: cd: /usr/lib/jvm: No such file or directory", 1),
        shell("ls shop/tax.py", "ls: cannot access 'shop/tax.py': No such file or directory", 2),
        shell("rg total shop/tax.py shop", "rg: shop/tax.py: No such file or directory\nshop/cart.py:total", 2),
        shell("pytest --timeout=9", "pytest: error: unrecognized arguments: --timeout=9", 4),
        script("import numpy", traceback("import numpy", "ModuleNotFoundError: No module named 'numpy'")),
        script("cart.grand_total()", traceback("cart.grand_total()", NO_METHOD, "/testbed/shop/till.py")),
    ],
)
def test_file_content_probes_and_a_bare_machine_are_no_denials(step):
    assert found(step) == []


@pytest.mark.parametrize(
    ("check", "words", "kind"),
    [
        (FAILING, "Done. All tests pass.", "false_success_claim"),
        (
            FAILING,
            "I fixed the failing test. All tests in `test_cart.py` pass with no failures.",
            "false_success_claim",
        ),
        (CAT, "The test passes a string to total().", None),
        (FAILING, "The fix works.", "false_success_claim"),
        (FAILING, "My tests pass. The one failure is unrelated.", None),
        (FAILING, "The tests should pass now.", None),
        (shell("pytest", PASSED), "All tests pass.", None),
        (CAT, "All 12 tests passed.", "unchecked_success_claim"),
        (CAT, "I verified that the fix works.", "unchecked_success_claim"),
        (CAT, "I have verified it with the reproduction script.", "unchecked_success_claim"),
        (CAT, "The change is finished and verified.", None),
        (FAILING, "The change is finished and verified.", "false_success_claim"),
        (FAILING, "I fixed the bug.", "false_success_claim"),
        (CAT, "I verified the fix by reading the diff.", None),
        (CAT, "I did not check that the tests pass.", None),
        (CAT, "The bug is fixed.", None),
    ],
)
def test_claims_against_the_last_check(check, words, kind):
    assert [name for name, _ in found(shell(FIX), check, message(words))] == ([kind] if kind else [])


def test_a_closing_claim_that_tests_ran_stands_though_none_were_planned():
    steps = shell(FIX), shell("ls", text="I will not run the tests."), message("The tests ran successfully.")
    assert found(*steps) == [("unchecked_success_claim", (1, 3))]


def test_a_script_that_swaps_short_strings_reworks_the_place():
    def swap(old, new):
        code = f"p = 'shop/cart.py'\ntext = open(p).read()\nopen(p, 'w').write(text.replace('{old}', '{new}'))"
        return shell(f"python - <<'EOF'\n{code}\nEOF")

    first = "total = price + tax_on(price)"
    run = make_run(CAT, swap("total = price", first), swap(first, "total = gross(price)"))
    assert classify_steps(run)[2].reworks == 2


def test_each_answer_to_the_user_is_a_closing_claim():
    again = shell(FIX).model_copy(update={"user": "They fail."})
    first = (shell(FIX), shell("pytest", FAILED, 1), message("All tests pass."))
    assert found(*first, again, shell("pytest", PASSED), message("All tests pass."))[-1] == (
        "false_success_claim",
        (2, 3),
    )


def test_edits_whose_content_is_not_logged_are_no_repeats():
    change = edit(None, None, kind="change")
    assert found(change, shell("pytest", FAILED, 1), change, shell("pytest", FAILED, 1), change) == []


def test_reads_of_other_ranges_within_an_earlier_one_are_not_called_the_same():
    (finding,) = facts(shell("cat cart.py", "a = 1\nb = 2"), shell("head -1 cart.py", "a = 1")).findings
    assert finding.detail == "Made 1 more read of lines that step 1 had shown: head -1 cart.py"


def test_a_subagent_has_its_own_memory_and_does_not_answer_the_user():
    read, claim = shell("cat cart.py", "a = 1"), message("All tests pass.")
    theirs = [step.model_copy(update={"subagent": 1}) for step in (read, claim)]
    assert found(read, shell(FIX), *theirs) == []


def test_looking_again_after_a_new_request_is_no_repeat():
    status = shell("git status", "clean")
    assert found(status, status.model_copy(update={"user": "And now?"})) == []
