"""A question with all that can be worked out before it is asked, so that workers do that work and not the caller."""

from hashlib import sha256
from typing import NamedTuple

from pydantic import JsonValue

from judge.judging.encoded_text import EncodedText
from judge.judging.prompts.questions import Question, build_questions
from judge.records import Case, Rubric, digest


class PlannedQuestion(NamedTuple):
    """A `Question` with its user message ready to be sent, and the hashes that go into its cache key."""

    rubric: str
    system: str
    encoded_user: EncodedText
    reply_schema: dict[str, JsonValue]
    is_part: bool
    system_hash: str
    user_hash: str
    schema_hash: str

    @classmethod
    def of(cls, question: Question) -> "PlannedQuestion":
        """Encode and hash a question."""
        user = EncodedText(question.user)
        # The second is `digest(question.user)`, without encoding the text again.
        hashes = digest(question.system), sha256(user.json).hexdigest(), digest(question.reply_schema)
        return cls(question.rubric, question.system, user, question.reply_schema, question.is_part, *hashes)

    @property
    def user(self) -> str:
        return str(self.encoded_user)

    @property
    def chars(self) -> int:
        return len(self.system) + len(self.encoded_user)


Questions = tuple[PlannedQuestion, ...]


def plan_questions(case: Case, rubric: Rubric, max_chars: int | None = None) -> Questions:
    """Return the questions of `build_questions`, ready to be asked. Raises QuestionTooLarge."""
    return tuple(map(PlannedQuestion.of, build_questions(case, rubric, max_chars)))
