"""A yes-or-no rubric from one sentence."""

import re

from judge.errors import JudgeError
from judge.judging.prompts.questions import QUESTION_CHARS
from judge.judging.rubrics import with_current_prompts
from judge.records import Level, Rubric, digest

_GUIDANCE = (
    "- Go by what the run shows. The agent's own word that something happened does not show that it did.\n"
    "- For yes, quote what shows it. If yes means that something did not happen, quote the place where it was due."
)
_LEVELS = (
    Level(name="no", anchor="The run does not show that the answer to the question is yes."),
    Level(name="yes", anchor="The run shows that the answer to the question is yes."),
)
_LEFT_OUT_OF_NAMES = frozenset(
    ("a", "an", "the", "agent", "run", "it", "its", "s", "do", "does", "did", "is", "was", "has", "to", "of", "ever")
)
_WORDS_IN_A_NAME = 4


def yes_or_no_rubric(question: str) -> Rubric:
    """Make a rubric that puts this question to the whole run. Raises JudgeError if it is empty or too long.

    The same sentence always gives the same name, such as `give_up_installing_5c1e09`. A run that is too long for
    one request is asked about in parts, and one part can refute what another lacks.
    """
    question = " ".join(question.split())
    if not question:
        raise JudgeError("the question is empty")
    if len(question) > QUESTION_CHARS:
        raise JudgeError(
            f"a question may hold at most {QUESTION_CHARS} characters: write a longer one as a rubric file"
        )
    words = [word for word in re.findall(r"[a-z0-9]{1,20}", question.lower()) if word not in _LEFT_OUT_OF_NAMES]
    rubric = Rubric(
        name="_".join([*(words[:_WORDS_IN_A_NAME] or ["question"]), digest(question)[:6]]),
        question=question,
        guidance=_GUIDANCE,
        levels=_LEVELS,
        good="first",
        flagged=("yes",),
        views=("issue", "transcript", "whole_patch"),
        split=True,
        refutable=True,
    )
    return with_current_prompts(rubric)
