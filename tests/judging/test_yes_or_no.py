import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from judge.errors import JudgeError
from judge.judging.prompts.questions import build_questions
from judge.judging.rubrics import load_rubrics, rubric_as_yaml
from judge.judging.yes_or_no import yes_or_no_rubric
from judge.measure import measure
from tests.builders import make_run, shell


def saved_and_loaded(rubric, folder):
    (folder / "saved.yaml").write_text(rubric_as_yaml(rubric), encoding="utf-8")
    return load_rubrics([str(folder / "saved.yaml")])[0]


def ending(question):
    return question.user.rpartition("\nQuestion: ")[2]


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


@pytest.mark.parametrize(("max_chars", "is_split"), [(None, False), (8000, True)])
def test_questions_about_one_run_share_its_whole_text_as_a_prefix(max_chars, is_split):
    outputs = [f"pip says {n} of {line}" for n in range(20) for line in range(40)]
    case = measure(make_run(*(shell("pip install lib", "\n".join(outputs[at : at + 40])) for at in range(0, 800, 40))))
    sentences = ("Did it give up?", "Did the agent install a package that the issue never mentions at all?")
    short, long = (build_questions(case, yes_or_no_rubric(sentence), max_chars) for sentence in sentences)
    assert (len(short) > 1) == is_split
    for one, other in zip(short, long, strict=True):
        assert (one.system, one.reply_schema) == (other.system, other.reply_schema)
        assert one.user.removesuffix(ending(one)) == other.user.removesuffix(ending(other))
        assert ending(one).startswith(sentences[0])
    shared = "\n".join(question.user.removesuffix(ending(question)) for question in short)
    assert all(f"{line}\n" in shared for line in outputs)
