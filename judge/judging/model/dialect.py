"""The form in which an endpoint takes a request, learned from what it rejects."""

import re
from collections.abc import Callable

from judge.errors import JudgeError
from judge.judging.model.completions import Json
from judge.judging.model.context_window import ContextWindow
from judge.judging.model.failures import RequestFailed
from judge.judging.model.settings import OPENAI_URL, ModelSettings

_FIXED_TEMPERATURE = re.compile(r"o\d|gpt-[5-9]")
_ABOUT_FORMAT = re.compile(r"response.?format|json.?schema|json.object|json mode|structured.output|grammar")
_WEAKER_FORMAT = {"json_schema": "json_object", "json_object": None}


class Dialect:
    """Builds request bodies in the form that one endpoint accepts, and adapts when one is rejected.

    Nothing learned here enters a cache key, so a cached run needs no server.
    """

    def __init__(self, settings: ModelSettings, window: ContextWindow, notify: Callable[[str], None]) -> None:
        self._settings = settings
        self._notify = notify
        self._window = window
        # A batch cannot learn from a rejection, so what is known of OpenAI's reasoning models is applied beforehand.
        reasons = bool(_FIXED_TEMPERATURE.match(settings.model))
        self._sends_temperature = not reasons
        self._limit_field = "max_completion_tokens" if reasons or settings.base_url == OPENAI_URL else "max_tokens"
        self._limit_renamed = False
        self._format: str | None = "json_schema"

    def body(self, messages: list[Json], schema: Json) -> Json:
        """Build a chat-completions request that asks for a reply in this schema."""
        body: Json = {"model": self._settings.model, "messages": messages, self._limit_field: self._window.output_limit}
        if self._sends_temperature:
            body["temperature"] = self._settings.temperature
        if self._settings.reasoning_effort:
            body["reasoning_effort"] = self._settings.reasoning_effort
        if self._format:
            body["response_format"] = {"type": self._format}
        if self._format == "json_schema":
            body["response_format"]["json_schema"] = {"name": "verdict", "strict": True, "schema": schema}
        return body

    def learn(self, sent: Json, failure: RequestFailed) -> None:
        """Change or drop the part of the request that the failure complains of. Raises JudgeError if the user must."""
        complaint = failure.message.lower()
        if "temperature" in complaint and self._sends_temperature:
            self._sends_temperature = False
            self._notify(f"{self._settings.model} takes no temperature, so it runs at its own")
        elif re.search(r"max_(completion_)?tokens", complaint):
            self._rename_limit(complaint)
        elif re.search(r"reasoning.effort", complaint) and "reasoning_effort" in sent:
            raise JudgeError(f"{self._settings.model} does not take this --reasoning-effort ({failure})")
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
