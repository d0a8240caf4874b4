"""Commands that look like edits and are none, and edits whose place the log does not give."""

import pytest

from judge.judging.rubrics import load_rubrics
from judge.judging.rules import rate_by_rules
from judge.measure import measure
from judge.process.actions.classify import trace_steps
from judge.records import Step, ToolCall
from tests.builders import make_run, shell
from tests.patch.making import diff
from tests.process.helpers import FAILED, PASSED, edit, facts, view

SED = "sed -i 's/sum(prices)/add(prices)/' shop/cart.py"
OLD, NEW = "    return sum(prices)\n", "    return add(prices)\n"
CHANGE = edit("total = 0", "total = 1")


def powershell(text):
    call = ToolCall(tool="shell", kind="shell", text=text, shell="powershell")
    return Step(number=0, call=call, output="", exit_code=0)


@pytest.mark.parametrize(
    "steps",
    [
        [shell(f"{SED} && git diff")],
        [shell(SED), shell("cd /testbed && git diff shop/cart.py")],
        [shell(SED), shell("git diff", diff("shop/tax.py", "a\n", "b\n"))],
        [shell("perl -pi -e 's/a/b/' shop/cart.py"), shell("git diff --stat")],
        [shell(SED), shell("cat shop/cart.py", "return total(prices)")],
        [shell(SED), shell("grep -n 'add' shop/cart.py", "", 1)],
        [shell(SED), shell("grep -n return shop/cart.py", f"2:{OLD}")],
        [shell(SED), view("/testbed/shop/cart.py", (1, 5), OLD)],
        [shell(SED.replace("'s/", "'9s/")), shell("nl -ba shop/cart.py | sed -n 9p", "9\tpass")],
    ],
)
def test_a_sed_that_is_shown_to_have_matched_nothing_is_no_edit(steps):
    first = measure(make_run(*steps)).facts.actions[0]
    assert (first.edited, first.production_edit, first.failed) == ((), False, True)


@pytest.mark.parametrize(
    "steps",
    [
        [shell(SED)],
        [shell(SED), shell("cat shop/cart.py", NEW)],
        [shell(SED), shell("head -1 shop/cart.py", "import math")],
        [shell(SED), shell("cat shop/cart.py", "import math\n[900 lines truncated]")],
        [shell(SED), shell("cat shop/tax.py", OLD)],
        [shell(SED), shell("grep -v add shop/cart.py", "", 1)],
        [shell(SED), shell("git diff", diff("shop/cart.py", OLD, NEW))],
        [shell(SED), shell("git diff --cached")],
        [shell(SED), shell("git diff shop/tax.py")],
        [shell(SED), shell("git diff > /tmp/fix.diff")],
        [shell(f"{SED} && git commit -qam Fix"), shell("git diff")],
        [shell(f"git diff && {SED}")],
        [shell(SED.replace("'s/", "'9s/")), shell("sed -n 2p shop/cart.py", OLD)],
        [shell(r"sed -i 's/\(sum\)/f\1/' shop/cart.py"), shell("cat shop/cart.py", "fsum(prices)")],
        [edit("add(prices)", "sum(prices)"), shell(SED), shell("git diff")],
        [shell(SED), shell("git show HEAD:shop/cart.py", OLD)],
        [shell(SED), shell("awk 'NR>=1 {print $1}' shop/cart.py", "return")],
        [shell(SED), shell("cat shop/cart.py", "Output too large (80KB). Preview:\nimport math")],
        [shell(SED), shell("cat shop/cart.py", "import math\n[Showing lines 500-2500 of 2500.]")],
        [shell(SED), shell("cat shop/cart.py", "cat: shop/cart.py: Permission denied", 1)],
        [shell(SED), shell("git -C /other diff")],
        [shell(SED), shell("git diff", "diff --git a/shop b/shop\n-Subproject commit 1a\n+Subproject commit 1a-dirty")],
        [shell(f"{SED} || git diff")],
        [shell(f"{SED}; git diff &")],
        [shell('sed -i "s/VERSION/`cat version`/" shop/cart.py'), shell("cat shop/cart.py", "v = 3")],
        [shell("sed -i 's/a - b/a — b/' shop/cart.py"), shell("cat -A shop/cart.py", "a M-bM-^@M-^T b$")],
        [shell("sed -i 's/None/\"letmein9\"/' shop/cart.py"), shell("cat shop/cart.py", 'password = "[REDACTED]"')],
        *(
            [shell(SED.replace("shop/cart.py", files)), shell("git diff", diff("shop/cart.py", OLD, NEW))]
            for files in ("shop/car?.py", "shop/[c]art.py", "shop/{cart,tax}.py")
        ),
    ],
)
def test_any_other_sed_is_an_edit(steps):
    assert facts(*steps).last_edit == next(at for at, step in enumerate(steps, 1) if "sed -i" in step.call.text)


