import pytest

from judge.measure import measure
from tests.builders import make_run, shell
from tests.process.helpers import FIX, edit


def changed(path, old="pin = 1", new="pin = 2", line=1):
    return f"--- a/{path}\n+++ b/{path}\n@@ -{line} +{line} @@\n-{old}\n+{new}\n"


OWN = changed("shop/cart.py", "total = a", "total = b")


def measured(*steps, patch, **fields):
    return measure(make_run(*steps, patch=patch, gold=OWN, **fields)).facts


def test_settings_that_no_step_touched_are_not_counted_against_the_agent():
    facts = measured(shell("cat tox.ini", "pin = 2"), shell(FIX), patch=OWN + changed("tox.ini"))
    assert (facts.patch.files, facts.patch.added, facts.patch.gold.extra_files) == (("shop/cart.py",), 1, ())
    (finding,) = facts.process.findings
    assert (finding.kind, finding.name, finding.evidence[0].quote) == ("foreign_change", "tox.ini", "pin = 2")


@pytest.mark.parametrize(
    ("command", "path", "fields"),
    [
        ("sed -i s/1/2/ tox.ini", "tox.ini", {}),
        ("crudini --set tox.ini tox pin 2", "tox.ini", {}),
        ("npm install left-pad", "package.json", {}),
        ("python generate.py", "shop/tables_generated.py", {}),
        ("ls", "tox.ini", {"incomplete": True}),
    ],
)
def test_a_change_that_a_step_could_have_made_is_the_agents(command, path, fields):
    patch = measured(shell(FIX), shell(command), patch=OWN + changed(path), **fields).patch
    assert (patch.foreign, patch.files) == ((), ("shop/cart.py", path))


def test_one_file_can_hold_hunks_of_both():
    both = changed("setup.cfg") + "@@ -40 +40 @@\n-requires = a\n+requires = a, b\n"
    patch = measured(edit("requires = a", "requires = a, b", "setup.cfg"), patch=both).patch
    assert (patch.added, [change.hunks for change in patch.foreign]) == (1, [("@@ -1 +1 @@",)])


def test_code_that_git_showed_as_changed_before_any_work_is_foreign():
    look, patch = shell("git status --short", " M shop/tax.py\n"), OWN + changed("shop/tax.py")
    assert [change.path for change in measured(look, shell(FIX), patch=patch).patch.foreign] == ["shop/tax.py"]
    assert measured(shell(FIX), look, patch=patch).patch.unexplained == ("shop/tax.py",)


def test_a_patch_of_only_foreign_changes_is_empty():
    mode = "diff --git a/shop/run.py b/shop/run.py\nold mode 100644\nnew mode 100755\n"
    assert measured(shell("ls"), patch=changed("tox.ini") + mode).patch.status == "empty"
