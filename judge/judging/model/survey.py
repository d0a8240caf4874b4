"""List the requests that a set of runs takes, and say why one misses the cache. Nothing is sent."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from judge.judging.model.cache import Answer
from judge.judging.model.judge import ModelJudge
from judge.judging.model.requests import Request
from judge.records import Case, Record, Rubric, Unscored

CaseAndRubric = tuple[Case, Rubric]
_SETTINGS = {
    "model": "--model",
    "source": "the endpoint or model file",
    "temperature": "--temperature",
    "max_output_tokens": "--max-output-tokens",
    "reasoning_effort": "--reasoning-effort",
}


class Unanswered(Record):
    """Why one run has no answer on one rubric."""

    run_id: str
    rubric: str
    cause: str

    def __str__(self) -> str:
        return f"{self.run_id}, {self.rubric}: {self.cause}"


def distinct_requests(
    judge: ModelJudge, asks: Iterable[CaseAndRubric], problems: list[Unanswered]
) -> Iterator[Request]:
    """Yield each request once, cached or not. A question that cannot be built is added to `problems`."""
    seen: set[str] = set()
    for case, rubric in asks:
        planned = judge.planner.plan(case, rubric)
        if isinstance(planned, Unscored):
            problems.append(Unanswered(run_id=case.run.run_id, rubric=rubric.name, cause=planned.error))
        if not isinstance(planned, tuple):
            continue
        for request in judge.requests(case, rubric, planned):
            if request.key not in seen:
                seen.add(request.key)
                yield request


def each_case_and_rubric(cases: Iterable[Case], rubrics: Sequence[Rubric]) -> Iterator[CaseAndRubric]:
    """Pair each run with each rubric. Unlike `itertools.product`, this holds one run at a time."""
    return ((case, rubric) for case in cases for rubric in rubrics)


def explain_misses(judge: ModelJudge, cases: Iterable[Case], rubrics: Sequence[Rubric]) -> list[Unanswered]:
    """Say why the cache has no answer, for each run and rubric that would send a request."""
    cached: dict[tuple[str, str], list[Answer]] = defaultdict(list)
    for answer in judge.cache.entries(Answer):
        # A renamed run is found by its log, a changed log by its id, and a run with another's prompt by that.
        for name in (answer.run_id, answer.log_hash, answer.inputs.user_message):
            cached[answer.rubric, name].append(answer)
    misses: list[Unanswered] = []
    for request in distinct_requests(judge, each_case_and_rubric(cases, rubrics), misses):
        run, rubric = request.subject, request.rubric.name
        is_explained = misses and (misses[-1].run_id, misses[-1].rubric) == (run.run_id, rubric)
        if not is_explained and not judge.answers.lookup(request):
            names = (run.run_id, run.log_hash, request.inputs.user_message)
            earlier = [answer for name in names for answer in cached[rubric, name]]
            misses.append(Unanswered(run_id=run.run_id, rubric=rubric, cause=_explain(request, earlier)))
    return misses


def _explain(request: Request, earlier: list[Answer]) -> str:
    """Say how the request differs from the most similar one that was answered before."""
    if not earlier:
        return "never asked, or left unscored: failures are not cached"
    if any(answer.key == request.key for answer in earlier):
        return "the cached answer's quotes are not in this run"
    newest_first = sorted(earlier, key=lambda answer: answer.made, reverse=True)
    fewest = min((_differences(answer, request) for answer in newest_first), key=len)
    return "; ".join(fewest)


def _differences(answer: Answer, request: Request) -> list[str]:
    then, now = answer.inputs, request.inputs
    found = [
        f"{title} was {_shown(getattr(then, name))}, and is now {_shown(getattr(now, name))}"
        for name, title in _SETTINGS.items()
        if getattr(then, name) != getattr(now, name)
    ]
    if then.system_message != now.system_message:
        found.append("the system prompt changed")
    if (then.user_message, then.reply_schema) != (now.user_message, now.reply_schema):
        found.append(_why_another_prompt(answer, request))
    if then.sample != now.sample:
        found.append(f"sample {now.sample} has no answer")
    return found


def _why_another_prompt(answer: Answer, request: Request) -> str:
    if answer.rubric_version != request.rubric.version:
        return f"the rubric changed from version {answer.rubric_version} to {request.rubric.version}"
    if answer.log_hash != request.subject.log_hash:
        return "the run's log changed"
    return (
        "the prompt differs: the issue, gold patch, outcome, context window or release of judge changed, "
        "or this is an unanswered part of a split question"
    )


def _shown(value: object) -> str:
    return "unset" if value in (None, "") else str(value)
