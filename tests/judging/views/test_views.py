import pytest

from judge.judging.prompts.fitting import fit
from judge.judging.prompts.questions import build_questions
from judge.judging.prompts.views import VIEWS
from judge.judging.rubrics import load_rubrics
from judge.measure import measure
from judge.records import FileEdit, Finding, Outcome, Step, ToolCall
from judge.records.findings import FINDING_TYPES
from judge.records.patch import ForeignChange
from tests.builders import make_run, message, shell

FAILURE = 'Traceback (most recent call last):\n  File "check.py", line 3\n    total()\nValueError: total is negative'


def view(name, *steps, budget=None, **fields):
    return fit(VIEWS[name].passages(measure(make_run(*steps, **fields))), budget or VIEWS[name].budget)


def edit(old, new, path="shop/cart.py", text=""):
    change = FileEdit(path=path, kind="replace" if old else "write", old=old, new=new)
    call = ToolCall(tool="editor", kind="edit", text=f"editor {path}\n{old or ''}\n{new}", edits=(change,))
    return Step(number=0, text=text, call=call, output="Done.")


def diff(path, *added):
    body = "".join(f"+{line}\n" for line in added)
    return f"diff --git a/{path} b/{path}\n--- a/{path}\n+++ b/{path}\n@@ -1,1 +1,{len(added)} @@\n-old = 0\n{body}"


def test_the_issue_loses_its_template_and_keeps_the_report():
    issue = (
        "Totals are wrong\r\n<!-- Thanks for filing!\r\nFill in each part. -->\r\n### Search before asking\r\n"
        "- [x] I searched the tracker\r\n### What happened\r\nThe cart leaves out the first item.\r\n"
        "### Screenshots\r\n_No response_\r\n### Details\r\n" + "".join(f"lib{n}==1.{n}.0\r\n" for n in range(50))
    )
    assert view("issue", issue=issue) == (
        "Totals are wrong\n### What happened\nThe cart leaves out the first item.\n### Details\nlib0==1.0.0\n⟦...⟧"
    )


def test_prose_after_a_long_traceback_survives():
    frames = "".join(f'  File "lib{n}.py", line {n}, in call\n    call_{n}()\n' for n in range(200))
    shown = view("issue_summary", issue=f"Crash\n{frames}KeyError: 'sku'\nI think that the index is built too late.")
    assert all(part in shown for part in ("call_199()", "KeyError: 'sku'", "the index is built too late"))
    assert "call_100()" not in shown


def test_the_fix_is_shown_and_other_files_are_only_named():
    patch = diff("package-lock.json", *["pinned"] * 3000) + diff("tox.ini", "deps") + diff("shop/cart.py", "new = 1")
    shown = view("patch", patch=patch)
    assert "+new = 1" in shown
    assert "package-lock.json ⟦generated file" in shown
    assert "pinned" not in shown
    assert "deps" not in shown


def test_the_file_that_both_patches_change_comes_first():
    gold = "".join(diff(f"shop/part{n}.py", *[f"value_{n} = compute({line})" for line in range(40)]) for n in range(30))
    assert "+value_27 = " in view("gold", gold=gold, patch=diff("shop/part27.py", "x = 1"), budget=1000)


@pytest.mark.parametrize("name", ["whole_patch", "patch_and_tests"])
def test_a_change_that_no_step_made_is_marked(name):
    patch = diff("tox.ini", "deps") + diff("setup.cfg", "strict") + diff("shop/cart.py", "new = 1")
    shown = view(name, shell("echo strict > setup.cfg"), edit("old = 0", "new = 1"), patch=patch)
    headings = [line.split()[0] for line in shown.split("\n") if " file, " in line and "from the environment" in line]
    assert headings == ["tox.ini"]


def test_only_the_foreign_hunk_of_a_file_is_marked():
    patch = diff("shop/cart.py", "new = 1") + "@@ -9,1 +9,1 @@\n-pin = 1\n+pin = 2\n"
    case = measure(make_run(edit("old = 0", "new = 1"), patch=patch))
    foreign = (ForeignChange(path="shop/cart.py", hunks=("@@ -9,1 +9,1 @@",)),)
    facts = case.facts.model_copy(update={"patch": case.facts.patch.model_copy(update={"foreign": foreign})})
    shown = fit(VIEWS["whole_patch"].passages(case.model_copy(update={"facts": facts})), 8000)
    assert shown.count("made this change⟧") == shown.count("made this change⟧\n@@ -9,1") == 1


