"""A run and a rubric in, the requests for a model out."""

from collections.abc import Mapping, Sequence
from functools import cache

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from pydantic import JsonValue

from judge.errors import JudgeError
from judge.judging.prompts.blinding import blind
from judge.judging.prompts.fitting import Passage, divide, fit
from judge.judging.prompts.replies import reply_model
from judge.judging.prompts.views import VIEWS
from judge.records import Case, Record, Rubric, digest
from judge.resources import PROMPTS

# With less than this for each view, a judge would be rating nothing.
_LEAST_VIEW_CHARS = 200
_SEAL_CHARS = 8
# Every question is given this much room, so that rubrics which differ only in it cut a run at the same places.
QUESTION_CHARS = 500


class Question(Record):
    """One prompt for a model. It names no run, system or model, so equal evidence gives an equal question."""

    rubric: str
    system: str
    user: str
    reply_schema: dict[str, JsonValue]

    @property
    def chars(self) -> int:
        return len(self.system) + len(self.user)


class QuestionTooLarge(JudgeError):
    """Raised when the rubric and its instructions leave no space for the run."""


def build_questions(case: Case, rubric: Rubric, max_chars: int | None = None) -> tuple[Question, ...]:
    """Build the questions that rate this run, each of at most `max_chars`. Raises QuestionTooLarge.

    There is one, unless the rubric has `split` and its evidence does not fit.
    """
    passages = {name: _passages(case, name) for name in rubric.views}
    budgets = {name: VIEWS[name].budget for name in rubric.views}
    questions = _ask(case, rubric, passages, budgets)
    if max_chars is None or all(question.chars <= max_chars for question in questions):
        return questions
    frame = _question(rubric, dict.fromkeys(rubric.views, ""), 9999, 9999 if rubric.split else 1).chars
    if (needed := frame + _LEAST_VIEW_CHARS * len(budgets)) > max_chars:
        raise QuestionTooLarge(f"{rubric.name} needs {needed:,} characters, but the model has room for {max_chars:,}")
    sizes = {name: len(fit(passages[name], budget)) for name, budget in budgets.items()}
    return _ask(case, rubric, passages, _share(max_chars - frame, sizes))


def _passages(case: Case, name: str) -> list[Passage]:
    view = VIEWS[name]
    lack = view.lacks(case)
    return ([] if lack else view.passages(case)) or [Passage.of((0, f"[{lack or 'nothing to show'}]"))]


def _share(chars: int, sizes: Mapping[str, int]) -> dict[str, int]:
    """Divide the characters in proportion to the views' budgets. What a short view leaves goes to the others."""
    shares = {}
    weight = sum(VIEWS[name].budget for name in sizes)
    for name in sorted(sizes, key=lambda name: sizes[name] / VIEWS[name].budget):
        shares[name] = min(sizes[name], chars * VIEWS[name].budget // weight)
        chars -= shares[name]
        weight -= VIEWS[name].budget
    return shares


def _ask(
    case: Case, rubric: Rubric, passages: Mapping[str, Sequence[Passage]], budgets: Mapping[str, int]
) -> tuple[Question, ...]:
    def text(name: str, chosen: Sequence[Passage]) -> str:
        return blind(fit(chosen, budgets[name]), case.run)

    divided = next((name for name in rubric.views if rubric.split and VIEWS[name].divisible), None)
    shared = {name: text(name, passages[name]) for name in rubric.views if name != divided}
    if divided is None:
        return (_question(rubric, shared, 1, 1),)
    groups = divide(passages[divided], budgets[divided])
    return tuple(
        _question(rubric, shared | {divided: text(divided, group)}, part, len(groups))
        for part, group in enumerate(groups, 1)
    )


def _question(rubric: Rubric, texts: Mapping[str, str], part: int, parts: int) -> Question:
    # The tags carry a hash of what they enclose, which that text cannot contain: it cannot close them.
    seal = digest(texts)[:_SEAL_CHARS]
    sections = [{"name": name, "title": VIEWS[name].title, "text": texts[name]} for name in rubric.views]
    user = _templates().get_template("question.jinja")
    return Question(
        rubric=rubric.name,
        system=_system_prompt(),
        user=user.render(rubric=rubric, sections=sections, seal=seal, part=part, parts=parts),
        reply_schema=reply_model(rubric.level_names).model_json_schema(),
    )


@cache
def _templates() -> Environment:
    return Environment(loader=FileSystemLoader(PROMPTS), undefined=StrictUndefined, trim_blocks=True, auto_reload=False)


@cache
def _system_prompt() -> str:
    return _templates().get_template("system.jinja").render()
