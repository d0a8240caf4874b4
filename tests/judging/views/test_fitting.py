import re

from hypothesis import given
from hypothesis import strategies as st

from judge.judging.prompts.fitting import Passage, clip, fit
from judge.judging.prompts.markers import GAP

WORDS = st.text("ab \n", max_size=300)
PASSAGES = st.lists(st.builds(lambda worth, text: Passage.of(worth, text), st.floats(0, 10), WORDS), min_size=1)


def test_the_worthiest_passage_survives_and_the_gaps_are_counted():
    filler = [Passage.of(1, "x" * 200)] * 3
    shown = fit([*filler, Passage.of(9, "the diagnosis"), filler[0]], 100)
    assert shown == "⟦... 3 passages left out⟧\nthe diagnosis\n⟦... 1 passage left out⟧"


def test_every_passage_is_shown_briefly_before_any_at_length():
    passages = [Passage.of(9, name, name * 100) for name in "abc"]
    assert fit(passages, 150).split("\n") == ["a" * 100, "b", "c"]


@given(PASSAGES, st.integers(0, 2000))
def test_a_view_keeps_to_its_budget(passages, budget):
    assert len(fit(passages, budget)) <= budget


@given(WORDS, st.integers(10, 200), st.sampled_from([0, 0.3, 0.7]))
def test_clipping_keeps_the_text_as_it_is_and_marks_the_cut(text, limit, tail):
    clipped = clip(text, limit, tail)
    assert len(clipped) <= limit
    assert (GAP in clipped) == (len(text) > limit)
    assert all(piece.strip() in text for piece in clipped.split(GAP))


@given(st.integers(10, 120), st.sampled_from([0, 0.3, 0.7]))
def test_clipping_leaves_no_half_of_a_marker(limit, tail):
    clipped = clip("⟦step 12; runs tests, exit 1⟧ pytest -x\n" * 4, limit, tail)
    assert re.fullmatch(r"(?:[^⟦⟧]|⟦[^⟦⟧]*⟧)*", clipped)