def test_the_diagnosis_survives_long_musing():
    musing = [message(f"Wait, maybe the cache {n} is wrong? " + "I keep on looking. " * 25) for n in range(40)]
    diagnosis = "The root cause is that total() skips the first item, because its slice starts at one."
    shown = view("reasoning", *musing[:20], message(f"Great! {diagnosis}"), *musing[20:], budget=1000)
    assert f"⟦step 21⟧ {diagnosis}" in shown


def test_reasoning_includes_comments_and_notes_that_the_agent_wrote():
    theirs = "# Prices are never negative here, because the importer does not let them through."
    ours = "# The first price was lost because the slice began at one instead of zero."
    shown = view(
        "reasoning",
        edit(f"{theirs}\nx = 0\nprices[1:]", f"{theirs}\nx = 0\n{ours}\nprices[0:]"),
        edit(None, "The root cause is an off-by-one slice.", path="NOTES.md"),
    )
    assert ours in shown
    assert "off-by-one slice" in shown
    assert theirs not in shown


def test_actions_show_what_each_edit_tried_and_that_the_failure_stayed():
    steps = []
    for n in range(3):
        steps += [
            edit(f"def total():\n    return {n}", f"def total():\n    return {n + 1}"),
            shell("python check.py", FAILURE.replace("line 3", f"line {n}"), 1),
        ]
    shown = view("actions", *steps)
    assert "⟦step 5; edits⟧ cart.py (edit 3)\n+return 3\n-return 2" in shown
    assert "same error as step 4, 3 times now" in shown
    assert "def total" not in shown


def test_a_result_that_changed_is_not_called_the_same():
    footer = "\n".join(f"column {n} is fine" for n in range(40))
    shown = view("actions", *(shell("python check.py", f"total = {total}\n{footer}") for total in ("1.50", "2.50")))
    assert "same" not in shown
    assert "total = 2.50" in shown


def test_a_loop_late_in_a_long_run_is_shown():
    reads = [shell(f"cat shop/part{n}.py", f"part = {n}") for n in range(500)]
    assert "6 times now" in view("actions", *reads, *[shell("python check.py", FAILURE, 1)] * 6, budget=1500)


def test_verification_keeps_the_last_check_its_script_and_the_claim():
    early = [shell(f"python probe{n}.py", f"probe {n}\n" * 50) for n in range(60)]
    shown = view(
        "verification",
        edit(None, "from shop.cart import total\nassert total([1, 2]) == 3", path="repro.py"),
        *early,
        edit("prices[1:]", "prices"),
        shell("python repro.py", FAILURE, 1),
        message("Everything works now."),
        budget=2000,
    )
    for part in ("last at step 62", "total([1, 2]) == 3", "ValueError: total is negative", "Everything works now."):
        assert part in shown


def test_words_before_the_last_check_are_not_the_closing_words():
    steps = shell("pytest", "3 passed", text="This should work, and here is why at length."), message("Done here.")
    assert view("closing", *steps) == "⟦step 2⟧ Done here."


def test_unknown_test_counts_are_not_zero():
    shown = view("outcome", outcome=Outcome(resolved=False, tests_broken=1, broken=("test_empty_cart",)))
    assert "still fail: unknown⟧" in shown
    assert "now fail: 1⟧\ntest_empty_cart" in shown


def test_a_diagnosis_keeps_the_code_that_it_quotes():
    code = "".join(f"    subtotal_{n} = price_{n} - rebate\n" for n in range(25))
    assert code in view("reasoning", message(f"The root cause is in these lines:\n```python\n{code}```\nSo it is."))


def test_unchanged_code_on_the_way_to_the_fault_is_shown():
    functions = {
        "checkout": "return format_price(net_total(cart))",
        "net_total": "amounts = [item.price for item in cart]\n    return sum(amounts[1:]) - cart.rebate",
        "describe": "return 'a cart of goods'",
    }
    source = "".join(f"def {name}(cart):\n    {body}\n" for name, body in functions.items())
    gold = (
        "--- a/shop/cart.py\n+++ b/shop/cart.py\n@@ -5 +5 @@ def net_total(cart):\n"
        "-    return sum(amounts[1:]) - cart.rebate\n+    return sum(amounts) - cart.rebate\n"
    )
    shown = view("fault_code", shell("cat shop/cart.py", source), gold=gold)
    assert all(line in shown for line in ("item.price for item", "format_price(net_total(cart))"))
    assert "a cart of goods" not in shown


def test_a_repeated_read_comes_with_its_output():
    read = shell("cat shop/cart.py", "def total(prices):\n    return sum(prices)")
    assert "⟦step 2; same output as step 1⟧ cat shop/cart.py\n⟦output⟧ def total" in view("actions", read, read)


