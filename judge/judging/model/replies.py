"""The checks that a reply must pass, whether it came live or in a batch."""

import json
from typing import NamedTuple

from pydantic import ValidationError

from judge.judging.evidence import BadReply, Reply, check_reply
from judge.judging.questions import Question
from judge.records import Case, Evidence, Rubric


class Accepted(NamedTuple):
    reply: Reply
    # The reply's quotes as they stand in the run.
    evidence: tuple[Evidence, ...]


class Refused(ValueError):
    def __init__(self, reason: str, claimed_level: str | None) -> None:
        super().__init__(reason)
        self.claimed_level = claimed_level


def accept(text: str, case: Case, rubric: Rubric, question: Question) -> Accepted:
    """Raises Refused, with a reason that the model can act on."""
    try:
        reply = Reply.model_validate_json(text)
        return Accepted(reply, check_reply(reply, case, rubric, question))
    except ValidationError as error:
        first = error.errors()[0]
        fault = f"{'.'.join(map(str, first['loc']))}: {first['msg']}".removeprefix(": ")
        reason = f'The reply must be exactly one JSON object with "evidence", "reason" and "level" ({fault}).'
    except BadReply as error:
        reason = str(error)
    raise Refused(reason, _claimed_level(text, rubric))


def _claimed_level(text: str, rubric: Rubric) -> str | None:
    try:
        level = json.loads(text)["level"]
    except (ValueError, LookupError, TypeError, RecursionError):
        return None
    return str(level) if level in rubric.level_names else None
