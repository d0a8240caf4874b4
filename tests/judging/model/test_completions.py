import contextlib
import json
import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from judge.judging.model.completions import (
    BilledTokens,
    PromptText,
    answer_in,
    read_completion,
    request_json,
    tokens_used,
)
from judge.judging.model.context_window import CutCheck, was_cut
from judge.judging.model.failures import RequestFailed
from judge.judging.planned_question import PlannedQuestion
from judge.judging.prompts.questions import Question, build_questions
from judge.pipeline.dry_run import write_prompts
from judge.records import digest
from tests.judging.model.harness import RUBRIC, case

FIELDS = "choices message content usage prompt_tokens completion_tokens error code model type text finish_reason"
ANY_JSON = st.recursive(
    st.none() | st.integers() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(FIELDS.split()), inner, max_size=3),
    max_leaves=5,
)
AWKWARD = st.lists(st.sampled_from(["</think>", "<think>", "```", '{"level": "no"}', "}", '"', "\\", "a"])).map("".join)


@given(AWKWARD, st.sampled_from(["{}", "```json\n{}\n```", "<think>hm {{}}</think>{}", "Here: {} Done."]))
def test_no_quote_can_hide_or_replace_the_answer(quote, wrapping):
    answer = json.dumps({"evidence": [{"step": 1, "quote": quote}], "reason": "r", "level": "many"})
    assert answer_in(wrapping.format(answer)) == answer


@given(st.dictionaries(st.sampled_from(FIELDS.split()), ANY_JSON, max_size=3))
def test_a_reply_of_any_shape_is_read_or_classified(reply):
    with contextlib.suppress(RequestFailed):
        assert read_completion(reply, "prompt", CutCheck()).text


def test_a_draft_beside_a_broken_answer_is_not_taken():
    draft = '{"evidence": [], "reason": "r", "level": "no"}'
    assert answer_in(draft + ' No, wait: {"evidence": [{"step": 1,') != draft


@pytest.mark.parametrize(
    ("usage", "tokens"),
    [
        ({"prompt_tokens": 0, "completion_tokens": 0}, None),
        ({"prompt_tokens": 9, "completion_tokens": None}, None),
        ({"prompt_tokens": 9, "completion_tokens": 2, "total_tokens": 111}, BilledTokens(9, 102)),
        (
            {"prompt_tokens": 9, "completion_tokens": 2, "prompt_tokens_details": {"cached_tokens": 90}},
            BilledTokens(99, 2, 90),
        ),
    ],
)
def test_usage_is_read_as_each_server_means_it(usage, tokens):
    assert tokens_used({"usage": usage}) == tokens


def test_text_that_packs_into_few_tokens_is_not_taken_for_a_cut():
    rules = ("=" * 79 + "\n" + " " * 40 + "x\n") * 200
    assert not was_cut(rules, 800)
    assert was_cut("total = price * count + 1\n" * 1000, 4096)


def test_prompts_are_written_inside_their_folder(tmp_path):
    [question] = build_questions(case(), RUBRIC)
    for run_id in ("../../a/b", "../../a_b"):
        write_prompts(tmp_path / "prompts", run_id, [question, question])
    written = list(tmp_path.rglob("*.txt"))
    assert [path.parent.parent.name for path in written] == ["prompts"] * 4
    assert question.user in written[0].read_text(encoding="utf-8")


@given(st.text(), st.text())
def test_a_prompt_that_was_encoded_beforehand_is_sent_measured_and_hashed_as_the_text_itself(system, user):
    question = PlannedQuestion.of(Question(rubric="care", system=system, user=user, reply_schema={}))
    question = pickle.loads(pickle.dumps(question))
    plain, encoded = (
        {"model": "m", "messages": [{"role": "system", "content": system}, {"role": "user", "content": content}]}
        for content in (user, question.encoded_user)
    )
    assert json.loads(request_json(encoded)) == plain
    assert (str(PromptText(encoded)), len(PromptText(encoded))) == (f"{system}\n{user}", question.chars + 1)
    assert (question.user, question.user_hash) == (user, digest(user))