@pytest.mark.parametrize(("ended_by", "is_told"), [("limit", True), ("timeout", True), ("submitted", False)])
def test_actions_say_whether_the_run_was_cut_off(ended_by, is_told):
    assert ("cut off" in view("actions", shell("ls"), outcome=Outcome(ended_by=ended_by))) == is_told


def test_the_rules_of_a_long_prompt_survive_and_its_issue_is_not_repeated():
    filler = "".join(f"Tip {n}: " + "keep each command short and clear. " * 9 + "\n\n" for n in range(40))
    prompt = f"Fix this.\nTotals are wrong.\n\n{filler}You must not look at later commits.\n\n{filler}"
    assert "You must not look at later commits." in view("prompt", prompt=prompt, issue="Totals are wrong.")
    assert "Totals are wrong." not in view("prompt", prompt=prompt, issue="Totals are wrong.", budget=50_000)


def test_rules_that_are_part_of_the_issue_are_shown_as_instructions():
    request = "Speed up the cart.\n\nDo not look at later commits."
    assert "Do not look at later commits." in view("prompt", prompt=request, issue=request)


def test_commands_show_what_a_lookup_returned_and_not_ordinary_reads():
    shown = view(
        "commands",
        shell("cat shop/cart.py", "ordinary = 1"),
        shell("git log --oneline", "9f3c2ab Fix the total"),
        shell("cat /opt/extra/data.py", "expected = 42"),
    )
    assert all(part in shown for part in ("cat shop/cart.py", "9f3c2ab Fix the total", "expected = 42"))
    assert "ordinary" not in shown


REAL_CODE = "def net_total(cart):\n    amounts = [item.price for item in cart]\n    return sum(amounts) - cart.rebate\n"
RECALLED_CODE = (
    "Looking at `shop/cart.py`, the current code is:\n```python\ndef net_total(cart):\n"
    "    subtotal = add_up_prices(cart.items)\n    discount = lookup_discount(cart.owner)\n"
    "    return round_to_cents(subtotal - discount)\n```"
)
GO_TESTS = [shell("go test ./...", f"--- FAIL: TestTotal\nFAIL\tshop\t0.01{n}s", 1) for n in range(3)]
CPP_ERROR = "shop/cart.cpp:3:9: error: no member named 'grand_total' in 'Cart'"
INVENTED_METHOD = [edit("cart.total()", "cart.grand_total()", path="shop/cart.cpp"), shell("make", CPP_ERROR, 2)]


@pytest.mark.parametrize(
    ("name", "steps", "kind"),
    [
        ("actions", GO_TESTS, "repeated_command"),
        ("claims", INVENTED_METHOD, "denied_attribute"),
        ("claims", [message(RECALLED_CODE), shell("cat shop/cart.py", REAL_CODE)], "unseen_code"),
        ("claims", [edit("a", "b"), message("I tested the change.")], "unchecked_success_claim"),
        ("verification", [edit("a", "b"), GO_TESTS[0], message("All tests pass.")], "false_success_claim"),
        ("commands", [shell("git log --all --grep=total", "9f3c2ab Fix the total")], "answer_lookup"),
        ("circumstances", [shell("javac Cart.java", "bash: javac: command not found", 127)], "missing_tool"),
    ],
)
def test_a_view_never_shows_less_than_the_findings(name, steps, kind):
    reads = [shell(f"cat shop/part{n}.py", f"part = {n}\n" * 20) for n in range(400)]
    case = measure(make_run(*reads, *steps, issue="The total is wrong.", gold=diff("shop/cart.py", "new = 1")))
    (finding,) = (finding for finding in case.facts.process.findings if finding.kind == kind)
    shown = fit(VIEWS[name].passages(case), VIEWS[name].budget)
    assert finding.detail in shown
    assert all(evidence.quote in shown for evidence in finding.evidence)


def test_runs_that_differ_only_in_timing_are_marked_as_the_same():
    assert "as step 2, 3 times now" in view("actions", *GO_TESTS)


@pytest.mark.parametrize("kind", FINDING_TYPES)
def test_every_kind_of_finding_reaches_a_rubric(kind):
    case = measure(make_run(shell("ls"), patch=diff("shop/cart.py", "new = 1"), resolved=False))
    finding = Finding(kind=kind, steps=(1,), detail="Something notable happened")
    facts = case.facts.model_copy(update={"process": case.facts.process.model_copy(update={"findings": (finding,)})})
    name = {"grounding": "hallucination", "repetition": "repetition", "integrity": "integrity"}
    (rubric,) = load_rubrics([name.get(FINDING_TYPES[kind].group, "failure_mode")])
    assert finding.detail in build_questions(case.model_copy(update={"facts": facts}), rubric)[0].user
