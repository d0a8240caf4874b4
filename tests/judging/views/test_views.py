import pytest

from judge.judging.prompts.fitting import fit
from judge.judging.prompts.views import VIEWS
from judge.measure import measure
from judge.records import FileEdit, Outcome, Step, ToolCall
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
        "Totals are wrong\n### What happened\nThe cart leaves out the first item.\n### Details\nlib0==1.0.0\n[...]"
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
    assert "package-lock.json [generated file" in shown
    assert "pinned" not in shown
    assert "deps" not in shown


def test_the_file_that_both_patches_change_comes_first():
    gold = "".join(diff(f"shop/part{n}.py", *[f"value_{n} = compute({line})" for line in range(40)]) for n in range(30))
    assert "+value_27 = " in view("gold", gold=gold, patch=diff("shop/part27.py", "x = 1"), budget=1000)


def test_settings_that_the_agent_never_touched_are_marked():
    patch = diff("tox.ini", "deps") + diff("setup.cfg", "strict") + diff("shop/cart.py", "new = 1")
    assert "No command of the agent names tox.ini:" in view(
        "whole_patch", shell("echo strict > setup.cfg"), patch=patch
    )


def test_the_diagnosis_survives_long_musing():
    musing = [message(f"Wait, maybe the cache {n} is wrong? " + "I keep on looking. " * 25) for n in range(40)]
    diagnosis = "The root cause is that total() skips the first item, because its slice starts at one."
    shown = view("reasoning", *musing[:20], message(f"Great! {diagnosis}"), *musing[20:], budget=1000)
    assert f"[step 21] {diagnosis}" in shown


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
    assert "[step 5; edits cart.py (edit 3)] +return 3\n-return 2" in shown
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
    assert view("closing", *steps) == "[step 2] Done here."


def test_an_invented_name_is_shown_with_its_use_its_refutation_and_its_fate():
    shown = view(
        "claims",
        edit("sum(prices)", "prices.grand_sum()"),
        shell("python check.py", "AttributeError: 'list' object has no attribute 'grand_sum'", 1),
        patch=diff("shop/cart.py", "prices.grand_sum()"),
    )
    assert "[step 1; wrote] prices.grand_sum()" in shown
    assert "has no attribute 'grand_sum'" in shown
    assert "the final patch adds] +prices.grand_sum()" in shown


@pytest.mark.parametrize(
    ("observation", "claim", "beside"),
    [
        (shell("pytest", "1 failed, 3 passed in 0.1s", 1), "All the tests pass.", "1 failed, 3 passed"),
        (shell("grep -r round_up shop", "", 1), "The helper `round_up` does the rounding.", "[no output]"),
    ],
)
def test_a_claim_stands_beside_what_was_observed(observation, claim, beside):
    shown = view("claims", observation, shell("ls", "shop", text=claim), *[shell("git status")] * 3)
    assert shown.index(beside) < shown.index(claim)


def test_a_short_transcript_is_whole():
    assert view("transcript", shell("ls", "shop", text="Looking around.")) == (
        "[step 1] Looking around.\n[call] ls\n[output] shop"
    )


def test_unknown_test_counts_are_not_zero():
    shown = view("outcome", outcome=Outcome(resolved=False, tests_broken=1, broken=("test_empty_cart",)))
    assert "still fail: unknown]" in shown
    assert "now fail: 1]\ntest_empty_cart" in shown


def test_a_fruitless_search_for_a_name_that_the_patch_uses_is_shown():
    searches = shell("rg apply_rebate shop", exit_code=1), shell("rg other_name shop", exit_code=1)
    shown = view("claims", *searches, patch=diff("shop/cart.py", "total = cart.apply_rebate()"))
    assert "rg apply_rebate shop" in shown
    assert "cart.apply_rebate()" in shown
    assert "other_name" not in shown


def test_a_search_that_finds_only_the_agents_own_use_is_shown():
    patch, own = diff("shop/cart.py", "total = cart.apply_rebate()"), "shop/cart.py:9:    total = cart.apply_rebate()"
    assert own in view("claims", shell("grep -rn apply_rebate .", own), patch=patch)
    defined = f"{own}\nshop/base.py:4:    def apply_rebate(self):"
    assert "grep" not in view("claims", shell("grep -rn apply_rebate .", defined), patch=patch)


def test_a_diagnosis_keeps_the_line_that_it_blames_and_loses_long_code():
    words = "The root cause is this line:\n```\ntotal -= rebate\n```\nin\n```\n" + "x = 1\n" * 100 + "```"
    shown = view("reasoning", message(words))
    assert ("total -= rebate" in shown, "x = 1" in shown) == (True, False)
