import pytest
from hypothesis import given
from hypothesis import strategies as st

from judge.records import Evidence
from judge.web.pages.diffs import diff_view
from judge.web.pages.marks import Marks
from tests.web.harness import PATCH


@given(st.text("ab\n", min_size=1).map("x{}".format), st.lists(st.text("ab\n", min_size=1, max_size=4), max_size=5))
def test_pieces_make_up_the_text_and_each_quote_lies_in_its_mark(text, quotes):
    evidence = [Evidence(step=1, quote=quote) for quote in quotes]
    marks = Marks(evidence)
    pieces = marks.text(1, text).pieces
    assert "".join(piece.text for piece in pieces) == text
    marked = {piece.anchor: piece.text for piece in pieces}
    for cited in evidence:
        assert cited.quote in marked[marks.anchor(cited)] if cited.quote in text else marks.anchor(cited) == "step-1"


def test_a_quote_deep_in_a_huge_text_is_kept():
    text = "a" * 100_000 + "the needle" + "b" * 100_000
    pieces = Marks([Evidence(step=1, quote="the needle")]).text(1, text).pieces
    assert [piece.text for piece in pieces if piece.anchor] == ["the needle"]
    assert sum(len(piece.text) + piece.omitted for piece in pieces) == len(text)
    assert sum(len(piece.text) for piece in pieces) < 25_000


def test_a_quote_of_a_patch_marks_its_lines():
    cited = Evidence(step=0, quote="return 1\n+    return")
    marks = Marks([cited])
    rows = diff_view("Gold", PATCH, (), (), marks).files["cart.py"].rows
    assert [(row.sign, row.anchors) for row in rows if row.quoted] == [("-", [marks.anchor(cited)]), ("+", [])]
    assert marks.place(cited) == "Gold"


@pytest.mark.parametrize(
    ("removed", "added", "quote", "sign"),
    [
        ("match(path, names) + extra", "match(path, names)", "match(path, names)", "+"),
        ("match(path, names)", "match(path, names) + extra", "match(path, names)", "-"),
        ("old = match(path)", "new = match(path)", "match(path)", "+"),
    ],
)
def test_a_quote_that_both_sides_hold_marks_the_line_that_it_is_from(removed, added, quote, sign):
    patch = PATCH.replace("return 1", removed).replace("return 2", added)
    rows = diff_view("Patch", patch, (), (), Marks([Evidence(step=0, quote=quote)])).files["cart.py"].rows
    assert [row.sign for row in rows if row.quoted] == [sign]
