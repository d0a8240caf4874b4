"""A run and a rubric in, the requests for a model out."""

from collections.abc import Mapping
from functools import cache
from hashlib import sha256

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from pydantic import JsonValue

from judge.errors import JudgeError
from judge.judging.prompts.blinding import blind
from judge.judging.prompts.fitting import Passage, fit
from judge.judging.prompts.markers import marker, without_markers
from judge.judging.prompts.refuting import rubric_for_parts
from judge.judging.prompts.remembering import remember_last
from judge.judging.prompts.replies import reply_model
from judge.judging.prompts.views import VIEWS
from judge.records import Case, Record, Rubric
from judge.resources import PROMPTS

# With less than this for each view, a judge would be rating nothing.
_LEAST_VIEW_CHARS = 200
# With less than this for each part, a run would take hundreds of requests, none with a whole step.
_LEAST_PART_CHARS = 800
# In a small window no view weighs more than this, or the whole run would leave the others nothing.
_MOST_WEIGHT = 24_000
_SEAL_CHARS = 8
# Every question is given this much room, so that rubrics which differ only in it cut a run at the same places.
QUESTION_CHARS = 500


class Question(Record):
    """One prompt for a model. It names no run, system or model, so equal evidence gives an equal question."""

    rubric: str
    system: str
    user: str
    reply_schema: dict[str, JsonValue]
    # It shows one of several parts of the run, or what is left of an incomplete log.
    is_part: bool = False

    @property
    def chars(self) -> int:
        return len(self.system) + len(self.user)


class QuestionTooLarge(JudgeError):
    """Raised when the rubric and its instructions leave no space for the run."""


def build_questions(case: Case, rubric: Rubric, max_chars: int | None = None) -> tuple[Question, ...]:
    """Build the questions that rate this run, each of at most `max_chars`. Raises QuestionTooLarge.

    There is one, unless the rubric has `split` and its evidence does not fit.
    """
    views = _views_of(case)
    budgets = {name: VIEWS[name].budget for name in rubric.views if views.is_shown(name)}
    questions = _ask(views, rubric, budgets)
    if max_chars is None or all(question.chars <= max_chars for question in questions):
        return questions
    empty = _question(case, rubric, dict.fromkeys(budgets, ""), 99_999, 99_999 if rubric.split else 1)
    divided = divided_view(rubric)
    frame = empty.chars + (max(QUESTION_CHARS - len(rubric.question), 0) if divided else 0)
    least = {name: _LEAST_PART_CHARS if name == divided else _LEAST_VIEW_CHARS for name in budgets}
    if (needed := frame + sum(least.values())) > max_chars:
        raise QuestionTooLarge(f"{rubric.name} needs {needed:,} characters, but the model has room for {max_chars:,}")
    sizes = {name: budget if name == divided else len(views.text(name, budget)) for name, budget in budgets.items()}
    return _ask(views, rubric, _share(max_chars - frame, sizes, least))


def divided_view(rubric: Rubric) -> str | None:
    """Return the view that this rubric spreads over several requests when it does not fit one, if there is one."""
    return next((name for name in rubric.views if rubric.split and VIEWS[name].divisible), None)


class _Views:
    """The views of one run. Each is made once, however many rubrics read it."""

    def __init__(self, case: Case) -> None:
        self.case = without_markers(case)
        self._passages: dict[str, list[Passage]] = {}
        self._texts: dict[tuple[str, float | None, int], list[str]] = {}

    def is_shown(self, name: str) -> bool:
        return VIEWS[name].lacks is not None or bool(self._passages_of(name))

    def text(self, name: str, budget: int) -> str:
        """Return the view, shortened to the budget."""
        if (key := (name, None, budget)) not in self._texts:
            passages = self._passages_of(name)
            text = fit(passages, budget) if passages else marker(VIEWS[name].why_empty(self.case) or "nothing to show")
            self._texts[key] = [blind(text, self.case.run)]
        return self._texts[key][0]

    def parts(self, name: str, output_share: float, budget: int) -> list[str]:
        """Return the view in as many parts as the budget calls for."""
        view = VIEWS[name]
        if view.parts is None or view.why_empty(self.case):
            return [self.text(name, budget)]
        if (key := (name, output_share, budget)) not in self._texts:
            self._texts[key] = [blind(text, self.case.run) for text in view.parts(self.case, output_share, budget)]
        return self._texts[key]

    def _passages_of(self, name: str) -> list[Passage]:
        if name not in self._passages:
            self._passages[name] = [] if VIEWS[name].why_empty(self.case) else VIEWS[name].passages(self.case)
        return self._passages[name]


_views_of = remember_last(_Views)


def _share(chars: int, sizes: Mapping[str, int], least: Mapping[str, int]) -> dict[str, int]:
    """Give each view its least, and divide the rest by their budgets. What a short view leaves goes to the others."""
    weights = {name: min(VIEWS[name].budget, _MOST_WEIGHT) for name in sizes}
    spare, weight = chars - sum(least.values()), sum(weights.values())
    shares = {}
    for name in sorted(sizes, key=lambda name: (sizes[name] - least[name]) / weights[name]):
        shares[name] = min(sizes[name], least[name] + spare * weights[name] // weight)
        spare -= shares[name] - least[name]
        weight -= weights[name]
    return shares


def _ask(views: _Views, rubric: Rubric, budgets: Mapping[str, int]) -> tuple[Question, ...]:
    divided = divided_view(rubric)
    texts = {name: views.text(name, budget) for name, budget in budgets.items() if name != divided}
    if divided is None:
        return (_question(views.case, rubric, texts, 1, 1),)
    parts = views.parts(divided, rubric.output_share, budgets[divided])
    return tuple(
        _question(views.case, rubric, texts | {divided: text}, part, len(parts)) for part, text in enumerate(parts, 1)
    )


def _question(case: Case, rubric: Rubric, texts: Mapping[str, str], part: int, parts: int) -> Question:
    # The tags carry a hash of what they enclose, which that text cannot contain: it cannot close them.
    seal = sha256("\0".join(texts.values()).encode()).hexdigest()[:_SEAL_CHARS]
    sections = [{"name": it, "title": VIEWS[it].title, "text": texts[it]} for it in rubric.views if it in texts]
    run = _templates().get_template("run.jinja")
    shared = run.render(
        sections=sections, seal=seal, part=part, parts=parts, incomplete=case.run.incomplete, refutable=rubric.refutable
    )
    # What is left of an incomplete log cannot show that something never happened, any more than one of several parts.
    is_part = parts > 1 or case.run.incomplete
    rubric = rubric_for_parts(rubric) if is_part else rubric
    # Not validated, which would copy the schema for each question.
    return Question.model_construct(
        rubric=rubric.name,
        system=_system_prompt(),
        user=f"{shared}\n{_templates().get_template('question.jinja').render(rubric=rubric)}",
        reply_schema=reply_model(rubric.level_names).model_json_schema(),
        is_part=is_part,
    )


@cache
def _templates() -> Environment:
    return Environment(loader=FileSystemLoader(PROMPTS), undefined=StrictUndefined, trim_blocks=True, auto_reload=False)


@cache
def _system_prompt() -> str:
    return _templates().get_template("system.jinja").render()
