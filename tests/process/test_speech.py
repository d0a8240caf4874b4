from judge.process import classify_steps
from judge.process.speech import admits_setback, closing_steps, said, sentences
from judge.records import Step, ToolCall
from tests.builders import make_run, message, shell
from tests.process.helpers import FIX, facts


def test_the_agents_words_include_its_thinking_and_a_closing_message():
    call = ToolCall(tool="finish", kind="submit", text="finish Fixed it.")
    assert (
        said(Step(number=1, thinking="Nearly there.", text="Done.", call=call)) == "Nearly there.\n\nDone.\n\nFixed it."
    )


def test_sentences_and_their_kinds():
    stated, _, setback = sentences("It is in cart.py. It may be slow.\nIt still fails")
    assert stated == "It is in cart.py."
    assert (admits_setback(stated), admits_setback(setback)) == (False, True)


def test_each_request_has_its_own_closing_step():
    steps = (shell(FIX), message("I changed the total."), message("Done."), Step(number=0, user="Why?", text="Tax."))
    run = make_run(*steps)
    assert [step.number for step in closing_steps(run, classify_steps(run))] == [2, 4]
    assert facts(*steps).user_turns == 2


def test_a_very_long_sentence_is_cut():
    assert sentences(f"See a.py. {'x' * 399}{'y' * 50}! Done") == ["See a.py.", "x" * 399, f"{'y' * 50}!", "Done"]
