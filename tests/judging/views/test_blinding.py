import pytest

from judge.judging.prompts.blinding import blind
from tests.builders import make_run

WORKSPACE = "/home/someone/experiments/long-prompt-variant/shop-1"


@pytest.mark.parametrize(
    ("text", "fields", "shown"),
    [
        ("Co-Authored-By: Claude Opus 4.1", {}, "Co-Authored-By: [AI]"),
        ("As GPT-4o, I ran 3 tests.", {}, "As [AI], I ran 3 tests."),
        ("cat /logs/team-red/out", {"system": "team-red"}, "cat /logs/[AI]/out"),
        ("I am Zeta-9B.", {"model": "lab/zeta-9b"}, "I am [AI]."),
        (f"cat {WORKSPACE}/repo/cart.py", {"root": f"{WORKSPACE}/repo"}, "cat [...]/repo/cart.py"),
        ("the baseline is off", {"system": "baseline"}, "the baseline is off"),
        ("import openai", {"issue": "The OpenAI client hangs."}, "import openai"),
        ("geminid showers", {}, "geminid showers"),
    ],
)
def test_names_are_masked_and_ordinary_words_are_not(text, fields, shown):
    assert blind(text, make_run(**fields)) == shown
