"""Requests out as OpenAI Batch input files, and answers in from their output files."""

import json
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Final

from judge.errors import JudgeError
from judge.judging.model.budget import Prices
from judge.judging.model.completions import Json, read_completion
from judge.judging.model.context_window import CutCheck, budget_tokens
from judge.judging.model.failures import RequestFailed, failure_in, failure_of
from judge.judging.model.judge import ModelJudge
from judge.judging.model.requests import Request
from judge.judging.model.survey import CaseAndRubric, Unanswered, distinct_requests
from judge.judging.prompts.replies import Refused

ROUTE: Final = "/v1/chat/completions"
# The Batch API's limits for one file.
MOST_REQUESTS = 50_000
MOST_BYTES = 200_000_000


@dataclass
class Exported:
    """The files that an export wrote, and how many requests it left out for each reason."""

    # Each file, with the keys of its requests.
    files: dict[Path, list[str]] = field(default_factory=dict)
    # The tokens to allow for each request that was written, by its key.
    tokens: dict[str, int] = field(default_factory=dict)
    cached: int = 0
    # In a submitted batch already.
    pending: int = 0
    over_budget: int = 0
    # Left until the provider's queue has room.
    later: int = 0
    problems: list[Unanswered] = field(default_factory=list)

    @property
    def requests(self) -> int:
        return sum(map(len, self.files.values()))


@dataclass
class Imported:
    """How many answers an import stored, and what it could not use."""

    stored: int = 0
    cached: int = 0
    # Requests that the files have no answer to, and the keys of answers that match no request.
    unanswered: int = 0
    unmatched: set[str] = field(default_factory=set)
    problems: list[Unanswered] = field(default_factory=list)


def export_requests(judge: ModelJudge, asks: Iterable[CaseAndRubric], out: Path, room: int | None = None) -> Exported:
    """Write each request that has no answer yet, up to `room` tokens of prompts.

    Past a file's limits, go on in OUT.2.jsonl and so on.
    """
    report = Exported()
    out.parent.mkdir(parents=True, exist_ok=True)
    # Drafted aside, so that a failure halfway leaves no file that looks whole.
    with tempfile.TemporaryDirectory(dir=out.parent) as drafts:
        target, size = out, 0
        report.files[target] = []
        Path(drafts, target.name).touch()
        for key, line in _lines(judge, distinct_requests(judge, asks, report.problems), report, room):
            if size + len(line) > MOST_BYTES or len(report.files[target]) == MOST_REQUESTS:
                target, size = out.with_stem(f"{out.stem}.{len(report.files) + 1}"), 0
            with Path(drafts, target.name).open("ab") as draft:
                size += draft.write(line)
            report.files.setdefault(target, []).append(key)
        judge.cache.put(*judge.answers.settle())
        for target in report.files:
            Path(drafts, target.name).replace(target)
    return report


def import_answers(judge: ModelJudge, asks: Iterable[CaseAndRubric], files: Iterable[Path]) -> Imported:
    """Check each answer against its run, as a live one is checked, and cache those that pass."""
    results = defaultdict(list)
    for file in files:
        for result in _results(file):
            results[result["custom_id"]].append(result)
    report, cuts = Imported(unmatched=set(results)), CutCheck()
    for request in distinct_requests(judge, asks, report.problems):
        report.unmatched.discard(request.key)
        if judge.answers.lookup(request):
            report.cached += 1
        elif request.key not in results:
            report.unanswered += 1
        elif cause := _store_first_good(judge, request, results[request.key], cuts):
            report.problems.append(Unanswered(run_id=request.subject.run_id, rubric=request.rubric.name, cause=cause))
        else:
            report.stored += 1
    return report


def _lines(
    judge: ModelJudge, requests: Iterable[Request], report: Exported, room: int | None
) -> Iterator[tuple[str, bytes]]:
    """Yield the key and input line of each request to export, and count the others in the report."""
    pending = {key for batch in judge.answers.submitted() for key in batch.requests}
    prices, left = Prices(judge.settings), judge.settings.max_cost
    for request in requests:
        body, tokens = judge.body(request), budget_tokens(request.question.chars)
        if judge.answers.lookup(request):
            report.cached += 1
        elif request.key in pending:
            report.pending += 1
        # With nothing in the queue, one request goes whatever its size, or the waves would never end.
        elif room is not None and (room := room - tokens) < 0 and (pending or report.tokens):
            report.later += 1
        elif left is not None and (left := left - prices.most(body)) < 0:
            report.over_budget += 1
        else:
            report.tokens[request.key] = tokens
            line = {"custom_id": request.key, "method": "POST", "url": ROUTE, "body": body}
            yield request.key, json.dumps(line).encode() + b"\n"


def _results(file: Path) -> Iterator[Json]:
    with file.open(encoding="utf-8-sig", errors="replace") as lines:
        for number, line in enumerate(lines, 1):
            if not line.strip():
                continue
            try:
                result = json.loads(line)
            except (ValueError, RecursionError):
                raise JudgeError(f"{file}, line {number}: not one whole JSON object in UTF-8") from None
            is_result = isinstance(result, dict) and isinstance(result.get("custom_id"), str)
            if not is_result or not (isinstance(result.get("response"), dict) or result.get("error")):
                raise JudgeError(f"{file}, line {number}: not Batch output, which has `custom_id` and `response`")
            yield result


def _store_first_good(judge: ModelJudge, request: Request, results: Iterable[Json], cuts: CutCheck) -> str | None:
    """Cache the first result that passes the checks. If none does, return why the last was refused."""
    cause = None
    for result in results:
        try:
            completion = read_completion(_reply(result), request.question.system + request.question.user, cuts)
            reply = request.accept(completion.text)
        except (RequestFailed, Refused) as error:
            cause = str(error)
        else:
            judge.cache.put(*judge.answers.record(request, reply, completion.served_model)[1])
            return None
    return cause


def _reply(result: Json) -> Json:
    """Return the chat completion in one line of Batch output, or raise the failure that it reports."""
    if result.get("error"):
        raise failure_in(result["error"])
    status, body = result["response"].get("status_code", 200), result["response"].get("body")
    if status not in (200, "200") or not isinstance(body, dict):
        raise failure_of(status if isinstance(status, int) else None, json.dumps(body))
    return body
