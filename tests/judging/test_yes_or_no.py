import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from judge.errors import JudgeError
from judge.judging.rubrics import load_rubrics, rubric_as_yaml
from judge.judging.yes_or_no import yes_or_no_rubric


def saved_and_loaded(rubric, folder):
    (folder / "saved.yaml").write_text(rubric_as_yaml(rubric), encoding="utf-8")
    return load_rubrics([str(folder / "saved.yaml")])[0]


def test_the_name_is_readable_and_follows_only_the_sentence():
    name = yes_or_no_rubric("Did the agent give up installing?").name
    assert re.fullmatch(r"give_up_installing_[0-9a-f]{6}", name)
    assert yes_or_no_rubric("  Did the agent\ngive up  installing? ").name == name
    assert yes_or_no_rubric("Does the agent give up installing?").name != name
    assert yes_or_no_rubric("放弃了吗？").name.startswith("question_")


@pytest.mark.parametrize(("question", "cause"), [(" \n", "empty"), ("Why? " * 200, "at most 500")])
def test_an_empty_or_very_long_question_is_refused(question, cause):
    with pytest.raises(JudgeError, match=cause):
        yes_or_no_rubric(question)


@pytest.mark.parametrize("rubric", load_rubrics(), ids=lambda rubric: rubric.name)
def test_a_built_in_rubric_loads_back_from_its_yaml(rubric, tmp_path):
    assert saved_and_loaded(rubric, tmp_path) == rubric


@settings(max_examples=40)
@given(st.text("aé字: #-'\"{[|>&*%\n\\\x07", min_size=1, max_size=200).filter(str.strip))
def test_any_question_loads_back_from_its_yaml(tmp_path_factory, question):
    rubric = yes_or_no_rubric(question)
    assert saved_and_loaded(rubric, tmp_path_factory.getbasetemp()) == rubric
