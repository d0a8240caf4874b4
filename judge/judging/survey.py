"""The requests that a set of runs takes, worked out without sending any."""

from collections.abc import Iterable, Iterator, Sequence

from judge.judging.model.answers import Request
from judge.judging.model_judge import ModelJudge
from judge.judging.questions import QuestionTooLarge, build_questions
from judge.judging.rubrics import why_not_applicable
from judge.records import Case, Record, Rubric

Ask = tuple[Case, Rubric]


class Problem(Record):
    """Why one run has no answer on one rubric."""

    run_id: str
    rubric: str
    cause: str

    def __str__(self) -> str:
        return f"{self.run_id}, {self.rubric}: {self.cause}"


def distinct_requests(judge: ModelJudge, asks: Iterable[Ask], problems: list[Problem]) -> Iterator[Request]:
    """Each request once, cached or not. A question that cannot be built is added to `problems`."""
    seen: set[str] = set()
    for case, rubric in (ask for ask in asks if not why_not_applicable(*ask)):
        try:
            requests = judge.requests(case, rubric, build_questions(case, rubric, judge.max_chars))
        except QuestionTooLarge as error:
            problems.append(Problem(run_id=case.run.run_id, rubric=rubric.name, cause=str(error)))
            continue
        for request in requests:
            if request.key not in seen:
                seen.add(request.key)
                yield request


def every_ask(cases: Iterable[Case], rubrics: Sequence[Rubric]) -> Iterator[Ask]:
    """Unlike `itertools.product`, holds one run at a time."""
    return ((case, rubric) for case in cases for rubric in rubrics)
