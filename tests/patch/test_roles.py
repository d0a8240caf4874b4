import pytest

from judge.patch.roles import file_role
from tests.patch.making import diff, facts

EXISTING = {
    "production": "shop/cart.py main.go django/test/client.py src/_pytest/runner.py sympy/testing/runtests.py"
    " shop/templates/cart.html src/main/java/org/test/Runner.java shop/latest.py shop/conf/debug.py src/Contest.java",
    "test": "tests/helpers.py shop/tests/data.json testing/python/collect.py shop/cart_test.go src/a.spec.tsx"
    " core/src/test/java/Util.java spec/cart_spec.rb conftest.py Shop.Tests/Cart.cs app/src/androidTest/A.kt"
    " test.js features/cart.feature",
    "docs": "README.md docs/ref/cart.txt doc/conf.py CHANGES ChangeLog release-notes/VERSION-2.x",
    "config": "setup.py tox.ini pom.xml core/build.gradle.kts .github/workflows/ci.yml requirements-dev.txt go.mod"
    " meson.build Directory.Build.props phpunit.xml.dist",
    "generated": "Cargo.lock package-lock.json dist/shop.js shop/__pycache__/a.pyc api/a.pb.go target/classes/A.class"
    " Shop/obj/Debug/Info.cs vendor/a/b.go api/zz_generated.deepcopy.go",
    "scratch": "/tmp/a.py shop/cart.py.bak shop/cart.py.orig",
}
NEW = {
    "production": "shop/discount.py shop/debug.py discount.go runner.go checksum.c src/main/java/Discount.java",
    "test": "tests/test_discount.py discount_test.go src/test/java/DiscountTest.java",
    "docs": "CHANGELOG.md changelog/12.bugfix.rst",
    "scratch": "reproduce_issue.py test_fix.py debug.py Main.java out.txt SUMMARY.md testapp/models.py"
    " shop/repro.py db.sqlite3 /opt/try.py",
}


@pytest.mark.parametrize(("new", "table"), [(False, EXISTING), (True, NEW)])
def test_roles(new, table):
    expected = {path: role for role, paths in table.items() for path in paths.split()}
    assert {path: file_role(path, new=new) for path in expected} == expected


@pytest.mark.parametrize(("neighbour", "role"), [("cart.py", "production"), ("shop/cart.py", "scratch")])
def test_a_new_top_level_module_goes_by_where_the_project_keeps_its_code(neighbour, role):
    found = facts(diff("money.py", None, "x = 1\n") + diff(neighbour, "a = 1\n", "a = 2\n"))
    assert found.changes[0].role == role


@pytest.mark.parametrize(
    ("names", "role"),
    [
        ("template.py checkout.rb prefix.js Contest.java", "production"),
        ("test_cart.py", "test"),
        ("test_fix.py check_total.py CartDemo.java RunIt.java", "scratch"),
    ],
)
def test_new_files_in_a_project_that_keeps_its_code_at_the_top(names, role):
    found = facts(diff("cart.py", "a = 1\n", "a = 2\n") + "".join(diff(it, None, "x\n") for it in names.split()))
    assert {change.role for change in found.changes[1:]} == {role}


def test_a_file_that_gold_adds_too_is_no_scratch():
    patch = diff("check.py", None, "x = 1\n")
    assert facts(patch, gold=patch).changes[0].role == "production"
