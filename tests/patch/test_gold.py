import pytest

from tests.builders import shell
from tests.patch.making import diff, facts, measured
from tests.patch.shop import METHOD_HEADINGS, PATH, TEXT, change, changed

CAT = shell(f"cat {PATH}", TEXT)
TAX = diff("shop/tax.py", "import a\n\ndef rate():\n    return 1\n", "\ndef rate():\n    return 2\n")


def gold(*variables):
    return change(*variables, headings=METHOD_HEADINGS)


def test_half_of_a_fix():
    found = facts(change("cart_total_5"), CAT, gold=gold("cart_total_15") + TAX).gold
    assert (found.file_recall, found.symbol_recall, found.file_precision, found.symbol_precision) == (0.5, 0.5, 1, 1)
    assert (found.extra_files, found.missed_files) == ((), ("shop/tax.py",))
    assert (found.matched_symbols, found.missed_symbols) == ((f"{PATH}::Cart.total",), ("shop/tax.py::rate",))
    assert found.size_ratio == 2 / 5


def test_a_method_of_the_same_name_in_another_class_is_missed():
    assert facts(change("till_total_9"), CAT, gold=gold("cart_total_9")).gold.symbol_recall == 0


@pytest.mark.parametrize(
    ("patch", "fix", "recall"),
    [
        # The headings differ in kind, and the lines decide.
        (change("cart_total_9"), gold("cart_total_9"), 1),
        (change("cart_total_9"), gold("cart_total_12"), 1),
        (change("cart_total_9"), change("cart_total_11"), 1),
        # The patch may or may not be in gold's method.
        (change("cart_total_5"), gold("cart_total_15"), None),
        (change("cart_total_0"), change("cart_total_15"), None),
        (TAX, change("cart_total_15"), None),
        # It cannot be: it lies above that method's first line, or in another file.
        (change("cart_add_9"), gold("cart_total_0"), 0),
        (TAX, gold("cart_total_15"), 0),
    ],
)
def test_an_unknown_symbol_is_not_a_missed_one(patch, fix, recall):
    found = facts(patch, gold=fix).gold
    assert (found.symbol_recall, bool(found.missed_symbols)) == (recall, recall == 0)


def test_a_method_counts_once_though_a_heading_names_it_again():
    found = facts(TAX, gold=gold("cart_add_0", "cart_add_12")).gold
    assert found.missed_symbols == (f"{PATH}::Cart.add",)


def test_gold_from_a_shifted_base_is_moved_to_its_lines():
    shifted = "\n" * 7 + TEXT
    fix = diff(PATH, shifted, changed("cart_add_18", text=shifted))
    assert facts(change("cart_add_3"), CAT, gold=fix).gold.symbol_recall == 1


def test_tests_and_docs_count_on_neither_side_and_scratch_is_extra():
    others = [diff(path, None, "def f():\n    pass\n") for path in ("tests/test_a.py", "docs/a.md", "reproduce.py")]
    found = facts(TAX + "".join(others), gold=TAX + diff("CHANGELOG.md", "a\n", "b\n")).gold
    assert (found.file_recall, found.file_precision, found.extra_files) == (1, 0.5, ("reproduce.py",))
    assert (found.symbol_precision, found.size_ratio) == (1, 1)


def test_a_gold_patch_of_docs_alone_counts():
    docs = diff("docs/a.md", "a\n", "b\n")
    assert [facts(patch, gold=docs).gold.file_recall for patch in (docs, TAX)] == [1, 0]


def test_gold_at_module_level_has_no_symbol_recall():
    patch = diff("shop/a.py", "LIMIT = 1\n", "LIMIT = 2\n")
    found = facts(patch, gold=patch)
    assert (found.changes[0].symbols, found.gold.symbol_recall) == ((), None)


def test_a_patch_equal_to_gold_matches_it_though_a_file_has_no_grammar():
    scripts = [diff("shop/run.sh", "a\n", text) for text in ("b\n", "c\n")]
    same, other = (facts(TAX + script, gold=TAX + scripts[0]).gold for script in scripts)
    assert (same.symbol_recall, same.symbol_precision, other.symbol_recall) == (1, 1, None)


def test_an_empty_patch_finds_nothing():
    found = facts("", gold=TAX)
    assert (found.added, found.gold.file_recall, found.gold.symbol_recall, found.gold.file_precision) == (0, 0, 0, None)


@pytest.mark.parametrize("patch", [None, "no diff here"])
def test_an_unknown_patch_has_no_figures(patch):
    found, _ = measured(patch, gold=TAX)
    assert (found.added, found.complexity_delta, found.duplicated_lines) == (None, None, None)
    assert (found.gold.file_recall, found.gold.symbol_recall, found.gold.missed_files) == (None, None, ())
    assert [file.path for file in found.gold.changes] == ["shop/tax.py"]


def test_malformed_gold_is_reported_and_not_compared():
    found, warnings = measured(TAX, gold="see the pull request")
    assert (found.gold, warnings) == (None, ("The gold patch is malformed: it is not a unified diff.",))
