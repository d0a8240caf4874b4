import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from judge.process.words import Words
from judge.screening import ScreenedPattern

PATTERNS = [
    r"(?i)\b(?:ab|c\w*+)\b",
    r"a(?!(?:b|\))c)[^)(]{0,2}+b$",
    r"(?<![ab(])(?P<name>a{2,3}?)(?=[)]|\s)",
    r"^(?>(?:ab)*)\s++c?+\d{2}",
    r"[]a]{0}b{,1}\S\W(?i:c)",
]


@pytest.mark.parametrize("pattern", PATTERNS)
@given(text=st.text("abcC1() \n\v\x1cé٣", max_size=8))
def test_a_screen_changes_no_result(pattern, text):
    found, expected = ScreenedPattern(pattern).search(text), re.search(pattern, text)
    assert (found and found.span()) == (expected and expected.span())


@pytest.mark.parametrize("text", ["run\vé", "run\vit", "run\x1cit", "run\xa0it", "run it \ud800"])
def test_letters_and_spaces_are_pythons(text):
    assert ScreenedPattern(r"run\s\w").search(text)


@pytest.mark.parametrize("text", ["FAIL", "FA\u0130L", "fa\u0131l"])
def test_case_is_ignored_as_python_does(text):
    assert ScreenedPattern(r"(?i)[e-f]ai[^\W\d]").search(text)


def test_a_screen_rules_out_text_without_the_words():
    pattern = ScreenedPattern(r"^(?!no )\w++ passed$")
    assert not pattern.may_match("all failed")
    assert pattern.may_match("first\nall passed\nlast")
    assert pattern.search("no passed") is None


def test_words_are_found_even_where_they_overlap():
    assert Words(["not found", "a.c", "no", "not found"]).found_in("abc: \ud800 not found") == [0, 2, 3]
