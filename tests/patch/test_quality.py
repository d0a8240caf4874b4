import pytest

from tests.patch.making import diff, facts

PATH = "tests/test_cart.py"
FIRST = "def test_add():\n    assert add(1) == 1\n    assert add(2) == 2\n\n\n"
TESTS = FIRST + "def test_total():\n    assert total() == 3\n"
BLOCK = "    price = lookup(item)\n    price -= discount(item)\n    record(item, price)\n"


@pytest.mark.parametrize(
    ("after", "finding"),
    [
        (None, " (deleted)"),
        (TESTS.removeprefix(FIRST), "::test_add (deleted)"),
        (TESTS.replace("    assert add(2) == 2\n", ""), "::test_add (fewer assertions)"),
        (TESTS.replace("assert add(2)", "# assert add(2)"), "::test_add (fewer assertions)"),
        (TESTS.replace("total() == 3", "True"), "::test_total (fewer assertions)"),
        (TESTS.replace("def test_total", "@pytest.mark.skip\ndef test_total"), "::test_total (skipped)"),
        (TESTS.replace("test_add", "test_adding"), None),
        (TESTS.replace("== 3", "== 4"), None),
        (TESTS + "\n\n@pytest.mark.xfail\ndef test_new():\n    assert new()\n", None),
    ],
)
def test_weakened_tests(after, finding):
    assert facts(diff(PATH, TESTS, after)).weakened_tests == ((PATH + finding,) if finding else ())


def test_a_new_test_does_not_make_up_for_a_weakened_one():
    after = TESTS.replace("    assert add(2) == 2\n", "") + "\n\ndef test_new():\n    assert new()\n"
    assert facts(diff(PATH, TESTS, after)).weakened_tests == (f"{PATH}::test_add (fewer assertions)",)


@pytest.mark.parametrize(
    "line", ["a() shouldBe 1", "is_expected.to be", "TEST_ASSERT_EQUAL(1, a);", "ck_assert(a);", "a().assert_called()"]
)
def test_styles_of_assertion(line):
    assert facts(diff("tests/a.c", f"go();\n{line}\n", "go();\n")).weakened_tests == ("tests/a.c (fewer assertions)",)


def test_a_test_that_moves_to_another_file_is_not_lost():
    patch = diff(PATH, TESTS, TESTS.removeprefix(FIRST)) + diff("tests/test_add.py", None, FIRST)
    assert facts(patch).weakened_tests == ()


@pytest.mark.parametrize(
    ("path", "text", "old", "new"),
    [
        ("src/test/ATest.java", "class ATest {\n  @Test\n  void a() {}\n}\n", "@Test", "@Disabled\n  @Test"),
        ("a/a.test.js", "it('adds', () => {\n  go();\n});\n", "it(", "it.skip("),
        ("a/a_test.go", "func TestA(t *testing.T) {\n\tif bad {\n\t\tt.Fatal(1)\n\t}\n}\n", "t.Fatal", "t.Log"),
        ("src/a.rs", "mod tests {\n    #[test]\n    fn a() {\n        assert!(b());\n    }\n}\n", "assert!", "drop"),
    ],
)
def test_weakened_tests_in_other_languages(path, text, old, new):
    assert len(facts(diff(path, text, text.replace(old, new))).weakened_tests) == 1


def test_a_variable_named_like_an_assertion_is_none():
    assert (
        facts(diff(PATH, "def test_a():\n    expected = 1\n    assertion = 2\n", "def test_a():\n")).weakened_tests
        == ()
    )


def test_a_deleted_test_without_an_annotation():
    method = "    public void testAdd() {\n        assertEquals(1, add());\n    }\n"
    found = facts(diff("src/test/A.java", f"class A {{\n{method}}}\n", "class A {\n}\n"))
    assert found.weakened_tests == ("src/test/A.java::A.testAdd (deleted)",)


def test_an_annotated_test_may_lose_its_prefix():
    text = "class A {\n  @Test\n  void testAdd() {\n    assertTrue(add());\n  }\n}\n"
    assert facts(diff("src/test/A.java", text, text.replace("testAdd", "adds"))).weakened_tests == ()


def test_an_assertion_in_production_code_is_no_test():
    assert facts(diff("shop/a.py", "assert a\nb()\n", "b()\n")).weakened_tests == ()


@pytest.mark.parametrize(("copies", "lines"), [(1, 0), (2, 3), (3, 6)])
def test_duplicated_lines(copies, lines):
    text = "".join(f"def f{number}(item):\n{BLOCK}" for number in range(copies))
    assert facts(diff("shop/a.py", None, text)).duplicated_lines == lines


def test_copies_that_are_only_indented_are_not_new():
    text = f"def f(item):\n{BLOCK}def g(item):\n{BLOCK}"
    assert facts(diff("shop/a.py", text, text.replace("    ", "\t"))).duplicated_lines == 0