def test_a_sed_whose_line_a_later_one_moves_is_an_edit():
    script = "sed -i '9s/sum/add/' shop/cart.py; sed -i 1d shop/cart.py; sed -n 9p shop/cart.py"
    assert len(trace_steps(make_run(shell(script, "pass")))[1]) == 2


@pytest.mark.parametrize(
    ("away", "back"),
    [
        ("cp shop/cart.py /tmp/fixed.py && git checkout shop/cart.py", "cp /tmp/fixed.py shop/cart.py"),
        ("mv shop/cart.py shop/cart.py.bak; git restore shop/cart.py", "mv shop/cart.py.bak shop/cart.py"),
        ("cp shop/cart.py /tmp/a.py; git show HEAD:shop/cart.py > shop/cart.py", "cp /tmp/a.py shop/cart.py"),
        ("git diff > /tmp/fix.diff && git checkout .", "git apply /tmp/fix.diff"),
        ("git diff > /tmp/fix.diff && git apply -R /tmp/fix.diff", "patch -p1 < /tmp/fix.diff"),
    ],
)
def test_setting_the_fix_aside_and_restoring_it_is_no_edit(away, back):
    steps = CHANGE, shell("pytest", PASSED), shell(away), shell("pytest", FAILED, 1), shell(back)
    patch = diff("shop/cart.py", "total = 0\n", "total = 1\n")
    process = facts(*steps, patch=patch)
    assert (process.last_edit, process.passed_after_last_edit, process.undone_edits) == (1, True, 0)
    assert facts(*steps[:-1], patch=patch).last_edit == 3


def test_restoring_a_copy_is_an_edit_only_if_the_file_has_changed_since():
    save, restore = shell("cp shop/cart.py /tmp/cart.py"), shell("cp /tmp/cart.py shop/cart.py")
    assert facts(save, restore).last_edit is None
    assert facts(save, CHANGE, restore).last_edit == 3


def test_a_rebuilt_patch_does_not_lose_the_edits_that_a_restored_copy_holds():
    save, restore = shell("cp shop/cart.py /tmp/cart.py"), shell("cp /tmp/cart.py shop/cart.py")
    other = edit("rate = 0", "rate = 1", path="/testbed/shop/tax.py")
    patch = measure(make_run(CHANGE, save, edit("total = 1", "total = 2"), restore, other, patch=None)).facts.patch
    assert (patch.partial, patch.production_lines) == (True, None)


@pytest.mark.parametrize(
    "step",
    [
        powershell("Set-Content (Join-Path $root 'cart.py') 'total = 1'"),
        powershell("$file = Resolve-Path shop/cart.py; [IO.File]::WriteAllText($file, $text)"),
        powershell(r'"total = 1" | Out-File "$PSScriptRoot\shop\cart.py"'),
        shell('file=$(ls shop/*.py | head -1); echo "total = 1" > "$file"'),
        shell('sed -i s/0/1/ "shop/$NAME"'),
    ],
)
def test_a_write_to_a_computed_path_leaves_the_edits_unknown(step):
    case = measure(make_run(step, patch=None))
    process = case.facts.process
    assert process.unseen == "step 1 writes to a path that the log does not give"
    assert (process.checks, process.unrecognised_calls) == (None, 0)
    assert rate_by_rules(case, *load_rubrics(["verification"])).status == "undetermined"


@pytest.mark.parametrize(
    "step",
    [
        powershell(r'Set-Content "$env:TEMP\try.py" "print(1)"'),
        shell('dir=$(mktemp -d); echo "print(1)" > "$dir/try.py"'),
        shell('pytest > "$out"'),
        shell('echo done > "$results/run.log"'),
        shell("echo 'export {}' > 'app/routes/$id.tsx'"),
    ],
)
def test_other_paths_with_a_dollar_sign_hide_nothing(step):
    assert facts(step).unseen is None


@pytest.mark.parametrize("step", [shell("ls; " * 13_000 + SED), powershell("ls; " * 7_000 + SED)])
def test_a_command_past_the_limits_leaves_the_edits_unknown(step):
    assert facts(step).unseen == "step 1 has a command that is too long to be read whole"
