import random

from judge.measure import measure
from judge.patch.diff import parse_diff
from tests.builders import make_run, shell
from tests.process.helpers import FIX, edit

CART = "import tax\n\n\ndef total(prices):\n    return sum(prices)\n"
READ = shell("cat shop/cart.py", CART)


def write(text, path="/testbed/shop/rates.py"):
    return edit(None, text, path, kind="write")


def rebuilt(*steps, **fields):
    return measure(make_run(*steps, **fields))


def test_edits_to_a_file_that_was_read_give_the_real_diff():
    case = rebuilt(READ, edit("sum(prices)", "sum(prices) + 1"), edit("+ 1", "+ tax.RATE"))
    assert case.run.patch.endswith(
        "@@ -2,4 +2,4 @@\n \n \n def total(prices):\n-    return sum(prices)\n+    return sum(prices) + tax.RATE\n"
    )
    patch = case.facts.patch
    assert (patch.rebuilt, patch.production_lines, patch.symbols) == (True, 2, ("shop/cart.py::total",))


def test_measuring_again_gives_the_same_case_and_the_run_as_given():
    run = make_run(READ, edit("import tax", "import vat"))
    case = measure(run)
    assert (case.run.as_given(), measure(case.run)) == (run, case)


def test_a_given_patch_is_kept_even_if_it_is_empty():
    assert rebuilt(write("RATE = 1\n"), patch="").facts.patch.status == "empty"


def test_files_that_were_removed_restored_or_outside_the_project_are_not_in_it():
    steps = (write("RATE = 1\n"), write("x\n", "/tmp/try.py"), write("x\n", "debug.py"), edit("a = 1", "a = 2"))
    patch = rebuilt(*steps, shell("rm debug.py && git checkout shop/cart.py")).facts.patch
    assert (patch.files, patch.changes[0].change, patch.added) == (("shop/rates.py",), "added", 1)


def test_overlapping_edits_to_an_unseen_file_count_each_line_once():
    first = edit("    total = sum(prices)\n", "    total = sum(prices) + 1\n")
    second = edit("    total = sum(prices) + 1\n    return total\n", "    total = sum(prices) + 2\n    return total\n")
    patch = rebuilt(first, second).facts.patch
    assert (patch.added, patch.removed) == (1, 1)


def test_a_patch_that_lacks_an_edit_has_no_totals():
    patch = rebuilt(write("RATE = 1\n"), shell(FIX)).facts.patch
    assert (patch.files, patch.partial, patch.added, patch.production_lines) == (("shop/rates.py",), True, None, None)
    assert rebuilt(shell(FIX)).facts.patch.status == "missing"
    assert rebuilt(shell("head -1 shop/cart.py", "import tax\n"), write("x\n", "shop/cart.py")).run.patch is None


def test_with_no_patch_and_no_root_new_source_files_are_production_code():
    steps = (write("fn total() {}\n", "/home/pat/shop/src/cart.rs"), write("x\n", "/home/pat/shop/repro.py"))
    case = rebuilt(*steps, root=None)
    assert [action.production_edit for action in case.facts.actions] == [True, False]
    assert case.facts.patch.files == ("src/cart.rs", "repro.py")
    assert (
        rebuilt(shell("mkdir src"), write("x\n", "src/cart.rs"), write("x\n", "server.py")).facts.process.last_edit == 3
    )


def test_the_patch_of_random_edits_turns_the_file_into_its_last_state():
    draw = random.Random(3)
    for _ in range(40):
        original = [f"value_{number} = {number}" for number in range(30)]
        lines, steps = list(original), [shell("cat shop/cart.py", "\n".join(original) + "\n")]
        for turn in range(4):
            at, new = draw.randrange(len(lines) - 3), [f"new_{turn}_{it} = 0" for it in range(draw.randint(1, 4))]
            by_text = edit("\n".join(lines[at : at + 3]), "\n".join(new))
            steps.append(draw.choice([by_text, edit(None, "\n".join(new), lines=(at + 1, at + 3))]))
            lines[at : at + 3] = new
        for hunk in reversed(parse_diff(rebuilt(*steps).run.patch).files[0].hunks):
            original[hunk.old_start - 1 : hunk.old_start - 1 + len(hunk.before)] = hunk.after
        assert original == lines
