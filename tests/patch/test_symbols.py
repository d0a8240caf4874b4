import pytest

from tests.patch.making import diff, facts, measured, symbols

TOP = "import a\n" * 9


def edit(before, old, new, path="shop/m.py", **options):
    return facts(diff(path, before, before.replace(old, new), **options))


def test_a_brace_that_the_diff_gives_to_a_neighbour_does_not_change_it():
    patch = (
        "--- a/src/A.java\n+++ b/src/A.java\n@@ -1,5 +1,9 @@\n class A {\n     void a() {\n         one();\n"
        "+    }\n+\n+    void b() {\n+        two();\n     }\n }\n"
    )
    assert symbols(facts(patch)) == {"A.b": "added"}


def test_a_rename_removes_one_symbol_and_adds_another():
    found = edit("def old():\n    return 1\n", "old", "new")
    assert (symbols(found), found.complexity_delta) == ({"old": "removed", "new": "added"}, 0)


def test_a_decorator_belongs_to_its_function_and_an_attribute_to_its_class():
    text = TOP + "class A:\n    size = 1\n\n    @cached(1)\n    def f(self):\n        pass\n"
    assert symbols(edit(text, "1", "2")) == {"A": "changed", "A.f": "changed"}


@pytest.mark.parametrize("lines_after", [1, 9])
def test_words_in_a_docstring_are_not_decisions(lines_after):
    text = TOP + 'def f():\n    """Start.\n' + "    Some more text.\n" * 6 + "    Middle.\n"
    found = edit(text + "    Some last text.\n" * lines_after + '    """\n', "Middle.", "Used if one value or two.")
    assert (symbols(found), found.complexity_delta) == ({"f": "changed"}, 0)


def test_code_after_the_end_of_a_docstring_is_code():
    text = TOP + 'def f():\n    """Start.\n' + "    Some more text.\n" * 6 + '    """\n    return a\n'
    assert edit(text, "return a", "return a or b").complexity_delta == 1


def test_a_heading_that_names_an_inner_function_is_not_trusted():
    text = "class A:\n    def f(self):\n        def key(x):\n            pass\n" + "        self.a()\n" * 5
    found = edit(text + "        self.b()\n", "self.b", "self.c", headings=r"\s*def ")
    assert found.changes[0].symbols is None


def test_hunks_without_context():
    text = TOP + "def f():\n    a = 1\n    return a\n"
    found = edit(text, "    return", "    if a:\n        a = 2\n    return", context=0)
    assert (symbols(found), found.complexity_delta) == ({"f": "changed"}, 1)


def test_a_removed_file_removes_its_symbols():
    found = facts(diff("shop/m.py", "def f(a):\n    return a and 1\n", None))
    assert (symbols(found), found.complexity_delta) == ({"f": "removed"}, -2)


def test_complexity_is_that_of_production_code():
    code = "def f(a):\n    return a or 1\n"
    found = facts("".join(diff(path, None, code) for path in ("shop/m.py", "tests/test_m.py", "debug.py")))
    assert (found.symbols, found.complexity_delta) == (("shop/m.py::f", "tests/test_m.py::f"), 2)


def test_broken_syntax_still_has_symbols():
    found = facts(diff("src/A.java", None, "class A {\n    void f() {\n        if (a {{ (\n    }\n"))
    assert "A.f" in symbols(found)


def test_a_series_of_commits_to_one_place_has_no_symbols():
    texts = [f"def f():\n    return {number}\n" for number in range(3)]
    found, warnings = measured(diff("shop/m.py", *texts[:2]) + diff("shop/m.py", *texts[1:]))
    assert (found.changes[0].symbols, found.complexity_delta) == (None, None)
    assert warnings == ("The symbols of shop/m.py are unknown: its hunks overlap.",)
