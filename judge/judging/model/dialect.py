"""The form in which an endpoint takes a request, learned from what it rejects."""

import re
from collections.abc import Callable

from judge.errors import JudgeError
from judge.judging.model.completions import Json
from judge.judging.model.context_window import ContextWindow
from judge.judging.model.failures import RequestFailed
from judge.judging.model.settings import OPENAI_URL, ModelSettings
from judge.judging.planned_question import PlannedQuestion

_REASONING_MODEL = re.compile(r"o\d|gpt-[5-9]")
# OpenAI's reasoning models take a temperature only at the effort "none", which is these models' default.
_NO_EFFORT_BY_DEFAULT = re.compile(r"gpt-5\.[1-4](?:-mini|-nano)?(?:-\d{4}-\d\d-\d\d)?")
# Most providers find a shared prefix by themselves. These need its end marked in a part of the message.
_PREFIX_MARKERS: tuple[tuple[re.Pattern[str], Json], ...] = (
    # As OpenRouter and gateways like it name these models.
    (re.compile(r"anthropic/|google/gemini"), {"cache_control": {"type": "ephemeral"}}),
    (re.compile(r"gpt-(?:5\.[6-9]|[6-9])"), {"prompt_cache_breakpoint": {"mode": "explicit"}}),
)
_ABOUT_FORMAT = re.compile(r"response.?format|json.?schema|json.object|json mode|structured.output|grammar")
_ABOUT_MARKER = re.compile(r"cache|content")
_WEAKER_FORMAT = {"json_schema": "json_object", "json_object": None}


def limit_field(body: Json) -> str:
    """Return the name under which a request gives its output limit."""
    return "max_tokens" if "max_tokens" in body else "max_completion_tokens"


class Dialect:
    """Builds request bodies in the form that one endpoint accepts, and adapts when one is rejected.

    Nothing learned here enters a cache key, so a cached run needs no server.
    """

    def __init__(self, settings: ModelSettings, window: ContextWindow, notify: Callable[[str], None]) -> None:
        self._settings = settings
        self._notify = notify
        self._window = window
        # A batch cannot learn from a rejection, so what is known of OpenAI's reasoning models is applied beforehand.
        reasons = bool(_REASONING_MODEL.match(settings.model))
        effort = settings.reasoning_effort or ("none" if _NO_EFFORT_BY_DEFAULT.fullmatch(settings.model) else None)
        self._sends_temperature = not reasons or effort == "none"
        self._has_told_of_temperature = False
        self._limit_field = "max_completion_tokens" if reasons or settings.base_url == OPENAI_URL else "max_tokens"
        self._limit_renamed = False
        self._prefix_marker = next((marker for names, marker in _PREFIX_MARKERS if names.match(settings.model)), None)
        self._format: str | None = "json_schema"

    def body(self, messages: list[Json], question: PlannedQuestion, shared_chars: int = 0) -> Json:
        """Build the chat-completions request that sends these messages about a question.

        Other requests begin with the same `shared_chars` of the user message, so the provider should cache those.
        """
        if shared_chars and self._prefix_marker:
            system, user, *later = messages
            shared, own = question.user[:shared_chars], question.user[shared_chars:]
            parts = [{"type": "text", "text": shared, **self._prefix_marker}, {"type": "text", "text": own}]
            messages = [system, user | {"content": parts}, *later]
        limit = self._window.output_limit(question.chars)
        body: Json = {"model": self._settings.model, "messages": messages, self._limit_field: limit}
        if self._sends_temperature:
            body["temperature"] = self._settings.temperature
        elif not self._has_told_of_temperature:
            self._has_told_of_temperature = True
            self._notify(f"{self._settings.model} takes no temperature with these settings, so it runs at its own")
        if self._settings.reasoning_effort:
            body["reasoning_effort"] = self._settings.reasoning_effort
        if self._format:
            body["response_format"] = {"type": self._format}
        if self._format == "json_schema":
            body["response_format"]["json_schema"] = {
                "name": "verdict",
                "strict": True,
                "schema": question.reply_schema,
            }
        return body

    def learn(self, sent: Json, failure: RequestFailed) -> None:
        """Change or drop the part of the request that the failure complains of. Raises JudgeError if the user must."""
        complaint = failure.message.lower()
        if "temperature" in complaint and self._sends_temperature:
            self._sends_temperature = False
        elif re.search(r"max_(completion_)?tokens", complaint):
            self._rename_limit(complaint)
        elif re.search(r"reasoning.effort", complaint) and "reasoning_effort" in sent:
            raise JudgeError(f"{self._settings.model} does not take this --reasoning-effort ({failure})")
        elif _ABOUT_MARKER.search(complaint) and isinstance(sent["messages"][1]["content"], list):
            self._prefix_marker = None
        elif _ABOUT_FORMAT.search(complaint) and self._format and self._format == sent["response_format"]["type"]:
            self._notify(f"the server takes no {self._format}; replies are still checked against the schema")
            self._format = _WEAKER_FORMAT[self._format]

    def _rename_limit(self, complaint: str) -> None:
        # The limit is never dropped: the cost cap rests on it.
        if re.search(r"too large|at most|less than|maximum|range", complaint):
            raise JudgeError(f"{self._settings.model} needs a lower --max-output-tokens ({complaint})")
        if not self._limit_renamed:
            self._limit_renamed = True
            self._limit_field = "max_tokens" if self._limit_field != "max_tokens" else "max_completion_tokens"
